//! What a birth in `step` is known by when a replay may have given it another id.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::{
    bits::hash::{hash, mix},
    id::{Entity, Epoch, Frame},
    world::{
        World,
        types::{ControlledBy, Encoded, reference_at},
    },
};

/// What became of a birth in the other run of its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counterpart {
    None,
    /// It may have one, but more than one birth could be it.
    InDoubt,
    Is(Entity),
}

/// A birth as its frame left it. The hashes are compared only within one process.
#[derive(Clone, Copy, Debug)]
pub(super) struct Birth {
    pub(super) entity: Entity,
    pub(super) frame: Frame,
    /// How many births of its frame came before it.
    pub(super) order: u32,
    /// A hash of its range and the types of its bundle.
    pub(super) family: u64,
    /// The same, with the call in the game's source that spawned it.
    pub(super) origin: u64,
    /// A hash of the components that it has, and of their values unless they are measures.
    pub(super) traits: u64,
    /// A hash of the values that `traits` leaves out.
    pub(super) measures: u64,
    /// A hash of the Owner that it was spawned for or that controls it.
    pub(super) owner: Option<u64>,
    pub(super) counterpart: Counterpart,
}

impl Birth {
    /// Two births that share one of these may be the same to the game, in whatever frames.
    pub(super) fn likenesses(&self) -> [u64; 2] {
        [self.origin, mix(self.family ^ self.traits)]
    }
}

fn hash_of(value: impl Hash) -> u64 {
    mix(FxBuildHasher.hash_one(value))
}

/// Describes births in a world that is at the end of their frame.
pub(super) struct Describer<'a> {
    pub(super) world: &'a World,
    /// The first frame of the replay. An id from before it is the same in both runs.
    pub(super) from: Frame,
    pub(super) scratch: &'a mut Encoded,
}

impl Describer<'_> {
    /// Appends the births of one frame's `step`.
    pub(super) fn describe_all(&mut self, frame: Frame, out: &mut Vec<Birth>) {
        let world = self.world;
        for (order, (entity, site)) in (0..).zip(world.lives.births_in(Epoch::step(frame))) {
            let index = entity.index();
            let kind = world.lives.held_life(entity).map(|life| life.kind);
            let family = hash_of((world.range_of(entity), kind));
            let seat = world.layout().and_then(|layout| layout.seat_of(index));
            let pilot = world.column::<ControlledBy>().and_then(|column| column.get(index));
            let owner = seat.map(|seat| seat.0).or(pilot.map(|pilot| pilot.0.seat()));
            let mut birth = Birth {
                entity,
                frame,
                order,
                family,
                origin: hash_of((family, site)),
                traits: 0,
                measures: 0,
                owner: owner.map(hash_of),
                counterpart: Counterpart::None,
            };
            self.hash_values(&mut birth);
            out.push(birth);
        }
    }

    fn hash_values(&mut self, birth: &mut Birth) {
        let world = self.world;
        for (column, info) in world.rolled_back_columns() {
            if world.exact_bytes(column, birth.entity.index(), None, self.scratch).is_none() {
                continue;
            }
            let value = self.hash_encoded();
            birth.traits = mix(birth.traits ^ u64::from(column.0));
            let sum = if info.is_measure { &mut birth.measures } else { &mut birth.traits };
            *sum = mix(*sum ^ value);
        }
    }

    /// Hashes the value in `scratch`. A reference to a birth of the replayed frames counts by that
    /// birth's frame and bundle, since its id may differ between the runs.
    fn hash_encoded(&mut self) -> u64 {
        let world = self.world;
        let replayed_life = |target: Entity| {
            let life = world.lives.held_life(target)?;
            (world.is_from_step(target) && life.is_born_since(self.from)).then_some(life)
        };
        let mut state = 0;
        for &offset in &self.scratch.references {
            if let Some(life) = replayed_life(reference_at(&self.scratch.bytes, offset)) {
                state = hash_of((state, offset, life.born, life.kind));
            }
        }
        self.scratch.mask(|target| replayed_life(target).is_none());
        hash(hash_of((state, self.scratch.bytes.len())), &self.scratch.bytes)
    }
}
