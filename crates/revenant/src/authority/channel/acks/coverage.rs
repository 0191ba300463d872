//! Which snapshots one Owner is known to hold, for each run of slots of one component.
//!
//! A datagram carries every change since the baseline for some runs of slots. Its acknowledgement
//! therefore says that the Owner holds that snapshot for the whole of those runs, sent or not, and
//! the record stays as small as the number of recent losses.

use std::ops::Range;

use crate::{
    bits::indexes,
    wire::{BASELINE_AGE_MAX, Baselines, Slot, SnapshotNumber, Space},
};

/// How many snapshots older than it need be a baseline may be made, to share another Owner's bytes.
const YIELD_MAX: u32 = 2;

/// The snapshots that the Owner holds for one run of slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Held {
    /// Whatever has changed after this snapshot must be sent.
    newest: SnapshotNumber,
    /// Bit `n` is set if the snapshot `n` before the newest is held.
    recent: u32,
}

impl Held {
    fn add(&mut self, snapshot: SnapshotNumber) {
        if snapshot > self.newest {
            self.recent = self.recent.checked_shl(snapshot.since(self.newest)).unwrap_or(0);
            self.newest = snapshot;
        }
        self.recent |= 1u32.checked_shl(self.newest.since(snapshot)).unwrap_or(0);
        self.recent &= (1 << BASELINE_AGE_MAX) - 1;
    }

    fn has(self, snapshot: SnapshotNumber) -> bool {
        self.recent.checked_shr(self.newest.since(snapshot)).is_some_and(|held| held & 1 == 1)
    }

    /// The snapshot after which changes are to be sent, and their baselines.
    ///
    /// A loss leaves an Owner with baselines that no other has, for which all would be encoded once more.
    /// So if it holds those of a slightly slower Owner who has lost nothing, it takes these.
    #[inline]
    fn choose(
        self,
        now: SnapshotNumber,
        wanted: Wanted,
        usual_ages: u32,
    ) -> (SnapshotNumber, Baselines) {
        let older_by =
            usual_ages.checked_shr(now.since(self.newest)).unwrap_or(0) % (2 << YIELD_MAX);
        for older_by in indexes(0, older_by.into()) {
            let lossless = Self { newest: self.newest - older_by, recent: !0 };
            let usual = lossless.baselines(now, wanted);
            if usual.count() > 1
                && [usual.newer, usual.older, usual.oldest()].iter().all(|&at| self.has(at))
            {
                return (usual.newer, usual);
            }
        }
        (self.newest, self.baselines(now, wanted))
    }

    /// The newest snapshot held, and one or two before it, as `wanted` says.
    ///
    /// None is older than [`BASELINE_AGE_MAX`], as the Owner may have written over such a one.
    fn baselines(self, now: SnapshotNumber, wanted: Wanted) -> Baselines {
        let age = now.since(self.newest);
        if wanted == Wanted::None || self.recent == 0 || age > BASELINE_AGE_MAX {
            return Baselines::default();
        }
        // Bit `n` is set if the snapshot `n` before the newest can be a baseline.
        let usable = self.recent & !1 & ((2 << (BASELINE_AGE_MAX - age)) - 1);
        // Baselines close together magnify their rounding, and those far apart miss a turn. Half the
        // age serves best.
        let ideal = if wanted == Wanted::Protocol1 { age } else { age.div_ceil(2) };
        if wanted == Wanted::Three {
            let has_double = |apart: &u32| usable >> (2 * apart) & 1 == 1;
            let doubled =
                indexes(0, (usable % (2 << (BASELINE_AGE_MAX / 2))).into()).filter(has_double);
            if let Some(apart) = nearest(doubled.fold(0, |bits, apart| bits | 1 << apart), ideal) {
                return Baselines {
                    newer: self.newest,
                    older: self.newest - apart,
                    has_third: true,
                };
            }
        }
        let older =
            nearest(usable, ideal).map_or(SnapshotNumber::NONE, |apart| self.newest - apart);
        Baselines::two(self.newest, older)
    }
}

/// The lowest bit that is set from `ideal` on, or else the highest.
#[inline]
fn nearest(bits: u32, ideal: u32) -> Option<u32> {
    match bits >> ideal {
        0 => bits.checked_ilog2(),
        far_enough => Some(ideal + far_enough.trailing_zeros()),
    }
}

/// Which baselines a coding has a use for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    None,
    /// Two, as far apart as the newer is old.
    Protocol1,
    Two,
    Three,
}

#[derive(Debug)]
pub(crate) struct Coverage {
    /// Each run lasts until the next one starts. The first starts with the space.
    runs: Vec<(Slot, Held)>,
    end: Slot,
}

impl Coverage {
    pub(super) fn new(space: Space) -> Self {
        Self { runs: vec![(space.first(), Held::default())], end: space.end() }
    }

    /// The snapshot since which some slot's changes are not known to be held.
    pub(crate) fn oldest(&self) -> SnapshotNumber {
        self.runs.iter().map(|(_, held)| held.newest).min().unwrap_or_default()
    }

    /// The newest snapshot that is held of any slot.
    pub(crate) fn newest(&self) -> SnapshotNumber {
        self.runs.iter().map(|(_, held)| held.newest).max().unwrap_or_default()
    }

    /// A bit for the age of each run's newest snapshot.
    pub(crate) fn ages(&self, now: SnapshotNumber) -> u32 {
        let bit = |held: &Held| 1u32.checked_shl(now.since(held.newest)).unwrap_or(0);
        self.runs.iter().fold(0, |ages, (_, held)| ages | bit(held))
    }

    /// The snapshot after which changes are to be sent at `from`, the baselines there, and how far both
    /// serve. `usual_ages` has a bit for each age at which other Owners' bytes can be shared.
    #[inline]
    pub(crate) fn run_at(
        &self,
        from: Slot,
        now: SnapshotNumber,
        wanted: Wanted,
        usual_ages: u32,
    ) -> (SnapshotNumber, Baselines, Slot) {
        let position = self.runs.partition_point(|(start, _)| *start <= from) - 1;
        let choose = |held: &Held| held.choose(now, wanted, usual_ages);
        let chosen = choose(&self.runs[position].1);
        let next = self.runs[position + 1..].iter().find(|(_, other)| choose(other) != chosen);
        (chosen.0, chosen.1, next.map_or(self.end, |(start, _)| *start))
    }

    /// Notes that the Owner holds `snapshot` for these slots.
    pub(super) fn add(&mut self, slots: Range<Slot>, snapshot: SnapshotNumber) {
        let first = self.cut(slots.start);
        let end = if slots.end < self.end { self.cut(slots.end) } else { self.runs.len() };
        for (_, held) in &mut self.runs[first..end] {
            held.add(snapshot);
        }
        // Runs that have caught up with their neighbours join them, which keeps the list short.
        self.runs.dedup_by_key(|(_, held)| *held);
    }

    /// Makes a run start at `slot`, and returns its position.
    fn cut(&mut self, slot: Slot) -> usize {
        self.runs.binary_search_by_key(&slot, |(start, _)| *start).unwrap_or_else(|position| {
            self.runs.insert(position, (slot, self.runs[position - 1].1));
            position
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(snapshots: &[u32]) -> Held {
        let mut held = Held::default();
        for &snapshot in snapshots {
            held.add(SnapshotNumber(snapshot));
        }
        held
    }

    fn baselines(held: Held, now: u32) -> (u32, u32) {
        let Baselines { newer, older, .. } = held.baselines(SnapshotNumber(now), Wanted::Protocol1);
        (newer.0, older.0)
    }

    #[test]
    fn three_baselines_are_evenly_spaced_around_a_loss() {
        let three = |held: &[u32]| holding(held).baselines(SnapshotNumber(104), Wanted::Three);

        assert_eq!(three(&[100, 99, 98, 97, 96, 94]).oldest().0, 96);
        assert_eq!(three(&[100, 99, 98, 97, 95, 94]).oldest().0, 94);
        assert_eq!(three(&[100, 97]), Baselines::two(SnapshotNumber(100), SnapshotNumber(97)));
    }

    #[test]
    fn after_a_loss_the_usual_baselines_are_taken_if_they_are_held_and_little_older() {
        let choose = |held: &[u32], usual_ages| {
            let (after, baselines) =
                holding(held).choose(SnapshotNumber(104), Wanted::Two, usual_ages);
            [after, baselines.newer, baselines.older].map(|at| at.0)
        };
        let usual = 1 << 4 | 1 << 6;

        assert_eq!(choose(&[100, 99, 98, 97, 96, 95], usual), [100, 100, 98]);
        assert_eq!(choose(&[99, 98, 97, 96, 95], usual), [98, 98, 95]);
        assert_eq!(choose(&[99, 98, 97, 96], usual), [99, 99, 96]);
        assert_eq!(choose(&[99, 98, 97, 96, 95, 94, 93, 92], 1 << 8), [99, 99, 96]);
    }

    #[test]
    fn for_protocol_1_the_older_baseline_is_as_far_back_as_the_newer_is_old() {
        assert_eq!(baselines(holding(&[100, 99, 98, 97, 96]), 103), (100, 97));
        assert_eq!(baselines(holding(&[100, 99, 95]), 103), (100, 95));
        assert_eq!(baselines(holding(&[99, 100]), 103), (100, 99));
    }

    #[test]
    fn a_snapshot_that_is_too_old_is_no_baseline() {
        assert_eq!(baselines(holding(&[99, 100]), 100 + BASELINE_AGE_MAX), (100, 0));
        assert_eq!(baselines(holding(&[99, 100]), 101 + BASELINE_AGE_MAX), (0, 0));
    }

    #[test]
    fn a_gap_from_a_loss_closes_when_it_is_filled() {
        let space = Space::Entities;
        let now = SnapshotNumber(101);
        let mut coverage = Coverage::new(space);

        coverage.add(space.first()..Slot(10), SnapshotNumber(100));
        coverage.add(Slot(20)..space.end(), SnapshotNumber(100));
        assert_eq!(
            coverage.run_at(Slot(10), now, Wanted::None, 0),
            (SnapshotNumber::NONE, Baselines::default(), Slot(20))
        );
        assert_eq!(coverage.oldest(), SnapshotNumber::NONE);

        coverage.add(Slot(10)..Slot(20), SnapshotNumber(100));
        assert_eq!(
            coverage.run_at(Slot(0), now, Wanted::None, 0),
            (SnapshotNumber(100), Baselines::default(), space.end())
        );
    }
}
