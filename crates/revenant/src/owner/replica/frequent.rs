//! The values of a frequent component, by row: the recent ones, and when the entity had it.
//!
//! The tracks have the last 32 snapshots of each row. While the view shows older ones than that,
//! what falls out of a track is kept in a log.

use std::ops::Range;

use smallvec::SmallVec;

use super::log::Log;
use crate::{
    bits::Quad,
    wire::{RING, SnapshotNumber, Tracks},
};

type Lanes = SmallVec<[Quad; 2]>;

/// A value, and the snapshot that told it. That is `NONE` for a spawn's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Told<'a> {
    pub(super) snapshot: SnapshotNumber,
    pub(super) value: &'a [Quad],
}

#[derive(Debug)]
pub(super) struct FrequentValues {
    /// An absent value is zero.
    tracks: Tracks,
    /// Since which snapshot the entity has had the component, or `NONE`.
    since: Vec<SnapshotNumber>,
    /// How many snapshots before its spawn the first value is from. Only `every` makes one older.
    first_ages: Vec<u8>,
    /// The earlier spans in which it had it.
    spans: Log<()>,
    /// What has fallen out of the tracks, while that is kept.
    older: Option<Log<Lanes>>,
}

impl FrequentValues {
    pub(super) fn new(quads: usize) -> Self {
        Self {
            tracks: Tracks::new(quads),
            since: Vec::new(),
            first_ages: Vec::new(),
            spans: Log::default(),
            older: None,
        }
    }

    /// The recent values, which are both baselines and what the view shows.
    #[inline]
    pub(super) fn tracks(&self) -> &Tracks {
        &self.tracks
    }

    /// Makes room for a row.
    pub(super) fn reach(&mut self, row: u32) {
        self.tracks.reach(row as usize);
        if row as usize >= self.since.len() {
            self.since.resize(row as usize + 1, SnapshotNumber::NONE);
        }
    }

    pub(super) fn clear(&mut self, row: u32) {
        let Some(since) = self.since.get_mut(row as usize) else { return };
        *since = SnapshotNumber::NONE;
        self.tracks.clear(row as usize);
        if let Some(age) = self.first_ages.get_mut(row as usize) {
            *age = 0;
        }
        self.spans.unlink(row);
        if let Some(older) = &mut self.older {
            older.unlink(row);
        }
    }

    /// Since which snapshot a row has had the component, if it has it.
    #[inline]
    pub(super) fn present_since(&self, row: u32) -> Option<SnapshotNumber> {
        self.since.get(row as usize).copied().filter(|&since| since != SnapshotNumber::NONE)
    }

    /// How many snapshots before its spawn a row's first value is from.
    #[inline]
    pub(super) fn first_age(&self, row: u32) -> u8 {
        self.first_ages.get(row as usize).copied().unwrap_or(0)
    }

    /// The last snapshot that told a row's value or its absence, unless only its spawn has.
    #[inline]
    pub(super) fn last_told(&self, row: u32) -> Option<SnapshotNumber> {
        self.tracks.held(row as usize).map(|held| *held.end())
    }

    /// The snapshots around `at` through which a row has had the component, if it had it then.
    #[inline]
    pub(super) fn span_at(&self, row: u32, at: SnapshotNumber) -> Option<Range<SnapshotNumber>> {
        match self.present_since(row) {
            Some(since) if since <= at => Some(since..SnapshotNumber::NEWEST),
            _ => self
                .spans
                .of(row)
                .map(|span| span.since..span.until)
                .find(|span| span.contains(&at)),
        }
    }

    #[inline]
    pub(super) fn may_have_had(&self, row: u32) -> bool {
        self.present_since(row).is_some() || self.last_told(row).is_some()
    }

    /// The rows that have lately lost the component, some of them more than once.
    pub(super) fn lately_lost(&self) -> impl Iterator<Item = u32> {
        self.spans.rows()
    }

    /// The last value that was told up to `at`, or else the oldest that is still known.
    #[inline]
    pub(super) fn told_until(&self, row: u32, at: SnapshotNumber) -> Told<'_> {
        let key = row as usize;
        if let Some(snapshot) = self.tracks.stored_until(key, at) {
            return Told { snapshot, value: self.tracks.value(key, snapshot) };
        }
        let older = || self.older.iter().flat_map(|older| older.of(row));
        if let Some(entry) = older().find(|entry| entry.since <= at) {
            return Told { snapshot: entry.since, value: &entry.value };
        }
        match (self.tracks.held(key), older().last()) {
            (Some(_), Some(oldest)) if !self.tracks.is_before_first(key, at) => {
                Told { snapshot: at, value: &oldest.value }
            }
            (Some(held), None) if !self.tracks.is_before_first(key, at) => Told {
                snapshot: at.min(*held.start()),
                value: self.tracks.value(key, *held.start()),
            },
            _ => Told { snapshot: SnapshotNumber::NONE, value: self.tracks.value(key, at) },
        }
    }

    /// The first value that was told after `at`.
    #[inline]
    pub(super) fn told_after(&self, row: u32, at: SnapshotNumber) -> Option<Told<'_>> {
        if let Some(older) = &self.older
            && let Some(entry) = older.of(row).take_while(|entry| entry.since > at).last()
        {
            return Some(Told { snapshot: entry.since, value: &entry.value });
        }
        let snapshot = self.tracks.stored_after(row as usize, at)?;
        Some(Told { snapshot, value: self.tracks.value(row as usize, snapshot) })
    }

    /// Stores values or their absence, and returns a bit for each that is its row's newest.
    #[inline(never)]
    pub(super) fn put(
        &mut self,
        rows: &[u32],
        at: SnapshotNumber,
        values: &[Quad],
        present: bool,
    ) -> u64 {
        if self.older.is_some() {
            for &row in rows {
                self.keep_what_falls_out(row, at);
            }
        }
        let newest = self.tracks.store_all::<false>(rows, at, values);
        if present && rows.iter().all(|&row| self.since[row as usize] != SnapshotNumber::NONE) {
            return newest;
        }
        for (position, &row) in rows.iter().enumerate() {
            if !present {
                self.note_absence(row, at);
            } else if self.present_since(row).is_none() && newest >> position & 1 == 1 {
                self.since[row as usize] = at;
            }
        }
        newest
    }

    /// Ends the span that `at` falls in. If newer values have come, they are a span of their own.
    fn note_absence(&mut self, row: u32, at: SnapshotNumber) {
        if let Some(since) = self.present_since(row).filter(|&since| since <= at) {
            self.spans.insert(row, (since, at), (), 0);
            let next = self.tracks.stored_after(row as usize, at);
            self.since[row as usize] = next.unwrap_or(SnapshotNumber::NONE);
        } else if let Some(span) = self.spans.as_of_mut(row, at) {
            span.until = span.until.min(at);
        }
    }

    /// Logs the values that storing snapshot `at` will push out of a row's track.
    fn keep_what_falls_out(&mut self, row: u32, at: SnapshotNumber) {
        let key = row as usize;
        let (Some(older), Some(held)) = (&mut self.older, self.tracks.held(key)) else { return };
        let first_kept = (at - (RING - 1)).min(*held.end() + 1);
        for snapshot in (held.start().0..first_kept.0).map(SnapshotNumber) {
            // The oldest place may be all that is left of a value that was stored long before.
            if self.tracks.has(key, snapshot) || older.of(row).next().is_none() {
                let value = Lanes::from_slice(self.tracks.value(key, snapshot));
                let heap_bytes = if value.spilled() { size_of_val(&value[..]) } else { 0 };
                older.insert(row, (snapshot, at), value, heap_bytes);
            }
        }
    }

    /// Notes that a row's newest value still held in a later snapshot.
    pub(super) fn note_rest(&mut self, row: u32, until: SnapshotNumber) {
        if self.present_since(row).is_some_and(|since| since < until)
            && self.last_told(row) < Some(until)
        {
            let value: SmallVec<[Quad; 16]> =
                SmallVec::from_slice(self.tracks.value(row as usize, SnapshotNumber::NEWEST));
            self.put(&[row], until, &value, true);
        }
    }

    /// Stores the value that a spawn carries, which is from before any in a datagram.
    pub(super) fn put_first(&mut self, row: u32, before: SnapshotNumber, value: &[Quad], age: u8) {
        if age > 0 {
            self.first_ages.resize(self.first_ages.len().max(row as usize + 1), 0);
            self.first_ages[row as usize] = age;
        }
        // A datagram that overtook the spawn may have removed the component, and it is newer.
        match self.tracks.held(row as usize) {
            Some(held) if self.present_since(row) != Some(*held.start()) => {
                self.spans.insert(row, (before, *held.start()), (), 0);
            }
            _ => self.since[row as usize] = before,
        }
        self.tracks.set_base(row as usize, value);
    }

    /// Forgets what had ended by `snapshot`, and sets whether values outlast their tracks.
    pub(super) fn forget_until(&mut self, snapshot: SnapshotNumber, keeps_older: bool) {
        while self.spans.pop_ended_by(snapshot).is_some() {}
        if !keeps_older {
            self.older = None;
            return;
        }
        let older = self.older.get_or_insert_default();
        while older.pop_ended_by(snapshot).is_some() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values() -> FrequentValues {
        let mut values = FrequentValues::new(1);
        values.reach(1);
        values
    }

    fn put(values: &mut FrequentValues, at: u32, value: Option<i32>) -> u64 {
        values.put(&[1], SnapshotNumber(at), &[[value.unwrap_or(0), 0, 0, 0]], value.is_some())
    }

    fn has(values: &FrequentValues, at: u32) -> bool {
        values.span_at(1, SnapshotNumber(at)).is_some()
    }

    #[test]
    fn a_late_removal_leaves_a_gap_and_does_not_undo_a_newer_value() {
        let mut values = values();
        put(&mut values, 3, Some(7));
        assert_eq!(put(&mut values, 6, Some(7)), 1);

        assert_eq!(put(&mut values, 5, None), 0);

        assert_eq!([2, 3, 4, 5, 6].map(|at| has(&values, at)), [false, true, true, false, true]);
    }

    #[test]
    fn a_spawn_does_not_bring_back_what_a_datagram_has_removed() {
        let mut values = values();
        put(&mut values, 6, None);

        values.put_first(1, SnapshotNumber(4), &[[7, 0, 0, 0]], 0);

        assert_eq!([5, 6].map(|at| has(&values, at)), [true, false]);
    }

    #[test]
    fn values_outlast_their_track_while_they_are_kept() {
        let mut values = values();
        values.forget_until(SnapshotNumber::NONE, true);
        for at in [10, 50, 90, 91] {
            put(&mut values, at, Some(at as i32));
        }

        let around = |at| {
            let after = values.told_after(1, SnapshotNumber(at)).unwrap();
            (values.told_until(1, SnapshotNumber(at)).value[0][0], after.value[0][0])
        };

        assert_eq!([20, 50, 89].map(around), [(10, 50), (50, 90), (50, 90)]);
    }
}
