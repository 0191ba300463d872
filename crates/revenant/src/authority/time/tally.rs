//! Counting the frames for which an Owner's input came in time.

use crate::id::Frame;

/// Inputs are called lost when the share that counts falls below the first of these, and until it
/// is back above the second.
const SHARE_LOST: f32 = 0.75;
const SHARE_RECOVERED: f32 = 0.9;

#[derive(Debug)]
pub(super) struct InputTally {
    /// How much of the recent share one frame makes up.
    weight: f32,
    /// The frames before this have been counted. `None` until the first input.
    counted_until: Option<Frame>,
    counted: u64,
    missed: u64,
    recent_share: f32,
    are_lost: bool,
}

impl InputTally {
    pub(super) fn new(frame_rate: u32) -> Self {
        Self {
            weight: 1.0 / frame_rate.max(8) as f32,
            counted_until: None,
            counted: 0,
            missed: 0,
            recent_share: 1.0,
            are_lost: false,
        }
    }

    /// Notes that the Owner gives inputs from `frame` on, whether or not they come in time.
    pub(super) fn start(&mut self, frame: Frame) {
        self.counted_until.get_or_insert(frame);
    }

    /// Notes an input for a frame that has not committed. No earlier one can follow.
    pub(super) fn count(&mut self, frame: Frame) {
        self.miss_before(frame);
        self.counted_until = Some(frame + 1);
        self.counted += 1;
        self.recent_share += (1.0 - self.recent_share) * self.weight;
        self.are_lost &= self.recent_share < SHARE_RECOVERED;
    }

    /// Notes that no further input can come for the frames before `frame`.
    pub(super) fn miss_before(&mut self, frame: Frame) {
        let Some(missed) = self.counted_until.map(|until| frame.since(until)) else { return };
        if missed > 0 {
            self.counted_until = Some(frame);
            self.missed += missed;
            self.recent_share *= (1.0 - self.weight).powi(missed.min(1 << 20) as i32);
            self.are_lost |= self.recent_share < SHARE_LOST;
        }
    }

    pub(super) fn counted(&self) -> u64 {
        self.counted
    }

    pub(super) fn missed(&self) -> u64 {
        self.missed
    }

    /// The share of about the last second's frames that had their input.
    pub(super) fn recent_share(&self) -> f32 {
        self.recent_share
    }

    pub(super) fn are_lost(&self) -> bool {
        self.are_lost
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_before_the_first_input_are_not_missed() {
        let mut tally = InputTally::new(60);

        tally.miss_before(Frame::new(500));
        tally.count(Frame::new(502));
        tally.count(Frame::new(505));

        assert_eq!((tally.counted(), tally.missed(), tally.are_lost()), (2, 2, false));
    }

    #[test]
    fn inputs_are_lost_after_half_a_second_without_and_recover_with_time() {
        let mut tally = InputTally::new(60);
        tally.count(Frame::new(0));

        tally.miss_before(Frame::new(31));
        assert!(tally.are_lost());

        for frame in 31..151 {
            tally.count(Frame::new(frame));
        }
        assert!(!tally.are_lost());
    }
}
