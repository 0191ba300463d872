//! The input log of one Owner.
//!
//! A missing input is predicted from the last known one, with its presses cleared, for a bounded
//! time. The prediction is a function of the known inputs alone, never of when they arrived.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::{
    game::Lag,
    id::{Frame, OwnerId, RangeId},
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

/// How a missing input is filled in.
#[derive(Clone, Debug)]
pub(crate) struct Filler {
    pub(crate) hold_frames: u64,
    pub(crate) idle: InputBytes,
    /// The same input without its presses.
    pub(crate) release: fn(&[u8], &mut Encoded) -> InputBytes,
    pub(crate) scratch: Encoded,
}

impl Filler {
    fn predict(&mut self, last: Option<(Frame, &Input)>, frame: Frame) -> Input {
        match last.filter(|(at, _)| frame.since(*at) <= self.hold_frames) {
            Some((_, last)) => {
                Input { bytes: (self.release)(&last.bytes, &mut self.scratch), lag: last.lag }
            }
            None => Input { bytes: self.idle.clone(), lag: Lag::default() },
        }
    }
}

#[derive(Debug)]
pub(crate) struct Seat {
    pub(crate) owner: OwnerId,
    pub(crate) range: RangeId,
    pub(crate) joined: Frame,
    pub(crate) left: Option<Frame>,
    /// The frame of the first entry.
    first: Frame,
    entries: VecDeque<Entry>,
    /// The newest known input before `first`.
    last_known: Option<(Frame, Input)>,
    /// The input applied in the frame before `first`.
    pub(crate) last_applied: InputBytes,
    /// Sorted by frame, and then in the order they were given.
    pub(crate) commands: VecDeque<(Frame, Payload)>,
}

impl Seat {
    pub(super) fn new(owner: OwnerId, range: RangeId, joined: Frame) -> Self {
        Self {
            owner,
            range,
            joined,
            left: None,
            first: joined,
            entries: VecDeque::new(),
            last_known: None,
            last_applied: InputBytes::new(),
            commands: VecDeque::new(),
        }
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
        filler: &mut Filler,
    ) -> Option<Frame> {
        if frame < self.first || self.entry(frame).known {
            return None;
        }
        let differs = |entry: &Entry, input: &Input| {
            entry.input.bytes != input.bytes || (entry.lag_read && entry.input.lag != input.lag)
        };
        let entry = self.entry(frame);
        let mut wrong = (frame < present && differs(entry, &input)).then_some(frame);
        (entry.known, entry.input) = (true, input);
        // The predictions that follow now start from this input, and last longer.
        let mut later = frame + 1;
        while later < present && !self.entry(later).known {
            let predicted = filler.predict(self.known(frame).map(|input| (frame, input)), later);
            let entry = self.entry(later);
            wrong = wrong.or(differs(entry, &predicted).then_some(later));
            entry.input = predicted;
            later = later + 1;
        }
        wrong
    }

    /// The input to simulate `frame` with.
    pub(super) fn apply(&mut self, frame: Frame, filler: &mut Filler) -> &Input {
        if !self.entry(frame).known {
            self.entry(frame).input = filler.predict(self.known_before(frame), frame);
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
        let position = self.commands.partition_point(|(at, _)| *at <= frame);
        self.commands.insert(position, (frame, command));
    }

    pub(crate) fn commands_in(&self, frame: Frame) -> impl Iterator<Item = &Payload> {
        let from = self.commands.range(self.commands.partition_point(|(at, _)| *at < frame)..);
        from.take_while(move |(at, _)| *at == frame).map(|(_, command)| command)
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
        while self.commands.pop_front_if(|(at, _)| *at < frame).is_some() {}
    }
}
