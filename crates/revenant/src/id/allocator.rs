//! All the ranges of one world, and the log that rolls them back.
//!
//! No index belongs to two ranges. The next id of a range depends only on what was taken from it
//! and given back, and in which frames, so a replay and a prediction draw the same ids.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::RangeInclusive,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rustc_hash::FxHashSet;

use super::{
    Entity, Epoch, Frame,
    layout::{COMPONENTS, CONSTRUCTS, CONSTRUCTS_OUTSIDE, Layout},
    range::{Range, RangeChange, RangeState, Resting},
    versions::HighestVersions,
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
    /// By [`RangeId`].
    ranges: Vec<Range>,
    /// Sorted and disjoint. The default range has whatever they leave.
    spans: Vec<Span>,
    /// How many frames a freed index rests.
    pub(crate) rest_frames: u64,
    epoch: Epoch,
    keeps_history: bool,
    log: VecDeque<(Epoch, RangeId, RangeChange)>,
    highest: HighestVersions,
    /// Whether a reused index goes above its highest version, and not just above its last.
    counts_from_highest: bool,
}

/// An allocator at one moment, without its history.
#[derive(Clone, Debug, Default)]
pub(crate) struct AllocatorState {
    /// The default range first, and the others in the order in which they were made. That of the component
    /// types is left out, since it belongs to the build.
    pub(crate) ranges: Vec<RangeState>,
    pub(crate) highest_versions: BTreeMap<u32, u16>,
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
            keeps_history: false,
            log: VecDeque::new(),
            highest: HighestVersions::default(),
            counts_from_highest: true,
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

    /// Makes a range of indexes that were reserved as part of a larger span, which is cut around
    /// it. A second call for the same indexes returns the same range.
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
        let (first, last) = range.indexes().into_inner();
        if !range.has_used(first, last) {
            range.exhaust();
            self.spans.retain(|span| span.range != Some(id));
        }
    }

    fn add_span(
        &mut self,
        ids: RangeInclusive<u32>,
        range: Option<RangeId>,
    ) -> Result<(), RangeError> {
        let first = *ids.start();
        let last = *ids.end();
        if first > last {
            return Err(RangeError::Empty(ids));
        }
        let position = self.spans.partition_point(|span| span.last < first);
        if let Some(other) = self.spans.get(position).filter(|other| other.first <= last) {
            return Err(RangeError::Overlap(ids, other.first..=other.last));
        }
        // The default range has no span, and yields every index that it has not handed out.
        let default = &self.ranges[0];
        if default.has_used(first, last) {
            let used = *default.indexes().start()..=((default.fresh() - 1) as u32).max(first);
            return Err(RangeError::Overlap(ids, used));
        }
        self.spans.insert(position, Span { first, last, range });
        Ok(())
    }

    pub(crate) fn first_index(&self, id: RangeId) -> Result<u32, RangeError> {
        let range = self.ranges.get(id.0 as usize).ok_or(RangeError::Unknown(id))?;
        Ok(*range.indexes().start())
    }

    /// The range that hands out `index` in this world, if one does.
    pub(crate) fn range_of(&self, index: u32) -> Option<RangeId> {
        span_of(&self.spans, index).map_or(Some(RangeId::DEFAULT), |span| span.range)
    }

    /// Hands out the next id of a range.
    pub(crate) fn take(&mut self, id: RangeId) -> Result<Entity, RangeError> {
        // What history does not record needs no rest, and a spectator's frame never advances.
        let now = if self.keeps_history { self.epoch.frame().number() } else { u64::MAX };
        let rested_by = now.checked_sub(self.rest_frames).map(Frame::new);
        let range = self.ranges.get_mut(id.0 as usize).ok_or(RangeError::Unknown(id))?;
        let foreign: &[Span] = if id == RangeId::DEFAULT { &self.spans } else { &[] };
        let taken = range.take(rested_by, |index| span_of(foreign, index).map(|span| span.last));
        let (entity, change) = taken.ok_or(RangeError::Full(range.indexes()))?;
        self.note(id, change);
        Ok(entity)
    }

    /// Takes an id that was chosen by name, if its index is in a range of this world.
    pub(crate) fn claim(&mut self, entity: Entity) {
        if let Some(id) = self.range_of(entity.index()) {
            let change = self.ranges[id.0 as usize].claim(entity.index());
            self.note(id, change);
            if let Some(earlier) = change.version_before() {
                self.note_earlier_version(entity, earlier);
            }
        }
    }

    /// Notes that the index of `alive` has had another version, which is not to be given again.
    pub(crate) fn note_earlier_version(&mut self, alive: Entity, earlier: u16) {
        if self.counts_from_highest {
            self.highest.note(alive, earlier, self.saving_in());
        }
    }

    /// Has a reused index go one above its last version, as in a recording of format 1.
    pub(crate) fn count_from_last_versions(&mut self) {
        self.counts_from_highest = false;
    }

    fn saving_in(&self) -> Option<Epoch> {
        self.keeps_history.then_some(self.epoch)
    }

    /// Puts a dead id to rest, if its index is in a range of this world.
    pub(crate) fn give_back(&mut self, entity: Entity) {
        if let Some(id) = self.range_of(entity.index()) {
            let entity = self.highest.take(entity, self.saving_in());
            let resting = Resting { died: self.epoch.frame(), entity };
            let change = self.ranges[id.0 as usize].give_back(resting);
            self.note(id, change);
        }
    }

    fn note(&mut self, id: RangeId, change: RangeChange) {
        if self.keeps_history {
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
        self.ranges[id.0 as usize].state_before(self.changes_since(id, epoch), resting)
    }

    /// What has happened to a range since `epoch` began, newest first.
    fn changes_since(&self, id: RangeId, epoch: Epoch) -> impl Iterator<Item = RangeChange> {
        let since = self.log.iter().rev().take_while(move |(at, ..)| *at >= epoch);
        since.filter(move |(_, range, _)| *range == id).map(|&(.., change)| change)
    }

    /// Whether no id of the range has been alive since `epoch` began.
    pub(crate) fn is_empty_since(&self, id: RangeId, epoch: Epoch) -> bool {
        self.ranges[id.0 as usize].has_none_alive()
            && self.changes_since(id, epoch).next().is_none()
    }

    /// Replaces a range's state, and with it whatever the log says about the range.
    pub(crate) fn overwrite(&mut self, id: RangeId, fresh: u64, resting: &VecDeque<Resting>) {
        self.log.retain(|(_, range, _)| *range != id);
        self.ranges[id.0 as usize].overwrite(fresh, resting);
    }

    pub(crate) fn begin(&mut self, epoch: Epoch, keeps_history: bool) {
        self.epoch = epoch;
        self.keeps_history = keeps_history;
    }

    pub(crate) fn rewind(&mut self, epoch: Epoch) {
        while let Some((_, id, change)) = self.log.pop_back_if(|(at, ..)| *at >= epoch) {
            self.ranges[id.0 as usize].undo(change);
        }
        self.highest.rewind(epoch);
    }

    pub(crate) fn forget_before(&mut self, epoch: Epoch) {
        while self.log.pop_front_if(|(at, ..)| *at < epoch).is_some() {}
        self.highest.forget_before(epoch);
    }
}

/// Saving and loading.
impl Allocator {
    /// Every range as `epoch` began.
    pub(crate) fn whole_state_at(&self, epoch: Epoch) -> AllocatorState {
        let mut then = self.clone();
        then.rewind(epoch);
        then.ranges.remove(RangeId::COMPONENTS.0 as usize);
        AllocatorState {
            ranges: then.ranges.into_iter().map(Range::into_state).collect(),
            highest_versions: then.highest.into_entries(),
        }
    }

    /// Takes on a state in which these indexes are alive. It returns `None` if the state could hand one of them out,
    /// or does not fit the layout, and then the allocator is of no more use.
    pub(crate) fn restore(
        &mut self,
        state: AllocatorState,
        layout: &Layout,
        mut living: impl Iterator<Item = u32>,
    ) -> Option<()> {
        for (id, range) in (0..).map(RangeId).zip(&mut self.ranges) {
            if id != RangeId::COMPONENTS {
                *range = Range::new(*range.indexes().start(), *range.indexes().end());
            }
        }
        let mut ranges = state.ranges.into_iter();
        let default = ranges.next().filter(|first| first.indexes == self.ranges[0].indexes())?;
        let mut resting: FxHashSet<u32> = FxHashSet::default();
        // The default range comes last, since no other can be made over what it has used.
        for (is_default, range) in ranges.map(|range| (false, range)).chain([(true, default)]) {
            let id = match is_default {
                true => RangeId::DEFAULT,
                false => self.find_or_add(range.indexes.clone(), layout)?,
            };
            for index in range.resting.iter().map(|resting| resting.entity.index()) {
                (self.range_of(index) == Some(id) && resting.insert(index)).then_some(())?;
            }
            self.ranges[id.0 as usize] = Range::from_state(range)?;
        }
        self.highest = HighestVersions::from_entries(state.highest_versions);
        let is_out = |index: u32| {
            let range = self.range_of(index).map(|id| &mut self.ranges[id.0 as usize]);
            range.is_some_and(|range| range.count_alive(index)) && !resting.contains(&index)
        };
        living.all(is_out).then_some(())
    }

    fn find_or_add(&mut self, ids: RangeInclusive<u32>, layout: &Layout) -> Option<RangeId> {
        let known = span_of(&self.spans, *ids.start()).and_then(|span| span.range);
        match (known, layout.seat_of(*ids.start())) {
            (Some(id), _) => (id != RangeId::COMPONENTS
                && self.ranges[id.0 as usize].indexes() == ids)
                .then_some(id),
            (None, Some(seat)) => (layout.seat(seat) == ids).then(|| self.add_reserved_range(ids)),
            (None, None) => self.add_range(ids).ok(),
        }
    }
}

fn span_of(spans: &[Span], index: u32) -> Option<&Span> {
    spans.get(spans.partition_point(|span| span.last < index)).filter(|span| span.first <= index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn epoch(frame: u64) -> Epoch {
        Epoch::step(Frame::new(frame))
    }

    /// An allocator in frame 1, with history and a rest of 5 frames, and a range of `ids`.
    fn with_range(ids: RangeInclusive<u32>) -> (Allocator, RangeId) {
        let mut allocator = SharedAllocator::new().lock().clone();
        allocator.rest_frames = 5;
        allocator.begin(epoch(1), true);
        let range = allocator.add_range(ids).unwrap();
        (allocator, range)
    }

    #[test]
    fn a_freed_index_rests_and_then_returns_with_a_higher_version() {
        let (mut allocator, range) = with_range(5000..=5000);
        let first = allocator.take(range).unwrap();
        allocator.give_back(first);

        allocator.begin(epoch(5), true);
        assert_eq!(allocator.take(range), Err(RangeError::Full(5000..=5000)));
        allocator.begin(epoch(6), true);
        assert_eq!(allocator.take(range), Ok(Entity::new(5000, 1)));
    }

    #[test]
    fn the_order_of_deaths_within_a_frame_does_not_affect_reuse() {
        let (mut allocator, range) = with_range(5000..=5009);
        let [a, b, c] = [(); 3].map(|()| allocator.take(range).unwrap());
        for entity in [c, a, b] {
            allocator.give_back(entity);
        }

        allocator.begin(epoch(6), true);

        assert_eq!([(); 3].map(|()| allocator.take(range).unwrap().index()), [5000, 5001, 5002]);
    }

    #[test]
    fn an_index_whose_version_would_wrap_is_retired() {
        let (mut allocator, range) = with_range(5000..=5000);
        let last = Entity::new(5000, u16::MAX);
        allocator.claim(last);
        allocator.give_back(last);

        allocator.begin(epoch(100), true);

        assert_eq!(allocator.take(range), Err(RangeError::Full(5000..=5000)));
    }

    #[test]
    fn the_past_can_be_read_and_a_rewind_draws_the_same_ids_again() {
        let (mut allocator, range) = with_range(5000..=5009);
        let dead = allocator.take(range).unwrap();
        allocator.give_back(dead);
        allocator.begin(epoch(6), true);
        let drawn = [(); 2].map(|()| allocator.take(range));

        let mut resting = VecDeque::new();
        assert_eq!(allocator.state_at(range, epoch(6), &mut resting), 5001);
        assert_eq!(resting, [Resting { died: Frame::new(1), entity: dead }]);
        allocator.rewind(epoch(6));
        assert!(allocator.is_empty_since(range, epoch(6)));
        assert_eq!([(); 2].map(|()| allocator.take(range)), drawn);
    }

    #[test]
    fn the_default_range_steps_over_other_ranges_and_chosen_ids() {
        let (mut allocator, _) = with_range(1025..=1030);
        allocator.claim(Entity::new(1032, 0));

        let indexes = [(); 3].map(|()| allocator.take(RangeId::DEFAULT).unwrap().index());

        assert_eq!(indexes, [1024, 1031, 1033]);
    }

    #[test]
    fn a_range_cut_from_a_reserved_span_leaves_the_rest_reserved() {
        let (mut allocator, _) = with_range(5000..=5009);
        allocator.reserve(6000..=6029).unwrap();

        let seat = allocator.add_reserved_range(6010..=6019);

        let ranges = [6009, 6010, 6019, 6020].map(|index| allocator.range_of(index));
        assert_eq!(ranges, [None, Some(seat), Some(seat), None]);
        assert_eq!(
            allocator.add_range(6025..=6040),
            Err(RangeError::Overlap(6025..=6040, 6020..=6029))
        );
    }
}
