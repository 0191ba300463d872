//! All that an Owner has received of one component, by row. The world gets only the newest of it.
//!
//! A row is named by its bare number here, as it is in the tracks.

use smallvec::SmallVec;

use crate::{
    bits::Quad,
    schema::Precision,
    wire::{SnapshotNumber, TableInfo, Tracks},
    world::World,
};

#[derive(Clone, Debug, Default)]
struct RareValue {
    /// The snapshot that `bytes` is from.
    at: SnapshotNumber,
    /// Whether the spawn promised a large value that has not come.
    is_awaited: bool,
    /// `None` if the entity lacks the component.
    bytes: Option<SmallVec<[u8; 24]>>,
}

/// What became of a rare value that arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stored {
    pub(super) changed: bool,
    pub(super) was_awaited: bool,
}

#[derive(Debug)]
pub(super) struct Store {
    info: TableInfo,
    tracks: Tracks,
    /// For a frequent component: since which snapshot the entity has had it, or `NONE`.
    since: Vec<SnapshotNumber>,
    rare: Vec<RareValue>,
}

impl Store {
    pub(super) fn new(info: TableInfo) -> Self {
        let tracks = Tracks::new(info.lanes.as_ref().map_or(0, |lanes| lanes.quads()));
        Self { info, tracks, since: Vec::new(), rare: Vec::new() }
    }

    #[inline]
    pub(super) fn info(&self) -> &TableInfo {
        &self.info
    }

    /// The recent values of a frequent component, which are both baselines and what the view shows.
    #[inline]
    pub(super) fn tracks(&self) -> &Tracks {
        &self.tracks
    }

    /// Makes room for a row of a frequent component.
    pub(super) fn reach(&mut self, row: u32) {
        self.tracks.reach(row as usize);
        if row as usize >= self.since.len() {
            self.since.resize(row as usize + 1, SnapshotNumber::NONE);
        }
    }

    pub(super) fn clear(&mut self, row: u32) {
        self.tracks.clear(row as usize);
        if let Some(since) = self.since.get_mut(row as usize) {
            *since = SnapshotNumber::NONE;
        }
        if let Some(rare) = self.rare.get_mut(row as usize) {
            *rare = RareValue::default();
        }
    }

    /// Since which snapshot a row has had this frequent component, if it has it.
    #[inline]
    pub(super) fn present_since(&self, row: u32) -> Option<SnapshotNumber> {
        self.since.get(row as usize).copied().filter(|&since| since != SnapshotNumber::NONE)
    }

    /// Stores frequent values or their absence, and returns a bit for each that is its row's newest.
    #[inline(never)]
    pub(super) fn put_lanes(
        &mut self,
        rows: &[u32],
        at: SnapshotNumber,
        values: &[Quad],
        present: bool,
    ) -> u64 {
        let newest = self.tracks.store_all::<false>(rows, at, values);
        if present && rows.iter().all(|&row| self.since[row as usize] != SnapshotNumber::NONE) {
            return newest;
        }
        // Only a row's newest entry says whether it has the component.
        for (position, &row) in rows.iter().enumerate() {
            let since = &mut self.since[row as usize];
            let was_present = *since != SnapshotNumber::NONE;
            if was_present != present && newest >> position & 1 == 1 {
                *since = if present { at } else { SnapshotNumber::NONE };
            }
        }
        newest
    }

    /// Stores the frequent value that a spawn carries, which is from before any in a datagram.
    pub(super) fn put_first_lanes(&mut self, row: u32, before: SnapshotNumber, value: &[Quad]) {
        // A datagram that overtook the spawn may have removed the component, and it is newer.
        if !self.tracks.has_any(row as usize) || self.present_since(row).is_some() {
            self.since[row as usize] = before;
        }
        self.tracks.set_base(row as usize, value);
    }

    #[inline]
    fn rare_mut(&mut self, row: u32) -> &mut RareValue {
        if row as usize >= self.rare.len() {
            self.rare.resize_with(row as usize + 1, RareValue::default);
        }
        &mut self.rare[row as usize]
    }

    /// Stores a rare value or its absence, unless a newer one is there.
    #[inline]
    pub(super) fn put_rare(
        &mut self,
        row: u32,
        at: SnapshotNumber,
        value: Option<&[u8]>,
    ) -> Stored {
        let rare = self.rare_mut(row);
        if at <= rare.at {
            return Stored::default();
        }
        rare.at = at;
        let was_awaited = std::mem::take(&mut rare.is_awaited);
        let changed = was_awaited || rare.bytes.as_deref() != value;
        if changed {
            match (rare.bytes.as_mut(), value) {
                // A value of about the same size as the last keeps its memory.
                (Some(old), Some(new)) if old.capacity() <= 4 * new.len() => {
                    old.clear();
                    old.extend_from_slice(new);
                }
                _ => rare.bytes = value.map(SmallVec::from_slice),
            }
        }
        Stored { changed, was_awaited }
    }

    pub(super) fn is_awaited(&self, row: u32) -> bool {
        self.rare.get(row as usize).is_some_and(|rare| rare.is_awaited)
    }

    /// Notes that a large value follows, and returns whether the row now has to wait for it.
    pub(super) fn await_rare(&mut self, row: u32) -> bool {
        let rare = self.rare_mut(row);
        let starts_waiting = rare.at == SnapshotNumber::NONE && !rare.is_awaited;
        rare.is_awaited |= starts_waiting;
        starts_waiting
    }

    /// Gives the entity at `index` the row's newest value, or takes the component off it.
    pub(super) fn write(&self, row: u32, world: &mut World, index: u32) {
        let column = world.any_column_mut(self.info.column);
        if self.present_since(row).is_some() {
            column.put_lanes(&[index], self.tracks.value(row as usize, SnapshotNumber::NEWEST));
        } else if let Some(bytes) = self.rare.get(row as usize).and_then(|rare| rare.bytes.as_ref())
        {
            if let Err(error) = column.put_bytes(index, bytes, Precision::Declared) {
                tracing::error!(%error, index, "a value that decoded on arrival does not any more");
            }
        } else {
            column.erase(index);
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::{
        schema::{Component, Net},
        wire::Catalog,
        world::Replicated,
    };

    #[derive(Component, Clone)]
    #[net(frequent)]
    struct Height(i32);

    /// The table of a frequent component of one quad.
    pub(crate) fn frequent_table() -> TableInfo {
        let mut world = World::new();
        world.component::<Height>().add::<Replicated>().unwrap();
        let catalog =
            Catalog::new(&world.registry, &<() as Net>::shape(crate::schema::Hints::NONE)).unwrap();
        catalog.tables.into_iter().find(|table| table.lanes.is_some()).unwrap()
    }

    fn store() -> Store {
        let mut store = Store::new(frequent_table());
        store.reach(1);
        store
    }

    #[test]
    fn a_late_removal_does_not_undo_a_newer_value() {
        let mut store = store();
        assert_eq!(store.put_lanes(&[1], SnapshotNumber(6), &[[7, 0, 0, 0]], true), 1);

        assert_eq!(store.put_lanes(&[1], SnapshotNumber(5), &[[0; 4]], false), 0);

        assert_eq!(store.present_since(1), Some(SnapshotNumber(6)));
    }

    #[test]
    fn a_spawn_does_not_bring_back_what_a_datagram_has_removed() {
        let mut store = store();
        store.put_lanes(&[1], SnapshotNumber(6), &[[0; 4]], false);

        store.put_first_lanes(1, SnapshotNumber(4), &[[7, 0, 0, 0]]);

        assert_eq!(store.present_since(1), None);
    }

    #[test]
    fn a_rare_value_is_a_change_only_if_it_is_newer_and_differs() {
        let mut store = store();
        let mut changes = |at, value| store.put_rare(1, SnapshotNumber(at), value).changed;

        assert!(changes(5, Some(b"a")));
        assert!(!changes(4, Some(b"b")));
        assert!(!changes(6, Some(b"a")));
        assert!(changes(7, None));
    }

    #[test]
    fn a_large_value_is_awaited_once_and_not_after_it_has_come() {
        let mut store = store();
        assert!(store.await_rare(1));
        assert!(!store.await_rare(1));

        let stored = store.put_rare(1, SnapshotNumber(5), None);

        assert_eq!(stored, Stored { changed: true, was_awaited: true });
        assert!(!store.await_rare(1) && !store.is_awaited(1));
    }
}
