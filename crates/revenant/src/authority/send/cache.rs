//! Bytes that were encoded for one Owner in this snapshot, for the next who needs the same.

use std::{hash::BuildHasher, ops::Range};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// All that some bytes depend on, with its hash.
#[derive(Clone, Copy)]
pub(super) struct CacheKey<'a> {
    words: &'a [u64],
    hash: u64,
}

impl<'a> CacheKey<'a> {
    #[inline]
    pub(super) fn new(words: &'a [u64]) -> Self {
        Self { words, hash: FxBuildHasher.hash_one(words) }
    }
}

/// Where some bytes are in a [`Cache`], until that is cleared.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cached {
    start: usize,
    end: usize,
}

#[derive(Debug, Default)]
pub(super) struct Cache {
    /// By the key's hash: its part of `keys`, and its bytes.
    entries: FxHashMap<u64, (Range<usize>, Cached)>,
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
    pub(super) fn find(&self, key: CacheKey<'_>) -> Option<Cached> {
        let (words, cached) = self.entries.get(&key.hash)?;
        self.keys[words.clone()].iter().eq(key.words).then_some(*cached)
    }

    #[inline]
    pub(super) fn bytes(&self, cached: Cached) -> &[u8] {
        &self.bytes[cached.start..cached.end]
    }

    pub(super) fn insert(&mut self, key: CacheKey<'_>, bytes: &[u8]) -> Cached {
        let words = self.keys.len()..self.keys.len() + key.words.len();
        let cached = Cached { start: self.bytes.len(), end: self.bytes.len() + bytes.len() };
        self.keys.extend_from_slice(key.words);
        self.bytes.extend_from_slice(bytes);
        self.entries.insert(key.hash, (words, cached));
        cached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_key_with_the_same_hash_finds_nothing() {
        let mut cache = Cache::default();
        let key = CacheKey::new(&[1, 2]);
        cache.insert(key, b"secret");

        assert_eq!(cache.bytes(cache.find(key).unwrap()), b"secret");
        assert!(cache.find(CacheKey { words: &[1, 3], ..key }).is_none());
    }
}
