//! Giving inputs and commands their frames, and putting them on the wire.
//!
//! A frame's input is logged once and never changes, so the Owner replays what the Authority gets.
//! Inputs go by the clock alone, and are given whether or not the prediction can follow.

use std::{collections::VecDeque, ops::Range};

use super::{latched::InputSource, writes::Writes};
use crate::{
    game::Lag,
    id::{Frame, OwnerId},
    owner::connection::{Connection, Session},
    timeline::{Input, Timeline},
    wire::{
        handshake::Welcome,
        limits::FRAMES_APART_MAX,
        report::{INPUTS_MAX, Report},
    },
    world::Payload,
};

/// The most frames whose inputs are logged while no group comes.
const LOG_FRAMES_MAX: u64 = FRAMES_APART_MAX;

#[derive(Debug, Default)]
pub(crate) struct Inputs {
    /// How many frames after it is given an input is predicted.
    delay: u64,
    /// Commands that wait for an input to go with. They outlast a session.
    commands: VecDeque<Payload>,
    writes: Writes,
    /// The frame that the next input is for.
    next_frame: Frame,
    has_started: bool,
    /// The first frame whose input the Authority still wants.
    wanted: Frame,
    /// Whether the newest input is further ahead of the newest snapshot than a round trip explains.
    is_blind: bool,
}

impl Inputs {
    pub(super) fn new(delay: u32) -> Self {
        Self { delay: delay.into(), ..Self::default() }
    }

    pub(super) fn start_session(&mut self) {
        let commands = std::mem::take(&mut self.commands);
        let mut writes = std::mem::take(&mut self.writes);
        writes.start_session();
        *self = Self { delay: self.delay, commands, writes, ..Self::default() };
    }

    /// The frame that the next input is for.
    pub(crate) fn next_frame(&self) -> Frame {
        self.next_frame
    }

    /// Whether `frame` has its input, and the input delay has passed.
    pub(super) fn is_ready(&self, frame: Frame) -> bool {
        frame + self.delay < self.next_frame
    }

    /// Whether the prediction is meant not to have passed `frame` yet, because of the input delay.
    pub(super) fn is_delayed(&self, frame: Frame) -> bool {
        frame < self.next_frame && !self.is_ready(frame)
    }

    pub(crate) fn commands_waiting(&self) -> usize {
        self.commands.len()
    }

    pub(crate) fn queue_command(&mut self, command: Payload) {
        self.commands.push_back(command);
    }

    pub(crate) fn writes_mut(&mut self) -> &mut Writes {
        &mut self.writes
    }

    /// Notes that the Authority has no use for inputs before `frame`.
    pub(crate) fn note_wanted(&mut self, frame: Frame) {
        self.wanted = self.wanted.max(frame);
        self.writes.forget_before(self.wanted);
    }

    /// Gives an input to each frame that the clock has reached, and returns those frames. It is
    /// `None` while there is no clock to go by.
    ///
    /// A press for a frame that is past could be discarded by the Authority. So after a hitch those
    /// frames repeat the last input, which is what the Authority has guessed for them.
    pub(super) fn give(
        &mut self,
        source: &mut dyn InputSource,
        connection: &mut Connection,
        timeline: &mut Timeline,
    ) -> Option<Range<Frame>> {
        let session =
            connection.playing_session().filter(|session| !session.welcome().spectator)?;
        let owner = session.owner();
        let in_sight = session.input_limit(self.delay);
        let may_go_blind = !session.welcome().strict && session.clocks().are_snapshots_overdue();
        if self.is_blind && !may_go_blind {
            self.take_back_from(in_sight, owner, timeline);
        }
        let logged_until = timeline.horizon() + LOG_FRAMES_MAX;
        let limit = if may_go_blind { logged_until } else { logged_until.min(in_sight) };
        let timely = self.timely_frames(limit, session, timeline)?;
        let on_screen = session.clocks().view_time_on_screen().unwrap_or(0.0);

        let mut first = self.next_frame.max(timeline.present());
        // After a long gap the Authority has stopped repeating the last input, and there is
        // nothing to say about the frames between.
        if timely.start.since(self.next_frame) > timeline.rules().hold_frames {
            first = first.max(timely.end - 1);
        }
        for frame in (first.number()..timely.end.number()).map(Frame::new) {
            if frame < timely.start {
                timeline.repeat_input(owner, frame);
            } else {
                let taken = source.take();
                let lag = lag_of(
                    frame,
                    taken.on_screen.unwrap_or(on_screen),
                    timeline.rules().lag_frames,
                );
                timeline.put_input(owner, frame, Input { bytes: taken.bytes, lag });
                // An input past this may be taken back, and a command or a write never is.
                if frame < in_sight {
                    self.writes.give(owner, frame, timeline);
                    self.give_commands(owner, frame, connection, timeline);
                }
            }
            self.next_frame = frame + 1;
        }
        if first < timely.end {
            self.is_blind = may_go_blind && self.next_frame > in_sight;
        }
        Some(first..timely.end)
    }

    /// While no snapshot comes, the link may be cut only on the way here, so inputs go on and count.
    /// If the Authority has stood still instead, it has refused those that ran too far ahead. Their
    /// frames then get new inputs in their time, or the player would wait as long again.
    fn take_back_from(&mut self, in_sight: Frame, owner: OwnerId, timeline: &mut Timeline) {
        let first = in_sight.max(self.wanted).max(timeline.present());
        if first < self.next_frame {
            tracing::debug!(%first, "inputs that the Authority has not taken are given again");
            timeline.forget_inputs_from(owner, first);
            self.next_frame = first;
        }
        self.is_blind = false;
    }

    /// The frames before `limit` that the clock has reached, and whose inputs can still be on time.
    fn timely_frames(
        &mut self,
        limit: Frame,
        session: &mut Session,
        timeline: &Timeline,
    ) -> Option<Range<Frame>> {
        let present = timeline.present();
        let mut frames = session.timely_frames(limit)?;
        // A clock that is set to run late may be behind the frame that the prediction starts from.
        if self.next_frame < present {
            frames.end = frames.end.max(present + 1);
        }
        if !self.has_started {
            self.has_started = true;
            self.next_frame = present.max(frames.end - 1);
        }
        Some(frames)
    }

    fn give_commands(
        &mut self,
        owner: OwnerId,
        frame: Frame,
        connection: &mut Connection,
        timeline: &mut Timeline,
    ) {
        for command in self.commands.drain(..) {
            connection.send_command(frame, &command);
            timeline.put_command(owner, frame, command);
        }
    }

    /// Puts in a report the inputs that the Authority still wants, newest first.
    pub(super) fn fill_report(
        &self,
        report: &mut Report,
        welcome: &Welcome,
        bytes_max: usize,
        timeline: &Timeline,
    ) {
        report.is_blind = self.is_blind;
        report.inputs.clear();
        // So that the longest run of losses so far allocates nothing.
        report.inputs.reserve(INPUTS_MAX);
        report.write_bytes.clear();
        let Some(seat) = timeline.seat(welcome.key.owner) else { return };
        let known = |frame: u64| seat.known(Frame::new(frame));
        let mut frames = self.wanted.max(timeline.horizon()).number()..self.next_frame.number();
        // The Authority gives up on whatever is older than a report's inputs. So when not all fit,
        // a strict one is sent the oldest, and any other the newest.
        if welcome.strict {
            let oldest = frames.clone().find(|&frame| known(frame).is_some()).unwrap_or(frames.end);
            let room = report.room_for(
                (oldest..frames.end).map_while(known),
                self.writes.bytes_max(),
                bytes_max,
            );
            frames = oldest..oldest + room as u64;
        }
        report.newest = Frame::new(frames.end) - 1;
        report.inputs.extend(frames.rev().map_while(known).take(INPUTS_MAX).cloned());
        if !report.inputs.is_empty() {
            self.writes.fill(report.newest, &mut report.write_bytes);
        }
    }
}

/// How far the picture that an input answers trails the frame before the input's.
fn lag_of(frame: Frame, on_screen: f64, lag_frames: u64) -> Lag {
    // One frame past the limit, so that the Authority can count the view times that it clamps.
    let lag_max = Lag::of_frames(lag_frames as f64 + 1.0);
    Lag::of_frames(frame.number() as f64 - 1.0 - on_screen).min(lag_max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lag_gives_back_the_view_time_up_to_one_frame_past_the_limit() {
        let frame = Frame::new(100);

        assert_eq!(lag_of(frame, 92.5, 10).view_time(frame), 92.5);
        assert_eq!(lag_of(frame, 20.0, 10).view_time(frame), 88.0);
    }
}
