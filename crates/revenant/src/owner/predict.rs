//! Giving inputs their frames, and simulating ahead of the Authority with them.

use std::{collections::VecDeque, ops::Range};

use super::{Core, Status};
use crate::{
    bits::Put,
    game::Lag,
    id::{Entity, Epoch, Frame, OwnerId},
    timeline::{Input, InputBytes},
    wire::stream::Kind,
    world::{Life, Payload, World},
};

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
    /// The entities that the last group said this Owner controls, in id order.
    pub(super) controlled: Vec<Entity>,
    /// Predicted births whose frames have not committed, oldest first.
    pub(super) births: VecDeque<(Frame, Entity, Life)>,
}

impl Prediction {
    pub(super) fn controls(&self, entity: Entity) -> bool {
        self.controlled.binary_search(&entity).is_ok()
    }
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
        let Some((owner, timely)) = self.timely_frames() else { return false };
        let mut first = self.prediction.next_input.max(self.timeline.present());
        // After a long gap the Authority has stopped repeating the last input, and there is
        // nothing to say about the frames between.
        if timely.start.since(self.prediction.next_input) > self.timeline.rules().hold_frames {
            first = first.max(timely.end - 1);
        }
        for frame in (first.number()..timely.end.number()).map(Frame::new) {
            if frame < timely.start {
                self.timeline.repeat_input(owner, frame);
            } else {
                self.give_input(owner, frame, source.take());
            }
            self.prediction.next_input = frame + 1;
        }
        let delay = u64::from(self.settings.input_delay);
        while self.timeline.present() + delay < self.prediction.next_input {
            self.predict_frame();
        }
        first < timely.end
    }

    /// The frames that the clock has reached and whose inputs can still arrive on time. A press
    /// for an earlier one could be discarded, so after a hitch those repeat the last input, which
    /// is what the Authority has guessed.
    fn timely_frames(&mut self) -> Option<(OwnerId, Range<Frame>)> {
        let playing = self.status == Status::Playing && self.prediction.started;
        let session = self.session.as_mut().filter(|_| playing)?;
        let (present, delay) = (self.timeline.present(), u64::from(self.settings.input_delay));
        // At its prediction limit an Owner stops advancing.
        let limit = self.timeline.horizon() + session.welcome.prediction_frames + delay;
        let reached = session.clocks.timely_frames(limit, &self.settings)?;
        // A clock that is set to run late may be behind the frame that the prediction starts from.
        let has_leapt = self.prediction.next_input < present;
        let end = if has_leapt { reached.end.max(present + 1) } else { reached.end };
        let is_first = !std::mem::replace(&mut session.has_given_input, true);
        if is_first {
            self.prediction.next_input = present.max(end - 1);
        }
        Some((session.welcome.key.owner, reached.start..end))
    }

    fn give_input(&mut self, owner: OwnerId, frame: Frame, bytes: InputBytes) {
        let Some(session) = &mut self.session else { return };
        let on_screen = session.clocks.view_time_on_screen().unwrap_or(0.0);
        // One frame past the limit, so that the Authority can count the view times that it clamps.
        let lag_max = Lag::of_frames(self.timeline.rules().lag_frames as f64 + 1.0);
        let lag = Lag::of_frames(frame.number() as f64 - 1.0 - on_screen).min(lag_max);
        self.timeline.put_input(owner, frame, Input { bytes, lag });
        for command in self.prediction.commands.drain(..) {
            let mut body: Vec<u8> = Vec::new();
            body.put_varint(frame.number());
            command.write(&mut body, |_| true);
            self.outbox.push(Kind::Command, &[&body]);
            session.commands += 1;
            self.timeline.put_command(owner, frame, command);
        }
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
        self.timeline.events_of(frame).iter().for_each(|event| self.events.predict(event));
        // A spawn may take the index of an Echo that no group has told the allocator of yet. That
        // Echo is then written afresh when the prediction lets go of the index.
        let births = self.timeline.world.lives.tentative_births();
        for (_, entity) in births.take_while(|(at, _)| *at == Epoch::step(frame)) {
            if let Some(number) = self.mirror.by_index.get(entity.index()) {
                self.mirror.rows[number as usize].in_world = false;
            }
        }
    }
}
