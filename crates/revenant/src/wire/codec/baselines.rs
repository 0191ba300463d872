//! The snapshots that a block is coded against, and how far a prediction from them has to reach.

use super::BASELINE_AGE_MAX;
use crate::{bits::DecodeError, wire::SnapshotNumber};

/// `NONE` stands for no baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Baselines {
    pub(crate) newer: SnapshotNumber,
    pub(crate) older: SnapshotNumber,
    /// Whether there is a third, as far before `older` as that is before `newer`.
    pub(crate) has_third: bool,
}

/// What a value is expected to move by since the newest baseline, in 256ths.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    /// Of its move between the two newer baselines, if it keeps its speed.
    pub(super) line: i32,
    /// Of how that move differs from the one before, if it keeps its acceleration too.
    pub(super) curve: i32,
}

impl Baselines {
    pub(crate) const fn two(newer: SnapshotNumber, older: SnapshotNumber) -> Self {
        Self { newer, older, has_third: false }
    }

    /// From the ages of the first two, of which zero is none.
    pub(super) fn of_ages(
        now: SnapshotNumber,
        ages: [u8; 2],
        has_third: bool,
    ) -> Result<Self, DecodeError> {
        let [newer, older] = ages.map(u32::from);
        let oldest = if has_third { (2 * older).saturating_sub(newer) } else { newer.max(older) };
        let is_ordered = if older == 0 { !has_third } else { (1..older).contains(&newer) };
        if !is_ordered || oldest > BASELINE_AGE_MAX || (oldest > 0 && oldest >= now.0) {
            return Err(DecodeError::Invalid("baseline"));
        }
        let at = |age: u32| if age == 0 { SnapshotNumber::NONE } else { now - age };
        Ok(Self { newer: at(newer), older: at(older), has_third })
    }

    /// How many there are.
    #[inline(always)]
    pub(crate) fn count(self) -> u8 {
        let named = |at: SnapshotNumber| u8::from(at != SnapshotNumber::NONE);
        named(self.newer) + named(self.older) + u8::from(self.has_third)
    }

    /// The newest `count` of them.
    #[inline]
    pub(crate) fn newest(self, count: u8) -> Self {
        let kept =
            |at: SnapshotNumber, place: u8| if place < count { at } else { SnapshotNumber::NONE };
        Self {
            newer: kept(self.newer, 0),
            older: kept(self.older, 1),
            has_third: self.has_third && count > 2,
        }
    }

    /// `NONE` if there are none.
    #[inline(always)]
    pub(crate) fn oldest(self) -> SnapshotNumber {
        match self.count() {
            3 => self.older - self.newer.since(self.older),
            2 => self.older,
            _ => self.newer,
        }
    }

    #[inline(always)]
    pub(super) fn reach(self, now: SnapshotNumber) -> Reach {
        let age = now.since(self.newer);
        let apart = self.newer.since(self.older).clamp(1, BASELINE_AGE_MAX);
        let rounded = |above: u32, below: u32| ((above + below / 2) / below) as i32;
        Reach {
            line: rounded(256 * age, apart),
            curve: rounded(128 * age * (age + apart), apart * apart),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: SnapshotNumber = SnapshotNumber(100);

    #[test]
    fn the_reach_of_a_parabola_is_exact() {
        let height = |at: SnapshotNumber| (at.0 * at.0) as i32;
        let baselines = Baselines::of_ages(NOW, [7, 11], true).unwrap();
        let [newer, older, oldest] =
            [baselines.newer, baselines.older, baselines.oldest()].map(height);

        let Reach { line, curve } = baselines.reach(NOW);

        let travel = (newer - older) * line + (newer - 2 * older + oldest) * curve;
        assert_eq!(travel, 256 * (height(NOW) - newer));
    }

    #[test]
    fn ages_that_are_out_of_order_or_too_great_are_refused() {
        for (ages, has_third) in
            [([5, 5], false), ([25, 0], false), ([5, 15], true), ([5, 0], true), ([0, 1], true)]
        {
            assert!(Baselines::of_ages(NOW, ages, has_third).is_err(), "{ages:?}");
        }
        assert_eq!(
            Baselines::of_ages(NOW, [4, 14], true).unwrap().oldest(),
            NOW - BASELINE_AGE_MAX
        );
    }
}
