//! Rotations that are sent as their smallest three parts.
//!
//! When another part becomes the largest, the three lanes stand for other parts, and seem to leap. So
//! the baselines are made whole quaternions again, and then cut down as the new value is.

use std::cmp::Reverse;

use super::numbers::level;

/// How many degrees of doubt there are about which part is the largest.
pub(super) const DOUBTS: usize = 8;

/// Whether lanes of these widths begin with a rotation: the part left out, and three equal ones. Other
/// fields that look the same are coded as exactly, if in more bits.
pub(super) fn begins(widths: &[u8]) -> bool {
    matches!(*widths, [2, a, b, c, ..] if a == b && b == c && (3..32).contains(&a))
}

/// The baselines of one rotation, and where they lead.
pub(super) struct Rotation {
    /// The lane value of a part that is zero.
    middle: i64,
    /// Newest first, each on the side of the sphere that the one before is on.
    baselines: [[i64; 4]; 3],
    expected: [i64; 4],
}

impl Rotation {
    /// From the four lanes of each baseline. `line` is how far ahead the value is, in 256ths of their spacing.
    pub(super) fn new(lanes: [&[i32]; 3], width: u8, line: i32) -> Self {
        let middle: i64 = (1 << (width - 1)) - 1;
        let mut baselines = lanes.map(|lanes| whole(lanes, middle));
        for place in 1..3 {
            let pairs = baselines[place].iter().zip(&baselines[place - 1]);
            if pairs.map(|(&a, &b)| i128::from(a) * i128::from(b)).sum::<i128>() < 0 {
                baselines[place] = baselines[place].map(|part| -part);
            }
        }
        let [newer, older, _] = baselines;
        let travel = |part: usize| ((newer[part] - older[part]) * i64::from(line)) >> 8;
        Self { middle, baselines, expected: std::array::from_fn(|part| newer[part] + travel(part)) }
    }

    /// The parts, from the likeliest to be the largest, and how much doubt there is of that.
    pub(super) fn ranking(&self) -> ([usize; 4], usize) {
        let mut parts = [0, 1, 2, 3];
        parts.sort_unstable_by_key(|&part| (Reverse(self.expected[part].abs()), part));
        let lead = self.expected[parts[0]].abs() - self.expected[parts[1]].abs();
        let travels = self.expected.iter().zip(self.baselines[0]).map(|(a, b)| a.abs_diff(b));
        let octaves = (level(travels.sum::<u64>() + 1) - level(lead as u64)) >> 2;
        (parts, (octaves + DOUBTS as i32 / 2).clamp(0, DOUBTS as i32 - 1) as usize)
    }

    /// For each of the three lanes of a value that leaves out this part: its value in each baseline.
    pub(super) fn without(&self, left_out: usize) -> [[i64; 3]; 3] {
        let sign = if self.expected[left_out] < 0 { -1 } else { 1 };
        std::array::from_fn(|lane| {
            let part = lane + usize::from(lane >= left_out);
            self.baselines.map(|baseline| self.middle + sign * baseline[part])
        })
    }
}

/// All four parts, at the scale of the lanes.
fn whole(lanes: &[i32], middle: i64) -> [i64; 4] {
    let [a, b, c] = [1, 2, 3].map(|lane| i64::from(lanes[lane]).clamp(0, 2 * middle) - middle);
    // A square root of a float is exactly rounded, and so the same on every machine.
    let largest =
        (((2 * middle * middle - a * a - b * b - c * c).max(0) as f64).sqrt() + 0.5) as i64;
    match lanes[0] & 3 {
        0 => [largest, a, b, c],
        1 => [a, largest, b, c],
        2 => [a, b, largest, c],
        _ => [a, b, c, largest],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_turn_is_followed_from_one_largest_part_to_the_next() {
        // About y, just before a quarter turn: w is still the largest, and y is about to pass it.
        let lanes = [500, 480, 460].map(|y| [3, 511, 511 + y, 511]);
        let rotation = Rotation::new(lanes.each_ref().map(|lanes| &lanes[..]), 10, 256);

        assert_eq!(rotation.ranking().0[..2], [1, 3]);
        assert_eq!(rotation.without(1), [[511; 3], [511; 3], [511 + 522, 511 + 540, 511 + 557]]);
    }
}
