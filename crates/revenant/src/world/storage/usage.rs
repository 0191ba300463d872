//! Which columns an Owner's `step` has used, and when. A correction to any other needs no replay.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{id::Frame, world::types::ColumnId};

#[derive(Debug, Default)]
pub(in crate::world) struct Usage {
    /// By column: the frame after the last that used it. They are atomic since reading uses a column too.
    used_before: Vec<AtomicU64>,
    /// What a use sets that to. It is zero while uses are not noted.
    mark: u64,
}

impl Usage {
    pub(super) fn add_column(&mut self) {
        self.used_before.push(AtomicU64::new(0));
    }

    /// Counts each use from here on as one in this frame, or with `None` as no use.
    pub(in crate::world) fn note_uses_in(&mut self, frame: Option<Frame>) {
        self.mark = frame.map_or(0, |frame| frame.number().saturating_add(1));
    }

    #[inline(always)]
    pub(in crate::world) fn note(&self, column: ColumnId) {
        if self.mark != 0 {
            self.note_marked(column);
        }
    }

    #[inline(never)]
    fn note_marked(&self, column: ColumnId) {
        let used_before = &self.used_before[column.0 as usize];
        if used_before.load(Relaxed) < self.mark {
            used_before.store(self.mark, Relaxed);
        }
    }

    pub(in crate::world) fn is_used_since(&self, column: ColumnId, frame: Frame) -> bool {
        self.used_before[column.0 as usize].load(Relaxed) > frame.number()
    }
}
