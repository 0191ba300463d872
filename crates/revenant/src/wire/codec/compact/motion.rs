//! What the baselines say of one value, and the clues to how well each of its lanes can be predicted.

use super::{
    numbers::{class_of, level},
    rotation::Rotation,
};
use crate::wire::codec::baselines::Reach;

/// How many clues there are.
pub(super) const CLUES: usize = 12;
/// How many travels a prediction is made of.
pub(super) const TRAVELS: usize = 3;
/// How many cases are told apart for whether a lane falls short of its prediction or goes beyond it.
pub(super) const SIDES: usize = 18;

/// What the baselines say of one lane.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LaneMotion {
    newest: i32,
    /// Its move between the two newer baselines, and how that differs from the move before.
    slope: i64,
    bend: i64,
}

impl LaneMotion {
    /// In 256ths: how far a line takes it, how much further a curve does, and how much further it goes if
    /// it gains as much speed as the lanes before it have.
    #[inline(always)]
    pub(super) fn travels(self, reach: Reach, evidence: &Evidence) -> [i64; TRAVELS] {
        let line = self.slope * i64::from(reach.line);
        [line, self.bend * i64::from(reach.curve), (line * evidence.gain()) >> 8]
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

/// Whether a miss is against the direction of travel. No travel counts as forwards.
#[inline(always)]
pub(super) fn falls_short(miss: i32, travel: i32) -> bool {
    (miss < 0) != (travel < 0)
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
/// missed in one lane, is likely to be missed in the next. One that has slowed in one lane has likely
/// slowed in all.
#[derive(Clone, Copy, Debug)]
pub(super) struct Evidence {
    slopes: i32,
    bends: i32,
    age: i32,
    misses: u64,
    /// The levels of the last lanes' misses, the latest first.
    latest: [i32; 3],
    /// The sums of each miss times its travel, and of each travel squared. Only the four basic
    /// operations are used on them, so both ends get the same.
    beyond: f32,
    travelled: f32,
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
            beyond: 0.0,
            travelled: 0.0,
        }
    }

    /// How much further the lanes so far have gone than was predicted, in 256ths of that.
    #[inline(always)]
    fn gain(&self) -> i64 {
        // The constant keeps the rounding of a small travel from counting as a gain.
        (256.0 * self.beyond / (self.travelled + 16.0)).clamp(-512.0, 512.0) as i64
    }

    /// Which of the [`SIDES`] a miss of this class is in: by its size beside the travel, and by the side
    /// that the lanes so far were missed on.
    #[inline(always)]
    pub(super) fn side(&self, class: usize, travel: i32) -> usize {
        let octaves = (class + 5).saturating_sub(class_of(travel.unsigned_abs())) / 2;
        let size = if travel == 0 { 0 } else { 1 + octaves.min(4) };
        3 * size + usize::from(self.beyond >= 0.0) + usize::from(self.beyond > 0.0)
    }

    /// The levels that the size of the next lane's miss is guessed from. The first is a constant.
    #[inline(always)]
    pub(super) fn clues(self, motion: LaneMotion, travel: i32) -> [i32; CLUES] {
        let [last, second, third] = self.latest;
        let misses = level(self.misses);
        [
            16,
            self.age,
            level(motion.slope.unsigned_abs()),
            level(motion.bend.unsigned_abs()),
            level(travel.unsigned_abs().into()),
            self.slopes,
            self.bends,
            misses,
            misses.max(self.bends),
            last,
            second,
            third,
        ]
    }

    #[inline(always)]
    pub(super) fn note(&mut self, miss: i32, travel: i32) {
        self.beyond += miss as f32 * travel as f32;
        self.travelled += travel as f32 * travel as f32;
        let size = u64::from(miss.unsigned_abs());
        self.misses += size;
        self.latest = [level(size), self.latest[0], self.latest[1]];
    }
}
