//! Where a world is in time: the epoch that writes are filed under, and how far back it can go.

use super::storage::HistoryMode;
use crate::id::{Epoch, Frame};

pub(super) struct HistoryPosition {
    epoch: Epoch,
    /// The oldest epoch that can be rewound to.
    oldest: Epoch,
    mode: HistoryMode,
    in_step: bool,
}

impl HistoryPosition {
    /// The start of time, with history off.
    pub(super) fn new() -> Self {
        Self {
            epoch: Epoch::default(),
            oldest: Epoch::default(),
            mode: HistoryMode::Off,
            in_step: false,
        }
    }

    pub(super) fn epoch(&self) -> Epoch {
        self.epoch
    }

    pub(super) fn mode(&self) -> HistoryMode {
        self.mode
    }

    /// The epoch that a write is saved in, or `None` if history is off.
    #[inline]
    pub(super) fn saving_in(&self) -> Option<Epoch> {
        if self.mode == HistoryMode::Off { None } else { Some(self.epoch) }
    }

    /// Whether the game's `step` or `authority_step` is running.
    #[inline(always)]
    pub(super) fn in_step(&self) -> bool {
        self.in_step
    }

    /// Whether history reaches back to the start of `frame`.
    pub(super) fn holds(&self, frame: Frame) -> bool {
        self.mode != HistoryMode::Off && (self.oldest.frame()..=self.epoch.frame()).contains(&frame)
    }

    pub(super) fn begin(&mut self, epoch: Epoch, mode: HistoryMode) {
        self.epoch = epoch;
        self.mode = mode;
    }

    pub(super) fn forget_before(&mut self, epoch: Epoch) {
        self.oldest = epoch;
    }

    pub(super) fn set_in_step(&mut self, in_step: bool) {
        self.in_step = in_step;
    }
}
