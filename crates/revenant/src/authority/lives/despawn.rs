//! The despawn protocol, for entities and Constructs alike. No Owner hears of a death, and no slot
//! is freed, while a rollback could still undo it.
//!
//! This file takes each death through phases 0 to 2. What they mean for one Owner is in
//! `channel/tenancies.rs` and `send/stream/lifecycle.rs`. Phase 3 is the Owner's own.

use super::slots::Slots;
use crate::{
    authority::{
        notice::{Notice, Notices, Phase},
        stats::Stats,
    },
    id::{Entity, Epoch, Frame},
    wire::{Slot, SnapshotNumber},
    world::{Births, World},
};

/// A death that has committed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Death {
    pub(crate) frame: Frame,
    pub(crate) entity: Entity,
    /// A local entity has none.
    pub(crate) slot: Option<Slot>,
}

#[derive(Debug, Default)]
pub(super) struct Despawns {
    /// Whether the user is told of each phase.
    is_watched: bool,
    /// The tentative deaths that the rollback in progress strikes.
    struck: Vec<(Epoch, Entity)>,
    /// The tentative deaths before this have been reported.
    reported_before: Epoch,
    /// The committed deaths that wait for the next send.
    committed: Vec<Death>,
    revived: u64,
    despawned: u64,
}

impl Despawns {
    pub(super) fn watch(&mut self, is_watched: bool) {
        self.is_watched = is_watched;
    }

    // Phase 0, tentative. The world lists each death under its frame, in one list for all Owners.
    // The slot is held and nothing is sent.

    /// Notes the deaths that a rollback to `from` is about to strike.
    pub(super) fn before_rollback(&mut self, from: Frame, world: &World) {
        let from = Epoch::step(from);
        self.struck.extend(world.lives.tentative_deaths().filter(|(at, _)| *at >= from));
        self.reported_before = from;
    }

    /// Reports the deaths that the replay did not repeat. Those entities live again, with their id,
    /// slot and data. One whose birth had not committed either may have another id.
    pub(super) fn after_rollback(&mut self, world: &World, births: &Births, notices: &mut Notices) {
        for (at, entity) in self.struck.drain(..) {
            let entity = births.follow(entity);
            if world.lives.is_alive(entity) {
                self.revived += 1;
                notices.push(Notice::Revived { entity, died: at.frame() });
            }
        }
    }

    /// Reports the deaths in the frames that were simulated since the last call.
    pub(super) fn report_tentative(
        &mut self,
        present: Frame,
        world: &World,
        slots: &Slots,
        notices: &mut Notices,
    ) {
        let unreported = self.reported_before..Epoch::outside(present);
        self.reported_before = unreported.end;
        if !self.is_watched {
            return;
        }
        for (at, entity) in world.lives.tentative_deaths() {
            if unreported.contains(&at) {
                let death = Death { frame: at.frame(), entity, slot: slots.of(entity) };
                notices.push(death.notice(Phase::Tentative));
            }
        }
    }

    // Phase 1, commit. The horizon has passed the frame. Every channel that had the entity then
    // ends its tenancy and notes a pending despawn.

    /// Takes in deaths that have committed, and returns them with their slots.
    pub(super) fn commit(
        &mut self,
        deaths: &[(Frame, Entity)],
        slots: &mut Slots,
        notices: &mut Notices,
    ) -> &[Death] {
        let first = self.committed.len();
        for &(frame, entity) in deaths {
            let death = Death { frame, entity, slot: slots.of(entity) };
            if let Some(slot) = death.slot {
                slots.mark_dead(slot);
                self.despawned += 1;
            }
            if self.is_watched {
                notices.push(death.notice(Phase::Committed));
            }
            self.committed.push(death);
        }
        &self.committed[first..]
    }

    /// The committed deaths that wait for the next send.
    pub(super) fn unsent(&self) -> &[Death] {
        &self.committed
    }

    // Phase 2, send. Each channel's despawns have entered its ordered outbox, so the slots return
    // to the pool. No acknowledgement is awaited: whatever is said of a slot's next occupant comes
    // after the despawn, or names its own tenancy.

    /// Frees the slot of each committed death, once `forget` has dropped what others keep of it.
    pub(super) fn recycle(
        &mut self,
        now: SnapshotNumber,
        slots: &mut Slots,
        notices: &mut Notices,
        mut forget: impl FnMut(Death),
    ) {
        for death in self.committed.drain(..) {
            if self.is_watched {
                notices.push(death.notice(Phase::Sent));
            }
            forget(death);
            if let Some(slot) = death.slot {
                slots.take_back(slot, now);
            }
        }
    }

    pub(super) fn fill_stats(&self, stats: &mut Stats) {
        stats.revived = self.revived;
        stats.despawns = self.despawned;
    }
}

impl Death {
    fn notice(self, phase: Phase) -> Notice {
        let handle = self.slot.map(Slot::handle);
        Notice::Despawn { entity: self.entity, handle, died: self.frame, phase }
    }
}
