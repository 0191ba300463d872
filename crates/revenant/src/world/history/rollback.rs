//! Rolling the whole world back: values, lives, resources and the allocator together.

use rustc_hash::FxHashSet;

use crate::{
    id::{Entity, Epoch, Frame},
    world::{World, error::WorldError, storage::HistoryMode},
};

impl World {
    /// Starts a new frame, and returns it for [`World::rewind`]. The first call turns history on.
    ///
    /// This is for a world of your own: an Authority or an Owner runs its world's history itself.
    ///
    /// In a world of your own, a freed index does not rest before it is reused.
    ///
    /// ```
    /// # let mut world = revenant::World::new();
    /// let ship = world.spawn(())?;
    /// let before = world.checkpoint()?;
    /// world.despawn(ship);
    /// world.rewind(before)?;
    /// assert!(world.is_alive(ship));
    /// # Ok::<(), revenant::WorldError>(())
    /// ```
    pub fn checkpoint(&mut self) -> Result<Frame, WorldError> {
        self.management.check_unmanaged("checkpoint")?;
        let frame = self.position.epoch().frame() + 1;
        if self.position.mode() == HistoryMode::Off {
            self.position.forget_before(Epoch::outside(frame));
        }
        self.begin(Epoch::outside(frame), HistoryMode::ValuesAndPages);
        Ok(frame)
    }

    /// Restores the world as it was when [`World::checkpoint`] returned `frame`, in time
    /// proportional to what has changed since.
    ///
    /// It restores entities, components, Constructs, resources and the next ids, but not registered types, ranges
    /// or `Local` components.
    pub fn rewind(&mut self, frame: Frame) -> Result<(), WorldError> {
        let epoch = self.check_in_history(frame, "rewind")?;
        self.undo_to(epoch);
        self.begin(epoch, self.position.mode());
        self.release_unborn();
        Ok(())
    }

    /// Gives up the history before `frame`, and releases the entities that died in it.
    pub fn commit(&mut self, frame: Frame) -> Result<(), WorldError> {
        let epoch = self.check_in_history(frame, "commit")?;
        let mut committed = std::mem::take(&mut self.committed);
        self.lives.commit_before(epoch, &mut committed);
        if !committed.deaths.is_empty() {
            self.release_dead(&committed.deaths);
        }
        self.committed = committed;
        self.forget_before(epoch);
        Ok(())
    }

    /// Here an index is reused at once, so it may have had another life since the death.
    fn release_dead(&mut self, deaths: &[(Frame, Entity)]) {
        let died_again: FxHashSet<Entity> =
            self.lives.tentative_deaths().map(|(_, entity)| entity).collect();
        for (_, entity) in deaths {
            if !died_again.contains(entity) {
                self.release(*entity);
            }
        }
        // A page that has been saved whole still has the remains, so later writes need a new
        // record.
        self.begin(self.position.epoch(), self.position.mode());
    }

    fn check_in_history(&self, frame: Frame, call: &'static str) -> Result<Epoch, WorldError> {
        self.management.check_unmanaged(call)?;
        if self.position.holds(frame) {
            Ok(Epoch::outside(frame))
        } else {
            Err(WorldError::NotInHistory(frame))
        }
    }

    /// Files the writes from here on under `epoch`.
    pub(crate) fn begin(&mut self, epoch: Epoch, mode: HistoryMode) {
        self.position.begin(epoch, mode);
        self.ids.lock().begin(epoch, mode != HistoryMode::Off);
        self.lives.begin(epoch, mode);
        self.components.begin(epoch, mode);
    }

    /// Makes a change that is no part of any frame, so that no rollback undoes it.
    pub(in crate::world) fn without_history<R>(
        &mut self,
        change: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let epoch = self.position.epoch();
        let mode = self.position.mode();
        self.begin(epoch, HistoryMode::Off);
        let result = change(self);
        self.begin(epoch, mode);
        result
    }

    /// Runs `step` under the rules of a step: no `Local` components, and on an Owner no writes to
    /// Echoes.
    pub(crate) fn stepping(&mut self, step: impl FnOnce(&mut Self)) {
        self.position.set_in_step(true);
        step(self);
        self.position.set_in_step(false);
    }

    /// Restores the world as `epoch` began. An epoch must begin before the next write.
    pub(crate) fn undo_to(&mut self, epoch: Epoch) {
        self.ids.lock().rewind(epoch);
        self.lives.rewind(epoch);
        self.resources.rewind(epoch);
        self.components.rewind(epoch);
    }

    /// Gives up the history before `epoch`.
    pub(crate) fn forget_before(&mut self, epoch: Epoch) {
        self.position.forget_before(epoch);
        self.ids.lock().forget_before(epoch);
        self.resources.forget_before(epoch);
        self.lives.forget_before(epoch);
        self.components.forget_before(epoch);
    }
}
