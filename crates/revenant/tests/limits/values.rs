//! The decoders of values, on damaged input.

use revenant::schema::from_bytes;
use revenant_sim::Rng;

use crate::{
    memory::within,
    mock::{sized, varints},
    specimen::{Form, Specimen},
};

#[test]
fn a_damaged_value_is_refused_or_is_a_whole_value() {
    for form in Form::ALL {
        let (valid, mut rng, mut accepted) = (form.write(&Specimen::full()), Rng::new(1), 0);
        assert!(form.check::<Specimen>(&valid));
        assert!((0..valid.len()).all(|length| !form.check::<Specimen>(&valid[..length])));
        for _ in 0..3000 {
            let mut bytes = valid.clone();
            for _ in 0..=rng.below(3) {
                bytes[rng.index(valid.len())] ^= 1 << rng.below(8);
            }
            accepted += u32::from(within(1 << 20, || form.check::<Specimen>(&bytes)));
        }
        assert!((30..2900).contains(&accepted), "{form:?}: {accepted}");
    }
}

#[test]
fn a_few_bytes_cannot_ask_for_much_memory() {
    for bytes in [varints(&[u64::MAX]), varints(&[1 << 30]), sized(&[0; 10_000])] {
        assert!(within(2 << 20, || from_bytes::<Vec<Option<[u64; 512]>>>(&bytes).is_err()));
    }
    assert!(within(1 << 10, || from_bytes::<Vec<()>>(&varints(&[u64::MAX])).is_err()));
}
