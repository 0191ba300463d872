//! Wrong descriptions and wrong bytes are refused with their cause, and change nothing.

use std::collections::BTreeMap;

use proptest::prelude::*;
use revenant::{
    schema::{Hints, Shape},
    *,
};

use crate::{
    derived::Derived,
    described::{Described, pack_list, pack_text, plain, record},
};

#[test]
fn a_wrong_shape_is_refused_with_its_field() {
    let doubling = (0..20).fold(plain::<u8>(), |inner, _| {
        Shape::record("Twice", [("a", inner.clone()), ("b", inner)])
    });
    let deep = (0..40).fold(plain::<u8>(), |inner, _| Shape::list(inner, None));
    let cases = [
        (u8::shape(Hints::NONE.precision(0.1)), "`precision` is for floats"),
        (plain::<bool>().summed(), "`sum` is for numbers"),
        (plain::<BTreeMap<u8, u8>>(), "has no packed form"),
        (Shape::enumeration("Twins", ["A", "A"]), "two of its parts are named `A`"),
        (Shape::enumeration("Never", []), "needs variants"),
        (Shape::array(plain::<u64>(), usize::MAX), "more than 1048576 bytes"),
        (plain::<u16>().with_default(&[1]), "its default is wrong"),
        (doubling, "more than 16384 fields"),
        (deep, "nested more than 32 deep"),
    ];
    for (field, cause) in cases {
        let error = RuntimeType::new(Shape::record("Cargo", [("hold", field)])).unwrap_err();

        assert!(error.path().starts_with("Cargo.hold"), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(Described::new().diary.frequent().is_err());
    assert!(Described::new().pose.every(17).is_err());
}

#[test]
fn wrong_bytes_spawn_nothing() {
    let Described { diary, pose, .. } = Described::new();
    let mut world = World::new();
    world.runtime_component(&diary).unwrap();
    world.runtime_component(&pose).unwrap();
    let no_shots = pack_list(&[]);
    let cases = [
        (
            &diary,
            pack_text("cut"),
            "`Diary.shots`: it is not packed as its type says: the bytes end",
        ),
        (&diary, [pack_text("a"), no_shots.clone(), vec![0]].concat(), "left over"),
        (&diary, [vec![1, 0, 0, 0, 255], no_shots.clone()].concat(), "not UTF-8"),
        (&diary, [pack_text(&"a".repeat(17)), no_shots].concat(), "over its `max` of 16"),
        (&diary, [pack_text(""), vec![1, 0, 0, 0], vec![255; 8]].concat(), "`Diary.shots[0]`"),
        (&pose, vec![3; 32], "`Pose.gait`"),
    ];
    for (described, packed, cause) in cases {
        let error = world.spawn_packed(&[(described, &packed)]).unwrap_err();

        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(world.is_empty());
}

#[test]
fn two_types_of_one_name_clash_and_two_alike_are_one() {
    let mut world = World::new();
    let first = world.runtime_component(&record("Fuel", [("0", plain::<u8>())])).unwrap().entity();

    let again = world.runtime_component(&record("Fuel", [("0", plain::<u8>())])).unwrap().entity();
    let other = world.runtime_component(&record("Fuel", [("0", plain::<i8>())])).unwrap_err();

    assert_eq!(again, first);
    assert_eq!(other, WorldError::NameClash("Fuel".into()));
}

#[test]
fn a_wrong_input_is_refused_and_play_goes_on() {
    let mut owner = Owner::new(Described::new(), OwnerSettings::default()).unwrap();
    let mut update = |packed: &[u8]| {
        owner.update(Default::default(), &mut transport::Offline, RuntimeInput::new(packed))
    };

    assert!(update(&[0; 9]).unwrap_err().to_string().contains("`Controls.fire`"));
    assert_eq!(update(&[0; 10]), Ok(()));
    assert_eq!(update(&[]), Ok(()));
}

#[test]
fn a_described_input_needs_a_game_that_takes_one() {
    struct Confused;
    impl Game for Confused {
        type Input = <Derived as Game>::Input;
        fn register(world: &mut World) -> Result<(), WorldError> {
            world.runtime_input(&Described::new().controls)
        }
        fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
    }

    let error = Owner::new(Confused, OwnerSettings::default()).unwrap_err();

    assert_eq!(error, WorldError::NotRuntimeInput.into());
}

proptest! {
    #[test]
    fn any_bytes_are_refused_or_kept_as_they_are(packed in prop::collection::vec(0..3_u8, 0..40)) {
        let nested = Shape::list(Shape::array(plain::<String>(), 2), Some(2));
        let mixed = record("Mixed", [("on", plain::<bool>()), ("names", nested)]);
        let mut world = World::new();
        world.runtime_component(&mixed).unwrap();

        for length in 0..=packed.len() {
            if let Ok(entity) = world.spawn_packed(&[(&mixed, &packed[..length])]) {
                prop_assert_eq!(&*world.packed(&mixed).get(entity).unwrap(), &packed[..length]);
                prop_assert!(world.to_json(entity).unwrap().contains_key("Mixed"));
            }
        }
    }
}
