//! Reading the watched components of an entity, alike from the Authority's world and from a view.

use std::hash::BuildHasher;

use revenant::{
    AttachedTo, ChildOf, Component, Entity, Jumps, MovesEvery, View, World,
    schema::{Precision, to_bytes_with},
};
use rustc_hash::FxBuildHasher;

use super::geometry::Point;

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    World(&'a World),
    View(View<'a>),
}

impl Source<'_> {
    fn get<T: Component>(self, entity: Entity) -> Option<T> {
        match self {
            Self::World(world) => world.get::<T>(entity)?.duplicate(),
            Self::View(view) => view.get(entity),
        }
    }
}

type Reader<T> = Box<dyn Fn(Source<'_>, Entity) -> Option<T> + Send + Sync>;

/// A component that glides.
pub(super) struct Motion {
    read: Reader<Point>,
    /// How far rounding may move it.
    pub(super) tolerance: f64,
    /// It is sent in one snapshot out of this many.
    pub(super) every: u32,
}

/// Something that steps, as a hash of its value.
pub(super) struct State {
    read: Reader<u64>,
    /// It is sent in one snapshot out of this many.
    pub(super) every: u32,
}

/// What an entity looks like at one instant.
#[derive(Clone, Debug)]
pub(super) struct Look {
    /// Places with different ones of these cannot be compared.
    pub(super) cut: (Option<ChildOf>, Option<Jumps>),
    pub(super) vehicle: Option<Entity>,
    /// The frames from one of its moves to the next.
    pub(super) stride: f64,
    /// In the order of the [`Watches`].
    pub(super) places: Vec<Option<Point>>,
    pub(super) states: Vec<Option<u64>>,
}

/// The components that a checker looks at.
#[derive(Default)]
pub(super) struct Watches {
    pub(super) motions: Vec<Motion>,
    pub(super) states: Vec<State>,
}

impl Watches {
    /// Whether an entity has the component is watched as a state.
    pub(super) fn add_motion<T: Component>(&mut self, tolerance: f64, place: fn(&T) -> [f32; 3]) {
        let read = move |source: Source<'_>, entity: Entity| {
            Some(Point(place(&source.get(entity)?).map(f64::from)))
        };
        self.motions.push(Motion { read: Box::new(read), tolerance, every: T::EVERY });
        let has = |source: Source<'_>, entity: Entity| source.get::<T>(entity).map(|_| 0);
        self.states.push(State { read: Box::new(has), every: 1 });
    }

    pub(super) fn add_state<T: Component>(&mut self) {
        let read = |source: Source<'_>, entity: Entity| {
            let bytes = to_bytes_with(&source.get::<T>(entity)?, Precision::Declared).ok()?;
            Some(FxBuildHasher.hash_one(bytes))
        };
        self.states.push(State { read: Box::new(read), every: T::EVERY });
    }

    pub(super) fn look(&self, source: Source<'_>, entity: Entity) -> Look {
        Look {
            cut: (source.get(entity), source.get(entity)),
            vehicle: source.get(entity).map(|AttachedTo(vehicle)| vehicle),
            stride: source.get(entity).map_or(1.0, |MovesEvery(frames)| frames.max(1).into()),
            places: self.motions.iter().map(|motion| (motion.read)(source, entity)).collect(),
            states: self.states.iter().map(|state| (state.read)(source, entity)).collect(),
        }
    }
}
