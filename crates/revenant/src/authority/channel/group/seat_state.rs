//! The parts of a group that belong to no entity, and when each last changed.

use std::collections::VecDeque;

use super::transfers::Base;
use crate::{
    id::{Epoch, Resting},
    timeline::{InputBytes, SeatLog, Timeline},
    wire::{SnapshotNumber, group::GroupStart},
};

/// Enough of an allocator to tell whether it has changed, since ids join the resting ones only at
/// the back and leave them only at the front.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct IdsSummary {
    fresh: u64,
    resting_count: usize,
    last_resting: Option<Resting>,
}

#[derive(Debug, Default)]
pub(crate) struct SeatState {
    input: Option<InputBytes>,
    input_changed_at: SnapshotNumber,
    ids: Option<IdsSummary>,
    ids_changed_at: SnapshotNumber,
    /// Kept for its capacity.
    resting: VecDeque<Resting>,
}

impl SeatState {
    /// Puts in a group the seat's input and allocator as of the horizon, where `base` lacks them.
    pub(crate) fn fill(
        &mut self,
        start: &mut GroupStart,
        base: Base,
        log: &SeatLog,
        timeline: &Timeline,
    ) {
        let now = start.head.snapshot;
        if self.input.as_ref() != Some(log.last_applied()) {
            self.input = Some(log.last_applied().clone());
            self.input_changed_at = now;
        }
        start.input = self.input.clone().filter(|_| self.input_changed_at > base.snapshot);

        let at = Epoch::outside(timeline.horizon());
        let fresh = timeline.world.ids.lock().state_at(log.range(), at, &mut self.resting);
        let resting_count = self.resting.len();
        let ids = IdsSummary { fresh, resting_count, last_resting: self.resting.back().copied() };
        if self.ids.replace(ids) != Some(ids) {
            self.ids_changed_at = now;
        }
        start.has_ids = self.ids_changed_at > base.snapshot;
        start.ids.fresh = fresh;
        start.ids.resting_count = resting_count;
        start.ids.newly_resting.clear();
        if start.has_ids {
            let first = self.resting.partition_point(|resting| resting.died < base.frame);
            start.ids.newly_resting.extend(self.resting.range(first..));
        }
    }
}
