//! A save that is made over several updates.

use std::collections::BTreeMap;

use super::roll;
use crate::{
    authority::{interest::Interest, sessions::Sessions, time::Simulation},
    id::{Entity, Frame},
    keyframe::{Capture, SaveError},
    save::{Origin, Save},
    world::World,
};

pub(crate) struct Saver {
    capture: Capture,
    /// All but the keyframe.
    save: Save,
    has_failed: bool,
}

impl Saver {
    /// Begins a save of the horizon.
    pub(crate) fn start(
        simulation: &Simulation,
        sessions: &Sessions,
        interest: &Interest,
        origin: Origin,
    ) -> Result<Self, SaveError> {
        let capture = Capture::start(simulation.timeline())?;
        let save = Save {
            frame: capture.frame(),
            origin,
            roll: roll::write_whole(sessions, interest)?,
            keyframe: Vec::new(),
            attachments: BTreeMap::new(),
        };
        Ok(Self { capture, save, has_failed: false })
    }

    /// Does one update's share of the work.
    pub(crate) fn advance(&mut self, world: &World) {
        self.has_failed = self.capture.advance(world).is_err();
    }

    pub(crate) fn is_done(&self) -> bool {
        self.has_failed || self.capture.is_finished()
    }

    /// See [`Capture::oldest_needed`].
    pub(crate) fn oldest_needed(&self) -> Option<Frame> {
        self.capture.oldest_needed().filter(|_| !self.is_done())
    }

    /// See [`Capture::before_release`].
    pub(crate) fn before_release(&mut self, entity: Entity, world: &World) {
        if !self.is_done() {
            self.capture.before_release(entity, world);
        }
    }

    /// Does all that is left, or gives the reason why it has failed.
    pub(crate) fn finish(mut self, world: &World) -> Result<Save, SaveError> {
        self.capture.finish(world)?;
        Ok(Save { keyframe: self.capture.take_pieces(), ..self.save })
    }
}
