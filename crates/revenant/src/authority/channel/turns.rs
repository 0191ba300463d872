//! The sweep's way round all values, when they do not fit one send, and how long a round takes.

use std::collections::VecDeque;

use crate::wire::{Slot, SnapshotNumber, TableId};

/// More sends than this to a round count as this many.
const SENDS_MAX: usize = u8::MAX as usize;

/// A place in the sweep over all components of all slots.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SweepPosition {
    pub(crate) table: TableId,
    pub(crate) slot: Slot,
}

/// A position, and how often the sweep has come round to the start before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Progress {
    lap: u64,
    table: u16,
    slot: Slot,
}

#[derive(Debug, Default)]
pub(super) struct Turns {
    /// Where each send of the last round stopped, oldest first. The first of them passed the place
    /// where the next will start. It is empty after a send that left nothing out.
    stops: VecDeque<(Progress, SnapshotNumber)>,
    last_sent: SnapshotNumber,
}

impl Turns {
    /// Where the last send ran out of bytes, if it left values out.
    pub(super) fn stopped_at(&self) -> Option<SweepPosition> {
        let (stop, _) = self.stops.back()?;
        Some(SweepPosition { table: TableId(stop.table), slot: stop.slot })
    }

    /// The last snapshot up to which every change has been sent, while values go in turns.
    pub(super) fn settled(&self) -> Option<SnapshotNumber> {
        self.stops.front().map(|&(_, snapshot)| snapshot)
    }

    pub(super) fn note_send(&mut self, snapshot: SnapshotNumber, stop: Option<SweepPosition>) {
        let before = std::mem::replace(&mut self.last_sent, snapshot);
        let Some(SweepPosition { table, slot }) = stop else { return self.stops.clear() };
        if self.stops.is_empty() {
            // The send before this one made a whole lap.
            let before = if before == SnapshotNumber::NONE { snapshot - 1 } else { before };
            self.stops.push_back((Progress { lap: 1, ..Progress::default() }, before));
        }
        let (start, _) = self.stops[self.stops.len() - 1];
        let mut stop = Progress { lap: start.lap, table: table.0, slot };
        stop.lap += u64::from(stop < start);
        self.stops.push_back((stop, snapshot));

        let lap_ago = Progress { lap: stop.lap - 1, ..stop };
        while self.stops[0].0 <= lap_ago || self.stops.len() > SENDS_MAX {
            self.stops.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_settled_stands_still_for_the_first_round_and_then_trails_by_one() {
        let mut turns = Turns::default();
        turns.note_send(SnapshotNumber(10), None);

        // Each send gets 30 slots further round 100.
        let settled = [1, 2, 3, 4, 5, 6].map(|send| {
            let stop = SweepPosition { table: TableId(0), slot: Slot(send * 30 % 100) };
            turns.note_send(SnapshotNumber(10 + send), Some(stop));
            turns.settled().unwrap().0
        });

        assert_eq!(settled, [10, 10, 10, 11, 12, 13]);
        turns.note_send(SnapshotNumber(17), None);
        assert_eq!(turns.settled(), None);
    }
}
