//! The world's values as the network gets them, and the one place that says which have changed.
//!
//! Each is quantised or encoded once a snapshot, whatever the number of Owners.

// Each module imports only those above it.
mod changes;

mod frequent;

mod handle_set;

mod referrers;

mod rare;

mod table;

use table::Refusals;
pub(crate) use table::Table;

use super::{
    lives::{Lifecycle, Slots},
    notice::{Notice, Notices},
};
use crate::{
    id::Entity,
    wire::{Catalog, Slot, SnapshotNumber},
    world::World,
};

/// A table for each `Replicated` component.
pub(crate) struct Values {
    /// By table number.
    tables: Vec<Table>,
}

impl Values {
    pub(crate) fn new(catalog: &Catalog, world: &mut World) -> Self {
        for info in catalog.public() {
            world.any_column_mut(info.column).start_sending();
        }
        Self { tables: catalog.public().iter().cloned().map(Table::new).collect() }
    }

    pub(crate) fn tables(&self) -> &[Table] {
        &self.tables
    }

    pub(crate) fn tables_mut(&mut self) -> &mut [Table] {
        &mut self.tables
    }

    /// Brings the tables up to the newest frame, as snapshot `now`.
    pub(crate) fn capture(
        &mut self,
        now: SnapshotNumber,
        world: &mut World,
        lifecycle: &Lifecycle,
        notices: &mut Notices,
    ) {
        let slots = lifecycle.slots();
        let mut refusals = Refusals::new();
        for table in &mut self.tables {
            let column = world.any_column_mut(table.info().column);
            table.begin(now);
            for &slot in lifecycle.newborn() {
                if slot.space() == table.info().space {
                    table.admit(column, slots.occupant(slot).entity, slot.handle(), &mut refusals);
                }
            }
            table.capture(column, slots, &mut refusals);
        }
        refusals.dedup();
        for (entity, error) in refusals {
            tracing::warn!(%entity, %error, "a value is over its limit, and is not sent");
            notices.push(Notice::NotSent { entity, error });
        }
    }

    /// Has every value that refers to one of `targets` sent again, since who may see it has changed.
    pub(crate) fn resend_references_to(&mut self, targets: &[Entity], slots: &Slots) {
        for table in &mut self.tables {
            table.resend_references_to(targets, slots);
        }
    }

    /// Forgets the occupant of a slot that is being freed.
    pub(crate) fn evict(&mut self, slot: Slot) {
        for table in &mut self.tables {
            if table.info().space == slot.space() {
                table.evict(slot.handle());
            }
        }
    }
}
