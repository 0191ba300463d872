//! All the ranges of one world, and the log that rolls them back.

use std::{
    collections::VecDeque,
    ops::RangeInclusive,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::{
    Entity, Epoch, Frame,
    layout::{COMPONENTS, CONSTRUCTS, CONSTRUCTS_OUTSIDE},
    range::{Change, Range, Resting},
};

/// The name of a range of ids in one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RangeId(u32);

impl RangeId {
    /// The ids that no other range covers. It is the active range of a new world.
    pub const DEFAULT: Self = Self(0);
    pub(crate) const COMPONENTS: Self = Self(1);
    pub(crate) const CONSTRUCTS: Self = Self(2);
    pub(crate) const CONSTRUCTS_OUTSIDE: Self = Self(3);
}

/// Why a range could not be made, or could not give an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RangeError {
    /// The range has no id left.
    #[error(
        "range {0:?} is full: all {count} ids are alive or resting; make it larger",
        count = u64::from(*.0.end()) + 1 - u64::from(*.0.start())
    )]
    Full(RangeInclusive<u32>),
    /// The first range would share ids with the second.
    #[error("range {0:?} overlaps {1:?}, which is taken; choose ids outside it")]
    Overlap(RangeInclusive<u32>, RangeInclusive<u32>),
    /// The range ends before it starts.
    #[error("range {0:?} is empty; its last id must not be below its first")]
    Empty(RangeInclusive<u32>),
    /// The range was made by another world.
    #[error("{0:?} is not a range of this world")]
    Unknown(RangeId),
}

/// The indexes from `first` to `last`, which a range hands out or which are only kept free.
#[derive(Clone, Copy, Debug)]
struct Span {
    first: u32,
    last: u32,
    range: Option<RangeId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Allocator {
    ranges: Vec<Range>,
    /// Sorted, and without the default range.
    spans: Vec<Span>,
    /// How many frames a freed index rests.
    pub(crate) rest_frames: u64,
    epoch: Epoch,
    recording: bool,
    log: VecDeque<(Epoch, RangeId, Change)>,
}

/// A `Step` hands out ids while a query borrows the world, so both hold the allocator.
#[derive(Clone, Debug)]
pub(crate) struct SharedAllocator(Arc<Mutex<Allocator>>);

impl SharedAllocator {
    pub(crate) fn new() -> Self {
        let mut allocator = Allocator {
            ranges: vec![Range::new(COMPONENTS.end() + 1, CONSTRUCTS.start() - 1)],
            spans: vec![Span { first: 0, last: 0, range: None }],
            rest_frames: 0,
            epoch: Epoch::default(),
            recording: false,
            log: VecDeque::new(),
        };
        for indexes in [COMPONENTS, CONSTRUCTS, CONSTRUCTS_OUTSIDE] {
            allocator.add_range(indexes).expect("the built-in ranges are apart");
        }
        Self(Arc::new(Mutex::new(allocator)))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Allocator> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Allocator {
    pub(crate) fn add_range(&mut self, ids: RangeInclusive<u32>) -> Result<RangeId, RangeError> {
        let id = RangeId(self.ranges.len() as u32);
        self.add_span(ids.clone(), Some(id))?;
        self.ranges.push(Range::new(*ids.start(), *ids.end()));
        Ok(id)
    }

    /// Keeps indexes free for a range that lives on another machine.
    pub(crate) fn reserve(&mut self, ids: RangeInclusive<u32>) -> Result<(), RangeError> {
        self.add_span(ids, None)
    }

    /// Makes a range of indexes that were reserved as part of a larger span.
    pub(crate) fn add_reserved_range(&mut self, ids: RangeInclusive<u32>) -> RangeId {
        let (first, last) = ids.into_inner();
        let position = self.spans.partition_point(|span| span.last < first);
        let around = self.spans[position];
        if let Some(range) = around.range {
            return range;
        }
        let id = RangeId(self.ranges.len() as u32);
        self.ranges.push(Range::new(first, last));
        let before = (around.first < first).then(|| Span { last: first - 1, ..around });
        let after = (last < around.last).then(|| Span { first: last + 1, ..around });
        let parts = [before, Some(Span { first, last, range: Some(id) }), after];
        self.spans.splice(position..=position, parts.into_iter().flatten());
        id
    }

    /// Frees the indexes of a range that has never handed out an id.
    pub(crate) fn withdraw_if_unused(&mut self, id: RangeId) {
        let range = &mut self.ranges[id.0 as usize];
        if !range.has_used(range.first, range.last) {
            range.fresh = u64::from(range.last) + 1;
            self.spans.retain(|span| span.range != Some(id));
        }
    }

    fn add_span(
        &mut self,
        ids: RangeInclusive<u32>,
        range: Option<RangeId>,
    ) -> Result<(), RangeError> {
        let (first, last) = (*ids.start(), *ids.end());
        if first > last {
            return Err(RangeError::Empty(ids));
        }
        let position = self.spans.partition_point(|span| span.last < first);
        if let Some(other) = self.spans.get(position).filter(|other| other.first <= last) {
            return Err(RangeError::Overlap(ids, other.first..=other.last));
        }
        let default = &self.ranges[0];
        if default.has_used(first, last) {
            let used = default.first..=((default.fresh - 1) as u32).max(first);
            return Err(RangeError::Overlap(ids, used));
        }
        self.spans.insert(position, Span { first, last, range });
        Ok(())
    }

    pub(crate) fn range(&self, id: RangeId) -> Result<&Range, RangeError> {
        self.ranges.get(id.0 as usize).ok_or(RangeError::Unknown(id))
    }

    /// The range that hands out `index` in this world, if one does.
    pub(crate) fn range_of(&self, index: u32) -> Option<RangeId> {
        span_of(&self.spans, index).map_or(Some(RangeId::DEFAULT), |span| span.range)
    }

    pub(crate) fn take(&mut self, id: RangeId) -> Result<Entity, RangeError> {
        // What history does not record needs no rest, and a spectator's frame never advances.
        let now = if self.recording { self.epoch.frame().number() } else { u64::MAX };
        let rested_by = now.checked_sub(self.rest_frames).map(Frame::new);
        let range = self.ranges.get_mut(id.0 as usize).ok_or(RangeError::Unknown(id))?;
        let foreign: &[Span] = if id == RangeId::DEFAULT { &self.spans } else { &[] };
        let taken = range.take(rested_by, |index| span_of(foreign, index).map(|span| span.last));
        let (entity, change) = taken.ok_or(RangeError::Full(range.first..=range.last))?;
        self.note(id, change);
        Ok(entity)
    }

    pub(crate) fn claim(&mut self, entity: Entity) {
        if let Some(id) = self.range_of(entity.index()) {
            let change = self.ranges[id.0 as usize].claim(entity.index());
            self.note(id, change);
        }
    }

    pub(crate) fn give_back(&mut self, entity: Entity) {
        if let Some(id) = self.range_of(entity.index()) {
            let resting = Resting { died: self.epoch.frame(), entity };
            let change = self.ranges[id.0 as usize].give_back(resting);
            self.note(id, change);
        }
    }

    fn note(&mut self, id: RangeId, change: Change) {
        if self.recording {
            self.log.push_back((self.epoch, id, change));
        }
    }

    /// The first fresh index of a range as `epoch` began. Its recycle list goes into `resting`.
    pub(crate) fn state_at(
        &self,
        id: RangeId,
        epoch: Epoch,
        resting: &mut VecDeque<Resting>,
    ) -> u64 {
        let now = &self.ranges[id.0 as usize];
        let mut then = Range::new(now.first, now.last);
        then.fresh = now.fresh;
        then.resting = std::mem::take(resting);
        then.resting.clone_from(&now.resting);
        let since = self.log.iter().rev().take_while(|(at, ..)| *at >= epoch);
        since.filter(|(_, range, _)| *range == id).for_each(|(.., change)| then.undo(*change));
        *resting = then.resting;
        then.fresh
    }

    /// Whether no id of the range has been alive since `epoch` began.
    pub(crate) fn is_empty_since(&self, id: RangeId, epoch: Epoch) -> bool {
        let mut since = self.log.iter().rev().take_while(|(at, ..)| *at >= epoch);
        self.ranges[id.0 as usize].alive == 0 && since.all(|(_, range, _)| *range != id)
    }

    /// Replaces a range's state, and with it whatever the log says about the range.
    pub(crate) fn overwrite(&mut self, id: RangeId, fresh: u64, resting: &VecDeque<Resting>) {
        self.log.retain(|(_, range, _)| *range != id);
        let range = &mut self.ranges[id.0 as usize];
        range.fresh = fresh;
        range.resting.clone_from(resting);
    }

    pub(crate) fn begin(&mut self, epoch: Epoch, recording: bool) {
        (self.epoch, self.recording) = (epoch, recording);
    }

    pub(crate) fn rewind(&mut self, epoch: Epoch) {
        while let Some((_, id, change)) = self.log.pop_back_if(|(at, ..)| *at >= epoch) {
            self.ranges[id.0 as usize].undo(change);
        }
    }

    pub(crate) fn forget_before(&mut self, epoch: Epoch) {
        while self.log.pop_front_if(|(at, ..)| *at < epoch).is_some() {}
    }
}

fn span_of(spans: &[Span], index: u32) -> Option<&Span> {
    spans.get(spans.partition_point(|span| span.last < index)).filter(|span| span.first <= index)
}
