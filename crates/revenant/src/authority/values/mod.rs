//! The world's values as the network gets them, and the one place that says which have changed.
//!
//! Each is quantised or encoded once a snapshot, whatever the number of Owners.

// Each module imports only those above it.
mod changes;

mod frequent;

mod handle_set;

mod models;

mod referrers;

mod rare;

mod rates;

mod table;

mod edit_log;

mod predicted;

mod relays;

pub(crate) use models::Edition;
pub(crate) use predicted::{Lack, PredictedValue, PredictedValues};
pub(crate) use rates::{Rate, Rates};
pub(crate) use relays::Relays;
use table::Refusals;
pub(crate) use table::Table;

use super::{
    interest::{Interest, WorldAtSend},
    lives::Lifecycle,
    notice::{Notice, Notices},
};
use crate::{
    timeline::Timeline,
    wire::{Catalog, Slot, SnapshotNumber},
    world::{Cadence, World},
};

/// A table for each `Replicated` component, and the exact values of Predicted entities.
pub(crate) struct Values {
    /// By table number.
    tables: Vec<Table>,
    rates: Rates,
    predicted: PredictedValues,
    relays: Relays,
}

impl Values {
    pub(crate) fn new(
        catalog: &Catalog,
        is_compact: bool,
        cadence: Cadence,
        world: &mut World,
    ) -> Self {
        for info in catalog.replicated() {
            world.any_column_mut(info.column).start_sending();
        }
        Self {
            tables: catalog
                .replicated()
                .iter()
                .map(|info| Table::new(info.clone(), is_compact))
                .collect(),
            rates: Rates::new(cadence),
            predicted: PredictedValues::new(&catalog.tables),
            relays: Relays::default(),
        }
    }

    pub(crate) fn tables(&self) -> &[Table] {
        &self.tables
    }

    pub(crate) fn predicted(&self) -> &PredictedValues {
        &self.predicted
    }

    pub(crate) fn rates(&self) -> &Rates {
        &self.rates
    }

    pub(crate) fn relays(&self) -> &Relays {
        &self.relays
    }

    /// Takes in the changes of rate that the world's last flush found.
    pub(crate) fn follow_rates(&mut self, world: &World) {
        self.rates.follow(world);
    }

    /// Encodes the inputs that this snapshot passes on. The interest must be up to it.
    pub(crate) fn capture_inputs(&mut self, timeline: &Timeline, interest: &Interest) {
        self.relays.capture(timeline, interest.predictors());
    }

    pub(crate) fn tables_mut(&mut self) -> &mut [Table] {
        &mut self.tables
    }

    /// Brings the tables up to the newest frame, as snapshot `now`. `is_due` says whether that
    /// carries the components that are sent once in so many.
    pub(crate) fn capture(
        &mut self,
        now: SnapshotNumber,
        is_due: impl Fn(u32) -> bool,
        world: &mut World,
        lifecycle: &Lifecycle,
        notices: &mut Notices,
    ) {
        let slots = lifecycle.slots();
        self.rates.begin(now, &is_due, world, lifecycle);
        let mut refusals = Refusals::new();
        for table in &mut self.tables {
            let column = world.any_column_mut(table.info().column);
            table.begin(now, is_due(table.info().every));
            for &slot in lifecycle.newborn() {
                if slot.space() == table.info().space {
                    table.admit(column, slots.occupant(slot).entity, slot.handle(), &mut refusals);
                }
            }
            table.capture(column, slots, &self.rates, &mut refusals);
        }
        report(refusals, notices);
    }

    /// Catches up with the interest of snapshot `now`: takes in what is predicted, and has each
    /// restricted value, and each reference to an entity, sent again that is seen by others than before.
    pub(crate) fn follow_interest(
        &mut self,
        now: SnapshotNumber,
        at_send: WorldAtSend<'_>,
        interest: &Interest,
        notices: &mut Notices,
    ) {
        for table in &mut self.tables {
            table.resend_references_to(interest.seen_differently(), at_send.slots);
        }
        for &(id, slot) in interest.restrictions().changes() {
            let table = &mut self.tables[id.place()];
            if table.present().contains(slot.handle()) {
                let column = at_send.world.any_column(table.info().column);
                table.send_newest(column, at_send.slots.occupant(slot).entity, slot.handle());
            }
        }
        let mut refusals = Refusals::new();
        self.predicted.capture(now, at_send, interest, &mut refusals);
        report(refusals, notices);
    }

    /// Forgets the occupant of a slot that is being freed.
    pub(crate) fn evict(&mut self, slot: Slot) {
        self.predicted.remove(slot);
        for table in &mut self.tables {
            if table.info().space == slot.space() {
                table.evict(slot.handle());
            }
        }
    }
}

fn report(mut refusals: Refusals, notices: &mut Notices) {
    refusals.dedup();
    for (entity, error) in refusals {
        tracing::warn!(%entity, %error, "a value is over its limit, and is not sent");
        notices.push(Notice::NotSent { entity, error });
    }
}
