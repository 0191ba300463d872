//! The number of a fixed step.

use std::{fmt, ops};

/// One fixed step of the simulation, counted from the start of the match.
///
/// Arithmetic saturates, so a frame from the network cannot overflow.
///
/// ```
/// # use revenant::Frame;
/// let fired = Frame::new(100);
/// let expires = fired + 60;
/// assert_eq!(expires.since(fired), 60);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame(u64);

impl Frame {
    /// The frame with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// This frame's number.
    pub const fn number(self) -> u64 {
        self.0
    }

    /// How many frames this one comes after `earlier`, or zero if it does not.
    pub const fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl ops::Add<u64> for Frame {
    type Output = Self;

    fn add(self, frames: u64) -> Self {
        Self(self.0.saturating_add(frames))
    }
}

impl ops::Sub<u64> for Frame {
    type Output = Self;

    fn sub(self, frames: u64) -> Self {
        Self(self.0.saturating_sub(frames))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Half of a frame, as history sees it: first the changes from outside `step`, then `step`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Epoch(u64);

impl Epoch {
    /// The start of `frame`. The world as this epoch begins is the world after the frame before.
    pub(crate) const fn outside(frame: Frame) -> Self {
        Self(frame.0 << 1)
    }

    pub(crate) const fn step(frame: Frame) -> Self {
        Self(frame.0 << 1 | 1)
    }

    pub(crate) const fn frame(self) -> Frame {
        Frame(self.0 >> 1)
    }
}
