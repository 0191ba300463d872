//! The sections that a span of slots came to for one Owner, for the next with the same baselines.
//!
//! Owners who hold exactly the public slots get the same sections, so only the first has to look
//! at the pages.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::section::Form;
use crate::{
    authority::{send::cache::Cached, values::Rate},
    wire::{Slot, SnapshotNumber},
};

/// All that the sections of a span depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct SpanKey {
    pub(super) form: Form,
    pub(super) rate: Rate,
    pub(super) slots: Range<Slot>,
    pub(super) newest_held: SnapshotNumber,
    /// It decides where a large section is cut.
    pub(super) datagram_bytes_max: usize,
}

/// A section that has been sent in this snapshot.
#[derive(Clone, Debug)]
pub(super) struct SentSection {
    pub(super) slots: Range<Slot>,
    pub(super) bytes: Cached,
}

#[derive(Debug, Default)]
pub(super) struct SweptSpans {
    /// Each span's part of `sections`.
    by_key: FxHashMap<SpanKey, Range<usize>>,
    /// In the order they were sent.
    sections: Vec<SentSection>,
}

impl SweptSpans {
    pub(super) fn clear(&mut self) {
        self.by_key.clear();
        self.sections.clear();
    }

    /// The positions of a span's sections, if it has been swept.
    #[inline]
    pub(super) fn find(&self, key: &SpanKey) -> Option<Range<usize>> {
        self.by_key.get(key).cloned()
    }

    #[inline]
    pub(super) fn section(&self, position: usize) -> SentSection {
        self.sections[position].clone()
    }

    /// The position that the next section will have.
    pub(super) fn next_position(&self) -> usize {
        self.sections.len()
    }

    pub(super) fn add_section(&mut self, section: SentSection) {
        self.sections.push(section);
    }

    /// Takes the sections from `first` on as all that a span comes to.
    pub(super) fn add_span(&mut self, key: SpanKey, first: usize) {
        self.by_key.insert(key, first..self.sections.len());
    }
}
