//! The Revenant game that stands for a game whose rules run in Bevy.

use std::{any::Any, fmt, marker::PhantomData};

use bevy_ecs::prelude::*;
use revenant::{Game, Net, Step, WorldError};

use crate::{
    PlayerInput,
    listing::{Copiers, Listing, MakeRoute, Register},
};

/// A game whose rules are Bevy systems on the server. Its types are those that the app
/// [lists](crate::ReplicationAppExt), and nothing in it is predicted or rolled back.
///
/// `I` is what a client [gives](crate::Client::set_input) in each frame, and the server reads as
/// [`PlayerInput`].
///
/// Resources are not sent. A hosting player draws the server's own world, and needs no `Client`.
///
/// A player is sent exact values of the entities that are `ControlledBy` them. Those are smoothed, and each change
/// gives a `Corrected` notice.
pub struct Published<I = ()> {
    types: Vec<Register>,
    input: PhantomData<I>,
}

/// A resource of the Authority's world: the inputs that Bevy has yet to be given.
#[derive(Clone)]
pub(crate) struct Heard<I>(pub(crate) Vec<PlayerInput<I>>);

impl<I: Net + Default + Clone> Published<I> {
    /// The game with the types that the app of `world` has listed so far.
    pub fn new(world: &World) -> Self {
        let components = Listing::<Copiers>::of(world).iter().map(|listed| listed.register);
        let routes = Listing::<MakeRoute<Self>>::of(world).iter().map(|listed| listed.register);
        Self { types: components.chain(routes).collect(), input: PhantomData }
    }
}

impl<I> Clone for Published<I> {
    fn clone(&self) -> Self {
        Self { types: self.types.clone(), input: PhantomData }
    }
}

impl<I> fmt::Debug for Published<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Published").field("types", &self.types.len()).finish()
    }
}

impl<I: Net + Default + Clone> Game for Published<I> {
    type Input = I;

    fn register(world: &mut revenant::World) -> Result<(), WorldError> {
        // It is emptied in each update, so a save loses nothing of it.
        world.rebuild::<Heard<I>>(|_| {})
    }

    fn register_more(&self, world: &mut revenant::World) -> Result<(), WorldError> {
        self.types.iter().try_for_each(|register| register(world))
    }

    fn step(&self, _: &mut revenant::World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut revenant::World, step: &Step<'_, Self>) {
        let Some(Heard(heard)) = world.resource_mut::<Heard<I>>() else { return };
        let frame = step.frame();
        let hear = |owner| PlayerInput { owner, frame, input: step.input(owner).clone() };
        heard.extend(step.owners().map(hear));
    }
}

pub(crate) fn is_published<G: Game>(game: &G) -> bool {
    (game as &dyn Any).is::<Published<G::Input>>()
}
