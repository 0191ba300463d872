//! What the baselines say of one value, and the clues to how well each of its lanes can be predicted.

use super::{numbers::level, rotation::Rotation};
use crate::wire::codec::baselines::Reach;

/// How many clues there are.
pub(super) const CLUES: usize = 11;

/// What the baselines say of one lane.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LaneMotion {
    newest: i32,
    /// Its move between the two newer baselines, and how that differs from the move before.
    slope: i64,
    bend: i64,
}

impl LaneMotion {
    /// How far a line takes it, and how much further a curve does, in 256ths.
    #[inline(always)]
    pub(super) fn travels(self, reach: Reach) -> [i64; 2] {
        [self.slope * i64::from(reach.line), self.bend * i64::from(reach.curve)]
    }

    /// How far `value` is from where this travel leads, the short way round.
    #[inline(always)]
    pub(super) fn miss(self, value: i32, travel: i32, width: u8) -> i32 {
        shortest(value.wrapping_sub(self.newest).wrapping_sub(travel), width)
    }

    /// The reverse of [`LaneMotion::miss`].
    #[inline(always)]
    pub(super) fn value(self, miss: i32, travel: i32, width: u8) -> i32 {
        self.newest.wrapping_add(travel).wrapping_add(miss) & (u32::MAX >> (32 - width)) as i32
    }
}

#[inline(always)]
fn shortest(difference: i32, width: u8) -> i32 {
    difference << (32 - width) >> (32 - width)
}

/// Fills `motions` from the lanes of three baselines, newest first.
#[inline(always)]
pub(super) fn read_motions(baselines: [&[i32]; 3], widths: &[u8], motions: &mut [LaneMotion]) {
    let [newer, older, oldest] = baselines;
    for (lane, (motion, &width)) in motions.iter_mut().zip(widths).enumerate() {
        let slope = i64::from(shortest(newer[lane].wrapping_sub(older[lane]), width));
        let before = i64::from(shortest(older[lane].wrapping_sub(oldest[lane]), width));
        *motion = LaneMotion { newest: newer[lane], slope, bend: slope - before };
    }
}

/// Replaces the motions of a rotation's four lanes, once it is known which part its value leaves out.
#[inline(always)]
pub(super) fn read_rotation(rotation: &Rotation, left_out: usize, motions: &mut [LaneMotion]) {
    motions[0] = LaneMotion::default();
    for (motion, [newer, older, oldest]) in motions[1..].iter_mut().zip(rotation.without(left_out))
    {
        *motion = LaneMotion {
            newest: newer as i32,
            slope: newer - older,
            bend: newer - 2 * older + oldest,
        };
    }
}

/// What is known of a value as its lanes are coded in turn. A body that moves wildly, or that was
/// missed in one lane, is likely to be missed in the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Evidence {
    slopes: i32,
    bends: i32,
    age: i32,
    misses: u64,
    /// The levels of the last lanes' misses, the latest first.
    latest: [i32; 3],
}

impl Evidence {
    /// Before any lane, for a value that is `age` snapshots past its newest baseline.
    #[inline(always)]
    pub(super) fn new(motions: &[LaneMotion], age: u32) -> Self {
        Self {
            slopes: level(motions.iter().map(|motion| motion.slope.unsigned_abs()).sum()),
            bends: level(motions.iter().map(|motion| motion.bend.unsigned_abs()).sum()),
            age: level(age.into()),
            misses: 0,
            latest: [0; 3],
        }
    }

    /// The levels that the size of the next lane's miss is guessed from. The first is a constant.
    #[inline(always)]
    pub(super) fn clues(self, motion: LaneMotion, travel: i32) -> [i32; CLUES] {
        let [last, second, third] = self.latest;
        [
            16,
            self.age,
            level(motion.slope.unsigned_abs()),
            level(motion.bend.unsigned_abs()),
            level(travel.unsigned_abs().into()),
            self.slopes,
            self.bends,
            level(self.misses),
            last,
            second,
            third,
        ]
    }

    #[inline(always)]
    pub(super) fn note(&mut self, miss: i32) {
        let size = u64::from(miss.unsigned_abs());
        self.misses += size;
        self.latest = [level(size), self.latest[0], self.latest[1]];
    }
}
