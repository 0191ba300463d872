//! A recording on the page, with a slider for its frames.

use std::{fmt, time::Duration};

use revenant::{Frame, Game, RecordingError, Replay};

use crate::{Builder, Control, Error, Inspector};

const FRAME: &str = "Frame";
const PLAY: &str = "Play";
const BACK: &str = "Back";
const STEP: &str = "Step";
const DIFFERENCE: &str = "First difference";
/// A longer way is gone over several updates, so that the page is answered meanwhile.
const SEEK_FRAMES_MAX: u64 = 4000;

/// A web page on which a [`Replay`] is played and scrubbed. Dropping it stops the server.
pub struct Scrubber<G: Game> {
    inspector: Inspector,
    replay: Replay<G>,
    /// The time up to which frames have been played.
    played_to: Duration,
}

impl<G: Game> fmt::Debug for Scrubber<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrubber").field("url", &self.url()).finish_non_exhaustive()
    }
}

impl<G: Game> Scrubber<G> {
    pub(crate) fn start(builder: Builder, replay: Replay<G>) -> Result<Self, Error> {
        let [first, end] = [replay.frames().start, replay.frames().end].map(Frame::number);
        let mut builder = builder
            .control(Control::slider(FRAME, first..=end, "", first + 1))
            .control(Control::switch(PLAY))
            .control(Control::button(BACK))
            .control(Control::button(STEP));
        if replay.first_difference().is_some() {
            builder = builder.control(Control::button(DIFFERENCE));
        }
        Ok(Self { inspector: builder.start()?, replay, played_to: Duration::ZERO })
    }

    /// The address of the page.
    pub fn url(&self) -> String {
        self.inspector.url()
    }

    /// Moves the replay as the page asks, and answers the page. Call it about 60 times a second,
    /// with the time since any fixed moment.
    pub fn update(&mut self, now: Duration) -> Result<(), RecordingError> {
        let wanted = self.wanted_frame(now);
        let Self { inspector, replay, .. } = self;
        let from = if wanted < replay.present() { replay.frames().start } else { replay.present() };
        replay.seek(wanted.min(from + SEEK_FRAMES_MAX))?;
        inspector.answer::<G>(replay.world(), replay.present(), None, || {
            let difference = replay.first_difference().map(|frame| frame.to_string());
            vec![
                ("Present", replay.present().to_string()),
                ("Frames", replay.frames().end.since(replay.frames().start).to_string()),
                ("Ending", if replay.is_truncated() { "truncated" } else { "whole" }.to_owned()),
                (DIFFERENCE, difference.unwrap_or_else(|| "none".to_owned())),
            ]
        });
        Ok(())
    }

    fn wanted_frame(&mut self, now: Duration) -> Frame {
        let (page, frame_time) =
            (&mut self.inspector, Duration::from_secs(1) / self.replay.frame_rate());
        let due = now.saturating_sub(self.played_to).div_duration_f64(frame_time) as u32;
        self.played_to += frame_time * due;
        let mut wanted = Frame::new(page.value(FRAME)) + page.value(PLAY) * u64::from(due);
        wanted = wanted + u64::from(page.take_press(STEP)) - u64::from(page.take_press(BACK));
        if let Some(frame) = self.replay.first_difference().filter(|_| page.take_press(DIFFERENCE))
        {
            wanted = frame + 1;
        }
        if wanted >= self.replay.frames().end {
            page.set_value(PLAY, 0);
        }
        page.set_value(FRAME, wanted.number());
        Frame::new(page.value(FRAME))
    }
}
