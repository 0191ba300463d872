//! Every field type survives the binary form, lanes and JSON, and hostile bytes do no harm.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Debug;

use proptest::collection::{btree_map, hash_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use revenant::schema::{
    Button, Hints, Net, Precision, from_bytes, from_bytes_with, from_json, to_bytes, to_bytes_with,
    to_json,
};
use revenant::{Entity, Frame, OwnerId};

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(7);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Compares bytes, so that NaN and the sign of zero count.
fn survives<T: Net + Debug>(value: &T) {
    let bytes = to_bytes(value).unwrap();
    let same = |copy: T| assert_eq!(to_bytes(&copy).unwrap(), bytes, "{value:?} became {copy:?}");
    same(from_bytes(&bytes).unwrap());
    same(from_json(&to_json(value).unwrap()).unwrap());
    let declared = to_bytes_with(value, Precision::Declared).unwrap();
    same(from_bytes_with(&declared, Precision::Declared).unwrap());
    for length in 0..bytes.len() {
        assert!(from_bytes::<T>(&bytes[..length]).is_err());
    }
    assert!(from_bytes::<T>(&[&bytes[..], &[0]].concat()).is_err());
    if let Some(count) = T::LANES {
        let (mut lanes, mut widths) = (vec![-1; count], vec![0; count]);
        value.quantise(Hints::NONE, &mut lanes);
        T::lane_bits(Hints::NONE, &mut widths);
        for (lane, width) in lanes.iter().zip(widths) {
            assert!(width == 32 || (width > 0 && lane >> width == 0), "{lane} in {width} bits");
        }
        same(T::dequantise(Hints::NONE, &lanes).unwrap());
    }
}

fn equal<T: Net + Debug + PartialEq>(value: T) {
    survives(&value);
    assert_eq!(from_bytes::<T>(&to_bytes(&value).unwrap()).unwrap(), value);
}

fn entity() -> impl Strategy<Value = Entity> {
    (1_u32.., any::<u16>()).prop_map(|(index, version)| Entity::new(index, version))
}

#[derive(Net, Clone, Debug, PartialEq)]
enum Order {
    Halt,
    Go(i16, Option<u8>),
    Say { r#type: char, loud: bool },
    Wait(u64),
}

fn order() -> impl Strategy<Value = Order> {
    prop_oneof![
        Just(Order::Halt),
        any::<(i16, Option<u8>)>().prop_map(|(a, b)| Order::Go(a, b)),
        any::<(char, bool)>().prop_map(|(r#type, loud)| Order::Say { r#type, loud }),
        any::<u64>().prop_map(Order::Wait),
    ]
}

#[derive(Net, Clone, Debug, PartialEq)]
struct Unit;

#[derive(Net, Clone, Debug, PartialEq)]
struct Wrapped<T>(T);

#[derive(Net, Clone, Debug, PartialEq)]
struct Tree {
    #[net(max = 12)]
    label: String,
    #[net(max = 3)]
    children: Vec<Self>,
    next: Option<Box<Tree>>,
}

fn tree() -> impl Strategy<Value = Tree> {
    let leaf = ".{0,3}".prop_map(|label| Tree { label, children: vec![], next: None });
    leaf.prop_recursive(4, 16, 3, |inner| {
        (vec(inner.clone(), 0..3), proptest::option::of(inner)).prop_map(|(children, next)| Tree {
            label: String::new(),
            children,
            next: next.map(Box::new),
        })
    })
}

#[derive(Net, Debug)]
struct Mixed {
    #[net(precision = 0.1, max = 5)]
    path: Vec<[f32; 2]>,
    #[net(bits = 40)]
    mask: u64,
    orders: HashMap<Option<Entity>, Order>,
    units: VecDeque<Unit>,
    tree: Option<Tree>,
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn integers_survive(bits: u128, shift in 0..128_u32) {
        let (unsigned, signed) = (bits >> shift, bits as i128 >> shift);
        equal((unsigned as u8, unsigned as u16, unsigned as u32, unsigned as u64, unsigned));
        equal((signed as i8, signed as i16, signed as i32, signed as i64, signed));
        equal((unsigned as usize, signed as isize));
    }

    #[test]
    fn every_bit_of_a_float_survives(narrow: u32, wide: u64) {
        survives(&(f32::from_bits(narrow), f64::from_bits(wide)));
        survives(&(f32::from_bits(narrow | 0x7f80_0000), f64::from_bits(wide | 0x7ff << 52)));
    }

    #[test]
    fn text_and_wrappers_survive(value: (bool, char, String, Option<Option<u8>>, [u16; 3])) {
        equal(Wrapped(value.3));
        equal(Some(Wrapped(Box::new(value.3))));
        equal((value.0, value.1, value.4, (), Some(())));
        equal(value);
    }

    #[test]
    fn collections_survive(
        list in vec(any::<Option<i32>>(), 0..8),
        named in btree_map(".{0,4}", any::<u8>(), 0..8),
        keyed in hash_map(entity(), vec(entity(), 0..3), 0..8),
    ) {
        equal(vec![Unit; list.len()]);
        equal(VecDeque::from(list.clone()));
        equal(BTreeSet::from_iter(list.clone()));
        equal(HashSet::<_>::from_iter(list.clone()));
        equal(HashMap::<_, _>::from_iter(named.clone()));
        equal(BTreeMap::from_iter(keyed.clone()));
        equal((list, named, keyed));
    }

    #[test]
    fn ids_and_buttons_survive(id in entity(), frame: u64, owner: (u16, u16), button: (bool, bool)) {
        equal((id, Some(id), None::<Entity>, Entity::NONE, Some(None::<Entity>)));
        equal((Frame::new(frame), OwnerId::new(owner.0, owner.1), Button::new(button.0, button.1)));
    }

    #[test]
    fn derived_types_survive(order in order(), tree in tree()) {
        equal(order);
        equal(tree);
    }

    #[cfg(feature = "glam")]
    #[test]
    fn glam_types_survive(floats: [f32; 4], signed: [i32; 3], unsigned: [u32; 3]) {
        use glam::{IVec2, IVec3, Quat, UVec2, UVec3, Vec2, Vec3, Vec3A, Vec4};
        equal((Vec2::from_slice(&floats), Vec3::from_slice(&floats), Vec3A::from_slice(&floats)));
        equal((Vec4::from(floats), Quat::from_array(floats)));
        equal((IVec2::from_slice(&signed), IVec3::from(signed)));
        equal((UVec2::from_slice(&unsigned), UVec3::from(unsigned)));
    }

    #[test]
    fn equal_hash_maps_give_equal_bytes(map in hash_map(any::<u32>(), ".{0,3}", 0..40)) {
        let rehashed = HashMap::<_, _>::from_iter(map.clone());
        prop_assert_eq!(to_bytes(&map), to_bytes(&rehashed));
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn whatever_hostile_bytes_decode_to_can_be_encoded(
        bytes in vec(prop_oneof![8 => 0..3_u8, 1 => any::<u8>()], 0..32),
    ) {
        for precision in [Precision::Exact, Precision::Declared] {
            let decode = |length| from_bytes_with::<Mixed>(&bytes[..length], precision).ok();
            if let Some(value) = (0..=bytes.len()).find_map(decode) {
                to_bytes_with(&value, precision).unwrap();
                from_json::<Mixed>(&to_json(&value).unwrap()).unwrap();
            }
        }
    }
}

#[test]
fn the_extremes_of_numbers_survive() {
    equal((u64::MAX, i64::MIN, i64::MAX, u128::MAX, i128::MIN, i128::MAX));
    equal((i8::MIN, i16::MIN, i32::MIN, i32::MAX, u32::MAX, char::MAX));
    survives(&[0.0, -0.0, f32::MAX, f32::MIN_POSITIVE, f32::NAN, f32::INFINITY, 7.038531e-26]);
    survives(&[0.0, -0.0, f64::MAX, f64::MIN_POSITIVE, f64::NAN, f64::NEG_INFINITY]);
}
