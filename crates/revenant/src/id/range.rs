//! One range of indexes and its recycle list.
//!
//! The recycle list is sorted by frame of death and then by index, so two machines that saw the
//! same deaths hand out the same ids, whatever order the deaths were noted in.

use std::collections::{BTreeSet, VecDeque};

use super::{Entity, Frame};

/// A dead id that waits for its index to be reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resting {
    pub(crate) died: Frame,
    pub(crate) entity: Entity,
}

/// One change to a range, with what it takes to undo it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    TookFresh { fresh_before: u64 },
    TookResting { position: usize, resting: Resting },
    TookAhead { index: u32 },
    TookRetired,
    Rested { position: usize },
    Retired,
}

#[derive(Clone, Debug)]
pub(crate) struct Range {
    pub(crate) first: u32,
    pub(crate) last: u32,
    /// The least index that has never been handed out.
    pub(crate) fresh: u64,
    pub(crate) resting: VecDeque<Resting>,
    pub(crate) alive: u32,
    /// Indexes past `fresh` that were made alive by name, which `fresh` must step over.
    ahead: BTreeSet<u32>,
}

impl Range {
    pub(super) fn new(first: u32, last: u32) -> Self {
        let (resting, ahead) = (VecDeque::new(), BTreeSet::new());
        Self { first, last, fresh: first.into(), resting, alive: 0, ahead }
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
    ) -> Option<(Entity, Change)> {
        if let Some(resting) = self.resting.pop_front_if(|oldest| Some(oldest.died) <= rested_by) {
            self.alive += 1;
            let entity = Entity::new(resting.entity.index(), resting.entity.version() + 1);
            return Some((entity, Change::TookResting { position: 0, resting }));
        }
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
        Some((Entity::new(index, 0), Change::TookFresh { fresh_before }))
    }

    /// Takes one particular index, which must not be alive.
    pub(super) fn claim(&mut self, index: u32) -> Change {
        self.alive += 1;
        let ahead = u64::from(index) >= self.fresh && !self.ahead.contains(&index);
        if ahead && u64::from(index) == self.fresh {
            self.fresh += 1;
            return Change::TookFresh { fresh_before: index.into() };
        }
        if ahead {
            self.ahead.insert(index);
            return Change::TookAhead { index };
        }
        let position = self.resting.iter().position(|resting| resting.entity.index() == index);
        let found = position.and_then(|position| Some((position, self.resting.remove(position)?)));
        found.map_or(Change::TookRetired, |(position, resting)| Change::TookResting {
            position,
            resting,
        })
    }

    /// Takes back a dead id. An index whose version cannot rise is never handed out again.
    pub(super) fn give_back(&mut self, resting: Resting) -> Change {
        self.alive = self.alive.saturating_sub(1);
        if resting.entity.version() == u16::MAX {
            return Change::Retired;
        }
        let position = match self.resting.back() {
            Some(last) if *last > resting => self.resting.partition_point(|other| *other < resting),
            _ => self.resting.len(),
        };
        self.resting.insert(position, resting);
        Change::Rested { position }
    }

    pub(super) fn undo(&mut self, change: Change) {
        match change {
            Change::TookFresh { fresh_before } => self.fresh = fresh_before,
            Change::TookResting { position, resting } => self.resting.insert(position, resting),
            Change::TookAhead { index } => drop(self.ahead.remove(&index)),
            Change::Rested { position } => drop(self.resting.remove(position)),
            Change::TookRetired | Change::Retired => {}
        }
        self.alive = match change {
            Change::Rested { .. } | Change::Retired => self.alive + 1,
            _ => self.alive.saturating_sub(1),
        };
    }
}
