//! The world in time: the log of all that goes into each frame, and simulating frames again.
//!
//! Both sides use it. The world after a frame depends only on the log up to that frame.

mod commands;
mod commit;
mod determinism;
mod inputs;
mod relayed;
mod runner;
mod seat_log;

use std::{collections::VecDeque, sync::Arc};

use commands::AuthorityCommands;
pub(crate) use commands::{AUTHORITY_COMMAND_BYTES_MAX, AUTHORITY_COMMANDS_MAX};
pub(crate) use commit::{Committed, StaleReference};
pub use determinism::Difference;
use inputs::InputRules;
pub(crate) use inputs::{Presses, encode_input};
pub(crate) use relayed::InputRun;
use relayed::RelayLog;
use runner::FrameInputs;
pub(crate) use runner::{Players, Runner};
use seat_log::InputGuesser;
pub(crate) use seat_log::{Input, InputBytes, SeatLog};

use crate::{
    game::{Deferred, Event, FrameContext, Game, Lag, ViewRules},
    id::{Epoch, Frame, Layout, OwnerId, Seat},
    schema::{Shape, ValueError},
    world::{Births, Cadence, Edits, Encoded, HistoryMode, Past, Payload, Side, World, WorldError},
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
    /// The frames from one snapshot to the next.
    pub(crate) send_interval: u32,
    /// The newest rules by which any Owner draws.
    pub(crate) view_rules: ViewRules,
}

impl Rules {
    /// Those of a timeline that has not started.
    const NONE: Self = Self {
        frame_rate: 1,
        seed: 0,
        hold_frames: 0,
        rest_frames: 0,
        lag_frames: 0,
        send_interval: 1,
        view_rules: ViewRules::OneInstant,
    };

    pub(crate) fn cadence(self) -> Cadence {
        Cadence::new(self.send_interval)
    }
}

/// What belongs to one frame that has not committed, beside the Owners' inputs.
#[derive(Default)]
struct FrameLog {
    /// The changes from outside `step` that came before the frame.
    edits: Edits,
    /// Whether `edits` has the values, which otherwise only the world's history knows.
    has_values: bool,
    authority_commands: AuthorityCommands,
    events: Vec<Event>,
    stale_references: Vec<StaleReference>,
}

impl FrameLog {
    fn clear(&mut self) {
        self.edits.clear();
        self.has_values = false;
        self.authority_commands.clear();
        self.events.clear();
        self.stale_references.clear();
    }
}

/// A world, and the log from which its frames since the horizon can be simulated again.
pub(crate) struct Timeline {
    pub(crate) world: World,
    side: Side,
    input_rules: Arc<dyn InputRules>,
    rules: Rules,
    /// The next frame to simulate.
    present: Frame,
    /// The first frame that can still be simulated again.
    horizon: Frame,
    /// The frames before this are final too, though they wait for a standby before they commit.
    sealed: Frame,
    /// From the horizon to the present, both included.
    frames: VecDeque<FrameLog>,
    spare_logs: Vec<FrameLog>,
    /// Whether each frame's log gets the values changed from outside `step`, for a recording.
    /// Otherwise only a rollback copies them out.
    keeps_edit_values: bool,
    /// Sorted by Owner.
    seats: Vec<SeatLog>,
    relayed: RelayLog,
    guesser: InputGuesser,
    births: Births,

    // The working memory of one frame.
    deferred: Deferred,
    joined: Vec<OwnerId>,
    left: Vec<OwnerId>,
    commands: Vec<(OwnerId, Payload)>,
}

impl Timeline {
    /// A timeline over a new world with the game's types. [`Timeline::start`] comes next.
    ///
    /// An Owner takes only its local range from `layout`, until the Authority has told it the rest.
    pub(crate) fn new<G: Game>(
        game: Arc<G>,
        side: Side,
        layout: &Layout,
    ) -> Result<Self, WorldError> {
        Self::over(World::new(), game, side, layout)
    }

    /// The same over a given world, which must be empty.
    pub(crate) fn over<G: Game>(
        mut world: World,
        game: Arc<G>,
        side: Side,
        layout: &Layout,
    ) -> Result<Self, WorldError> {
        match side {
            Side::Authority => world.lay_out_authority(layout)?,
            Side::Owner => world.lay_out_local(layout)?,
        }
        G::register(&mut world)?;
        game.register_more(&mut world)?;
        world.seal();
        world.registry.check_lerps(&world.input_shape::<G::Input>()?);
        let input_type = world.registry.input.clone();
        let idle = encode_input(&input_type.idle::<G::Input>(), &mut Encoded::default())?;
        Ok(Self {
            world,
            side,
            input_rules: game,
            rules: Rules::NONE,
            present: Frame::default(),
            horizon: Frame::default(),
            sealed: Frame::default(),
            frames: VecDeque::from([FrameLog::default()]),
            spare_logs: Vec::new(),
            keeps_edit_values: false,
            seats: Vec::new(),
            relayed: RelayLog::default(),
            guesser: InputGuesser::new(idle, input_type, inputs::release::<G::Input>),
            births: Births::default(),
            deferred: Deferred::default(),
            joined: Vec::new(),
            left: Vec::new(),
            commands: Vec::new(),
        })
    }

    /// Begins at `frame` with an empty log.
    pub(crate) fn start(&mut self, rules: Rules, frame: Frame) {
        self.set_rules(rules);
        self.seats.clear();
        self.relayed = RelayLog::default();
        self.restart_log_at(frame);
        if self.side == Side::Authority {
            self.world.list_first_births();
        }
    }

    fn set_rules(&mut self, rules: Rules) {
        self.rules = rules;
        self.guesser.hold_for(rules.hold_frames);
        self.world.ids.lock().rest_frames = rules.rest_frames;
    }

    /// Hands a timeline in which all has committed to a new Authority. To that one, all that lives is newborn.
    pub(crate) fn go_on_under(&mut self, rules: Rules) {
        debug_assert_eq!(self.horizon, self.present, "only a committed frame is taken over");
        self.set_rules(rules);
        self.world.list_first_births();
    }

    fn restart_log_at(&mut self, frame: Frame) {
        self.present = frame;
        self.horizon = frame;
        self.sealed = frame;
        self.frames.clear();
        self.frames.push_back(FrameLog::default());
        for seat in &mut self.seats {
            seat.forget_before(frame);
        }
        self.open_frame();
    }

    /// Has each frame's log keep the values changed from outside `step`, as a recording needs.
    pub(crate) fn keep_edit_values(&mut self, keep: bool) {
        self.keeps_edit_values = keep;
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

    /// The first frame that can still get an input or a command.
    pub(crate) fn first_open(&self) -> Frame {
        self.sealed.max(self.horizon)
    }

    /// Promises that no frame before this one is simulated again.
    pub(crate) fn seal(&mut self, frame: Frame) {
        debug_assert!(frame <= self.present, "only a simulated frame is final");
        self.sealed = self.sealed.max(frame);
    }

    pub(crate) fn input_shape(&self) -> Shape {
        self.input_rules.input_shape(&self.world.registry.input)
    }

    pub(crate) fn is_input(&self, bytes: &[u8]) -> bool {
        self.input_rules.is_input(&self.world.registry.input, bytes)
    }

    /// Encodes what other Owners may learn of a logged input.
    pub(crate) fn relay(
        &self,
        bytes: &[u8],
        presses: Presses,
        out: &mut Encoded,
    ) -> Result<(), ValueError> {
        self.input_rules.relay(&self.world.registry.input, bytes, presses, out)
    }

    /// Gives an Owner the inputs of others, in Owner order and from the horizon on. Returns whether the
    /// frames since then must be simulated again.
    pub(crate) fn set_relayed<'a>(
        &mut self,
        runs: impl Iterator<Item = (OwnerId, &'a InputRun)>,
    ) -> bool {
        self.relayed.replace(self.horizon..self.present, runs, &mut self.guesser)
    }

    /// Seats an Owner from the present on. The layout must have its seat.
    pub(crate) fn join(&mut self, owner: OwnerId, view_rules: ViewRules) {
        let Some(ids) = self.world.layout().map(|layout| layout.seat(Seat::of(owner))) else {
            return;
        };
        let range = self.world.ids.lock().add_reserved_range(ids);
        let position = self.seats.partition_point(|seat| seat.owner() < owner);
        self.seats.insert(position, SeatLog::new(owner, range, self.present, view_rules));
    }

    /// Seats an Owner who was playing before the present, with the last input that was known of it.
    pub(crate) fn rejoin(
        &mut self,
        owner: OwnerId,
        view_rules: ViewRules,
        held: Option<(Frame, Input)>,
    ) {
        self.join(owner, view_rules);
        if let Some(position) = self.position_of(owner) {
            self.seats[position].backdate(held);
        }
    }

    /// Unseats an Owner from the present on, or after one frame if it has only just joined.
    pub(crate) fn leave(&mut self, owner: OwnerId) {
        if let Some(position) = self.position_of(owner) {
            self.seats[position].leave(self.present);
        }
    }

    fn position_of(&self, owner: OwnerId) -> Option<usize> {
        self.seats.binary_search_by_key(&owner, SeatLog::owner).ok()
    }

    /// The log of an Owner, until its leave has committed.
    pub(crate) fn seat(&self, owner: OwnerId) -> Option<&SeatLog> {
        self.seats.get(self.position_of(owner)?)
    }

    /// The logs of all Owners whose leaves have not committed, by seat.
    pub(crate) fn seats(&self) -> &[SeatLog] {
        &self.seats
    }

    /// The changes from outside `step` before a frame that has not committed.
    pub(crate) fn edits_of(&self, frame: Frame) -> &Edits {
        &self.frames[self.place_of(frame)].edits
    }

    /// The Authority's own commands as a frame last saw them. It must not have committed.
    pub(crate) fn authority_commands_of(&self, frame: Frame) -> &[Payload] {
        self.frames[self.place_of(frame)].authority_commands.applied()
    }

    /// What the Authority's last replay has done to the births that have not committed.
    pub(crate) fn births(&self) -> &Births {
        &self.births
    }

    /// The events of a frame that has been simulated and has not committed.
    pub(crate) fn events_of(&self, frame: Frame) -> &[Event] {
        &self.frames[self.place_of(frame)].events
    }

    /// Where a frame's log is in `frames`.
    fn place_of(&self, frame: Frame) -> usize {
        debug_assert!(frame >= self.horizon, "the log of a committed frame is gone");
        frame.since(self.horizon) as usize
    }

    /// Logs an input. Returns the frame to simulate again from, if it proves a prediction wrong.
    pub(crate) fn put_input(
        &mut self,
        owner: OwnerId,
        frame: Frame,
        input: Input,
    ) -> Option<Frame> {
        let position = self.position_of(owner)?;
        self.seats[position].put(frame, input, self.present, &mut self.guesser)
    }

    /// Logs what would be predicted for a frame as its input.
    pub(crate) fn repeat_input(&mut self, owner: OwnerId, frame: Frame) {
        if let Some(position) = self.position_of(owner) {
            let input = self.seats[position].apply(frame, &mut self.guesser).clone();
            self.put_input(owner, frame, input);
        }
    }

    /// Takes an Owner's inputs out of the log, from a frame on that has not been simulated.
    pub(crate) fn forget_inputs_from(&mut self, owner: OwnerId, frame: Frame) {
        debug_assert!(frame >= self.present, "a frame keeps the input that it was simulated with");
        if let Some(position) = self.position_of(owner) {
            self.seats[position].forget_inputs_from(frame);
        }
    }

    /// Logs a command for a frame that has not committed.
    pub(crate) fn put_command(&mut self, owner: OwnerId, frame: Frame, command: Payload) {
        if let Some(position) = self.position_of(owner) {
            self.seats[position].add_command(frame, command);
        }
    }

    /// Logs a write to an owned entity, for a frame that has not committed.
    pub(crate) fn put_write(&mut self, owner: OwnerId, frame: Frame, write: Payload) {
        if let Some(position) = self.position_of(owner) {
            self.seats[position].add_write(frame, write);
        }
    }

    /// Logs a command of the Authority's own for the present frame.
    pub(crate) fn put_authority_command(&mut self, command: Payload) {
        let place = self.place_of(self.present);
        self.frames[place].authority_commands.push(command);
    }

    /// How many of those the present frame has.
    pub(crate) fn authority_commands_waiting(&self) -> usize {
        self.frames[self.place_of(self.present)].authority_commands.len()
    }

    /// The world, for changes from outside `step`. They belong to the present frame.
    pub(crate) fn edit(&mut self) -> &mut World {
        let place = self.place_of(self.present);
        self.frames[place].has_values = false;
        &mut self.world
    }

    /// An Owner writes Echoes outside `step`, and a rollback must leave those alone.
    fn open_frame(&mut self) {
        let mode = match self.side {
            Side::Authority => HistoryMode::ValuesAndPages,
            Side::Owner => HistoryMode::Off,
        };
        self.world.begin(Epoch::outside(self.present), mode);
    }

    /// Simulates the present frame. An Owner gives what it has received, for lag compensation.
    pub(crate) fn advance(&mut self, runner: &mut dyn Runner, received: Option<&dyn Past>) {
        let frame = self.present;
        let place = self.place_of(frame);
        let log = &mut self.frames[place];
        log.edits.take_lives(&mut self.world);
        if self.keeps_edit_values && !log.has_values {
            log.has_values = true;
            log.edits.take_values(&mut self.world, Epoch::outside(frame));
        }
        let mode = match self.side {
            Side::Authority => HistoryMode::ValuesAndPages,
            Side::Owner => HistoryMode::Values,
        };
        self.world.begin(Epoch::step(frame), mode);

        self.gather(frame);
        let log = &mut self.frames[place];
        log.authority_commands.apply(&self.world);
        let context = FrameContext {
            side: self.side,
            frame,
            seconds: 1.0 / self.rules.frame_rate as f32,
            seed: self.rules.seed,
            cadence: self.rules.cadence(),
            view_rules: self.rules.view_rules,
            joined: &self.joined,
            left: &self.left,
            commands: &self.commands,
            authority_commands: log.authority_commands.applied(),
            received,
        };
        let inputs = FrameInputs {
            seats: &mut self.seats,
            guesser: &mut self.guesser,
            relayed: &self.relayed,
            lag_max: Lag::of_frames(self.rules.lag_frames as f64),
            stale_references: &mut log.stale_references,
        };
        let run = |world: &mut World| runner.step(world, context, inputs, &mut self.deferred);
        match self.side {
            Side::Authority => run(&mut self.world),
            Side::Owner => self.world.noting_uses(frame, run),
        }
        log.events.clear();
        log.events.extend(self.deferred.events.drain());

        self.present = frame + 1;
        if place + 1 == self.frames.len() {
            self.frames.push_back(self.spare_logs.pop().unwrap_or_default());
        }
        self.open_frame();
    }

    /// Collects the frame's joins, leaves and commands.
    fn gather(&mut self, frame: Frame) {
        let place = self.place_of(frame);
        let stale_references = &mut self.frames[place].stale_references;
        stale_references.clear();
        self.joined.clear();
        self.left.clear();
        self.commands.clear();
        for seat in &self.seats {
            let owner = seat.owner();
            if self.side == Side::Authority && seat.joined() == frame {
                self.joined.push(owner);
            }
            if seat.left() == Some(frame) {
                self.left.push(owner);
            }
            if !seat.plays_in(frame) {
                continue;
            }
            for command in seat.commands_in(frame) {
                let mut command = command.clone();
                command.value.mask(|target| {
                    let is_alive = self.world.may_be_named(target);
                    if !is_alive {
                        stale_references.push(StaleReference { owner, target, frame });
                    }
                    is_alive
                });
                self.commands.push((owner, command));
            }
        }
    }

    /// Rolls the Authority back to just before the `step` of `from`, and simulates up to the
    /// present again, with the changes from outside `step` in their places. Each change
    /// follows its birth, which is known once that birth's frame has run again.
    pub(crate) fn replay_from(&mut self, from: Frame, runner: &mut dyn Runner) {
        debug_assert_eq!(self.side, Side::Authority, "an Owner has no edits to make again");
        debug_assert!(from >= self.first_open(), "a committed frame is never simulated again");
        let present = self.present;
        self.births.begin_replay(from, present);
        // Going back a frame at a time, each frame's edits are copied out before they are undone.
        for frame in (from.number() + 1..=present.number()).rev().map(Frame::new) {
            let place = self.place_of(frame);
            let log = &mut self.frames[place];
            log.edits.take_lives(&mut self.world);
            if !log.has_values {
                log.has_values = true;
                self.world.undo_to(Epoch::step(frame));
                log.edits.take_values(&mut self.world, Epoch::outside(frame));
            }
            self.births.before_undoing(frame - 1, &mut self.world);
        }
        self.world.undo_to(Epoch::step(from));
        self.present = from;
        while self.present < present {
            self.advance(runner, None);
            self.births.after_replaying(self.present - 1, &self.world);
            let place = self.place_of(self.present);
            let log = &mut self.frames[place];
            if self.births.has_moves() {
                log.edits.follow(&self.births);
                log.authority_commands.follow(&self.births);
            }
            log.edits.apply(&mut self.world);
        }
        self.births.end_replay(&mut self.world);
        self.world.release_unborn();
    }

    /// Rolls an Owner back to the start of `frame`, where the Authority's state is then written.
    pub(crate) fn rewind_to(&mut self, frame: Frame) {
        debug_assert_eq!(self.side, Side::Owner, "the Authority replays its edits too");
        debug_assert!(frame >= self.horizon, "a committed frame is never simulated again");
        self.world.undo_to(Epoch::outside(frame));
        self.present = frame;
        self.open_frame();
    }
}
