//! The world in time: the log of all that goes into each frame, and simulating frames again.
//!
//! Both sides use it. The world after a frame depends only on the log up to that frame.

mod determinism;
mod runner;
mod seat;

use std::{collections::VecDeque, sync::Arc};

pub use determinism::Difference;
pub(crate) use runner::encode_input;
use runner::{Cast, GameRunner, Runner};
use seat::Filler;
pub(crate) use seat::{Input, InputBytes, Seat};

use crate::{
    game::{Deferred, Event, Game, Lag, Scene, Sight},
    id::{Entity, Epoch, Frame, OwnerId},
    schema::Shape,
    world::{Edits, Encoded, Payload, Recording, World, WorldError},
};

/// The numbers that every machine in a match must share for its frames to agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    pub(crate) frame_rate: u32,
    pub(crate) seed: u64,
    /// How long a held input repeats.
    pub(crate) hold_frames: u64,
    /// How long a freed index rests.
    pub(crate) rest_frames: u64,
    /// How far back a view time may lie.
    pub(crate) lag_frames: u64,
}

/// What belongs to one frame that has not committed, beside the Owners' inputs.
#[derive(Default)]
pub(crate) struct FrameLog {
    pub(crate) edits: Edits,
    /// Whether `edits` has the values, which otherwise only the world's history knows.
    has_values: bool,
    pub(crate) events: Vec<Event>,
    /// The references from Owners that named no living entity.
    pub(crate) stale: Vec<(OwnerId, Entity)>,
}

pub(crate) struct Timeline {
    pub(crate) world: World,
    /// Whether each frame's log gets the values changed from outside `step`, for a recording.
    /// Otherwise only a rollback copies them out.
    pub(crate) keeps_edit_values: bool,
    runner: Box<dyn Runner>,
    rules: Rules,
    /// The next frame to simulate.
    present: Frame,
    /// The first frame that can still be simulated again.
    horizon: Frame,
    /// From the horizon to the present, both included.
    frames: VecDeque<FrameLog>,
    spare: Vec<FrameLog>,
    /// Sorted by Owner.
    seats: Vec<Seat>,
    filler: Filler,
    deferred: Deferred,
    joined: Vec<OwnerId>,
    left: Vec<OwnerId>,
    commands: Vec<(OwnerId, Payload)>,
}

impl Timeline {
    /// A timeline over a world that has its ranges. [`Timeline::start`] comes next.
    pub(crate) fn new<G: Game>(game: Arc<G>, mut world: World) -> Result<Self, WorldError> {
        G::register(&mut world)?;
        game.register_more(&mut world)?;
        world.seal();
        let idle = encode_input(&G::Input::default(), &mut Encoded::default())?;
        let release = runner::release::<G::Input>;
        Ok(Self {
            world,
            keeps_edit_values: false,
            runner: Box::new(GameRunner::new(game)),
            rules: Rules { frame_rate: 1, seed: 0, hold_frames: 0, rest_frames: 0, lag_frames: 0 },
            present: Frame::default(),
            horizon: Frame::default(),
            frames: VecDeque::from([FrameLog::default()]),
            spare: Vec::new(),
            seats: Vec::new(),
            filler: Filler { hold_frames: 0, idle, release, scratch: Encoded::default() },
            deferred: Deferred::default(),
            joined: Vec::new(),
            left: Vec::new(),
            commands: Vec::new(),
        })
    }

    /// Begins at `frame` with an empty log.
    pub(crate) fn start(&mut self, rules: Rules, frame: Frame) {
        (self.rules, self.filler.hold_frames) = (rules, rules.hold_frames);
        self.world.ids.lock().rest_frames = rules.rest_frames;
        self.seats.clear();
        self.leap_to(frame);
        if self.is_authority() {
            self.world.list_first_births();
        }
    }

    /// Takes the world as it is for the start of `frame`, with nothing before it to roll back.
    pub(crate) fn leap_to(&mut self, frame: Frame) {
        (self.present, self.horizon) = (frame, frame);
        self.frames.clear();
        self.frames.push_back(FrameLog::default());
        self.seats.iter_mut().for_each(|seat| seat.forget_before(frame));
        self.open_frame();
    }

    pub(crate) fn rules(&self) -> Rules {
        self.rules
    }

    pub(crate) fn present(&self) -> Frame {
        self.present
    }

    pub(crate) fn horizon(&self) -> Frame {
        self.horizon
    }

    pub(crate) fn input_shape(&self) -> Shape {
        self.runner.input_shape()
    }

    pub(crate) fn is_input(&self, bytes: &[u8]) -> bool {
        self.runner.is_input(bytes)
    }

    pub(crate) fn run_corrected_hook(&mut self) {
        self.runner.corrected(&mut self.world);
    }

    fn is_authority(&self) -> bool {
        self.world.step_range().is_some()
    }

    /// Seats an Owner from the present on. The layout must have its seat.
    pub(crate) fn join(&mut self, owner: OwnerId) {
        let Some(ids) = self.world.layout().map(|layout| layout.seat(owner.seat())) else { return };
        let range = self.world.ids.lock().add_reserved_range(ids);
        let position = self.seats.partition_point(|seat| seat.owner < owner);
        self.seats.insert(position, Seat::new(owner, range, self.present));
    }

    /// Unseats an Owner from the present on, or after one frame if it has only just joined.
    pub(crate) fn leave(&mut self, owner: OwnerId) {
        if let Some(position) = self.position_of(owner) {
            let seat = &mut self.seats[position];
            seat.left = Some(self.present.max(seat.joined + 1));
        }
    }

    fn position_of(&self, owner: OwnerId) -> Option<usize> {
        self.seats.binary_search_by_key(&owner, |seat| seat.owner).ok()
    }

    /// The log of an Owner, until its leave has committed.
    pub(crate) fn seat(&self, owner: OwnerId) -> Option<&Seat> {
        self.seats.get(self.position_of(owner)?)
    }

    /// The logs of all Owners whose leaves have not committed, by seat.
    pub(crate) fn seats(&self) -> &[Seat] {
        &self.seats
    }

    /// The changes from outside `step` before a frame that has not committed.
    pub(crate) fn edits_of(&self, frame: Frame) -> &Edits {
        &self.frames[frame.since(self.horizon) as usize].edits
    }

    /// Logs an input. Returns the frame to simulate again from, if it proves a prediction wrong.
    pub(crate) fn put_input(
        &mut self,
        owner: OwnerId,
        frame: Frame,
        input: Input,
    ) -> Option<Frame> {
        let position = self.position_of(owner)?;
        self.seats[position].put(frame, input, self.present, &mut self.filler)
    }

    /// Logs what would be predicted for a frame as its input.
    pub(crate) fn repeat_input(&mut self, owner: OwnerId, frame: Frame) {
        if let Some(position) = self.position_of(owner) {
            let input = self.seats[position].apply(frame, &mut self.filler).clone();
            self.put_input(owner, frame, input);
        }
    }

    /// Logs a command for a frame that has not committed.
    pub(crate) fn put_command(&mut self, owner: OwnerId, frame: Frame, command: Payload) {
        if let Some(position) = self.position_of(owner) {
            self.seats[position].add_command(frame, command);
        }
    }

    /// The world, for changes from outside `step`. They belong to the present frame.
    pub(crate) fn edit(&mut self) -> &mut World {
        self.log_of(self.present).has_values = false;
        &mut self.world
    }

    pub(crate) fn log_of(&mut self, frame: Frame) -> &mut FrameLog {
        &mut self.frames[frame.since(self.horizon) as usize]
    }

    /// An Owner writes Echoes outside `step`, and a rollback must leave those alone.
    fn open_frame(&mut self) {
        let recording =
            if self.is_authority() { Recording::ValuesAndPages } else { Recording::Off };
        self.world.begin(Epoch::outside(self.present), recording);
    }

    /// Simulates the present frame.
    pub(crate) fn advance(&mut self, sight: Option<&dyn Sight>) {
        let frame = self.present;
        let position = frame.since(self.horizon) as usize;
        let log = &mut self.frames[position];
        log.edits.take_lives(&mut self.world);
        if self.keeps_edit_values && !std::mem::replace(&mut log.has_values, true) {
            log.edits.take_values(&mut self.world, Epoch::outside(frame));
        }
        let recording =
            if self.is_authority() { Recording::ValuesAndPages } else { Recording::Values };
        self.world.begin(Epoch::step(frame), recording);

        self.gather(frame);
        let (joined, left, commands) = (&self.joined[..], &self.left[..], &self.commands[..]);
        let (seconds, seed) = (1.0 / self.rules.frame_rate as f32, self.rules.seed);
        let scene = Scene { frame, seconds, seed, joined, left, commands, sight };
        let log = &mut self.frames[position];
        let (seats, filler, deferred) = (&mut self.seats[..], &mut self.filler, &mut self.deferred);
        let lag_max = Lag::of_frames(self.rules.lag_frames as f64);
        self.runner.step(
            &mut self.world,
            scene,
            Cast { seats, filler, deferred, lag_max, stale: &mut log.stale },
        );
        log.events.clear();
        log.events.extend(self.deferred.events.drain());

        self.present = frame + 1;
        if position + 1 == self.frames.len() {
            self.frames.push_back(self.spare.pop().unwrap_or_default());
        }
        self.open_frame();
    }

    /// Collects the frame's joins, leaves and commands.
    fn gather(&mut self, frame: Frame) {
        let is_authority = self.is_authority();
        let stale = &mut self.frames[frame.since(self.horizon) as usize].stale;
        stale.clear();
        self.joined.clear();
        self.left.clear();
        self.commands.clear();
        for seat in &self.seats {
            self.joined.extend((is_authority && seat.joined == frame).then_some(seat.owner));
            self.left.extend((seat.left == Some(frame)).then_some(seat.owner));
            for command in seat.commands_in(frame).filter(|_| seat.plays_in(frame)) {
                let mut command = command.clone();
                command.value.mask(|target| {
                    let alive = self.world.may_be_named(target);
                    stale.extend((!alive).then_some((seat.owner, target)));
                    alive
                });
                self.commands.push((seat.owner, command));
            }
        }
    }

    /// Rolls the Authority back to just before the `step` of `from`, and simulates up to the
    /// present again, with the changes from outside `step` in their places.
    pub(crate) fn replay_from(&mut self, from: Frame) {
        let present = self.present;
        for frame in (from.number() + 1..=present.number()).rev().map(Frame::new) {
            let log = &mut self.frames[frame.since(self.horizon) as usize];
            log.edits.take_lives(&mut self.world);
            if !std::mem::replace(&mut log.has_values, true) {
                self.world.undo_to(Epoch::step(frame));
                log.edits.take_values(&mut self.world, Epoch::outside(frame));
            }
        }
        self.world.undo_to(Epoch::step(from));
        self.present = from;
        while self.present < present {
            self.advance(None);
            self.frames[self.present.since(self.horizon) as usize].edits.apply(&mut self.world);
        }
        self.world.release_unborn();
    }

    /// Rolls an Owner back to the start of `frame`, where the Authority's state is then written.
    pub(crate) fn rewind_to(&mut self, frame: Frame) {
        self.world.undo_to(Epoch::outside(frame));
        self.present = frame;
        self.open_frame();
    }

    /// Moves the horizon up to `horizon`, handing over the log of each frame that commits.
    pub(crate) fn commit(&mut self, horizon: Frame, mut each: impl FnMut(Frame, &mut FrameLog)) {
        while self.horizon < horizon.min(self.present) {
            let Some(mut log) = self.frames.pop_front() else { break };
            each(self.horizon, &mut log);
            log.edits.clear();
            log.events.clear();
            log.has_values = false;
            self.spare.push(log);
            self.horizon = self.horizon + 1;
        }
        let horizon = self.horizon;
        self.seats.retain(|seat| seat.left.is_none_or(|left| left >= horizon));
        self.seats.iter_mut().for_each(|seat| seat.forget_before(horizon));
    }
}
