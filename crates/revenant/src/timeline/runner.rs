//! Running one frame: gathering its inputs, and calling the game or the engine that the caller has lent.

use std::{
    any::TypeId,
    cell::Cell,
    sync::{Mutex, PoisonError},
};

use super::{
    StaleReference,
    inputs::decode_input,
    relayed::RelayLog,
    seat_log::{InputGuesser, SeatLog},
};
use crate::{
    game::{Deferred, Engine, FrameContext, Game, Lag, OwnSteps, Player, Presence, Step},
    id::Entity,
    schema::Net,
    world::World,
};

/// Where a frame's inputs come from.
pub(crate) struct FrameInputs<'a> {
    pub(super) seats: &'a mut [SeatLog],
    pub(super) guesser: &'a mut InputGuesser,
    pub(super) relayed: &'a RelayLog,
    /// An Owner's log may hold more, and its prediction must clamp as the Authority does.
    pub(super) lag_max: Lag,
    /// Gains each reference in an input that named no living entity.
    pub(super) stale_references: &'a mut Vec<StaleReference>,
}

/// The game's code, for the length of one update.
pub(crate) trait Runner {
    fn step(
        &mut self,
        world: &mut World,
        context: FrameContext<'_>,
        inputs: FrameInputs<'_>,
        deferred: &mut Deferred,
    );

    fn corrected(&mut self, world: &mut World);
}

/// The players of one frame, kept for their capacity. The mutex makes them `Sync`, and is never locked.
pub(crate) struct Players<G: Game>(Mutex<Vec<Player<G::Input>>>);

impl<G: Game> Default for Players<G> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<G: Game> Players<G> {
    /// What runs frames with `engine`, or without one with the game's own steps.
    pub(crate) fn runner<'a>(
        &'a mut self,
        game: &'a G,
        engine: Option<&'a mut dyn Engine<G>>,
    ) -> impl Runner + 'a {
        let players = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        GameRunner { game, engine, players }
    }
}

struct GameRunner<'a, G: Game> {
    game: &'a G,
    engine: Option<&'a mut dyn Engine<G>>,
    /// Sorted by Owner.
    players: &'a mut Vec<Player<G::Input>>,
}

impl<G: Game> GameRunner<'_, G> {
    fn add_seated(
        &mut self,
        world: &World,
        context: &FrameContext<'_>,
        inputs: &mut FrameInputs<'_>,
    ) {
        let frame = context.frame;
        for seat in inputs.seats.iter_mut().filter(|seat| seat.plays_in(frame)) {
            let owner = seat.owner();
            let range = Some(seat.range());
            let view_rules = seat.view_rules();
            let applied = seat.apply(frame, inputs.guesser);
            let mut input: G::Input = decode_input(&world.registry.input, &applied.bytes);
            input.visit_references(&mut |target| {
                if !target.is_none() && !world.may_be_named(*target) {
                    let target = std::mem::take(target);
                    inputs.stale_references.push(StaleReference { owner, target, frame });
                }
            });
            let lag = applied.lag.min(inputs.lag_max);
            let presence = Presence { range, view_rules, lag, lag_read: Cell::new(false) };
            self.players.push(Player { owner, input, presence });
        }
    }

    fn add_relayed(&mut self, world: &World, context: &FrameContext<'_>, relayed: &RelayLog) {
        for (owner, bytes) in relayed.inputs(context.frame) {
            let Err(position) = self.players.binary_search_by_key(&owner, |player| player.owner)
            else {
                continue;
            };
            let mut input: G::Input = decode_input(&world.registry.input, bytes);
            input.visit_references(&mut |target| {
                if !world.may_be_named(*target) {
                    *target = Entity::NONE;
                }
            });
            let presence = Presence {
                range: None,
                view_rules: context.view_rules,
                lag: Lag::default(),
                lag_read: Cell::new(false),
            };
            self.players.insert(position, Player { owner, input, presence });
        }
    }
}

impl<G: Game> Runner for GameRunner<'_, G> {
    fn step(
        &mut self,
        world: &mut World,
        context: FrameContext<'_>,
        mut inputs: FrameInputs<'_>,
        deferred: &mut Deferred,
    ) {
        let frame = context.frame;
        self.players.clear();
        self.add_seated(world, &context, &mut inputs);
        self.add_relayed(world, &context, inputs.relayed);
        match self.engine.as_deref_mut() {
            Some(engine) => {
                world.note_unseen_uses();
                Step::run(engine, world, context, self.players, deferred);
            }
            None => Step::run(&mut OwnSteps(self.game), world, context, self.players, deferred),
        }
        let seats = inputs.seats.iter_mut().filter(|seat| seat.plays_in(frame));
        let presences = self.players.iter().map(|player| &player.presence);
        for (seat, presence) in seats.zip(presences.filter(|presence| presence.range.is_some())) {
            seat.note_lag_read(frame, presence.lag_read.get());
        }
    }

    fn corrected(&mut self, world: &mut World) {
        self.game.corrected(world);
        world.note_hook_ran(TypeId::of::<G>());
    }
}

impl World {
    /// Whether an Owner's reference may reach game code: it names a shared entity that is alive.
    pub(crate) fn may_be_named(&self, target: Entity) -> bool {
        self.lives.is_alive(target) && self.layout().is_some_and(|l| l.replicates(target.index()))
    }
}
