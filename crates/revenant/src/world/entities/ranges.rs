//! Giving a world the ranges of a match.

use crate::{
    id::{Layout, RangeError, RangeId},
    world::World,
};

impl World {
    /// The ranges of the match that this world is part of, which tell who spawned an id.
    pub fn layout(&self) -> Option<&Layout> {
        self.management.layout()
    }

    /// Gives the world the Authority's ranges.
    pub(crate) fn lay_out_authority(&mut self, layout: &Layout) -> Result<(), RangeError> {
        let mut ids = self.ids.lock();
        let step_range = ids.add_range(layout.authority.clone())?;
        self.active_range = ids.add_range(layout.outside.clone())?;
        ids.add_range(layout.local.clone())?;
        ids.reserve(layout.all_seats()?)?;
        self.management.manage_for_authority(layout, step_range);
        Ok(())
    }

    /// Gives the world an Owner's local range. The rest follows in [`World::lay_out_owner`].
    pub(crate) fn lay_out_local(&mut self, layout: &Layout) -> Result<(), RangeError> {
        self.active_range = self.ids.lock().add_range(layout.local.clone())?;
        self.management.manage_for_owner(layout);
        self.predict_nothing();
        Ok(())
    }

    /// Takes on the layout that the Authority has announced. One that does not fit changes nothing.
    pub(crate) fn lay_out_owner(&mut self, layout: &Layout) -> Result<(), RangeError> {
        let mut ids = self.ids.lock().clone();
        let mut active_range = self.active_range;
        if self.layout().is_some_and(|assumed| assumed.local != layout.local) {
            ids.withdraw_if_unused(active_range);
            active_range = ids.add_range(layout.local.clone())?;
        }
        ids.reserve(layout.authority.clone())?;
        ids.reserve(layout.outside.clone())?;
        ids.reserve(layout.all_seats()?)?;
        *self.ids.lock() = ids;
        self.active_range = active_range;
        self.management.manage_for_owner(layout);
        Ok(())
    }

    /// The range that `step` spawns from, on the Authority.
    pub(crate) fn step_range(&self) -> Option<RangeId> {
        self.management.step_range()
    }

    /// Fixes the tags and payload types, and hands history to an Authority or Owner.
    pub(crate) fn seal(&mut self) {
        self.management.seal();
        self.drawing.settle(&self.registry);
    }
}
