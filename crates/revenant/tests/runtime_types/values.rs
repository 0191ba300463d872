//! Packed values in a world of one's own.

use revenant::{schema::Shape, *};

use crate::described::{plain, record};

fn bytes(name: &str, size: usize) -> RuntimeType {
    record(name, [("0", Shape::array(plain::<u8>(), size))])
}

#[test]
fn a_value_of_any_size_is_kept_whole_and_rolls_back() {
    for size in 0..=70 {
        let blob = bytes("Blob", size);
        let first = Vec::from_iter(1..=size as u8);
        let second = vec![255; size];
        let mut world = World::new();
        world.runtime_component(&blob).unwrap();
        let entity = world.spawn_packed(&[(&blob, &first)]).unwrap();
        let frame = world.checkpoint().unwrap();

        world.packed_mut(&blob).unwrap().insert_batch(&[entity], &second).unwrap();
        assert_eq!(world.packed(&blob).get(entity).as_deref(), Some(&*second));
        world.rewind(frame).unwrap();

        assert_eq!(world.packed(&blob).get(entity).as_deref(), Some(&*first));
    }
}

#[test]
fn a_cursor_finds_the_living_in_id_order_across_pages_and_segments() {
    let tag = record("Marked", []);
    let mut world = World::new();
    world.runtime_component(&tag).unwrap();
    let all = Vec::from_iter((0..10_000).map(|_| world.spawn(()).unwrap()));
    let marked = [0, 1, 63, 64, 700, 4095, 4096, 9999].map(|position| all[position]);
    for entity in marked {
        world.packed_mut(&tag).unwrap().insert(entity, &[]).unwrap();
    }
    world.checkpoint().unwrap();
    world.despawn(marked[0]);

    let found = Vec::from_iter(world.packed(&tag).iter().map(|(entity, _)| entity));

    assert_eq!(found, marked[1..]);
}

#[test]
fn a_batch_stops_at_the_first_dead_entity() {
    let byte = bytes("Byte", 1);
    let mut world = World::new();
    world.runtime_component(&byte).unwrap();
    let [a, dead, c] = [(); 3].map(|()| world.spawn(()).unwrap());
    world.despawn(dead);

    let refused = world.packed_mut(&byte).unwrap().insert_batch(&[a, dead, c], &[1, 2, 3]);

    assert_eq!(refused, Err(WorldError::NoSuchEntity(dead)));
    assert_eq!(Vec::from_iter(world.packed(&byte).iter().map(|(entity, _)| entity)), [a]);
}

#[test]
fn a_built_in_that_is_written_packed_has_its_effect() {
    let child_of = RuntimeType::of::<ChildOf>().unwrap();
    let mut world = World::new();
    let parent = world.spawn(()).unwrap();
    let child = world.spawn_packed(&[(&child_of, &parent.to_bits().to_le_bytes())]).unwrap();

    world.despawn(parent);

    assert!(!world.is_alive(child));
}

#[test]
fn a_construct_is_written_and_destroyed_only_as_its_own_type() {
    let [score, clock] = ["Score", "Clock"].map(|name| bytes(name, 1));
    let mut world = World::new();
    world.runtime_construct(&score).unwrap();
    world.runtime_construct(&clock).unwrap();
    let id = world.create_packed((&score, &[1])).unwrap();

    assert!(world.packed_mut(&clock).unwrap().insert(id, &[9]).is_err());
    assert!(!world.packed_mut(&clock).unwrap().remove(id));
    assert!(world.spawn_packed(&[(&score, &[1])]).is_err());
    world.packed_mut(&score).unwrap().insert(id, &[2]).unwrap();
    assert_eq!(world.packed(&score).get(id).as_deref(), Some(&[2][..]));

    assert!(world.packed_mut(&score).unwrap().remove(id));
    assert_eq!(world.packed(&score).get(id), None);
}

#[test]
fn a_kind_is_that_of_the_derived_type() {
    use crate::{derived::Pose, described::Described};
    assert_eq!(Described::new().pose.kind(), <Pose as Component>::NAME_HASH);
}
