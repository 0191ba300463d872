//! The values of a rare component, by row: the newest, and those that the view may still show.

use smallvec::SmallVec;

use super::log::Log;
use crate::wire::SnapshotNumber;

/// The memory of this many forgotten values is kept for new ones, if none is larger than this.
const SPARES_MAX: usize = 1024;
const SPARE_BYTES_MAX: usize = 1024;

type Bytes = SmallVec<[u8; 24]>;

#[derive(Clone, Debug, Default)]
struct Newest {
    /// The last snapshot that told of it, and the one in which it changed.
    at: SnapshotNumber,
    since: SnapshotNumber,
    /// Whether the spawn promised a large value that has not come.
    is_awaited: bool,
    /// `None` if the entity lacks the component.
    bytes: Option<Bytes>,
}

/// What became of a rare value that arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stored {
    pub(super) changed: bool,
    pub(super) was_awaited: bool,
}

/// A value or its absence, and the snapshot from which it held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version<'a> {
    pub(super) since: SnapshotNumber,
    pub(super) bytes: Option<&'a [u8]>,
}

/// When a value was sent, and when it had changed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dated {
    pub(super) at: SnapshotNumber,
    pub(super) since: SnapshotNumber,
}

#[derive(Debug, Default)]
pub(super) struct RareValues {
    newest: Vec<Newest>,
    earlier: Log<Option<Bytes>>,
    spares: Vec<Bytes>,
}

impl RareValues {
    pub(super) fn clear(&mut self, row: u32) {
        if let Some(newest) = self.newest.get_mut(row as usize) {
            *newest = Newest::default();
            self.earlier.unlink(row);
        }
    }

    #[inline]
    fn newest_mut(&mut self, row: u32) -> &mut Newest {
        if row as usize >= self.newest.len() {
            self.newest.resize_with(row as usize + 1, Newest::default);
        }
        &mut self.newest[row as usize]
    }

    #[inline]
    pub(super) fn newest(&self, row: u32) -> Version<'_> {
        match self.newest.get(row as usize) {
            Some(newest) => Version { since: newest.since, bytes: newest.bytes.as_deref() },
            None => Version { since: SnapshotNumber::NONE, bytes: None },
        }
    }

    /// The last snapshot that told of a row's value.
    pub(super) fn last_told(&self, row: u32) -> SnapshotNumber {
        self.newest.get(row as usize).map_or(SnapshotNumber::NONE, |newest| newest.at)
    }

    /// A row's versions, newest first. There is always one.
    #[inline]
    pub(super) fn versions(&self, row: u32) -> impl Iterator<Item = Version<'_>> {
        let earlier = self.earlier.of(row);
        let earlier =
            earlier.map(|entry| Version { since: entry.since, bytes: entry.value.as_deref() });
        std::iter::once(self.newest(row)).chain(earlier)
    }

    #[inline]
    fn copy(&mut self, value: Option<&[u8]>) -> Option<Bytes> {
        let value = value?;
        let spare = if value.len() > Bytes::new().inline_size() { self.spares.pop() } else { None };
        // A spare that is far too large would stay so for as long as the value rests.
        let Some(mut bytes) = spare.filter(|spare| spare.capacity() <= 4 * value.len()) else {
            return Some(Bytes::from_slice(value));
        };
        bytes.clear();
        bytes.extend_from_slice(value);
        Some(bytes)
    }

    #[inline]
    fn remember(&mut self, row: u32, span: (SnapshotNumber, SnapshotNumber), bytes: Option<Bytes>) {
        let heap_bytes = bytes.as_ref().filter(|bytes| bytes.spilled()).map_or(0, Bytes::capacity);
        self.earlier.insert(row, span, bytes, heap_bytes);
    }

    /// Stores a value from a datagram or the stream, or its absence.
    #[inline]
    pub(super) fn put(&mut self, row: u32, dated: Dated, value: Option<&[u8]>) -> Stored {
        let newest = self.newest_mut(row);
        if dated.at <= newest.at {
            self.put_late(row, dated, value);
            return Stored::default();
        }
        let last_told = std::mem::replace(&mut newest.at, dated.at);
        let was_awaited = std::mem::take(&mut newest.is_awaited);
        if !was_awaited && newest.bytes.as_deref() == value {
            return Stored::default();
        }
        let bytes = self.copy(value);
        let newest = &mut self.newest[row as usize];
        let old = std::mem::replace(&mut newest.bytes, bytes);
        // What the spawn promised has held from the start.
        if !was_awaited {
            let since = dated.since.max(last_told + 1);
            let old_since = std::mem::replace(&mut newest.since, since);
            self.remember(row, (old_since, since), old);
        }
        Stored { changed: true, was_awaited }
    }

    /// Keeps a value that a newer one has overtaken, since the view may not have reached it.
    #[cold]
    fn put_late(&mut self, row: u32, dated: Dated, value: Option<&[u8]>) {
        let until = self.newest(row).since;
        let known = self.versions(row).find(|version| version.since <= dated.at);
        if dated.at < until && known.is_none_or(|known| known.bytes != value) {
            let since = known.map_or(dated.since, |known| dated.since.max(known.since));
            let bytes = self.copy(value);
            self.remember(row, (since, until), bytes);
        }
    }

    /// Stores the value that a spawn carries, which is from before any in a datagram.
    #[inline]
    pub(super) fn put_first(
        &mut self,
        row: u32,
        before: SnapshotNumber,
        value: Option<&[u8]>,
    ) -> Stored {
        let bytes = self.copy(value);
        let newest = self.newest_mut(row);
        if newest.at == SnapshotNumber::NONE {
            let was_awaited = newest.is_awaited;
            *newest = Newest { at: before, bytes, ..Newest::default() };
            return Stored { changed: true, was_awaited };
        }
        // A datagram has overtaken the spawn.
        if newest.since == SnapshotNumber::NONE {
            newest.since = newest.at;
        }
        let until = newest.since;
        self.remember(row, (SnapshotNumber::NONE, until), bytes);
        Stored::default()
    }

    pub(super) fn is_awaited(&self, row: u32) -> bool {
        self.newest.get(row as usize).is_some_and(|newest| newest.is_awaited)
    }

    /// Notes that a large value follows, and returns whether the row now has to wait for it.
    pub(super) fn await_value(&mut self, row: u32) -> bool {
        let newest = self.newest_mut(row);
        let starts_waiting = newest.at == SnapshotNumber::NONE && !newest.is_awaited;
        newest.is_awaited |= starts_waiting;
        starts_waiting
    }

    pub(super) fn forget_until(&mut self, snapshot: SnapshotNumber) {
        while let Some(value) = self.earlier.pop_ended_by(snapshot) {
            if let Some(bytes) = value
                && bytes.spilled()
                && bytes.capacity() <= SPARE_BYTES_MAX
                && self.spares.len() < SPARES_MAX
            {
                self.spares.reserve_exact(SPARES_MAX - self.spares.len());
                self.spares.push(bytes);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(values: &mut RareValues, at: u32, since: u32, value: Option<&[u8]>) -> Stored {
        values.put(1, Dated { at: SnapshotNumber(at), since: SnapshotNumber(since) }, value)
    }

    fn as_of(values: &RareValues, at: u32) -> Option<&[u8]> {
        values.versions(1).find(|version| version.since.0 <= at)?.bytes
    }

    #[test]
    fn a_value_is_a_change_only_if_it_is_newer_and_differs() {
        let mut values = RareValues::default();
        let mut changes = |at, value| put(&mut values, at, at, value).changed;

        assert!(changes(5, Some(b"a")));
        assert!(!changes(4, Some(b"b")));
        assert!(!changes(6, Some(b"a")));
        assert!(changes(7, None));
    }

    #[test]
    fn each_value_holds_from_when_it_changed_in_whatever_order_they_come() {
        let mut values = RareValues::default();
        put(&mut values, 9, 8, Some(b"c"));
        values.put_first(1, SnapshotNumber(2), Some(b"a"));
        put(&mut values, 6, 5, Some(b"b"));

        let shown = [4, 5, 7, 8].map(|at| as_of(&values, at).unwrap()[0]);

        assert_eq!(&shown, b"abbc");
    }

    #[test]
    fn a_large_value_is_awaited_once_and_not_after_it_has_come() {
        let mut values = RareValues::default();
        assert!(values.await_value(1));
        assert!(!values.await_value(1));

        let stored = put(&mut values, 5, 5, None);

        assert_eq!(stored, Stored { changed: true, was_awaited: true });
        assert!(!values.await_value(1) && !values.is_awaited(1));
    }
}
