//! What one send is made from.

use std::time::Duration;

use crate::{
    authority::{
        interest::{Interest, OwnerVisibility},
        lives::Slots,
    },
    id::{Frame, Seat},
    timeline::Timeline,
    wire::SnapshotNumber,
};

/// One snapshot, as every Owner's part of a send reads it. The values are in the tables.
#[derive(Clone, Copy)]
pub(super) struct Snapshot<'a> {
    pub(super) number: SnapshotNumber,
    pub(super) time: Duration,
    pub(super) timeline: &'a Timeline,
    pub(super) slots: &'a Slots,
    pub(super) interest: &'a Interest,
}

impl<'a> Snapshot<'a> {
    /// The last frame simulated, which the newest values are of.
    #[inline]
    pub(super) fn frame(self) -> Frame {
        self.timeline.present() - 1
    }

    #[inline]
    pub(super) fn visibility(self, seat: Seat) -> OwnerVisibility<'a> {
        self.interest.visibility(seat, self.slots)
    }
}
