//! The Revenant game that stands for the systems of the two schedules.

use std::{
    any::{Any, TypeId},
    fmt,
};

use bevy_ecs::prelude::*;
use revenant::{Game, Net, Step, WorldError};

use super::copying::{resources::CrossResource, values::Cross};
use crate::listing::{Copiers, Listing, MakeRoute, Register};

/// What an app lists for the step alone.
#[derive(Clone, Copy)]
pub(crate) enum Extra {
    Component(fn(&mut World) -> Box<dyn Cross>),
    Resource(fn() -> Box<dyn CrossResource>),
    /// These two have no encoding. Each is with the app's own type.
    KeptComponent(TypeId, fn(&mut World) -> Box<dyn Cross>),
    KeptResource(TypeId, fn() -> Box<dyn CrossResource>),
    /// Says that a save may go without this type.
    Rebuilt(TypeId),
    /// Drops the messages of one type.
    Message(fn() -> Box<dyn super::messages::StepMessages>),
}

impl Extra {
    /// The app's type, if it only rolls back.
    pub(crate) fn kept(self) -> Option<TypeId> {
        match self {
            Self::KeptComponent(kept, _) | Self::KeptResource(kept, _) => Some(kept),
            _ => None,
        }
    }
}

/// A game whose rules are the systems of [`GameStep`](super::GameStep) and [`ServerStep`](super::ServerStep).
/// Its types are those that the app [lists](crate::ReplicationAppExt).
///
/// `I` is what a client [gives](crate::Client::set_input) in each frame, and systems read from
/// [`Inputs`](super::Inputs).
#[derive(Clone)]
pub struct Scheduled<I = ()> {
    types: Vec<Register>,
    relay: fn(I) -> I,
}

impl<I: Net + Default + Clone> Scheduled<I> {
    /// The game with the types that the app of `world` has listed so far.
    pub fn new(world: &World) -> Self {
        let components = Listing::<Copiers>::of(world).iter().map(|listed| listed.register);
        let extras = Listing::<Extra>::of(world).iter().map(|listed| listed.register);
        let routes = Listing::<MakeRoute<Self>>::of(world).iter().map(|listed| listed.register);
        Self { types: components.chain(extras).chain(routes).collect(), relay: |input| input }
    }

    /// Has `register` set up Revenant's own world too, after the listed types.
    #[must_use]
    pub fn registering(
        mut self,
        register: fn(&mut revenant::World) -> Result<(), WorldError>,
    ) -> Self {
        self.types.push(register);
        self
    }

    /// Has `relay` clear the fields of an input that [other players](super::RelayedInputs) must not learn.
    #[must_use]
    pub fn relaying(self, relay: fn(I) -> I) -> Self {
        Self { relay, ..self }
    }
}

impl<I> fmt::Debug for Scheduled<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduled").field("types", &self.types.len()).finish_non_exhaustive()
    }
}

impl<I: Net + Default + Clone> Game for Scheduled<I> {
    type Input = I;

    fn register(world: &mut revenant::World) -> Result<(), WorldError> {
        world.component::<revenant::PredictedBy>();
        world.component::<revenant::RelayedInputs>();
        Ok(())
    }

    fn register_more(&self, world: &mut revenant::World) -> Result<(), WorldError> {
        self.types.iter().try_for_each(|register| register(world))
    }

    /// The plugins run the schedules in its place.
    fn step(&self, _: &mut revenant::World, _: &Step<'_, Self>) {}

    fn relay(&self, input: I) -> I {
        (self.relay)(input)
    }
}

pub(crate) fn is_scheduled<G: Game>(game: &G) -> bool {
    (game as &dyn Any).is::<Scheduled<G::Input>>()
}
