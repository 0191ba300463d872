//! The one place where the game's types are known. Everything above it works on bytes, so the
//! Authority and the Owner are compiled once and not once for each game.

use std::{cell::Cell, sync::Arc};

use super::seat::{Filler, InputBytes, Seat};
use crate::{
    game::{Deferred, Game, Lag, Player, Scene, Step},
    id::{Entity, OwnerId},
    schema::{Hints, Net, Precision, Shape, ValueError, decode_from, encode_into},
    world::{Encoded, World},
};

/// What a frame works with, beside the world and the scene.
pub(super) struct Cast<'a> {
    pub(super) seats: &'a mut [Seat],
    pub(super) filler: &'a mut Filler,
    pub(super) deferred: &'a mut Deferred,
    /// An Owner's log may hold more, and its prediction must clamp as the Authority does.
    pub(super) lag_max: Lag,
    /// Gains each reference in an input that named no living entity.
    pub(super) stale: &'a mut Vec<(OwnerId, Entity)>,
}

pub(super) trait Runner: Send + Sync {
    fn step(&self, world: &mut World, scene: Scene<'_>, cast: Cast<'_>);
    fn corrected(&self, world: &mut World);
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

pub(super) fn release<I: Net + Default>(bytes: &[u8], scratch: &mut Encoded) -> InputBytes {
    let mut input: I = decode_from(bytes, Precision::Declared).unwrap_or_default();
    input.release();
    encode_input(&input, scratch).unwrap_or_else(|_| InputBytes::from_slice(bytes))
}

impl<G: Game> Runner for GameRunner<G> {
    fn step(&self, world: &mut World, scene: Scene<'_>, cast: Cast<'_>) {
        let mut players = self.players.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let frame = scene.frame;
        players.clear();
        for seat in cast.seats.iter_mut().filter(|seat| seat.plays_in(frame)) {
            let (owner, range) = (seat.owner, seat.range);
            let applied = seat.apply(frame, cast.filler);
            let mut input: G::Input =
                decode_from(&applied.bytes, Precision::Declared).unwrap_or_default();
            input.visit_references(&mut |target| {
                if !target.is_none() && !world.may_be_named(*target) {
                    cast.stale.push((owner, std::mem::take(target)));
                }
            });
            players.push(Player {
                owner,
                range,
                input,
                lag: applied.lag.min(cast.lag_max),
                lag_read: Cell::new(false),
            });
        }
        Step::run(&*self.game, world, scene, &players, cast.deferred);
        let seats = cast.seats.iter_mut().filter(|seat| seat.plays_in(frame));
        seats
            .zip(&*players)
            .for_each(|(seat, player)| seat.note_lag_read(frame, player.lag_read.get()));
    }

    fn corrected(&self, world: &mut World) {
        self.game.corrected(world);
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
