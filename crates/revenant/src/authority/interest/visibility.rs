//! What one Owner may see of a value. Every path that sends one asks here: Echoes in datagrams,
//! spawns, large values and the Predicted group.

use super::{predictors::Predictors, restricted::Restrictions, watchers::WatcherTable};
use crate::{
    authority::lives::{Slots, slots_in},
    bits::{Put, bit_of},
    id::{Entity, OwnerId, Seat},
    wire::{Slot, SnapshotNumber, TableInfo},
    world::{Encoded, Payload, mask_references},
};

/// An encoded value as the Authority has it. Only [`OwnerVisibility::put_value`] may send it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Unmasked<'a> {
    pub(crate) bytes: &'a [u8],
    /// Where its references are.
    pub(crate) references: &'a [u32],
}

impl<'a> Unmasked<'a> {
    pub(crate) fn of(encoded: &'a Encoded) -> Self {
        Self { bytes: &encoded.bytes, references: &encoded.references }
    }
}

/// What one Owner may see, as of the last send.
#[derive(Clone, Copy)]
pub(crate) struct OwnerVisibility<'a> {
    seat: Seat,
    watchers: &'a WatcherTable,
    predictors: &'a Predictors,
    restrictions: &'a Restrictions,
    slots: &'a Slots,
}

impl<'a> OwnerVisibility<'a> {
    pub(super) fn new(
        seat: Seat,
        watchers: &'a WatcherTable,
        predictors: &'a Predictors,
        restrictions: &'a Restrictions,
        slots: &'a Slots,
    ) -> Self {
        Self { seat, watchers, predictors, restrictions, slots }
    }

    /// Whether every Owner who sees an entity gets the same bytes for this component, so that they
    /// can be encoded once. A rule that tells Owners apart must make this false.
    #[inline]
    pub(crate) fn is_same_for_all(table: &TableInfo) -> bool {
        !table.is_controller_only && !table.is_restricted() && !table.has_references
    }

    /// Whether the entity is committed, and this Owner may see it.
    pub(crate) fn sees(self, entity: Entity) -> bool {
        let watchers = self.slots.of(entity).and_then(|slot| self.watchers.of(slot));
        watchers.is_some_and(|watchers| watchers.contains(self.seat))
    }

    /// Whether this Owner may see every committed entity. It looks at each.
    pub(crate) fn sees_all(self) -> bool {
        self.slots.living().all(|entity| self.sees(entity))
    }

    /// Of some slots in one page, all of which this Owner sees, those whose component it may see
    /// too. For the others, Echoes send a removal. Spawns, large values and groups leave them out.
    #[inline]
    pub(crate) fn sees_component_among(self, table: &TableInfo, page: u32, mask: u64) -> u64 {
        if table.is_controller_only {
            keep(page, mask, |slot| self.controls(slot))
        } else if table.is_restricted() {
            keep(page, mask, |slot| self.restrictions.is_seen_from(self.seat, table.id, slot))
        } else {
            mask
        }
    }

    /// Of some slots in one page, those whose restricted component this Owner has gained or lost sight of
    /// after a snapshot. What it had of the value by then is no baseline.
    #[inline]
    pub(crate) fn sight_changed_among(
        self,
        table: &TableInfo,
        page: u32,
        mask: u64,
        after: SnapshotNumber,
    ) -> u64 {
        if !table.is_restricted() {
            return 0;
        }
        keep(page, mask, |slot| self.restrictions.changed_at(self.seat, table.id, slot) > after)
    }

    /// The same for one slot.
    pub(crate) fn has_sight_changed(
        self,
        table: &TableInfo,
        slot: Slot,
        after: SnapshotNumber,
    ) -> bool {
        self.sight_changed_among(table, slot.page(), bit_of(slot.0), after) != 0
    }

    /// Whether this Owner may see one component of an entity that it sees.
    #[inline]
    pub(crate) fn sees_component(self, table: &TableInfo, slot: Slot) -> bool {
        self.sees_component_among(table, slot.page(), bit_of(slot.0)) != 0
    }

    /// Whether this Owner predicts an entity that it sees, as of the horizon.
    pub(crate) fn predicts(self, slot: Slot) -> bool {
        self.predictors.of(slot).includes(self.seat)
    }

    /// Whether more than one Owner may predict an entity.
    pub(crate) fn is_predicted_by_several(self, slot: Slot) -> bool {
        let predictors = self.predictors.of(slot);
        predictors.everyone || predictors.seats.iter().nth(1).is_some()
    }

    /// The other Owners whose inputs this one is sent for an entity that it predicts.
    pub(crate) fn relayed_for(self, slot: Slot) -> impl Iterator<Item = OwnerId> + use<'a> {
        let relayed = self.predictors.of(slot).relayed.iter().copied();
        relayed.filter(move |&owner| Seat::of(owner) != self.seat)
    }

    /// Whether this Owner is the entity's controller, as of the horizon.
    pub(crate) fn controls(self, slot: Slot) -> bool {
        self.predictors.of(slot).is_controlled_from(self.seat)
    }

    /// Appends a value, with `NONE` for each reference to an entity that this Owner does not see.
    #[inline]
    pub(crate) fn put_value(self, value: Unmasked<'_>, out: &mut Vec<u8>) {
        let start = out.len();
        out.put(value.bytes);
        let references = value.references.iter().copied();
        mask_references(&mut out[start..], references, |target| self.sees(target));
    }

    /// The same for a message, behind its type and length.
    pub(crate) fn put_payload(self, payload: &Payload, out: &mut Vec<u8>) {
        payload.write(out, |target| self.sees(target));
    }
}

/// Those of some slots in one page that pass a test.
#[inline(never)]
fn keep(page: u32, mask: u64, test: impl Fn(Slot) -> bool) -> u64 {
    slots_in(page, mask).filter(|&slot| test(slot)).fold(0, |kept, slot| kept | bit_of(slot.0))
}
