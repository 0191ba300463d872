//! A recording on the page, with a slider for its frames.

use std::{fmt, time::Duration};

use revenant::{Frame, Game, RecordingError, Replay};

use crate::{
    answer::{Figures, Sight, Worlds},
    controls::{Control, Controls},
    inspector::Inspector,
};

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
    /// Adds the controls that `update` reads.
    pub(crate) fn add_controls(controls: &mut Controls, replay: &Replay<G>) {
        let first = replay.frames().start.number();
        let end = replay.frames().end.number();
        controls.add(Control::slider(FRAME, first..=end, "", first + 1));
        controls.add(Control::switch(PLAY));
        controls.add(Control::button(BACK));
        controls.add(Control::button(STEP));
        if replay.first_difference().is_some() {
            controls.add(Control::button(DIFFERENCE));
        }
    }

    pub(crate) fn new(inspector: Inspector, replay: Replay<G>) -> Self {
        Self { inspector, replay, played_to: Duration::ZERO }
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
        let keyframe = replay.keyframe_before(wanted);
        let from =
            if wanted < replay.present() { keyframe } else { keyframe.max(replay.present()) };
        replay.seek(wanted.min(from + SEEK_FRAMES_MAX))?;
        inspector.answer::<G>(|| Sight {
            worlds: Worlds::recorded(replay.world(), replay.present()),
            figures: figures(replay),
            seeking: (replay.present() != wanted).then_some(wanted),
        });
        Ok(())
    }

    fn wanted_frame(&mut self, now: Duration) -> Frame {
        let page = &mut self.inspector;
        let frame_time = Duration::from_secs(1) / self.replay.frame_rate();
        let due = now.saturating_sub(self.played_to).div_duration_f64(frame_time) as u32;
        self.played_to += frame_time * due;
        let mut wanted = Frame::new(page.value(FRAME)) + page.value(PLAY) * u64::from(due);
        wanted = wanted + u64::from(page.take_presses(STEP)) - u64::from(page.take_presses(BACK));
        if let Some(frame) = self.replay.first_difference()
            && page.take_press(DIFFERENCE)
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

fn figures<G: Game>(replay: &Replay<G>) -> Figures {
    let ending = if replay.is_truncated() { "truncated" } else { "whole" };
    let difference = replay.first_difference().map(|frame| frame.to_string());
    vec![
        ("Present", replay.present().to_string()),
        ("Frames", replay.frames().end.since(replay.frames().start).to_string()),
        ("Ending", ending.to_owned()),
        (DIFFERENCE, difference.unwrap_or_else(|| "none".to_owned())),
    ]
}
