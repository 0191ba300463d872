//! Rolling the whole world back: values, lives, resources and the allocator together.

use rustc_hash::FxHashSet;

use crate::{
    id::{Entity, Epoch, Frame},
    world::{HistoryMode, World, WorldError},
};

impl World {
    /// Starts a new frame, and returns it for [`World::rewind`]. The first call turns history on.
    ///
    /// This is for a world of your own: an Authority or an Owner runs its world's history itself.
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
        self.check_unmanaged("checkpoint")?;
        let frame = self.epoch.frame() + 1;
        if self.recording == HistoryMode::Off {
            self.oldest = Epoch::outside(frame);
        }
        self.begin(Epoch::outside(frame), HistoryMode::ValuesAndPages);
        Ok(frame)
    }

    /// Restores the world as it was when [`World::checkpoint`] returned `frame`, in time
    /// proportional to what has changed since.
    pub fn rewind(&mut self, frame: Frame) -> Result<(), WorldError> {
        let epoch = self.check_in_history(frame, "rewind")?;
        self.undo_to(epoch);
        self.begin(epoch, self.recording);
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
        // A page that has been saved whole still has the remains, so later writes need a new record.
        self.begin(self.epoch, self.recording);
    }

    fn check_in_history(&self, frame: Frame, call: &'static str) -> Result<Epoch, WorldError> {
        self.check_unmanaged(call)?;
        let held = (self.oldest.frame()..=self.epoch.frame()).contains(&frame);
        if held && self.recording != HistoryMode::Off {
            Ok(Epoch::outside(frame))
        } else {
            Err(WorldError::NotInHistory(frame))
        }
    }

    /// Files the writes from here on under `epoch`.
    pub(crate) fn begin(&mut self, epoch: Epoch, recording: HistoryMode) {
        (self.epoch, self.recording) = (epoch, recording);
        self.ids.lock().begin(epoch, recording != HistoryMode::Off);
        self.lives.begin(epoch, recording);
        self.columns_mut(false).for_each(|column| column.begin(epoch, recording));
        self.columns_mut(true).for_each(|column| column.begin(epoch, HistoryMode::Off));
    }

    /// Runs `step` under the rules of a step: no `Local` components, and on an Owner no writes to
    /// Echoes.
    pub(crate) fn stepping(&mut self, step: impl FnOnce(&mut Self)) {
        self.in_step = true;
        step(self);
        self.in_step = false;
    }

    /// Restores the world as `epoch` began. An epoch must begin before the next write.
    pub(crate) fn undo_to(&mut self, epoch: Epoch) {
        self.ids.lock().rewind(epoch);
        self.lives.rewind(epoch);
        self.resources.rewind(epoch);
        self.columns_mut(false).for_each(|column| column.rewind(epoch));
    }

    pub(crate) fn forget_before(&mut self, epoch: Epoch) {
        self.oldest = epoch;
        self.ids.lock().forget_before(epoch);
        self.resources.forget_before(epoch);
        self.lives.columns().into_iter().for_each(|column| column.forget_before(epoch));
        self.columns_mut(false).for_each(|column| column.forget_before(epoch));
    }
}
