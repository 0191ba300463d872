//! The recent snapshots in time, and an Echo's values between them.

use super::{mirror::Mirror, store::Store};
use crate::{
    game::{ReceivedValues, Sample},
    id::{Entity, Frame},
    wire::{RING, SnapshotNumber, snapshot::Head},
    world::ColumnId,
};

#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    number: SnapshotNumber,
    frame: Frame,
    /// The sequence numbers of its first datagram and of the one that completes it.
    first: Option<u64>,
    last: Option<u64>,
    datagrams: u64,
}

impl Seen {
    /// If so, a value that it did not carry had not changed.
    fn is_whole(&self) -> bool {
        self.first.zip(self.last).is_some_and(|(first, last)| first + self.datagrams == last + 1)
    }
}

#[derive(Debug, Default)]
pub(super) struct Snapshots {
    ring: [Seen; RING as usize],
    /// The newest that any datagram was of.
    pub(super) newest: Option<(SnapshotNumber, Frame)>,
    /// The newest frame whose first datagram has come. Any one Echo's values come about as early,
    /// while the earliest of a snapshot's several datagrams is more punctual than most.
    pub(super) newest_begun: Option<Frame>,
    /// How many frames apart they are taken.
    pub(super) interval_frames: f64,
}

impl Snapshots {
    pub(super) fn note(&mut self, head: &Head, completes: bool) {
        let seen = &mut self.ring[(head.snapshot.0 % RING) as usize];
        if seen.number != head.snapshot {
            *seen = Seen { number: head.snapshot, frame: head.frame, ..Seen::default() };
        }
        seen.first = seen.first.or(head.first.then_some(head.sequence));
        seen.last = seen.last.or(completes.then_some(head.sequence));
        seen.datagrams += 1;
        self.newest_begun = self.newest_begun.max(head.first.then_some(head.frame));
        self.newest = self.newest.max(Some((head.snapshot, head.frame)));
    }

    /// Whether the tracks still have the place of this snapshot.
    pub(super) fn holds(&self, number: SnapshotNumber) -> bool {
        self.newest.is_none_or(|(newest, _)| newest.since(number) < RING)
    }

    fn newest_first(&self) -> impl Iterator<Item = &Seen> {
        let newest = self.newest.map_or(SnapshotNumber::NONE, |(number, _)| number);
        let numbers = (0..RING.min(newest.0)).map(move |age| newest - age);
        numbers.filter_map(|number| {
            Some(&self.ring[(number.0 % RING) as usize]).filter(|s| s.number == number)
        })
    }
}

/// A frame, and the snapshot whose value is from it.
type Point = (f64, SnapshotNumber);

impl Mirror {
    /// The points at which a row's value is known, newest first, if it has the component.
    fn points<'a>(&'a self, number: u32, store: &'a Store) -> Option<impl Iterator<Item = Point>> {
        let (row, key) = (&self.rows[number as usize], number as usize);
        let since = store.present_since(number)?;
        let point = |frame: Frame, at: SnapshotNumber| -> Point { (frame.number() as f64, at) };

        let death = row.end.filter(|end| store.tracks.has(key, end.snapshot));
        let is_in_life = move |seen: &&Seen| {
            seen.number >= since.max(row.start)
                && row.end.is_none_or(|end| seen.number < end.snapshot)
                && death.is_none_or(|death| seen.frame < death.frame)
        };
        let tells_value = move |seen: &&Seen| {
            store.tracks.has(key, seen.number)
                || (seen.is_whole() && seen.number.0.is_multiple_of(store.info.every))
        };
        let between = self.snapshots.newest_first().filter(is_in_life).filter(tells_value);
        let has_birth_value = since < row.start && self.snapshots.holds(row.start);

        let last = death.map(|death| point(death.frame, death.snapshot));
        let first = has_birth_value.then(|| point(row.from, SnapshotNumber::NONE));
        Some(last.into_iter().chain(between.map(move |s| point(s.frame, s.number))).chain(first))
    }

    /// The two points to carry on from past the newest, and up to what time. Without them, an Echo
    /// rests at its newest value.
    fn extrapolate(
        &self,
        store: &Store,
        (older, newest): (Option<Point>, Point),
        time: f64,
    ) -> Option<(Point, Point, f64)> {
        let (interval, limit) = (self.snapshots.interval_frames, self.extrapolation_frames);
        // A component that skips snapshots is not overdue until its next one.
        let skipped = f64::from(store.info.every - 1) * interval;
        let patience = skipped + 2.0 * limit;
        // One whose news is rarer than that, as under a budget, would have to step back each time.
        let older = older.filter(|older| newest.0 - older.0 <= patience + interval)?;
        (time - newest.0 <= patience).then_some((
            older,
            newest,
            time.min(newest.0 + skipped + limit),
        ))
    }
}

impl ReceivedValues for Mirror {
    fn is_to_come(&self, entity: Entity, time: f64) -> bool {
        self.row_of(entity).is_some_and(|(_, row)| time < row.from.number() as f64)
    }

    fn sample(&self, entity: Entity, column: ColumnId, time: f64) -> Option<Sample<'_>> {
        let (number, row) = self.row_of(entity)?;
        let store = self.stores.iter().find(|store| store.info.column == column)?;
        let mut points = self.points(number, store)?.peekable();
        let after = std::iter::from_fn(|| points.next_if(|point| point.0 > time)).last();
        let (from, to, time) = match (points.next(), after) {
            (Some(before), Some(after)) => (before, after, time),
            (Some(newest), None) if row.end.is_none() => {
                let older = points.find(|older| older.0 < newest.0);
                self.extrapolate(store, (older, newest), time).unwrap_or((newest, newest, time))
            }
            (Some(only), None) | (None, Some(only)) => (only, only, time),
            (None, None) => ((time, SnapshotNumber::NEWEST), (time, SnapshotNumber::NEWEST), time),
        };
        let amount = if to.0 > from.0 { (time - from.0) / (to.0 - from.0) } else { 0.0 };
        Some(Sample {
            from: store.tracks.value(number as usize, from.1),
            to: store.tracks.value(number as usize, to.1),
            amount: amount as f32,
        })
    }
}
