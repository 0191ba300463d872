//! The values of a rare component, encoded, and which entities they refer to.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{handle_set::HandleSet, referrers::Referrers};
use crate::{
    authority::interest::Unmasked,
    id::Entity,
    wire::{NetHandle, limits::INLINE_BYTES_MAX},
    world::reference_at,
};

#[derive(Debug, Default)]
pub(super) struct RareValues {
    /// By handle. An absent value is empty.
    bytes: Vec<SmallVec<[u8; 24]>>,
    /// Where the references are, in the values that have any.
    references: FxHashMap<NetHandle, SmallVec<[u32; 4]>>,
    referrers: Referrers,
    /// The values that are too large for a datagram.
    large: HandleSet,
}

impl RareValues {
    #[inline]
    pub(super) fn get(&self, handle: NetHandle) -> Unmasked<'_> {
        let references =
            if self.references.is_empty() { None } else { self.references.get(&handle) };
        Unmasked {
            bytes: self.bytes.get(handle.0 as usize).map_or(&[], |bytes| bytes),
            references: references.map_or(&[], |offsets| offsets),
        }
    }

    pub(super) fn set(&mut self, handle: NetHandle, value: Unmasked<'_>) {
        let place = handle.0 as usize;
        if place >= self.bytes.len() {
            self.bytes.resize_with(place + 1, SmallVec::new);
        }
        let stored = &mut self.bytes[place];
        if !self.references.is_empty() {
            for offset in self.references.remove(&handle).unwrap_or_default() {
                self.referrers.remove(reference_at(stored, offset), handle);
            }
        }
        if !value.references.is_empty() {
            for &offset in value.references {
                self.referrers.insert(reference_at(value.bytes, offset), handle);
            }
            self.references.insert(handle, SmallVec::from_slice(value.references));
        }
        stored.clear();
        stored.extend_from_slice(value.bytes);
        // A value of about the same size as the last keeps its memory.
        if stored.capacity() > 4 * stored.len() {
            stored.shrink_to_fit();
        }
        self.large.set(handle, value.bytes.len() > INLINE_BYTES_MAX);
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
