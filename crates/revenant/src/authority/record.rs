//! Recording the match. A recording that fails stops, and the match goes on.

use std::io::Write;

use super::{Authority, Core, Notice};
use crate::{
    game::Game,
    id::Frame,
    recording::{Recorder, RecordingError},
};

impl<G: Game> Authority<G> {
    /// Records the match for a [`Replay`](crate::Replay). Call it before the first update.
    ///
    /// Each update that commits frames writes them to `out` in one piece and flushes it. If that
    /// fails, the recording stops with a [`Notice::RecordingStopped`].
    pub fn record(
        &mut self,
        out: impl Write + Send + Sync + 'static,
    ) -> Result<(), RecordingError> {
        let Core { timeline, settings, catalog, recorder, .. } = &mut self.core;
        if timeline.present() != settings.first_frame || recorder.is_some() {
            return Err(RecordingError::Late);
        }
        *recorder = Some(Recorder::start(Box::new(out), timeline, &settings.layout, catalog)?);
        timeline.keep_edit_values(true);
        Ok(())
    }

    /// Ends the recording at the horizon, if one is running. Without this it reads as truncated.
    pub fn finish_recording(&mut self) -> Result<(), RecordingError> {
        self.core.take_recorder().map_or(Ok(()), Recorder::finish)
    }
}

impl Core {
    /// Records the frames that are about to commit.
    pub(super) fn record_until(&mut self, horizon: Frame) {
        let Some(recorder) = &mut self.recorder else { return };
        if let Err(error) = recorder.commit(&self.timeline, horizon) {
            self.take_recorder();
            self.notices.push(Notice::RecordingStopped { reason: error.to_string() });
        }
    }

    fn take_recorder(&mut self) -> Option<Recorder> {
        self.timeline.keep_edit_values(false);
        self.recorder.take()
    }
}
