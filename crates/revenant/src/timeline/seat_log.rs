//! The input log of one Owner.
//!
//! A missing input is predicted from the last known one, with its presses cleared, for a bounded
//! time. The prediction is a function of the known inputs alone, never of when they arrived.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::{
    game::{Lag, ViewRules},
    id::{Frame, OwnerId, RangeId},
    schema::InputType,
    world::{Encoded, Payload},
};

/// Inputs are copied several times a frame, so one of any usual size stays off the heap.
pub(crate) type InputBytes = SmallVec<[u8; 64]>;

/// Inputs are kept and compared as bytes, so that equal inputs are equal bit for bit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Input {
    pub(crate) bytes: InputBytes,
    pub(crate) lag: Lag,
}

#[derive(Debug, Default)]
struct Entry {
    known: bool,
    /// What arrived, or else what was predicted when the frame was simulated.
    input: Input,
    lag_read: bool,
}

/// Gives the same input without its presses.
type Release = fn(&InputType, &[u8], &mut Encoded) -> InputBytes;

/// How a missing input is filled in.
#[derive(Clone, Debug)]
pub(super) struct InputGuesser {
    hold_frames: u64,
    idle: InputBytes,
    input_type: InputType,
    release: Release,
    scratch: Encoded,
}

impl InputGuesser {
    pub(super) fn new(idle: InputBytes, input_type: InputType, release: Release) -> Self {
        Self { hold_frames: 0, idle, input_type, release, scratch: Encoded::default() }
    }

    /// Sets how long the last input repeats before the idle one takes over.
    pub(super) fn hold_for(&mut self, frames: u64) {
        self.hold_frames = frames;
    }

    /// The same input without its presses.
    pub(super) fn released(&mut self, input: &[u8]) -> InputBytes {
        (self.release)(&self.input_type, input, &mut self.scratch)
    }

    fn predict(&mut self, last: Option<(Frame, &Input)>, frame: Frame) -> Input {
        match last.filter(|(at, _)| frame.since(*at) <= self.hold_frames) {
            Some((_, last)) => Input { bytes: self.released(&last.bytes), lag: last.lag },
            None => Input { bytes: self.idle.clone(), lag: Lag::default() },
        }
    }
}

/// The inputs and commands of one Owner, for the frames that have not committed.
#[derive(Debug)]
pub(crate) struct SeatLog {
    owner: OwnerId,
    range: RangeId,
    view_rules: ViewRules,
    joined: Frame,
    left: Option<Frame>,
    /// The frame of the first entry.
    first: Frame,
    entries: VecDeque<Entry>,
    /// The newest known input before `first`.
    last_known: Option<(Frame, Input)>,
    /// The input applied in the frame before `first`.
    last_applied: InputBytes,
    commands: ByFrame,
    /// What the Owner has written to entities that it owns. These are commands too, but for how they travel.
    writes: ByFrame,
}

/// Commands sorted by frame, and then in the order they were given.
#[derive(Debug, Default)]
struct ByFrame(VecDeque<(Frame, Payload)>);

impl ByFrame {
    fn add(&mut self, frame: Frame, command: Payload) {
        let position = self.0.partition_point(|(at, _)| *at <= frame);
        self.0.insert(position, (frame, command));
    }

    fn last_frame(&self) -> Frame {
        self.0.back().map_or(Frame::default(), |&(frame, _)| frame)
    }

    fn of(&self, frame: Frame) -> impl Iterator<Item = &Payload> {
        let from = self.0.range(self.0.partition_point(|(at, _)| *at < frame)..);
        from.take_while(move |(at, _)| *at == frame).map(|(_, command)| command)
    }

    fn forget_before(&mut self, frame: Frame) {
        while self.0.pop_front_if(|(at, _)| *at < frame).is_some() {}
    }
}

impl SeatLog {
    pub(super) fn new(
        owner: OwnerId,
        range: RangeId,
        joined: Frame,
        view_rules: ViewRules,
    ) -> Self {
        Self {
            owner,
            range,
            view_rules,
            joined,
            left: None,
            first: joined,
            entries: VecDeque::new(),
            last_known: None,
            last_applied: InputBytes::new(),
            commands: ByFrame::default(),
            writes: ByFrame::default(),
        }
    }

    pub(crate) fn owner(&self) -> OwnerId {
        self.owner
    }

    /// The ids that this Owner's input spawns.
    pub(crate) fn range(&self) -> RangeId {
        self.range
    }

    pub(crate) fn view_rules(&self) -> ViewRules {
        self.view_rules
    }

    /// The first frame that the Owner plays in.
    pub(crate) fn joined(&self) -> Frame {
        self.joined
    }

    /// The first frame that the Owner is gone from.
    pub(crate) fn left(&self) -> Option<Frame> {
        self.left
    }

    /// The input applied in the last committed frame.
    pub(crate) fn last_applied(&self) -> &InputBytes {
        &self.last_applied
    }

    /// The newest input that arrived for a committed frame. Missing ones are guessed from it.
    pub(crate) fn last_known(&self) -> Option<&(Frame, Input)> {
        self.last_known.as_ref()
    }

    /// Makes a new log that of an Owner who joined earlier.
    pub(super) fn backdate(&mut self, last_known: Option<(Frame, Input)>) {
        self.joined = self.first - 1;
        self.last_known = last_known;
    }

    /// How many commands wait for their frames to commit.
    pub(crate) fn commands_pending(&self) -> usize {
        self.commands.0.len()
    }

    /// The next command goes no earlier than this, on whichever connection it comes.
    pub(crate) fn last_command(&self) -> Frame {
        self.commands.last_frame()
    }

    /// The same for writes to owned entities.
    pub(crate) fn last_write(&self) -> Frame {
        self.writes.last_frame()
    }

    /// Every Owner plays at least one frame, so that `step` sees its join before its leave.
    pub(super) fn leave(&mut self, present: Frame) {
        self.left = Some(present.max(self.joined + 1));
    }

    pub(crate) fn plays_in(&self, frame: Frame) -> bool {
        self.joined <= frame && self.left.is_none_or(|left| frame < left)
    }

    fn entry(&mut self, frame: Frame) -> &mut Entry {
        let position = frame.since(self.first) as usize;
        if position >= self.entries.len() {
            self.entries.resize_with(position + 1, Entry::default);
        }
        &mut self.entries[position]
    }

    /// The input that arrived for a frame that has not been forgotten.
    pub(crate) fn known(&self, frame: Frame) -> Option<&Input> {
        let entry = self.entries.get(frame.number().checked_sub(self.first.number())? as usize)?;
        entry.known.then_some(&entry.input)
    }

    fn known_before(&self, frame: Frame) -> Option<(Frame, &Input)> {
        let before = self.entries.iter().enumerate().take(frame.since(self.first) as usize);
        let found = before.rev().find(|(_, entry)| entry.known);
        let found = found.map(|(position, entry)| (self.first + position as u64, &entry.input));
        found.or(self.last_known.as_ref().map(|(frame, input)| (*frame, input)))
    }

    /// Stores an input, unless its frame has one or is forgotten. Returns the first frame before
    /// `present` that was simulated with something else than it would be now.
    pub(super) fn put(
        &mut self,
        frame: Frame,
        input: Input,
        present: Frame,
        guesser: &mut InputGuesser,
    ) -> Option<Frame> {
        if frame < self.first || self.entry(frame).known {
            return None;
        }
        let differs = |entry: &Entry, input: &Input| {
            entry.input.bytes != input.bytes || (entry.lag_read && entry.input.lag != input.lag)
        };
        let entry = self.entry(frame);
        let mut wrong = (frame < present && differs(entry, &input)).then_some(frame);
        entry.known = true;
        entry.input = input;
        // The predictions that follow now start from this input, and last longer.
        let mut later = frame + 1;
        while later < present && !self.entry(later).known {
            let predicted = guesser.predict(self.known(frame).map(|input| (frame, input)), later);
            let entry = self.entry(later);
            wrong = wrong.or(differs(entry, &predicted).then_some(later));
            entry.input = predicted;
            later = later + 1;
        }
        wrong
    }

    /// The input to simulate `frame` with.
    pub(super) fn apply(&mut self, frame: Frame, guesser: &mut InputGuesser) -> &Input {
        if !self.entry(frame).known {
            self.entry(frame).input = guesser.predict(self.known_before(frame), frame);
        }
        &self.entry(frame).input
    }

    /// The input that `frame` was last simulated with.
    pub(crate) fn applied(&self, frame: Frame) -> Option<&Input> {
        let position = frame.number().checked_sub(self.first.number())? as usize;
        self.entries.get(position).map(|entry| &entry.input)
    }

    pub(super) fn note_lag_read(&mut self, frame: Frame, read: bool) {
        self.entry(frame).lag_read = read;
    }

    pub(super) fn add_command(&mut self, frame: Frame, command: Payload) {
        self.commands.add(frame, command);
    }

    pub(super) fn add_write(&mut self, frame: Frame, write: Payload) {
        self.writes.add(frame, write);
    }

    /// A frame's writes, and then its other commands.
    pub(crate) fn commands_in(&self, frame: Frame) -> impl Iterator<Item = &Payload> {
        self.writes.of(frame).chain(self.commands.of(frame))
    }

    pub(super) fn forget_inputs_from(&mut self, frame: Frame) {
        self.entries.truncate(frame.since(self.first) as usize);
    }

    pub(super) fn forget_before(&mut self, frame: Frame) {
        while self.first < frame {
            let Some(entry) = self.entries.pop_front() else { break };
            self.last_applied.clone_from(&entry.input.bytes);
            if entry.known {
                self.last_known = Some((self.first, entry.input));
            }
            self.first = self.first + 1;
        }
        self.first = self.first.max(frame);
        self.commands.forget_before(frame);
        self.writes.forget_before(frame);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOLD_FRAMES: u64 = 3;

    /// An input is one byte, whose lowest bit is a press.
    fn input(byte: u8) -> Input {
        Input { bytes: InputBytes::from_slice(&[byte]), lag: Lag::default() }
    }

    fn new_log() -> (SeatLog, InputGuesser) {
        let mut guesser = InputGuesser::new(input(0).bytes, InputType::default(), |_, bytes, _| {
            input(bytes[0] & !1).bytes
        });
        guesser.hold_for(HOLD_FRAMES);
        (
            SeatLog::new(
                OwnerId::default(),
                RangeId::DEFAULT,
                Frame::new(0),
                ViewRules::OneInstant,
            ),
            guesser,
        )
    }

    fn simulate(log: &mut SeatLog, guesser: &mut InputGuesser, frames: u64) -> Vec<u8> {
        (0..frames).map(|frame| log.apply(Frame::new(frame), guesser).bytes[0]).collect()
    }

    #[test]
    fn a_missing_input_repeats_without_its_press_and_then_goes_idle() {
        let (mut log, mut guesser) = new_log();
        log.put(Frame::new(0), input(5), Frame::new(0), &mut guesser);

        assert_eq!(simulate(&mut log, &mut guesser, 6), [5, 4, 4, 4, 0, 0]);
    }

    #[test]
    fn a_late_input_that_was_guessed_right_can_prove_a_later_guess_wrong() {
        let (mut log, mut guesser) = new_log();
        log.put(Frame::new(0), input(4), Frame::new(0), &mut guesser);
        simulate(&mut log, &mut guesser, 6);

        let wrong = log.put(Frame::new(1), input(4), Frame::new(6), &mut guesser);

        assert_eq!(wrong, Some(Frame::new(4)));
        assert_eq!(simulate(&mut log, &mut guesser, 6), [4, 4, 4, 4, 4, 0]);
    }

    #[test]
    fn the_first_input_for_a_frame_stands() {
        let (mut log, mut guesser) = new_log();
        log.put(Frame::new(0), input(2), Frame::new(0), &mut guesser);

        assert_eq!(log.put(Frame::new(0), input(8), Frame::new(1), &mut guesser), None);
        assert_eq!(log.known(Frame::new(0)), Some(&input(2)));
    }
}
