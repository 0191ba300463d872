//! The recent edits of a large Predicted value.
//!
//! Stamps on its bytes cannot say that some have only moved, as all do behind an element that is added.

use std::collections::VecDeque;

use crate::wire::{SnapshotNumber, edits::write_edits, limits::EDIT_CHAIN_MAX};

#[derive(Debug)]
pub(crate) struct EditLog {
    /// It has every change after this snapshot.
    after: SnapshotNumber,
    entries: VecDeque<(SnapshotNumber, Vec<u8>)>,
    bytes: usize,
}

impl EditLog {
    /// For a value that last changed in this snapshot.
    pub(super) fn new(after: SnapshotNumber) -> Self {
        Self { after, entries: VecDeque::new(), bytes: 0 }
    }

    /// Notes a change, and drops the oldest while sending the whole value would cost little more.
    pub(super) fn note(&mut self, old: &[u8], new: &[u8], now: SnapshotNumber) {
        let mut edits: Vec<u8> = Vec::new();
        write_edits(old, new, &mut edits);
        self.bytes += edits.len();
        self.entries.push_back((now, edits));
        while (self.entries.len() > EDIT_CHAIN_MAX || self.bytes > new.len() / 2)
            && let Some((at, edits)) = self.entries.pop_front()
        {
            self.after = at;
            self.bytes -= edits.len();
        }
    }

    /// The edits after `base`, oldest first, if all are kept.
    pub(crate) fn since(
        &self,
        base: SnapshotNumber,
    ) -> Option<impl ExactSizeIterator<Item = (SnapshotNumber, &[u8])> + Clone> {
        let first = self.entries.partition_point(|(at, _)| *at <= base);
        (self.after <= base)
            .then(|| self.entries.range(first..).map(|(at, edits)| (*at, &edits[..])))
    }
}
