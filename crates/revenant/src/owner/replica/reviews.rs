//! The entities whose place in the view may have changed, until the view takes them.

use crate::id::{Entity, Frame};

/// Asking for a review is always safe: the view works out for itself whether anything changed.
#[derive(Debug, Default)]
pub(crate) struct Reviews {
    now: Vec<Entity>,
    later: Vec<(Frame, Entity)>,
}

impl Reviews {
    /// Asks for a review at the end of this update.
    pub(super) fn now(&mut self, entity: Entity) {
        self.now.push(entity);
    }

    /// Asks for a review when the view reaches `frame`.
    pub(super) fn at(&mut self, frame: Frame, entity: Entity) {
        self.later.push((frame, entity));
    }

    pub(crate) fn take_immediate(&mut self) -> impl Iterator<Item = Entity> {
        self.now.drain(..)
    }

    pub(crate) fn take_timed(&mut self) -> impl Iterator<Item = (Frame, Entity)> {
        self.later.drain(..)
    }
}
