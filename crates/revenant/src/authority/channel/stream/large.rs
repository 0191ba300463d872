//! The large values that one Owner has been sent, so that the next of each can go as edits.
//!
//! The stream is reliable and ordered, so the Owner has the last one by the time that it reads the next.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    authority::{interest::OwnerVisibility, lives::SlotSet, values::Table},
    wire::{Slot, SnapshotNumber, TableId, edits::write_edits, lifecycle::LargeHead, stream::Kind},
};

/// The edits that were worked out in this snapshot, for the next Owner who has the same value.
#[derive(Debug, Default)]
pub(crate) struct EditCache {
    /// By value, and by the address of the old bytes.
    edits: FxHashMap<(TableId, Slot, usize), CachedEdits>,
}

#[derive(Debug)]
struct CachedEdits {
    /// Keeping the old bytes keeps their address from being reused.
    _old: Arc<[u8]>,
    bytes: Vec<u8>,
}

impl EditCache {
    pub(crate) fn clear(&mut self) {
        self.edits.clear();
    }

    fn between(&mut self, table: TableId, slot: Slot, old: Arc<[u8]>, new: &[u8]) -> &[u8] {
        let cached = self.edits.entry((table, slot, old.as_ptr().addr())).or_insert_with(|| {
            let mut bytes: Vec<u8> = Vec::new();
            write_edits(&old, new, &mut bytes);
            CachedEdits { _old: old, bytes }
        });
        &cached.bytes
    }
}

#[derive(Debug)]
struct SentValue {
    /// Shared with the table and with other channels, unless the value has references.
    bytes: Arc<[u8]>,
    at: SnapshotNumber,
}

#[derive(Debug, Default)]
pub(super) struct SentValues {
    by_place: FxHashMap<(TableId, Slot), SentValue>,
    /// When there are more than this, those that are of no more use are dropped.
    prune_above: usize,
}

impl SentValues {
    /// Forgets a value that the Owner does not have.
    pub(super) fn forget(&mut self, table: TableId, slot: Slot) {
        self.by_place.remove(&(table, slot));
    }

    /// Appends the kind and body of the message that brings the Owner a large value.
    pub(super) fn write(
        &mut self,
        table: &Table,
        slot: Slot,
        visibility: OwnerVisibility<'_>,
        cache: &mut EditCache,
        out: &mut Vec<u8>,
    ) {
        let Some(large) = table.large_value(slot.handle()) else { return };
        let value = table.value(slot.handle());
        let is_shared = value.references.is_empty();
        let bytes = if is_shared {
            Arc::clone(&large.bytes)
        } else {
            let mut masked: Vec<u8> = Vec::new();
            visibility.put_value(value, &mut masked);
            masked.into()
        };
        let id = table.info().id;
        let head = LargeHead { table: id, handle: slot.handle().0, snapshot: table.now() };
        let old = self
            .by_place
            .insert((id, slot), SentValue { bytes: Arc::clone(&bytes), at: table.now() });
        let mut own_cache = EditCache::default();
        let cache = if is_shared { cache } else { &mut own_cache };
        let edits = old
            .filter(|old| {
                old.at >= large.since && !visibility.has_sight_changed(table.info(), slot, old.at)
            })
            .map(|old| cache.between(id, slot, old.bytes, &bytes));
        let (kind, body) = match edits {
            Some(edits) if edits.len() < bytes.len() => (Kind::LargeEdit, edits),
            _ => (Kind::LargeValue, &bytes[..]),
        };
        out.push(kind as u8);
        head.write(out);
        out.extend_from_slice(body);
    }

    /// Now and then, drops the values that the Owner has lost, or that are large no more.
    pub(super) fn prune(&mut self, tables: &[Table], held: &SlotSet) {
        if self.by_place.len() > self.prune_above {
            let is_large =
                |table: TableId, slot: Slot| tables[table.place()].large().contains(slot.handle());
            self.by_place.retain(|&(table, slot), _| held.contains(slot) && is_large(table, slot));
            self.prune_above = 2 * self.by_place.len();
        }
    }
}
