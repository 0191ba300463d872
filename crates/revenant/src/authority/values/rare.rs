//! The values of a rare component, encoded, and which entities they refer to.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{handle_set::HandleSet, referrers::Referrers};
use crate::{
    authority::interest::Unmasked,
    id::Entity,
    wire::{NetHandle, SnapshotNumber, limits::INLINE_BYTES_MAX},
    world::reference_at,
};

/// A value that is too large for a datagram.
#[derive(Debug)]
pub(crate) struct LargeValue {
    /// Channels share these, as what their Owners have.
    pub(crate) bytes: Arc<[u8]>,
    /// The snapshot since which it has been large, so that no datagram has told of it.
    pub(crate) since: SnapshotNumber,
}

#[derive(Debug, Default)]
pub(super) struct RareValues {
    /// By handle. An absent value is empty, and so is a large one.
    bytes: Vec<SmallVec<[u8; 24]>>,
    /// Where the references are, in the values that have any.
    references: FxHashMap<NetHandle, SmallVec<[u32; 4]>>,
    referrers: Referrers,
    /// The values that are too large for a datagram.
    large: HandleSet,
    large_values: FxHashMap<NetHandle, LargeValue>,
}

impl RareValues {
    #[inline]
    pub(super) fn get(&self, handle: NetHandle) -> Unmasked<'_> {
        let references =
            if self.references.is_empty() { None } else { self.references.get(&handle) };
        Unmasked {
            bytes: self.bytes_of(handle),
            references: references.map_or(&[], |offsets| offsets),
        }
    }

    #[inline]
    fn bytes_of(&self, handle: NetHandle) -> &[u8] {
        match self.large_value(handle) {
            Some(large) => &large.bytes,
            None => self.bytes.get(handle.0 as usize).map_or(&[], |bytes| bytes),
        }
    }

    #[inline]
    pub(super) fn large_value(&self, handle: NetHandle) -> Option<&LargeValue> {
        if self.large.contains(handle) { self.large_values.get(&handle) } else { None }
    }

    pub(super) fn set(&mut self, handle: NetHandle, value: Unmasked<'_>, now: SnapshotNumber) {
        let place = handle.0 as usize;
        if place >= self.bytes.len() {
            self.bytes.resize_with(place + 1, SmallVec::new);
        }
        if !self.references.is_empty() {
            for offset in self.references.remove(&handle).unwrap_or_default() {
                self.referrers.remove(reference_at(self.bytes_of(handle), offset), handle);
            }
        }
        if !value.references.is_empty() {
            for &offset in value.references {
                self.referrers.insert(reference_at(value.bytes, offset), handle);
            }
            self.references.insert(handle, SmallVec::from_slice(value.references));
        }
        let before =
            if self.large.contains(handle) { self.large_values.remove(&handle) } else { None };
        let is_large = value.bytes.len() > INLINE_BYTES_MAX;
        self.large.set(handle, is_large);
        let stored = &mut self.bytes[place];
        stored.clear();
        if is_large {
            let since = before.map_or(now, |before| before.since);
            self.large_values.insert(handle, LargeValue { bytes: value.bytes.into(), since });
        } else {
            stored.extend_from_slice(value.bytes);
        }
        // A value of about the same size as the last keeps its memory.
        if stored.capacity() > 4 * stored.len() {
            stored.shrink_to_fit();
        }
    }

    pub(super) fn large(&self) -> &HandleSet {
        &self.large
    }

    pub(super) fn has_referrers(&self) -> bool {
        !self.referrers.is_empty()
    }

    /// The handle after `after` among those whose values refer to `target`, or with `None` the first.
    pub(super) fn next_referrer(
        &self,
        target: Entity,
        after: Option<NetHandle>,
    ) -> Option<NetHandle> {
        self.referrers.next(target, after)
    }
}
