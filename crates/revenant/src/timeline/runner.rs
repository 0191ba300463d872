//! The one place where the game's types are known. Everything above it works on bytes, so the
//! Authority and the Owner are compiled once and not once for each game.

use std::{any::TypeId, cell::Cell, sync::Arc};

use super::{
    StaleReference,
    relayed::RelayLog,
    seat_log::{InputBytes, InputGuesser, SeatLog},
};
use crate::{
    game::{Deferred, FrameContext, Game, Lag, Player, Step},
    id::Entity,
    schema::{Hints, Net, Precision, Shape, ValueError, decode_from, encode_into},
    world::{Encoded, World},
};

/// Where a frame's inputs come from.
pub(super) struct FrameInputs<'a> {
    pub(super) seats: &'a mut [SeatLog],
    pub(super) guesser: &'a mut InputGuesser,
    pub(super) relayed: &'a RelayLog,
    /// An Owner's log may hold more, and its prediction must clamp as the Authority does.
    pub(super) lag_max: Lag,
    /// Gains each reference in an input that named no living entity.
    pub(super) stale_references: &'a mut Vec<StaleReference>,
}

/// Whether an input is as it was given, or as it repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presses {
    Kept,
    Released,
}

pub(super) trait Runner: Send + Sync {
    fn step(
        &self,
        world: &mut World,
        context: FrameContext<'_>,
        inputs: FrameInputs<'_>,
        deferred: &mut Deferred,
    );
    fn corrected(&self, world: &mut World);
    /// Encodes what other Owners may learn of a logged input, with or without its presses.
    fn relay(&self, bytes: &[u8], presses: Presses, out: &mut Encoded) -> Result<(), ValueError>;
    fn is_input(&self, bytes: &[u8]) -> bool;
    fn input_shape(&self) -> Shape;
}

pub(super) struct GameRunner<G: Game> {
    game: Arc<G>,
    /// Kept for its capacity.
    players: std::sync::Mutex<Vec<Player<G::Input>>>,
}

impl<G: Game> GameRunner<G> {
    pub(super) fn new(game: Arc<G>) -> Self {
        Self { game, players: Default::default() }
    }
}

pub(crate) fn encode_input<I: Net>(
    input: &I,
    scratch: &mut Encoded,
) -> Result<InputBytes, ValueError> {
    scratch.clear();
    encode_into(input, Precision::Declared, &mut scratch.bytes, &mut scratch.references)?;
    Ok(InputBytes::from_slice(&scratch.bytes))
}

/// Decodes an input from the log, where only checked ones are put.
fn decode_input<I: Net + Default>(bytes: &[u8]) -> I {
    decode_from(bytes, Precision::Declared).unwrap_or_else(|error| {
        tracing::error!(%error, "a logged input cannot be decoded; the default stands in");
        I::default()
    })
}

/// The same input without its presses.
pub(super) fn release<I: Net + Default>(bytes: &[u8], scratch: &mut Encoded) -> InputBytes {
    let mut input: I = decode_input(bytes);
    input.release();
    encode_input(&input, scratch).unwrap_or_else(|error| {
        tracing::error!(%error, "a released input cannot be encoded; it repeats as it was");
        InputBytes::from_slice(bytes)
    })
}

impl<G: Game> Runner for GameRunner<G> {
    fn step(
        &self,
        world: &mut World,
        context: FrameContext<'_>,
        inputs: FrameInputs<'_>,
        deferred: &mut Deferred,
    ) {
        let mut players = self.players.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let frame = context.frame;
        players.clear();
        for seat in inputs.seats.iter_mut().filter(|seat| seat.plays_in(frame)) {
            let owner = seat.owner();
            let range = Some(seat.range());
            let view_rules = seat.view_rules();
            let applied = seat.apply(frame, inputs.guesser);
            let mut input: G::Input = decode_input(&applied.bytes);
            input.visit_references(&mut |target| {
                if !target.is_none() && !world.may_be_named(*target) {
                    let target = std::mem::take(target);
                    inputs.stale_references.push(StaleReference { owner, target, frame });
                }
            });
            let lag = applied.lag.min(inputs.lag_max);
            players.push(Player {
                owner,
                range,
                input,
                view_rules,
                lag,
                lag_read: Cell::new(false),
            });
        }
        for (owner, bytes) in inputs.relayed.inputs(frame) {
            let Err(position) = players.binary_search_by_key(&owner, |player| player.owner) else {
                continue;
            };
            let mut input: G::Input = decode_input(bytes);
            input.visit_references(&mut |target| {
                if !world.may_be_named(*target) {
                    *target = Entity::NONE;
                }
            });
            let player = Player {
                owner,
                range: None,
                input,
                view_rules: context.view_rules,
                lag: Lag::default(),
                lag_read: Cell::new(false),
            };
            players.insert(position, player);
        }
        Step::run(&*self.game, world, context, &players, deferred);
        let seats = inputs.seats.iter_mut().filter(|seat| seat.plays_in(frame));
        for (seat, player) in seats.zip(players.iter().filter(|player| player.range.is_some())) {
            seat.note_lag_read(frame, player.lag_read.get());
        }
    }

    fn corrected(&self, world: &mut World) {
        self.game.corrected(world);
        world.note_hook_ran(TypeId::of::<G>());
    }

    fn relay(&self, bytes: &[u8], presses: Presses, out: &mut Encoded) -> Result<(), ValueError> {
        let mut input = self.game.relay(decode_input(bytes));
        if presses == Presses::Released {
            input.release();
        }
        encode_input(&input, out).map(drop)
    }

    fn is_input(&self, bytes: &[u8]) -> bool {
        decode_from::<G::Input>(bytes, Precision::Declared).is_ok()
    }

    fn input_shape(&self) -> Shape {
        G::Input::shape(Hints::NONE)
    }
}

impl World {
    /// Whether an Owner's reference may reach game code: it names a shared entity that is alive.
    pub(crate) fn may_be_named(&self, target: Entity) -> bool {
        self.lives.is_alive(target) && self.layout().is_some_and(|l| l.replicates(target.index()))
    }
}
