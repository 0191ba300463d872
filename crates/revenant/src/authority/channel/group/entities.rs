//! The entities in one Owner's group, and when each came, went or changed hands.
//!
//! An entity that the Owner predicts from the first is never spawned on the stream: the group
//! carries its birth and its death. So a group waits for the stream only when one of its entities
//! is, was or becomes an Echo, or takes the index of one.

use rustc_hash::FxHashMap;

use crate::{
    authority::{
        channel::tenancies::Tenancies,
        interest::OwnerVisibility,
        lives::{SlotSet, Slots},
    },
    id::Entity,
    wire::{Slot, SnapshotNumber, group::Departure, lifecycle::Ending},
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupEntity {
    pub(crate) entity: Entity,
    pub(crate) slot: Slot,
    /// Whether the Owner had it as an Echo when it joined. Its tenancy then goes on.
    pub(crate) has_tenancy: bool,
    pub(crate) is_controlled: bool,
    pub(crate) joined_at: SnapshotNumber,
    pub(crate) control_changed_at: SnapshotNumber,
    /// Whether it is in the list of those that may have news.
    is_listed: bool,
    size_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
struct Departed {
    departure: Departure,
    slot: Slot,
    at: SnapshotNumber,
}

/// What it takes to decide whether an entity is in the group.
#[derive(Clone, Copy)]
pub(crate) struct Recheck<'a> {
    pub(crate) now: SnapshotNumber,
    pub(crate) slots: &'a Slots,
    pub(crate) visibility: OwnerVisibility<'a>,
    /// How many messages have entered the outbox.
    pub(crate) messages: u64,
}

#[derive(Debug, Default)]
pub(crate) struct GroupEntities {
    by_index: FxHashMap<u32, GroupEntity>,
    /// How many of them have no tenancy.
    without_tenancy: usize,
    size_bytes: usize,
    /// The entities that may have to join or leave.
    to_recheck: Vec<(Entity, Slot)>,
    /// The births in the Owner's range that it does not predict, though it may have predicted the spawn.
    let_go_at_birth: Vec<(Entity, Slot)>,
    /// The slots of the entities for which the Owner is sent others' inputs.
    relaying: SlotSet,
    /// The indexes of those that may have changed after the base.
    listed: Vec<u32>,
    /// Those that have left, until the Owner has used a group that says so.
    departed: FxHashMap<Entity, Departed>,
    /// How many stream messages the next group waits for.
    gate: u64,
    /// Whether it also waits for the spawns and despawns of this send.
    waits_for_this_send: bool,
    /// The indexes whose last holder died in the group with no tenancy, and the snapshot that told of
    /// it. The next entity there has nothing on the stream to wait for.
    died_without_tenancy: FxHashMap<u32, SnapshotNumber>,
    /// How many stream messages take in the last event.
    events_gate: u64,
}

impl GroupEntities {
    /// Has the next send decide whether an entity is in the group.
    pub(crate) fn ask(&mut self, entity: Entity, slot: Slot) {
        self.to_recheck.push((entity, slot));
    }

    /// Has the next send say that an entity whose spawn the Owner may have predicted is not its to predict.
    pub(crate) fn let_go_at_birth(&mut self, entity: Entity, slot: Slot) {
        self.let_go_at_birth.push((entity, slot));
    }

    /// Notes that a value has changed, if the entity at this index is in the group.
    pub(crate) fn note_change(&mut self, index: u32) {
        if let Some(grouped) = self.by_index.get_mut(&index)
            && !grouped.is_listed
        {
            grouped.is_listed = true;
            self.listed.push(index);
        }
    }

    /// Decides on each entity that was asked about. The despawns of this send must be in the outbox,
    /// and its spawns must not.
    pub(crate) fn recheck(&mut self, context: Recheck<'_>, tenancies: &mut Tenancies) {
        if !tenancies.has_unconfirmed_ends() {
            self.died_without_tenancy.clear();
        }
        while let Some((entity, slot)) = self.to_recheck.pop() {
            let occupant = context.slots.occupant(slot);
            let is_alive = occupant.entity == entity && !occupant.is_dead;
            let is_seen = context.visibility.sees(entity);
            let belongs = is_alive && is_seen && context.visibility.predicts(slot);
            let is_member = self.by_index.get(&entity.index()).is_some_and(|m| m.entity == entity);
            if belongs {
                // Its watchers may have changed, which makes a slot due again.
                tenancies.withhold(slot);
            }
            match (is_member, belongs) {
                (false, true) => self.join(entity, slot, context, tenancies),
                (true, true) => self.update_control(entity, context),
                (true, false) => {
                    // One that went out of view as it died only leaves, as an Echo would.
                    let has_died = !is_alive && is_seen;
                    let ending = if has_died { Ending::Despawned } else { Ending::OutOfView };
                    self.leave(
                        Departure { entity, ending },
                        is_alive && is_seen,
                        context,
                        tenancies,
                    );
                }
                (false, false) => {}
            }
            if belongs && context.visibility.relayed_for(slot).next().is_some() {
                self.relaying.insert(slot);
            } else if is_member {
                self.relaying.remove(slot);
            }
        }
        // A group that only lacked these would say that they were never born.
        for (entity, slot) in self.let_go_at_birth.drain(..) {
            let departure = Departure { entity, ending: Ending::OutOfView };
            self.departed.insert(entity, Departed { departure, slot, at: context.now });
        }
    }

    fn join(&mut self, entity: Entity, slot: Slot, context: Recheck<'_>, tenancies: &Tenancies) {
        let has_tenancy = tenancies.held().contains(slot);
        // The Owner must know of its tenancy, or that an earlier one at its index is over.
        let needed = if !has_tenancy {
            let freed_at = context.slots.freed_at(entity.index());
            let is_clear = self.died_without_tenancy.remove(&entity.index()) == Some(freed_at);
            tenancies.messages_ending(slot, if is_clear { SnapshotNumber::NONE } else { freed_at })
        } else if tenancies.is_spawn_unconfirmed(slot) {
            context.messages
        } else {
            0
        };
        self.gate = self.gate.max(needed);
        self.departed.remove(&entity);
        self.without_tenancy += usize::from(!has_tenancy);
        let grouped = GroupEntity {
            entity,
            slot,
            has_tenancy,
            is_controlled: context.visibility.controls(slot),
            joined_at: context.now,
            control_changed_at: context.now,
            is_listed: false,
            size_bytes: 0,
        };
        let replaced = self.by_index.insert(entity.index(), grouped);
        debug_assert!(replaced.is_none(), "an index is freed only once its death has been sent");
        self.note_change(entity.index());
    }

    fn update_control(&mut self, entity: Entity, context: Recheck<'_>) {
        let Some(grouped) = self.by_index.get_mut(&entity.index()) else { return };
        let is_controlled = context.visibility.controls(grouped.slot);
        if grouped.is_controlled != is_controlled {
            grouped.is_controlled = is_controlled;
            grouped.control_changed_at = context.now;
            self.note_change(entity.index());
        }
    }

    fn leave(
        &mut self,
        departure: Departure,
        stays_as_echo: bool,
        context: Recheck<'_>,
        tenancies: &mut Tenancies,
    ) {
        let Some(grouped) = self.by_index.remove(&departure.entity.index()) else { return };
        self.size_bytes -= grouped.size_bytes;
        self.without_tenancy -= usize::from(!grouped.has_tenancy);
        self.departed
            .insert(grouped.entity, Departed { departure, slot: grouped.slot, at: context.now });
        match (grouped.has_tenancy, stays_as_echo) {
            (true, false) => self.waits_for_this_send = true,
            (false, true) => tenancies.make_due(grouped.slot),
            (false, false) if departure.ending == Ending::Despawned => {
                self.died_without_tenancy.insert(departure.entity.index(), context.now);
            }
            (true, true) | (false, false) => {}
        }
    }

    /// Fills `out` with the due slots of entities that a group on its way may still have. Their
    /// spawns must go out now, and tell the Owner to wait for the group that lacks them. An older
    /// one could otherwise bring back an Echo that has come and gone.
    pub(crate) fn find_former_members(&mut self, due: &SlotSet, slots: &Slots, out: &mut SlotSet) {
        out.clear();
        if due.is_empty() {
            return;
        }
        for (&entity, departed) in &self.departed {
            if due.contains(departed.slot) && slots.occupant(departed.slot).entity == entity {
                out.insert(departed.slot);
                self.waits_for_this_send = true;
            }
        }
    }

    /// Notes that this send's spawns and despawns are among the first `messages` messages.
    pub(crate) fn note_lifecycle_sent(&mut self, messages: u64) {
        if std::mem::take(&mut self.waits_for_this_send) {
            self.gate = messages;
        }
    }

    pub(crate) fn note_events_sent(&mut self, messages: u64) {
        self.events_gate = messages;
    }

    /// Whether only the groups after `snapshot` tell of an entity.
    pub(super) fn is_first_told_after(&self, entity: Entity, snapshot: SnapshotNumber) -> bool {
        self.by_index.get(&entity.index()).is_some_and(|grouped| {
            grouped.entity == entity && !grouped.has_tenancy && grouped.joined_at > snapshot
        })
    }

    /// The slots of the entities for which the Owner is sent others' inputs.
    pub(crate) fn relaying(&self) -> impl Iterator<Item = Slot> {
        self.relaying.iter()
    }

    /// How many have left that the Owner is not known to have heard of.
    pub(crate) fn count_departed(&self) -> usize {
        self.departed.len()
    }

    pub(crate) fn gate(&self) -> u64 {
        self.gate
    }

    pub(crate) fn events_gate(&self) -> u64 {
        self.events_gate
    }

    /// Notes that the Owner has applied this many messages, and used the group of `snapshot`.
    pub(crate) fn acknowledge(&mut self, messages: u64, snapshot: SnapshotNumber) {
        for gate in [&mut self.gate, &mut self.events_gate] {
            if *gate <= messages {
                *gate = 0;
            }
        }
        if !self.departed.is_empty() {
            self.departed.retain(|_, departed| departed.at > snapshot);
        }
    }

    /// Fills `out` with those that have left after `base`, in id order.
    pub(crate) fn departures_since(&self, base: SnapshotNumber, out: &mut Vec<Departure>) {
        out.clear();
        out.extend(self.departed.values().filter(|d| d.at > base).map(|d| d.departure));
        out.sort_unstable_by_key(|departure| departure.entity);
    }

    /// Gives `write` each entity that may have news, in index order. It returns the entity's size
    /// if there was any. One without is not given again until it changes.
    pub(crate) fn for_each_listed(&mut self, mut write: impl FnMut(&GroupEntity) -> Option<usize>) {
        // An index is listed twice if its entity has left and another has come.
        self.listed.sort_unstable();
        self.listed.dedup();
        self.listed.retain(|index| {
            let Some(grouped) = self.by_index.get_mut(index) else { return false };
            let written = write(grouped);
            if let Some(size_bytes) = written {
                self.size_bytes = self.size_bytes - grouped.size_bytes + size_bytes;
                grouped.size_bytes = size_bytes;
            }
            grouped.is_listed = written.is_some();
            grouped.is_listed
        });
    }

    /// The size of the Predicted state as of the last group.
    pub(crate) fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    /// How many entities the Owner has from the group alone.
    pub(crate) fn count_without_tenancy(&self) -> usize {
        self.without_tenancy
    }
}
