//! A value with a field of every kind, and what must hold for any bytes that are read as one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use revenant::{
    Button, Entity, Frame, Net, OwnerId,
    schema::{Precision, from_bytes, from_bytes_with, from_json, to_bytes, to_bytes_with, to_json},
};

#[derive(Net, Clone, Default)]
pub(crate) struct Specimen {
    numbers: (u8, i16, u32, i64, u128, isize),
    floats: (f32, f64),
    #[net(precision = 0.01)]
    rounded: (f32, f64),
    #[net(angle, bits = 9)]
    heading: f32,
    #[net(bits = 5)]
    wrapping: u16,
    text: (char, String, bool),
    ids: (Entity, Option<Entity>, OwnerId, Frame, Button),
    #[net(max = 3)]
    few: VecDeque<Option<Option<u8>>>,
    sets: (BTreeSet<i8>, HashSet<String>),
    maps: (BTreeMap<String, [u8; 2]>, HashMap<u16, ()>),
    sparse: Vec<Option<[u64; 32]>>,
    tree: Tree,
}

#[derive(Net, Clone, Default)]
enum Tree {
    #[default]
    Leaf,
    One(Box<Tree>),
    Many {
        branches: Vec<Tree>,
    },
}

impl Specimen {
    /// One with something in every field.
    pub(crate) fn full() -> Self {
        let entity = Entity::new(5000, 2);
        Self {
            numbers: (1, -2, 300, i64::MIN, u128::MAX, -6),
            floats: (f32::NAN, -0.1),
            rounded: (1.25, -7.5),
            heading: 2.0,
            wrapping: 17,
            text: ('é', "text".into(), true),
            ids: (entity, Some(entity), OwnerId::new(1, 2), Frame::new(9), Button::new(true, true)),
            few: [None, Some(None), Some(Some(3))].into(),
            sets: ([-1, 1].into(), ["a".into(), "b".into()].into()),
            maps: ([("key".into(), [1, 2])].into(), [(7, ())].into()),
            sparse: vec![None, Some([1; 32])],
            tree: Tree::Many { branches: vec![Tree::One(Box::default()), Tree::Leaf] },
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    Exact,
    Declared,
    Json,
}

impl Form {
    pub(crate) const ALL: [Self; 3] = [Self::Exact, Self::Declared, Self::Json];

    pub(crate) fn write<T: Net>(self, value: &T) -> Vec<u8> {
        match self {
            Self::Exact => to_bytes(value).unwrap(),
            Self::Declared => to_bytes_with(value, Precision::Declared).unwrap(),
            Self::Json => to_json(value).unwrap().to_string().into(),
        }
    }

    /// Returns whether the bytes are a value. If they are, it survives both lossless forms.
    pub(crate) fn check<T: Net>(self, bytes: &[u8]) -> bool {
        let value: Option<T> = match self {
            Self::Exact => from_bytes(bytes).ok(),
            Self::Declared => from_bytes_with(bytes, Precision::Declared).ok(),
            Self::Json => serde_json::from_slice(bytes).ok().and_then(|json| from_json(&json).ok()),
        };
        // A value that was within the limits in one form may be over them in another.
        if let Some((value, exact)) = value.as_ref().and_then(|v| Some((v, to_bytes(v).ok()?))) {
            let from_binary: T = from_bytes(&exact).unwrap();
            let through_json: T = from_json(&to_json(value).unwrap()).unwrap();
            assert_eq!(to_bytes(&from_binary).unwrap(), exact);
            assert_eq!(to_bytes(&through_json).unwrap(), exact);
        }
        value.is_some()
    }
}
