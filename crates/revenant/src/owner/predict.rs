//! Giving inputs their frames, and simulating ahead of the Authority with them.

use std::collections::{BTreeSet, VecDeque};

use super::{Core, Status};
use crate::{
    bits::Put,
    game::Lag,
    id::{Entity, Epoch, Frame},
    timeline::{Input, InputBytes},
    wire::stream::Kind,
    world::{Life, Payload, World},
};

/// After a longer gap the Owner skips to the present, and gives no input for the frames between.
const CATCH_UP_FRAMES_MAX: u64 = 30;

/// The user's input, with every press that no frame has consumed.
pub(super) trait InputSource {
    /// The input for one frame. Its presses are consumed.
    fn take(&mut self) -> InputBytes;
}

#[derive(Debug, Default)]
pub(super) struct Prediction {
    /// Whether a group has given the prediction a frame to start from.
    pub(super) started: bool,
    /// The frame that the next input is for.
    pub(super) next_input: Frame,
    /// Commands that wait for an input to go with.
    pub(super) commands: VecDeque<Payload>,
    /// The entities that were spawned as Predicted, until a group has had its say.
    pub(super) awaiting: Vec<Entity>,
    /// The entities that the last group said this Owner controls.
    pub(super) controlled: BTreeSet<Entity>,
    /// Predicted births whose frames have not committed, oldest first.
    pub(super) births: VecDeque<(Frame, Entity, Life)>,
}

impl World {
    pub(super) fn is_predicted_index(&self, index: u32) -> bool {
        self.predicted.as_ref().is_some_and(|predicted| predicted.contains(index))
    }

    pub(super) fn predicted_indexes(&self) -> impl Iterator<Item = u32> {
        self.predicted.iter().flat_map(|predicted| predicted.indexes())
    }
}

impl Core {
    /// Gives an input to each frame that the clock has reached, and predicts those frames.
    /// Returns whether there were any.
    pub(super) fn predict(&mut self, source: &mut dyn InputSource) -> bool {
        let view = self.view_time();
        let playing = self.status == Status::Playing && self.prediction.started;
        let Some(session) = self.session.as_mut().filter(|_| playing) else { return false };
        let Some(clock) = session.clocks.input_time() else { return false };
        let (owner, delay) = (session.welcome.key.owner, u64::from(self.settings.input_delay));
        // At its prediction limit an Owner stops advancing.
        let end = Frame::new(clock as u64 + 1)
            .min(self.timeline.horizon() + session.welcome.prediction_frames + delay);
        let mut first = self.prediction.next_input.max(self.timeline.present());
        if end.since(first) > CATCH_UP_FRAMES_MAX || !session.has_given_input {
            first = first.max(end - 1);
        }
        for frame in (first.number()..end.number()).map(Frame::new) {
            let lag = Lag::of_frames(frame.number() as f64 - 1.0 - view);
            let lag = lag.min(Lag::of_frames(self.timeline.rules().lag_frames as f64 + 1.0));
            self.timeline.put_input(owner, frame, Input { bytes: source.take(), lag });
            for command in self.prediction.commands.drain(..) {
                let mut body: Vec<u8> = Vec::new();
                body.put_varint(frame.number());
                command.write(&mut body, |_| true);
                self.outbox.push(Kind::Command, &[&body]);
                session.commands += 1;
                self.timeline.put_command(owner, frame, command);
            }
            (self.prediction.next_input, session.has_given_input) = (frame + 1, true);
        }
        while self.timeline.present() + delay < self.prediction.next_input {
            self.predict_frame();
        }
        first < end
    }

    fn predict_frame(&mut self) {
        let frame = self.timeline.present();
        self.simulate_frame();
        self.stats.frames += 1;
        let lives = &self.timeline.world.lives;
        for (_, entity) in lives.tentative_births().take_while(|(at, _)| *at == Epoch::step(frame))
        {
            if let Some(life) = lives.life(entity) {
                self.prediction.births.push_back((frame, entity, life));
                self.stats.predicted_spawns += 1;
            }
        }
    }

    pub(super) fn simulate_frame(&mut self) {
        let frame = self.timeline.present();
        self.timeline.advance(Some(&self.mirror));
        self.timeline.log_of(frame).events.iter().for_each(|event| self.events.predict(event));
    }
}
