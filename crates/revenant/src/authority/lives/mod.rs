//! Births and deaths on their way to the network. Only those that have committed get this far, so
//! nothing here rolls back.

// Each module imports only those above it.
mod by_slot;

mod slot_set;

mod slots;

mod despawn;

pub(crate) use by_slot::BySlot;
pub(crate) use despawn::Death;
use despawn::Despawns;
pub(crate) use slot_set::{PageMask, SlotSet, page_space, slots_in};
pub(crate) use slots::{Occupant, Slots};

use super::{notice::Notices, stats::Stats};
use crate::{
    id::{Entity, Frame, Layout},
    wire::{Slot, SnapshotNumber},
    world::{Births, World},
};

/// Gives each committed birth a slot, and takes it back when the death has been sent.
#[derive(Debug, Default)]
pub(crate) struct Lifecycle {
    slots: Slots,
    /// The slots given since the last send.
    newborn: Vec<Slot>,
    despawns: Despawns,
    spawned: u64,
}

impl Lifecycle {
    pub(crate) fn slots(&self) -> &Slots {
        &self.slots
    }

    /// The slots given since the last send.
    pub(crate) fn newborn(&self) -> &[Slot] {
        &self.newborn
    }

    /// The deaths that have committed since the last send.
    pub(crate) fn newly_dead(&self) -> &[Death] {
        self.despawns.unsent()
    }

    /// Turns the notices for each phase of a despawn on or off.
    pub(crate) fn watch_phases(&mut self, watch: bool) {
        self.despawns.watch(watch);
    }

    /// Call this before the world is rolled back to `from`.
    pub(crate) fn before_rollback(&mut self, from: Frame, world: &World) {
        self.despawns.before_rollback(from, world);
    }

    /// Reports the entities that the replay has revived.
    pub(crate) fn after_rollback(&mut self, world: &World, births: &Births, notices: &mut Notices) {
        self.despawns.after_rollback(world, births, notices);
    }

    pub(crate) fn report_tentative_deaths(
        &mut self,
        present: Frame,
        world: &World,
        notices: &mut Notices,
    ) {
        self.despawns.report_tentative(present, world, &self.slots, notices);
    }

    /// Gives a slot to each replicated entity among these. `first_snapshot` is the next to be taken.
    pub(crate) fn commit_births(
        &mut self,
        births: &[(Frame, Entity)],
        layout: &Layout,
        first_snapshot: SnapshotNumber,
    ) {
        for &(born, entity) in births {
            if layout.replicates(entity.index()) {
                let occupant = Occupant { entity, born, first_snapshot, is_dead: false };
                self.newborn.push(self.slots.give(occupant));
                self.spawned += 1;
            }
        }
    }

    /// Phase 1 of a despawn. Returns the deaths, for the channels to note.
    pub(crate) fn commit_deaths(
        &mut self,
        deaths: &[(Frame, Entity)],
        notices: &mut Notices,
    ) -> &[Death] {
        self.despawns.commit(deaths, &mut self.slots, notices)
    }

    /// Ends a send, which is phase 2 of a despawn. `forget` gets each death before its slot is freed.
    pub(crate) fn finish_send(
        &mut self,
        now: SnapshotNumber,
        notices: &mut Notices,
        forget: impl FnMut(Death),
    ) {
        self.newborn.clear();
        self.despawns.recycle(now, &mut self.slots, notices, forget);
    }

    pub(crate) fn fill_stats(&self, stats: &mut Stats) {
        stats.spawns = self.spawned;
        stats.slots_in_use = self.slots.in_use();
        stats.slots_reused = self.slots.reused();
        self.despawns.fill_stats(stats);
    }
}
