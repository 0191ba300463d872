//! The frames in which values are sent.
//!
//! They follow from the frame number alone, and not from when the Authority was updated. So `step`
//! can know between which two values an Owner interpolated, and still depend only on its inputs.

use crate::id::Frame;

/// Protocol 1 sends a component with `every` by the snapshot's number, which starts at this. Beats
/// start there too, so the two mostly agree.
const FIRST_BEAT: u64 = 64;
/// The longest period of a slow mover, in frames.
const MOVE_FRAMES_MAX: u64 = 32;
/// An entity is sent at least once in two to the power of this many snapshots.
pub(crate) const SLOWEST_RATE: u32 = 4;

/// A match's rhythm: a snapshot on each beat, and a beat every `interval` frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cadence {
    interval: u64,
}

/// Evenly spaced frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    step: f64,
    shift: f64,
}

impl Cadence {
    pub(crate) const EVERY_FRAME: Self = Self { interval: 1 };

    pub(crate) fn new(send_interval: u32) -> Self {
        Self { interval: send_interval.max(1).into() }
    }

    /// The frames from one snapshot to the next.
    #[inline]
    pub(crate) fn interval(self) -> f64 {
        self.interval as f64
    }

    /// The last beat at or before the end of a frame.
    #[inline]
    fn beat(self, frame: Frame) -> u64 {
        (frame.number() + 1) / self.interval + FIRST_BEAT
    }

    /// Whether a snapshot of `frame` carries the components that are sent once in `every`. If the
    /// Authority has missed their beat since the snapshot of `previous`, it makes up for that.
    #[inline]
    pub(crate) fn is_due(self, every: u32, previous: Option<Frame>, frame: Frame) -> bool {
        let every = u64::from(every);
        every == 1
            || self.beat(frame).is_multiple_of(every)
            || previous.is_some_and(|last| self.beat(last) / every < self.beat(frame) / every)
    }

    /// The frames of one snapshot in `every`.
    pub(crate) fn grid(self, every: u32) -> Grid {
        let step = u64::from(every) * self.interval;
        Grid { step: step as f64, shift: (1 + FIRST_BEAT * self.interval) as f64 }
    }

    /// The frames between which an entity glides that moves once in `frames`. If it can, each step
    /// holds the same number of moves.
    pub(crate) fn grid_of_moves(self, frames: u8) -> Grid {
        let frames = u64::from(frames).clamp(1, MOVE_FRAMES_MAX);
        let mut counts = 1..=MOVE_FRAMES_MAX / self.interval;
        let even = counts.find(|count| (count * self.interval).is_multiple_of(frames));
        self.grid(even.unwrap_or(frames.div_ceil(self.interval)) as u32)
    }

    /// One snapshot in how many carries an entity that asks to be sent once in `frames`. It is a power of two.
    pub(crate) fn snapshots_per_send(self, frames: u8) -> u32 {
        let snapshots = u64::from(frames).min(MOVE_FRAMES_MAX) / self.interval;
        1 << snapshots.max(1).ilog2().min(SLOWEST_RATE)
    }

    /// No grid of moves, or of an entity's sends, has a longer step.
    pub(crate) fn longest_move(self) -> f64 {
        MOVE_FRAMES_MAX.next_multiple_of(self.interval) as f64
    }
}

impl Grid {
    pub(crate) fn step(self) -> f64 {
        self.step
    }

    /// The last frame of the grid at or before `time`.
    pub(crate) fn floor(self, time: f64) -> f64 {
        ((time + self.shift) / self.step).floor() * self.step - self.shift
    }

    /// The first frame of the grid at or after `time`.
    pub(crate) fn ceil(self, time: f64) -> f64 {
        ((time + self.shift) / self.step).ceil() * self.step - self.shift
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_snapshots_that_are_due_lie_on_the_grid() {
        let cadence = Cadence::new(3);
        let snapshots = (2..100).step_by(3).map(Frame::new);

        for frame in snapshots {
            let time = frame.number() as f64;
            let is_on_grid = cadence.grid(5).floor(time) == time;
            assert_eq!(cadence.is_due(5, Some(frame - 3), frame), is_on_grid, "frame {frame}");
        }
    }

    #[test]
    fn a_beat_that_was_missed_is_made_up_for() {
        let cadence = Cadence::EVERY_FRAME;

        assert!(cadence.is_due(4, Some(Frame::new(2)), Frame::new(4)));
        assert!(!cadence.is_due(4, Some(Frame::new(3)), Frame::new(4)));
    }

    #[test]
    fn a_step_holds_whole_moves_unless_that_is_too_long() {
        let step = |interval, frames| Cadence::new(interval).grid_of_moves(frames).step();

        assert_eq!([step(1, 6), step(3, 6), step(3, 5), step(6, 7)], [6.0, 6.0, 15.0, 12.0]);
        assert_eq!([step(1, 0), step(1, 200), step(60, 6)], [1.0, 32.0, 60.0]);
    }
}
