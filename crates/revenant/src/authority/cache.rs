//! Bytes that were encoded for one Owner in this snapshot, for the next who needs the same.

use std::{hash::BuildHasher, ops::Range};

use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Debug, Default)]
pub(super) struct Cache {
    /// By the key's hash: its part of `keys`, and its part of `bytes`.
    entries: FxHashMap<u64, (Range<usize>, Range<usize>)>,
    keys: Vec<u64>,
    bytes: Vec<u8>,
}

impl Cache {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.keys.clear();
        self.bytes.clear();
    }

    #[inline]
    pub(super) fn hash(key: &[u64]) -> u64 {
        FxBuildHasher.hash_one(key)
    }

    #[inline]
    pub(super) fn find(&self, hash: u64, key: &[u64]) -> Option<Range<usize>> {
        let (keys, bytes) = self.entries.get(&hash)?;
        self.keys[keys.clone()].iter().eq(key).then(|| bytes.clone())
    }

    #[inline]
    pub(super) fn bytes(&self, found: Range<usize>) -> &[u8] {
        &self.bytes[found]
    }

    pub(super) fn insert(&mut self, hash: u64, key: &[u64], bytes: &[u8]) -> Range<usize> {
        let (keys_at, bytes_at) = (self.keys.len(), self.bytes.len());
        self.keys.extend_from_slice(key);
        self.bytes.extend_from_slice(bytes);
        self.entries.insert(hash, (keys_at..self.keys.len(), bytes_at..self.bytes.len()));
        bytes_at..self.bytes.len()
    }
}
