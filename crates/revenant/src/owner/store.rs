//! All that an Owner has received of one component, by row. The world gets only the newest of it.

use smallvec::SmallVec;

use crate::{
    bits::Quad,
    schema::Precision,
    wire::{SnapshotNumber, TableInfo, Tracks},
    world::AnyColumn,
};

#[derive(Clone, Debug, Default)]
struct Rare {
    /// The snapshot that `value` is from.
    at: SnapshotNumber,
    /// Whether the spawn promised a large value that has not come.
    awaited: bool,
    value: Option<SmallVec<[u8; 24]>>,
}

/// What became of a rare value that arrived.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Taken {
    pub(super) changed: bool,
    pub(super) was_awaited: bool,
}

#[derive(Debug)]
pub(super) struct Store {
    pub(super) info: TableInfo,
    pub(super) tracks: Tracks,
    /// For a frequent component: since which snapshot the entity has had it, or `NONE`.
    since: Vec<SnapshotNumber>,
    rare: Vec<Rare>,
}

impl Store {
    pub(super) fn new(info: TableInfo) -> Self {
        let tracks = Tracks::new(info.lanes.as_ref().map_or(0, |lanes| lanes.quads()));
        Self { info, tracks, since: Vec::new(), rare: Vec::new() }
    }

    /// Makes room for a row of a frequent component.
    pub(super) fn reach(&mut self, row: u32) {
        self.tracks.reach(row as usize);
        self.since.resize(self.since.len().max(row as usize + 1), SnapshotNumber::NONE);
    }

    pub(super) fn clear(&mut self, row: u32) {
        self.tracks.clear(row as usize);
        self.since
            .get_mut(row as usize)
            .into_iter()
            .for_each(|since| *since = SnapshotNumber::NONE);
        self.rare.get_mut(row as usize).into_iter().for_each(|rare| *rare = Rare::default());
    }

    pub(super) fn present_since(&self, row: u32) -> Option<SnapshotNumber> {
        self.since.get(row as usize).copied().filter(|&since| since != SnapshotNumber::NONE)
    }

    /// Stores frequent values or their absence, and returns a bit for each that is its row's newest.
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
        for (position, &row) in rows.iter().enumerate() {
            let since = &mut self.since[row as usize];
            if (*since != SnapshotNumber::NONE) != present && newest >> position & 1 == 1 {
                *since = if present { at } else { SnapshotNumber::NONE };
            }
        }
        newest
    }

    /// Stores the frequent value that a spawn carries, which is from before any in a datagram.
    pub(super) fn put_first_lanes(&mut self, row: u32, before: SnapshotNumber, value: &[Quad]) {
        if !self.tracks.has_any(row as usize) || self.present_since(row).is_some() {
            self.since[row as usize] = before;
        }
        self.tracks.set_base(row as usize, value);
    }

    fn rare(&mut self, row: u32) -> &mut Rare {
        self.rare.resize_with(self.rare.len().max(row as usize + 1), Rare::default);
        &mut self.rare[row as usize]
    }

    /// Stores a rare value or its absence, unless a newer one is there.
    pub(super) fn put_rare(&mut self, row: u32, at: SnapshotNumber, value: Option<&[u8]>) -> Taken {
        let rare = self.rare(row);
        if at <= rare.at {
            return Taken::default();
        }
        rare.at = at;
        let changed = rare.awaited || rare.value.as_deref() != value;
        match (rare.value.as_mut(), value) {
            _ if !changed => {}
            // A value of about the same size as the last keeps its memory.
            (Some(old), Some(new)) if old.capacity() <= 4 * new.len() => {
                old.clear();
                old.extend_from_slice(new);
            }
            _ => rare.value = value.map(SmallVec::from_slice),
        }
        Taken { changed, was_awaited: std::mem::take(&mut rare.awaited) }
    }

    pub(super) fn is_awaited(&self, row: u32) -> bool {
        self.rare.get(row as usize).is_some_and(|rare| rare.awaited)
    }

    /// Notes that a large value follows, and returns whether the row now has to wait for it.
    pub(super) fn await_rare(&mut self, row: u32) -> bool {
        let rare = self.rare(row);
        rare.at == SnapshotNumber::NONE && !std::mem::replace(&mut rare.awaited, true)
    }

    /// Gives the entity at `index` the row's newest value, or takes the component off it.
    pub(super) fn write(&self, row: u32, column: &mut dyn AnyColumn, index: u32) {
        if self.present_since(row).is_some() {
            return column
                .put_lanes(&[index], self.tracks.value(row as usize, SnapshotNumber::NEWEST));
        }
        match self.rare.get(row as usize).and_then(|rare| rare.value.as_ref()) {
            // It was checked when it arrived.
            Some(bytes) => drop(column.put_bytes(index, bytes, Precision::Declared)),
            None => column.erase(index),
        }
    }
}
