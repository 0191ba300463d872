//! Following the births of `step` through the Authority's replays.
//!
//! A replay draws ids again, so an id that has not committed may go to another birth. Whatever
//! keeps such an id for a call from outside `step` replaces it with [`Births::follow`] after each
//! replay. A birth that a replay has undone is named by a *stand-in*: an id that is never alive,
//! and that a later replay turns back into a real one if it brings the birth back.
//!
//! Nothing here runs until there is a rollback.

// Each module imports only those above it.
mod birth;

mod pairing;

use birth::{Birth, Counterpart, Describer};
use pairing::pair;
use rustc_hash::FxHashMap;

use crate::{
    id::{Entity, Epoch, Frame},
    world::{
        World,
        calls::{DroppedCall, OutsideCall},
        storage::LiftedLocal,
        types::Encoded,
    },
};

/// What a replay has done to one birth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BirthChange {
    Reassigned { from: Entity, to: Entity, born: Frame },
    Undone { entity: Entity, born: Frame },
    Redone { was: Entity, entity: Entity, born: Frame },
}

/// Undone births that no replay can bring back, since their frames have committed. Each is its
/// stand-in and the last id that it had, and they are sorted.
#[derive(Debug, Default)]
pub(crate) struct LostBirths(Vec<(Entity, Entity)>);

impl LostBirths {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The dropped call, if `named` is the stand-in of one of these births.
    pub(crate) fn drops(&self, call: OutsideCall, named: Entity) -> Option<DroppedCall> {
        let position = self.0.binary_search_by_key(&named, |&(stand_in, _)| stand_in).ok()?;
        Some(DroppedCall { entity: self.0[position].1, call })
    }
}

/// The births new in the last replay that an undone birth may have become.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookalikes<'a> {
    pub(crate) stand_in: Entity,
    /// The last id of the undone birth.
    pub(crate) was: Entity,
    /// It is the same for all undone births that have these lookalikes.
    pub(crate) likeness: u64,
    births: &'a [(u64, Entity)],
}

impl Lookalikes<'_> {
    pub(crate) fn entities(self) -> impl Iterator<Item = Entity> {
        self.births.iter().map(|&(_, entity)| entity)
    }
}

#[derive(Clone, Copy, Debug)]
struct StandIn {
    was: Entity,
    /// The last frame whose log may name it.
    needed_until: Frame,
}

#[derive(Default)]
pub(crate) struct Births {
    /// The births that replays have undone and may yet bring back, under their stand-ins, by frame.
    undone: Vec<Birth>,
    stand_ins: FxHashMap<Entity, StandIn>,
    stand_ins_made: u32,
    /// The `Local` components of the undone births.
    lifted_locals: Vec<LiftedLocal>,

    // The last replay, or the one that is running.
    from: Frame,
    to: Frame,
    /// The new id of each birth whose id has changed. Either may be a stand-in.
    moves: FxHashMap<Entity, Entity>,
    changes: Vec<BirthChange>,
    /// The births that are not known from an earlier run, under each of their likenesses, sorted.
    newcomers: Vec<(u64, Entity)>,

    // The working memory of a replay.
    /// The births that the rollback has taken back and the replay has not reached, newest first.
    old: Vec<Birth>,
    new: Vec<Birth>,
    newly_undone: Vec<Birth>,
    scratch: Encoded,
}

impl Births {
    /// Begins a replay of the frames from `from` up to `to`.
    pub(crate) fn begin_replay(&mut self, from: Frame, to: Frame) {
        self.from = from;
        self.to = to;
        self.moves.clear();
        self.changes.clear();
        self.newcomers.clear();
    }

    /// Notes the births of a frame that is about to be undone, after those of all later frames.
    /// If it has any, the world is rolled back to its end.
    pub(crate) fn before_undoing(&mut self, frame: Frame, world: &mut World) {
        if world.lives.births_in(Epoch::step(frame)).next().is_none() {
            return;
        }
        world.undo_to(Epoch::outside(frame + 1));
        let mut describer = Describer { world, from: self.from, scratch: &mut self.scratch };
        describer.describe_all(frame, &mut self.old);
    }

    /// Finds the earlier births of a frame among those that its `step` has just given again.
    pub(crate) fn after_replaying(&mut self, frame: Frame, world: &World) {
        let mut describer = Describer { world, from: self.from, scratch: &mut self.scratch };
        describer.describe_all(frame, &mut self.new);

        let first = self.old.partition_point(|birth| birth.frame > frame);
        pair(&mut self.old[first..], &mut self.new);
        self.old[first..].sort_unstable_by_key(|birth| birth.order);
        for position in first..self.old.len() {
            self.settle(self.old[position]);
        }
        self.old.truncate(first);

        self.note_newcomers(Counterpart::InDoubt);
        self.new.retain(|birth| birth.counterpart == Counterpart::None);
        self.bring_back(frame);
        self.note_newcomers(Counterpart::InDoubt);
        self.note_newcomers(Counterpart::None);
        self.new.clear();
    }

    /// Notes where a birth of the last run has gone.
    fn settle(&mut self, birth: Birth) {
        let Birth { entity, frame: born, .. } = birth;
        match birth.counterpart {
            Counterpart::Is(to) if to == entity => {}
            Counterpart::Is(to) => {
                self.moves.insert(entity, to);
                self.changes.push(BirthChange::Reassigned { from: entity, to, born });
            }
            Counterpart::None | Counterpart::InDoubt => {
                let stand_in = Entity::stand_in(self.stand_ins_made);
                self.stand_ins_made = self.stand_ins_made.wrapping_add(1);
                self.stand_ins.insert(stand_in, StandIn { was: entity, needed_until: self.to });
                self.moves.insert(entity, stand_in);
                self.changes.push(BirthChange::Undone { entity, born });
                self.newly_undone.push(Birth { entity: stand_in, ..birth });
            }
        }
    }

    /// Looks in `new` for the births of a frame that earlier replays have undone. One that was ever
    /// in doubt stays undone.
    fn bring_back(&mut self, frame: Frame) {
        let first = self.undone.partition_point(|birth| birth.frame < frame);
        let end = self.undone.partition_point(|birth| birth.frame <= frame);
        let of_frame = &mut self.undone[first..end];
        of_frame.sort_unstable_by_key(|birth| birth.counterpart != Counterpart::None);
        let certain = of_frame.partition_point(|birth| birth.counterpart == Counterpart::None);
        let candidates = &mut of_frame[..certain];
        pair(candidates, &mut self.new);
        candidates.sort_unstable_by_key(|birth| birth.order);
        for birth in candidates {
            if let Counterpart::Is(entity) = birth.counterpart {
                let was = last_id(&self.stand_ins, birth.entity);
                self.moves.insert(birth.entity, entity);
                self.changes.push(BirthChange::Redone { was, entity, born: frame });
            }
        }
    }

    fn note_newcomers(&mut self, counterpart: Counterpart) {
        for birth in self.new.iter().filter(|birth| birth.counterpart == counterpart) {
            self.newcomers.extend(birth.likenesses().map(|likeness| (likeness, birth.entity)));
        }
    }

    /// Ends a replay, and moves the `Local` components to the ids that their births now have.
    pub(crate) fn end_replay(&mut self, world: &mut World) {
        debug_assert!(self.old.is_empty(), "every frame that was undone has been replayed");
        self.undone.retain(|birth| !matches!(birth.counterpart, Counterpart::Is(_)));
        self.undone.append(&mut self.newly_undone);
        self.undone.sort_unstable_by_key(|birth| birth.frame);
        self.newcomers.sort_unstable();

        // All are lifted before any is put down, since one birth may have taken another's id.
        for &entity in self.moves.keys() {
            world.components.lift_locals_of(entity, &mut self.lifted_locals);
        }
        for local in &mut self.lifted_locals {
            local.entity = self.moves.get(&local.entity).copied().unwrap_or(local.entity);
        }
        for local in self.lifted_locals.extract_if(.., |local| !local.entity.is_stand_in()) {
            world.components.put_down(local);
        }
    }

    /// Whether [`Births::follow`] changes any id.
    pub(crate) fn has_moves(&self) -> bool {
        !self.moves.is_empty()
    }

    /// The id, or the stand-in, of the birth that had this one before the last replay.
    pub(crate) fn follow(&self, entity: Entity) -> Entity {
        self.moves.get(&entity).copied().unwrap_or(entity)
    }

    /// What the last replay has done, in the order of the births.
    pub(crate) fn changes(&self) -> &[BirthChange] {
        &self.changes
    }

    /// For each undone birth, the births new in the last replay that it may have become.
    pub(crate) fn lookalikes(&self) -> impl Iterator<Item = Lookalikes<'_>> {
        self.undone.iter().flat_map(move |birth| {
            birth.likenesses().into_iter().filter_map(move |likeness| {
                let first = self.newcomers.partition_point(|(other, _)| *other < likeness);
                let end = self.newcomers.partition_point(|(other, _)| *other <= likeness);
                (first < end).then(|| Lookalikes {
                    stand_in: birth.entity,
                    was: self.last_id(birth.entity),
                    likeness,
                    births: &self.newcomers[first..end],
                })
            })
        })
    }

    /// The id that the game knew a birth by before it was undone. Any other id is itself.
    pub(crate) fn last_id(&self, entity: Entity) -> Entity {
        last_id(&self.stand_ins, entity)
    }

    /// Moves the undone births from before `horizon` into `lost`, in place of what it had. The
    /// writes of their `Local` components are appended to `dropped`.
    pub(crate) fn commit_before(
        &mut self,
        horizon: Frame,
        lost: &mut LostBirths,
        dropped: &mut Vec<DroppedCall>,
    ) {
        lost.0.clear();
        if self.stand_ins.is_empty() {
            return;
        }
        let count = self.undone.partition_point(|birth| birth.frame < horizon);
        for birth in self.undone.drain(..count) {
            lost.0.push((birth.entity, last_id(&self.stand_ins, birth.entity)));
        }
        lost.0.sort_unstable();
        self.lifted_locals.retain(|local| {
            let write = lost.drops(OutsideCall::Write, local.entity);
            dropped.extend(write);
            write.is_none()
        });
        self.stand_ins.retain(|_, stand_in| stand_in.needed_until >= horizon);
    }
}

fn last_id(stand_ins: &FxHashMap<Entity, StandIn>, entity: Entity) -> Entity {
    stand_ins.get(&entity).map_or(entity, |stand_in| stand_in.was)
}
