//! The recent snapshots: the frame of each, and what its silence about a value means.

use std::ops::RangeInclusive;

use crate::{
    id::Frame,
    wire::{
        RING, SnapshotNumber,
        snapshot::{Close, Head},
    },
    world::Cadence,
};

/// How many snapshots are remembered. The age of a change is no greater.
const KEPT: u32 = 256;

#[derive(Clone, Copy, Debug, Default)]
struct Snapshot {
    /// It is a guess until something of the snapshot has arrived.
    frame: Frame,
    /// The sequence number of its first datagram.
    first: Option<u64>,
    /// The sequence number of its last, and whether that says that no change was left out.
    last: Option<u64>,
    is_complete: bool,
    datagrams: u64,
}

impl Snapshot {
    /// If so, a value that it did not carry had not changed.
    #[inline]
    fn is_whole(&self) -> bool {
        self.is_complete && self.has_all_datagrams()
    }

    #[inline]
    fn has_all_datagrams(&self) -> bool {
        self.first.zip(self.last).is_some_and(|(first, last)| first + self.datagrams == last + 1)
    }
}

#[derive(Debug)]
pub(super) struct Snapshots {
    cadence: Cadence,
    /// By number, up to `reference`.
    ring: Box<[Snapshot; KEPT as usize]>,
    /// The newest snapshot that any datagram was of, or before that the welcome's.
    reference: SnapshotNumber,
    has_any: bool,
    newest_whole: SnapshotNumber,
    /// The newest frame whose first datagram has come.
    newest_begun: Option<Frame>,
    /// The snapshots of the last pause that was too long for the ring. All are of one frame.
    long_pause: Option<RangeInclusive<SnapshotNumber>>,
    /// The first snapshot of the newest frame.
    first_of_newest: SnapshotNumber,
}

impl Snapshots {
    /// Until a datagram comes, `snapshot` is taken to be of about `frame`.
    pub(super) fn new(cadence: Cadence, snapshot: SnapshotNumber, frame: Frame) -> Self {
        let mut snapshots = Self {
            cadence,
            ring: Box::new([Snapshot::default(); KEPT as usize]),
            reference: snapshot,
            has_any: false,
            newest_whole: SnapshotNumber::NONE,
            newest_begun: None,
            long_pause: None,
            first_of_newest: snapshot,
        };
        snapshots.guess_back_from(snapshot, frame, KEPT, Frame::default());
        snapshots
    }

    pub(super) fn cadence(&self) -> Cadence {
        self.cadence
    }

    #[inline]
    fn get(&self, number: SnapshotNumber) -> &Snapshot {
        &self.ring[(number.0 % KEPT) as usize]
    }

    /// Starts the records of `count` snapshots up to `newest`, which is of `frame`.
    fn guess_back_from(&mut self, newest: SnapshotNumber, frame: Frame, count: u32, least: Frame) {
        let interval = self.cadence.interval() as u64;
        for age in (0..count.min(KEPT)).rev() {
            let frame = (frame - u64::from(age) * interval).max(least.min(frame));
            self.ring[((newest - age).0 % KEPT) as usize] =
                Snapshot { frame, ..Snapshot::default() };
        }
        self.reference = newest;
    }

    /// Notes a datagram that has not come before.
    pub(super) fn note(&mut self, head: &Head, close: Close) {
        debug_assert!(self.holds(head.snapshot), "an older one would take a newer one's place");
        if !self.has_any {
            self.has_any = true;
            self.first_of_newest = head.snapshot;
            self.guess_back_from(head.snapshot, head.frame, KEPT, Frame::default());
        } else if head.snapshot > self.reference {
            if head.frame != self.get(self.reference).frame {
                self.first_of_newest = head.snapshot;
            } else if head.snapshot.since(self.first_of_newest) >= KEPT / 2 {
                self.long_pause = Some(self.first_of_newest..=head.snapshot);
            }
            let count = head.snapshot.since(self.reference);
            self.guess_back_from(head.snapshot, head.frame, count, self.get(self.reference).frame);
        }
        let snapshot = &mut self.ring[(head.snapshot.0 % KEPT) as usize];
        if snapshot.datagrams == 0 {
            snapshot.frame = head.frame;
        }
        if head.first {
            snapshot.first.get_or_insert(head.sequence);
            self.newest_begun = self.newest_begun.max(Some(head.frame));
        }
        if close != Close::Open && snapshot.last.is_none() {
            snapshot.last = Some(head.sequence);
            snapshot.is_complete = close == Close::Complete;
        }
        snapshot.datagrams += 1;
        if snapshot.is_whole() {
            self.newest_whole = self.newest_whole.max(head.snapshot);
        }
    }

    /// The newest that any datagram was of.
    pub(super) fn newest(&self) -> Option<(SnapshotNumber, Frame)> {
        self.has_any.then(|| (self.reference, self.get(self.reference).frame))
    }

    pub(super) fn newest_whole(&self) -> SnapshotNumber {
        self.newest_whole
    }

    /// The frame that the view clock follows: the newest whose first datagram has come. Any one
    /// Echo's values come about as early as that one does, while the earliest of a snapshot's
    /// several datagrams is more punctual than most.
    pub(super) fn frame_to_follow(&self) -> Option<Frame> {
        self.newest_begun.or(self.newest().map(|(_, frame)| frame))
    }

    /// Whether the Authority sends snapshots and simulates no frames.
    pub(super) fn is_paused(&self) -> bool {
        self.first_of_newest < self.reference
    }

    /// Whether the tracks still have the place of this snapshot.
    #[inline]
    pub(super) fn holds(&self, number: SnapshotNumber) -> bool {
        !self.has_any || self.reference.since(number) < RING
    }

    #[inline]
    fn oldest(&self) -> SnapshotNumber {
        self.reference - (KEPT - 1)
    }

    /// The first snapshot that has the frame of the oldest that is remembered.
    #[cold]
    fn first_of_oldest(&self) -> SnapshotNumber {
        let pause = self.long_pause.as_ref().filter(|pause| pause.contains(&self.oldest()));
        pause.map_or(self.oldest(), |pause| *pause.start())
    }

    /// The frame of any snapshot. Beyond those that are remembered, it goes by the cadence.
    #[inline]
    pub(super) fn time_of(&self, number: SnapshotNumber) -> f64 {
        let nearest = number.clamp(self.oldest(), self.reference);
        let beyond = if number < nearest {
            -f64::from(self.first_of_oldest().since(number))
        } else {
            f64::from(number.since(nearest))
        };
        self.get(nearest).frame.number() as f64 + beyond * self.cadence.interval()
    }

    /// The last snapshot at or before a time.
    #[inline]
    pub(super) fn at(&self, time: f64) -> SnapshotNumber {
        let beats = ((time - self.time_of(self.reference)) / self.cadence.interval()).floor();
        let mut number = SnapshotNumber((f64::from(self.reference.0) + beats) as u32);
        // The guess is off where the Authority has missed a beat, or has paused.
        if time < self.time_of(self.oldest()) {
            let beats = ((time - self.time_of(self.oldest())) / self.cadence.interval()).floor();
            number = SnapshotNumber((f64::from(self.first_of_oldest().0) + beats) as u32);
        } else if number < self.reference {
            number = number.max(self.oldest());
            while number > self.oldest() && self.time_of(number) > time {
                number = number - 1;
            }
            while number < self.reference && self.time_of(number + 1) <= time {
                number = number + 1;
            }
        }
        number
    }

    /// Whether a snapshot is known to have carried the components with this `every`.
    #[inline]
    pub(super) fn was_due(&self, number: SnapshotNumber, every: u32) -> bool {
        let frame_of = |number: SnapshotNumber| Frame::new(self.time_of(number) as u64);
        every == 1 || self.cadence.is_due(every, Some(frame_of(number - 1)), frame_of(number))
    }

    /// The last snapshot up to `number` of which anything has arrived, or else `number`.
    pub(super) fn last_received(&self, number: SnapshotNumber) -> SnapshotNumber {
        let mut earlier =
            (self.oldest().0..=number.min(self.reference).0).rev().map(SnapshotNumber);
        earlier.find(|&number| self.get(number).datagrams > 0).unwrap_or(number)
    }

    /// The last snapshot up to `number` of which every datagram has arrived, or else `least`.
    pub(super) fn last_entire(
        &self,
        number: SnapshotNumber,
        least: SnapshotNumber,
    ) -> SnapshotNumber {
        let mut earlier =
            (least.max(self.oldest()).0..=number.min(self.reference).0).rev().map(SnapshotNumber);
        earlier.find(|&number| self.get(number).has_all_datagrams()).unwrap_or(least)
    }

    /// The last snapshot up to `number` that carried the components with this `every`.
    pub(super) fn last_due(&self, number: SnapshotNumber, every: u32) -> SnapshotNumber {
        let mut earlier = (0..every).map(|age| number - age);
        earlier.find(|&number| self.was_due(number, every)).unwrap_or(number)
    }

    /// The last snapshot between two others that would have had any change to a component with this
    /// `every`. One that was partly lost, or left values out to save bytes, does not count.
    #[inline]
    pub(super) fn last_complete_between(
        &self,
        after: SnapshotNumber,
        before: SnapshotNumber,
        every: u32,
    ) -> Option<SnapshotNumber> {
        let numbers = (after + 1).max(self.oldest()).0..before.min(self.newest_whole + 1).0;
        let mut numbers = numbers.rev().map(SnapshotNumber);
        numbers.find(|&number| self.get(number).is_whole() && self.was_due(number, every))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Snapshots that are ten frames apart.
    pub(crate) fn snapshots() -> Snapshots {
        Snapshots::new(Cadence::new(10), SnapshotNumber::NONE, Frame::default())
    }

    /// The head of one of their datagrams.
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
            turn: 0,
        }
    }

    #[test]
    fn a_snapshot_is_whole_once_every_datagram_has_come_in_any_order() {
        let mut snapshots = snapshots();
        snapshots.note(&head(3, 12, false), Close::Complete);
        snapshots.note(&head(3, 10, true), Close::Open);
        assert_eq!(snapshots.newest_whole(), SnapshotNumber::NONE);

        snapshots.note(&head(3, 11, false), Close::Open);

        assert_eq!(snapshots.newest_whole(), SnapshotNumber(3));
    }

    #[test]
    fn a_snapshot_a_ring_older_than_the_newest_is_not_taken() {
        let mut snapshots = snapshots();

        snapshots.note(&head(RING + 2, 1, true), Close::Complete);

        assert!(snapshots.holds(SnapshotNumber(3)) && !snapshots.holds(SnapshotNumber(2)));
    }

    #[test]
    fn times_and_snapshots_match_across_a_loss_and_a_missed_beat() {
        let mut snapshots = snapshots();
        snapshots.note(&head(3, 1, true), Close::Complete);
        snapshots.note(&head(5, 2, true), Close::Complete);
        snapshots.note(&Head { frame: Frame::new(90), ..head(6, 3, true) }, Close::Complete);

        let at = [29.0, 45.0, 50.0, 89.0, 90.0, 105.0].map(|time| snapshots.at(time).0);

        assert_eq!(at, [2, 4, 5, 5, 6, 7]);
        assert_eq!(snapshots.time_of(SnapshotNumber(4)), 40.0);
    }
}
