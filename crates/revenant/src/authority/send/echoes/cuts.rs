//! The entities that have just jumped or changed parents.
//!
//! The mark of such a *cut* and the place that goes with it are in different tables. Under a budget, or at
//! a slow rate, one that is lost waits for its next turn, and the Owner would draw the other without it: a
//! crate at its place on deck, but in the world's coordinates. So both are also sent ahead of their turn.

use crate::{
    authority::{
        lives::SlotSet,
        values::{Table, Values},
    },
    world::World,
};

/// In how many snapshots in a row the mark and the place of a cut are sent ahead of their turn.
const REPEATS: u32 = 4;

#[derive(Debug, Default)]
pub(crate) struct RecentCuts {
    slots: SlotSet,
    /// By table: whether it holds marks, or values that glide.
    is_affected: Vec<bool>,
}

impl RecentCuts {
    /// Finds the entities with a recent cut among those that one Owner holds.
    pub(crate) fn find(&mut self, values: &Values, world: &World, held: &SlotSet) {
        let tables = values.tables();
        let has_marks = |table: &Table| world.cut_columns().any(|cut| cut == table.info().column);
        let glides = |table: &Table| table.info().interpolates;
        self.is_affected.clear();
        self.is_affected.extend(tables.iter().map(|table| has_marks(table) || glides(table)));

        // A component with `every`, or an entity that is `SentEvery`, has its new value that much later.
        let rates = tables.iter().filter(|table| glides(table)).map(|table| table.info().every);
        let slowest = rates.max().map(|every| every.max(values.rates().longest_period()));
        let snapshots = slowest.map_or(0, |period| period - 1 + REPEATS);
        self.slots.clear();
        for table in tables.iter().filter(|table| has_marks(table)) {
            let first_page = table.info().space.first().page();
            for (page, mask) in table.changes().captured_in_last(snapshots) {
                let page = first_page + page;
                self.slots.insert_mask(page, mask & held.mask(page));
            }
        }
    }

    pub(super) fn slots(&self) -> &SlotSet {
        &self.slots
    }

    pub(super) fn affects(&self, table: usize) -> bool {
        self.is_affected[table]
    }
}
