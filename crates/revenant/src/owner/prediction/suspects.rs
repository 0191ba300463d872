//! Where the prediction may differ from the confirmed state.
//!
//! After a reconciliation the two agree as of the horizon. So they can differ at the next only where
//! a group has changed something since, or the prediction has. Only those places are looked at, and
//! an entity at rest costs nothing.

use std::ops::Range;

use super::confirmed::{Confirmed, Place};
use crate::{
    bits::indexes,
    id::{Epoch, Frame},
    wire::TableInfo,
    world::World,
};

#[derive(Debug, Default)]
pub(super) struct Suspects {
    places: Vec<Place>,
    /// Kept for its capacity.
    indexes: Vec<u32>,
}

impl Suspects {
    pub(super) fn add(&mut self, place: Place) {
        self.places.push(place);
    }

    /// Adds every entity that has a record.
    pub(super) fn add_all(&mut self, confirmed: &Confirmed) {
        self.places.extend(confirmed.indexes().indexes().map(Place::entity));
    }

    /// Adds what `step` has written, and whose lives it has changed, from one frame up to another.
    pub(super) fn add_predicted(
        &mut self,
        frames: Range<Frame>,
        confirmed: &Confirmed,
        tables: &[TableInfo],
        world: &World,
    ) {
        let epochs = Epoch::outside(frames.start)..Epoch::outside(frames.end);
        for table in tables.iter().filter(|table| table.is_known()) {
            let column = world.any_column(table.column);
            column.written_among(confirmed.indexes(), epochs.clone(), &mut self.indexes);
            self.add_values(table);
        }
        let lives = world.lives.tentative_births().chain(world.lives.tentative_deaths());
        let in_time = lives.filter(|(at, _)| *at < epochs.end);
        self.places.extend(in_time.map(|(_, entity)| Place::entity(entity.index())));
    }

    /// Adds what has been written since the last flush. That finds the writes from outside `step`,
    /// which history does not have.
    pub(super) fn add_unflushed(
        &mut self,
        confirmed: &Confirmed,
        tables: &[TableInfo],
        world: &World,
    ) {
        let count = self.places.len();
        for table in tables.iter().filter(|table| table.is_known()) {
            world.any_column(table.column).unflushed_among(confirmed.indexes(), &mut self.indexes);
            self.add_values(table);
        }
        // While no group comes, the same writes in each update must not pile up.
        if self.places.len() > count {
            self.tidy();
        }
    }

    fn add_values(&mut self, table: &TableInfo) {
        self.places
            .extend(self.indexes.drain(..).map(|index| Place { index, table: Some(table.id) }));
    }

    /// Sorts the places, and drops each that another covers.
    pub(super) fn tidy(&mut self) {
        self.places.sort_unstable();
        self.places.dedup_by(|next, kept| next == kept || *kept == Place::entity(next.index));
    }

    pub(super) fn places(&self) -> &[Place] {
        &self.places
    }

    /// Keeps only the whole entities for which `keep` holds.
    pub(super) fn clear_except(&mut self, mut keep: impl FnMut(u32) -> bool) {
        self.places.retain(|place| place.table.is_none() && keep(place.index));
    }
}

/// The indexes that the prediction has and the confirmed state lacks, ascending.
pub(super) fn unconfirmed_indexes(
    confirmed: &Confirmed,
    world: &World,
) -> impl Iterator<Item = u32> {
    let pages = world.predicted_pages();
    pages.flat_map(|(page, mask)| indexes(page, mask & !confirmed.indexes().mask(page)))
}
