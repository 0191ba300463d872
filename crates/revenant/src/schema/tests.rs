//! The entry points that only the rest of the crate can reach.

use std::collections::HashMap;

use super::{Hints, Net, Precision, REFERENCE_BYTES, decode_from, encode_into, to_bytes};
use crate::id::Entity;

#[derive(Net, Clone)]
struct Route {
    #[net(precision = 0.5, lerp, max = 4)]
    points: Vec<[f32; 2]>,
    state: State,
}

#[derive(Net, Clone)]
enum State {
    Idle,
    Detour(Box<Route>),
}

#[test]
fn zeroing_the_listed_offsets_masks_every_reference_in_a_hash_map() {
    let map = |id: fn(u32) -> Option<Entity>| -> HashMap<_, _> {
        (1..50).map(|n| ("x".repeat(n as usize), vec![id(n); n as usize % 3])).collect()
    };
    let (mut bytes, mut references) = (vec![9; 3], vec![77]);
    let value = map(|n| Some(Entity::new(n, 300)));
    encode_into(&value, Precision::Exact, &mut bytes, &mut references).unwrap();
    assert!(references[0] == 77 && references[1..].is_sorted());
    for offset in &references[1..] {
        bytes[*offset as usize..][..REFERENCE_BYTES].fill(0);
    }
    assert_eq!(decode_from(&bytes[3..], Precision::Exact), Ok(map(|_| None)));
}

#[test]
fn an_error_leaves_the_buffers_as_they_were() {
    let value = (Entity::new(1, 0), Route { points: vec![[0.0; 2]; 5], state: State::Idle });
    let mut bytes = vec![9];
    let mut references = vec![77];
    assert!(encode_into(&value, Precision::Declared, &mut bytes, &mut references).is_err());
    assert_eq!((bytes, references), (vec![9], vec![77]));
}

#[test]
fn a_recursive_type_has_a_finite_description() {
    let expected = [
        ("points[][]", "Vec (max = 4) of array of 2 f32 (precision = 0.5)"),
        ("state.Idle", "variant 0"),
        ("state.Detour", "variant 1"),
        ("state.Detour.0", "boxed the type of the whole value"),
    ];
    let expected = expected.map(|(path, layout)| (path.to_owned(), layout.to_owned()));
    assert_eq!(Route::shape(Hints::NONE).describe(), expected);
}

#[test]
fn the_first_difference_is_the_deepest_field_that_differs() {
    let route = |points: &[[f32; 2]]| {
        let inner = Route { points: points.to_vec(), state: State::Idle };
        to_bytes(&Route { points: vec![], state: State::Detour(Box::new(inner)) }).unwrap()
    };
    let difference = |other: &[u8]| {
        let found = Route::shape(Hints::NONE).first_difference(&route(&[[1.0, 0.0]]), other);
        found.map(|(path, a, b)| format!("{path}: {a} / {b}"))
    };
    assert_eq!(difference(&route(&[[1.0, 0.0]])), None);
    assert_eq!(
        difference(&route(&[[1.0, -0.0]])).unwrap(),
        "state.Detour.0.points[0][1]: 0.0 / -0.0"
    );
    assert_eq!(difference(&route(&[])).unwrap(), "state.Detour.0.points: [[1.0,0.0]] / []");
    assert!(difference(&[]).unwrap().ends_with("(the data ends too early)"));
}
