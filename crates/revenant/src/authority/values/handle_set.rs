//! A dense set of the handles of one space.

use crate::{
    bits::{bit_of, page_of},
    wire::NetHandle,
};

#[derive(Debug, Default)]
pub(crate) struct HandleSet(Vec<u64>);

impl HandleSet {
    /// The members in one page of handles.
    #[inline]
    pub(crate) fn mask(&self, page: u32) -> u64 {
        self.0.get(page as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn contains(&self, handle: NetHandle) -> bool {
        self.mask(page_of(handle.0)) & bit_of(handle.0) != 0
    }

    #[inline]
    pub(super) fn set(&mut self, handle: NetHandle, is_member: bool) {
        if self.contains(handle) != is_member {
            let page = page_of(handle.0) as usize;
            self.0.resize(self.0.len().max(page + 1), 0);
            self.0[page] ^= bit_of(handle.0);
        }
    }
}
