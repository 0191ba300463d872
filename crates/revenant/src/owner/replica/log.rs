//! What rows have had before their newest values, for as long as the view may show it.
//!
//! All rows share one queue, in which each entry links to the row's next older one. So a change
//! allocates nothing, a row at rest holds nothing, and forgetting takes entries off the front.

use std::collections::VecDeque;

use crate::wire::SnapshotNumber;

/// Beyond this the oldest entries go early, and the view shows their successors too soon.
const BYTES_MAX: usize = 16 << 20;

/// Counts the entries of a log from one. Zero is none.
type Link = u64;

#[derive(Debug)]
pub(super) struct Entry<V> {
    pub(super) row: u32,
    /// The snapshot from which the value held.
    pub(super) since: SnapshotNumber,
    /// It is forgotten once the view has passed this snapshot.
    pub(super) until: SnapshotNumber,
    /// What it takes beside the entry itself.
    heap_bytes: u32,
    older: Link,
    pub(super) value: V,
}

#[derive(Debug)]
pub(super) struct Log<V> {
    entries: VecDeque<Entry<V>>,
    /// How many entries have been forgotten.
    forgotten: Link,
    /// By row.
    newest: Vec<Link>,
    bytes: usize,
}

impl<V> Default for Log<V> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), forgotten: 0, newest: Vec::new(), bytes: 0 }
    }
}

impl<V> Log<V> {
    #[inline]
    fn place(&self, link: Link) -> Option<usize> {
        link.checked_sub(self.forgotten + 1).map(|place| place as usize)
    }

    #[inline]
    fn places_of(&self, row: u32) -> impl Iterator<Item = usize> {
        let newest = if self.entries.is_empty() { None } else { self.newest.get(row as usize) };
        let first = newest.and_then(|&link| self.place(link));
        std::iter::successors(first, |&place| self.place(self.entries[place].older))
    }

    /// A row's entries, newest first.
    #[inline]
    pub(super) fn of(&self, row: u32) -> impl Iterator<Item = &Entry<V>> {
        self.places_of(row).map(|place| &self.entries[place])
    }

    /// A row's newest entry that began no later than a snapshot.
    pub(super) fn as_of_mut(&mut self, row: u32, at: SnapshotNumber) -> Option<&mut Entry<V>> {
        let place = self.places_of(row).find(|&place| self.entries[place].since <= at)?;
        self.entries.get_mut(place)
    }

    /// The rows that may have entries, some of them more than once.
    pub(super) fn rows(&self) -> impl Iterator<Item = u32> {
        self.entries.iter().map(|entry| entry.row)
    }

    /// Adds a value that held from `since`, among the row's others in their order.
    #[inline]
    pub(super) fn insert(
        &mut self,
        row: u32,
        (since, until): (SnapshotNumber, SnapshotNumber),
        value: V,
        heap_bytes: usize,
    ) {
        if row as usize >= self.newest.len() {
            self.newest.resize(row as usize + 1, 0);
        }
        let link = self.forgotten + self.entries.len() as Link + 1;
        let newer =
            self.places_of(row).take_while(|&place| self.entries[place].since > since).last();
        let older = match newer {
            Some(newer) => std::mem::replace(&mut self.entries[newer].older, link),
            None => std::mem::replace(&mut self.newest[row as usize], link),
        };
        let heap_bytes = heap_bytes as u32;
        self.entries.push_back(Entry { row, since, until, heap_bytes, older, value });
        self.bytes += size_of::<Entry<V>>() + heap_bytes as usize;
        while self.bytes > BYTES_MAX && self.pop_oldest_if(|_| true).is_some() {}
    }

    /// Lets a row's next tenancy start with nothing.
    pub(super) fn unlink(&mut self, row: u32) {
        if let Some(link) = self.newest.get_mut(row as usize) {
            *link = 0;
        }
    }

    /// Takes out the oldest value, if it had ended by a snapshot.
    #[inline]
    pub(super) fn pop_ended_by(&mut self, snapshot: SnapshotNumber) -> Option<V> {
        self.pop_oldest_if(|entry| entry.until <= snapshot)
    }

    #[inline]
    fn pop_oldest_if(&mut self, is_over: impl FnOnce(&mut Entry<V>) -> bool) -> Option<V> {
        let entry = self.entries.pop_front_if(is_over)?;
        self.forgotten += 1;
        self.bytes -= size_of::<Entry<V>>() + entry.heap_bytes as usize;
        Some(entry.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn insert(log: &mut Log<u32>, row: u32, since: u32) {
        log.insert(row, (SnapshotNumber(since), SnapshotNumber(since + 1)), since, 0);
    }

    fn values(log: &Log<u32>, row: u32) -> Vec<u32> {
        log.of(row).map(|entry| entry.value).collect()
    }

    #[test]
    fn a_late_entry_takes_its_place_among_its_rows_own() {
        let mut log = Log::default();
        for (row, since) in [(1, 10), (2, 11), (1, 14), (1, 12)] {
            insert(&mut log, row, since);
        }

        assert_eq!([values(&log, 1), values(&log, 2)], [vec![14, 12, 10], vec![11]]);
    }

    #[test]
    fn a_row_loses_only_what_has_ended_or_was_its_last_tenants() {
        let mut log = Log::default();
        for (row, since) in [(1, 10), (2, 11), (1, 14)] {
            insert(&mut log, row, since);
        }

        while log.pop_ended_by(SnapshotNumber(11)).is_some() {}
        log.unlink(2);

        assert_eq!([values(&log, 1), values(&log, 2)], [vec![14], vec![]]);
    }

    #[test]
    fn the_oldest_entries_make_room_at_the_limit() {
        let mut log = Log::default();
        for since in 1..=20 {
            log.insert(1, (SnapshotNumber(since), SnapshotNumber::NEWEST), since, BYTES_MAX / 4);
        }

        assert_eq!(values(&log, 1), [20, 19, 18]);
    }
}
