//! One range of indexes and its recycle list.
//!
//! The recycle list is sorted by frame of death and then by index, so two machines that saw the
//! same deaths hand out the same ids, whatever order the deaths were noted in.

use std::{
    collections::{BTreeSet, VecDeque},
    ops::RangeInclusive,
};

use super::{Entity, Frame};

/// An index that waits to be reused, as the highest id that it has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resting {
    pub(crate) died: Frame,
    pub(crate) entity: Entity,
}

/// One change to a range, with what it takes to undo it.
#[derive(Clone, Copy, Debug)]
pub(super) enum RangeChange {
    TookFresh { fresh_before: u64 },
    TookResting { position: usize, resting: Resting },
    TookAhead { index: u32 },
    TookRetired,
    Rested { position: usize },
    Retired,
}

impl RangeChange {
    /// The highest version that an index had had when this change took it, if it is not fresh.
    pub(super) fn version_before(self) -> Option<u16> {
        match self {
            Self::TookResting { resting, .. } => Some(resting.entity.version()),
            Self::TookRetired => Some(u16::MAX),
            _ => None,
        }
    }
}

/// All that decides which ids a range hands out next.
#[derive(Clone, Debug)]
pub(crate) struct RangeState {
    pub(crate) indexes: RangeInclusive<u32>,
    pub(crate) fresh: u64,
    pub(crate) resting: VecDeque<Resting>,
    pub(crate) ahead: BTreeSet<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Range {
    first: u32,
    last: u32,
    /// The least index that has never been handed out.
    fresh: u64,
    /// The recycle list, oldest first.
    resting: VecDeque<Resting>,
    /// How many ids are out. An Owner's count is a guess, since its seat's range gets overwritten.
    alive: u32,
    /// Indexes past `fresh` that were made alive by name, which `fresh` must step over.
    ahead: BTreeSet<u32>,
}

impl Range {
    pub(super) fn new(first: u32, last: u32) -> Self {
        Self {
            first,
            last,
            fresh: first.into(),
            resting: VecDeque::new(),
            alive: 0,
            ahead: BTreeSet::new(),
        }
    }

    pub(super) fn into_state(self) -> RangeState {
        let indexes = self.indexes();
        RangeState { indexes, fresh: self.fresh, resting: self.resting, ahead: self.ahead }
    }

    /// A range with none alive yet, unless no range could be in that state.
    pub(super) fn from_state(state: RangeState) -> Option<Self> {
        let RangeState { indexes, fresh, resting, ahead } = state;
        let range = Self { fresh, resting, ahead, ..Self::new(*indexes.start(), *indexes.end()) };
        let is_reusable = |Resting { entity, .. }: &Resting| {
            range.has_handed_out(entity.index()) && entity.version() < u16::MAX
        };
        let is_valid = (u64::from(range.first)..=u64::from(range.last) + 1).contains(&fresh)
            && range.ahead.iter().all(|index| indexes.contains(index))
            && range.resting.iter().is_sorted()
            && range.resting.iter().all(is_reusable);
        is_valid.then_some(range)
    }

    fn has_handed_out(&self, index: u32) -> bool {
        self.indexes().contains(&index) && self.has_used(index, index)
    }

    /// Counts one more as alive, and returns whether the range can have handed it out.
    pub(super) fn count_alive(&mut self, index: u32) -> bool {
        self.alive += 1;
        self.has_handed_out(index)
    }

    pub(super) fn indexes(&self) -> RangeInclusive<u32> {
        self.first..=self.last
    }

    pub(super) fn fresh(&self) -> u64 {
        self.fresh
    }

    pub(super) fn has_none_alive(&self) -> bool {
        self.alive == 0
    }

    /// Has the range give no more fresh indexes.
    pub(super) fn exhaust(&mut self) {
        self.fresh = u64::from(self.last) + 1;
    }

    pub(super) fn overwrite(&mut self, fresh: u64, resting: &VecDeque<Resting>) {
        self.fresh = fresh;
        self.resting.clone_from(resting);
    }

    /// The first fresh index as it was before `changes`, which go from newest to oldest. The
    /// recycle list of that time goes into `resting`, whose memory is used again.
    pub(super) fn state_before(
        &self,
        changes: impl Iterator<Item = RangeChange>,
        resting: &mut VecDeque<Resting>,
    ) -> u64 {
        let mut then = Self::new(self.first, self.last);
        then.resting = std::mem::take(resting);
        then.overwrite(self.fresh, &self.resting);
        for change in changes {
            then.undo(change);
        }
        *resting = then.resting;
        then.fresh
    }

    /// Whether any index from `first` to `last` has been handed out.
    pub(super) fn has_used(&self, first: u32, last: u32) -> bool {
        let below_fresh = u64::from(first.max(self.first)) < self.fresh && last >= self.first;
        below_fresh || self.ahead.range(first..=last).next().is_some()
    }

    /// Hands out the oldest index that has rested since `rested_by`, or else a fresh one.
    /// `taken_until` names the end of a foreign span that an index lies in.
    pub(super) fn take(
        &mut self,
        rested_by: Option<Frame>,
        taken_until: impl Fn(u32) -> Option<u32>,
    ) -> Option<(Entity, RangeChange)> {
        if let Some(resting) = self.resting.pop_front_if(|oldest| Some(oldest.died) <= rested_by) {
            self.alive += 1;
            let entity = Entity::new(resting.entity.index(), resting.entity.version() + 1);
            return Some((entity, RangeChange::TookResting { position: 0, resting }));
        }
        // Steps over what another range covers, and over what was made alive by name.
        let mut fresh = self.fresh;
        let index = loop {
            let index = u32::try_from(fresh).ok().filter(|&index| index <= self.last)?;
            match taken_until(index).or(self.ahead.get(&index).copied()) {
                Some(last) => fresh = u64::from(last) + 1,
                None => break index,
            }
        };
        let fresh_before = std::mem::replace(&mut self.fresh, fresh + 1);
        self.alive += 1;
        Some((Entity::new(index, 0), RangeChange::TookFresh { fresh_before }))
    }

    /// Takes one particular index, which must not be alive.
    pub(super) fn claim(&mut self, index: u32) -> RangeChange {
        debug_assert!(self.indexes().contains(&index));
        self.alive += 1;
        let ahead = u64::from(index) >= self.fresh && !self.ahead.contains(&index);
        if ahead && u64::from(index) == self.fresh {
            self.fresh += 1;
            return RangeChange::TookFresh { fresh_before: index.into() };
        }
        if ahead {
            self.ahead.insert(index);
            return RangeChange::TookAhead { index };
        }
        let position = self.resting.iter().position(|resting| resting.entity.index() == index);
        if let Some(position) = position
            && let Some(resting) = self.resting.remove(position)
        {
            return RangeChange::TookResting { position, resting };
        }
        RangeChange::TookRetired
    }

    /// Takes back a dead id. An index whose version cannot rise is never handed out again.
    pub(super) fn give_back(&mut self, resting: Resting) -> RangeChange {
        debug_assert!(self.indexes().contains(&resting.entity.index()));
        self.alive = self.alive.saturating_sub(1);
        if resting.entity.version() == u16::MAX {
            return RangeChange::Retired;
        }
        // Deaths nearly always come in order, so the search is rarely needed.
        let position = match self.resting.back() {
            Some(last) if *last > resting => self.resting.partition_point(|other| *other < resting),
            _ => self.resting.len(),
        };
        self.resting.insert(position, resting);
        RangeChange::Rested { position }
    }

    /// Undoes the newest change that has not been undone. Positions are valid only in that order.
    pub(super) fn undo(&mut self, change: RangeChange) {
        match change {
            RangeChange::TookFresh { fresh_before } => self.fresh = fresh_before,
            RangeChange::TookResting { position, resting } => {
                self.resting.insert(position, resting)
            }
            RangeChange::TookAhead { index } => {
                self.ahead.remove(&index);
            }
            RangeChange::Rested { position } => {
                self.resting.remove(position);
            }
            RangeChange::TookRetired | RangeChange::Retired => {}
        }
        self.alive = match change {
            RangeChange::Rested { .. } | RangeChange::Retired => self.alive + 1,
            _ => self.alive.saturating_sub(1),
        };
    }
}
