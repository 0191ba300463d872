//! The recent snapshots: the frame of each, and whether all of it has arrived.

use crate::{
    id::Frame,
    wire::{RING, SnapshotNumber, snapshot::Head},
};

/// A snapshot of which something has arrived.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Snapshot {
    number: SnapshotNumber,
    frame: Frame,
    /// The sequence number of its first datagram.
    first: Option<u64>,
    /// The sequence number of the datagram that completes it.
    last: Option<u64>,
    datagrams: u64,
}

impl Snapshot {
    #[inline]
    pub(super) fn number(&self) -> SnapshotNumber {
        self.number
    }

    #[inline]
    pub(super) fn frame(&self) -> Frame {
        self.frame
    }

    /// If so, a value that it did not carry had not changed.
    #[inline]
    pub(super) fn is_whole(&self) -> bool {
        self.first.zip(self.last).is_some_and(|(first, last)| first + self.datagrams == last + 1)
    }
}

#[derive(Debug, Default)]
pub(super) struct Snapshots {
    ring: [Snapshot; RING as usize],
    /// The newest that any datagram was of.
    newest: Option<(SnapshotNumber, Frame)>,
    /// The newest frame whose first datagram has come.
    newest_begun: Option<Frame>,
}

impl Snapshots {
    /// Notes a datagram that has not come before.
    pub(super) fn note(&mut self, head: &Head, completes: bool) {
        debug_assert!(self.holds(head.snapshot), "an older one would take a newer one's place");
        let snapshot = &mut self.ring[(head.snapshot.0 % RING) as usize];
        if snapshot.number != head.snapshot {
            *snapshot =
                Snapshot { number: head.snapshot, frame: head.frame, ..Snapshot::default() };
        }
        if head.first {
            snapshot.first.get_or_insert(head.sequence);
            self.newest_begun = self.newest_begun.max(Some(head.frame));
        }
        if completes {
            snapshot.last.get_or_insert(head.sequence);
        }
        snapshot.datagrams += 1;
        self.newest = self.newest.max(Some((head.snapshot, head.frame)));
    }

    pub(super) fn newest(&self) -> Option<(SnapshotNumber, Frame)> {
        self.newest
    }

    /// The frame that the view clock follows: the newest whose first datagram has come. Any one
    /// Echo's values come about as early as that one does, while the earliest of a snapshot's
    /// several datagrams is more punctual than most.
    pub(super) fn frame_to_follow(&self) -> Option<Frame> {
        self.newest_begun.or(self.newest.map(|(_, frame)| frame))
    }

    /// Whether the tracks still have the place of this snapshot.
    #[inline]
    pub(super) fn holds(&self, number: SnapshotNumber) -> bool {
        self.newest.is_none_or(|(newest, _)| newest.since(number) < RING)
    }

    #[inline]
    pub(super) fn newest_first(&self) -> impl Iterator<Item = &Snapshot> {
        let newest = self.newest.map_or(SnapshotNumber::NONE, |(number, _)| number);
        (0..RING.min(newest.0)).filter_map(move |age| {
            let number = newest - age;
            let snapshot = &self.ring[(number.0 % RING) as usize];
            (snapshot.number == number).then_some(snapshot)
        })
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The head of a datagram, where snapshots are ten frames apart.
    pub(crate) fn head(snapshot: u32, sequence: u64, first: bool) -> Head {
        let frame = Frame::new(u64::from(snapshot) * 10);
        Head {
            session: 0,
            sequence,
            snapshot: SnapshotNumber(snapshot),
            frame,
            first,
            feedback: None,
            status: None,
        }
    }

    #[test]
    fn a_snapshot_is_whole_once_every_datagram_has_come_in_any_order() {
        let mut snapshots = Snapshots::default();
        snapshots.note(&head(3, 12, false), true);
        snapshots.note(&head(3, 10, true), false);
        assert!(!snapshots.newest_first().any(Snapshot::is_whole));

        snapshots.note(&head(3, 11, false), false);

        assert!(snapshots.newest_first().any(Snapshot::is_whole));
    }

    #[test]
    fn a_snapshot_a_ring_older_than_the_newest_is_forgotten() {
        let mut snapshots = Snapshots::default();
        for number in [1, 3, RING + 2] {
            snapshots.note(&head(number, number.into(), true), true);
        }

        let kept = Vec::from_iter(snapshots.newest_first().map(|snapshot| snapshot.number().0));

        assert_eq!(kept, [RING + 2, 3]);
        assert!(snapshots.holds(SnapshotNumber(3)) && !snapshots.holds(SnapshotNumber(2)));
    }
}
