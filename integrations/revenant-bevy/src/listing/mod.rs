//! What an app lists to be sent. A server or a client makes its copiers and routes from the list.

mod calls;

use std::any::TypeId;

use bevy_app::App;
use bevy_ecs::prelude::*;
pub use calls::{BuiltIn, ReplicationAppExt};
use revenant::{Game, WorldError};

use crate::{
    BridgeError,
    mirror::{Reflect, reflector},
    pairing::Pairing,
    publish::{Publish, publisher},
    routes::Route,
    step::{Cross, Extra, paired_component},
};

pub(crate) type Register = fn(&mut revenant::World) -> Result<(), WorldError>;

/// One listed type.
pub(crate) struct Listed<T> {
    key: TypeId,
    name: &'static str,
    pub(crate) register: Register,
    /// Whether the world of a running game, which takes no new type, sends this one.
    is_sent: fn(&mut revenant::World) -> bool,
    makes: T,
}

#[derive(Clone, Copy)]
pub(crate) struct Copiers {
    pub(crate) publisher: fn(&mut World) -> Box<dyn Publish>,
    pub(crate) reflector: fn(&mut World) -> Box<dyn Reflect>,
    pub(crate) crosser: fn(&mut World) -> Box<dyn Cross>,
}

impl Copiers {
    fn of<P: Pairing, const IS_SENT: bool>() -> Self {
        Self {
            publisher: publisher::<P>,
            reflector: reflector::<P>,
            crosser: paired_component::<P, IS_SENT>,
        }
    }
}

pub(crate) type MakeRoute<G> = fn() -> Box<dyn Route<G>>;

/// The listed components, or the messages and events of one game. It only grows.
#[derive(Resource)]
pub(crate) struct Listing<T: Copy + Send + Sync + 'static>(Vec<Listed<T>>);

impl<T: Copy + Send + Sync + 'static> Listing<T> {
    pub(crate) fn of(world: &World) -> &[Listed<T>] {
        world.get_resource::<Self>().map_or(&[], |listing| &listing.0)
    }

    /// What the types after the first `taken` make. One that `game` does not send is an error.
    pub(crate) fn take(
        world: &World,
        taken: &mut usize,
        game: &mut revenant::World,
        errors: &mut Vec<BridgeError>,
    ) -> Vec<T> {
        let new = Self::of(world).get(*taken..).unwrap_or_default();
        *taken += new.len();
        let (sent, unsent): (Vec<_>, Vec<_>) = new.iter().partition(|one| (one.is_sent)(game));
        errors.extend(unsent.iter().map(|listed| BridgeError::Unregistered(listed.name)));
        sent.iter().map(|listed| listed.makes).collect()
    }

    fn add(app: &mut App, listed: Listed<T>) -> &mut App {
        let mut listing = app.world_mut().get_resource_or_insert_with(|| Self(Vec::new()));
        if listing.0.iter().all(|other| other.key != listed.key) {
            listing.0.push(listed);
        }
        app
    }
}

impl Listing<Extra> {
    /// Lists a type that is saved, in place of any listing of it that only rolls back.
    fn add_saved(app: &mut App, listed: Listed<Extra>) -> &mut App {
        if let Some(mut listing) = app.world_mut().get_resource_mut::<Self>() {
            let is_replaced = |other: &&mut Listed<Extra>| {
                other.key == listed.key && other.makes.kept().is_some()
            };
            if let Some(kept) = listing.0.iter_mut().find(is_replaced) {
                *kept = listed;
                return app;
            }
        }
        Self::add(app, listed)
    }
}

/// The names of the listed types that roll back, and are neither saved nor rebuilt.
pub(crate) fn unsaved(world: &World) -> Vec<&'static str> {
    let extras = Listing::<Extra>::of(world);
    let is_rebuilt = |kept: TypeId| {
        extras
            .iter()
            .any(|listed| matches!(listed.makes, Extra::Rebuilt(rebuilt) if rebuilt == kept))
    };
    let is_lost =
        |listed: &&Listed<Extra>| listed.makes.kept().is_some_and(|kept| !is_rebuilt(kept));
    extras.iter().filter(is_lost).map(|listed| listed.name).collect()
}

/// Fails if the app lists a type that `game` does not send.
pub(crate) fn check<G: Game>(world: &World, game: &mut revenant::World) -> Result<(), BridgeError> {
    let mut errors = Vec::new();
    Listing::<Copiers>::take(world, &mut 0, game, &mut errors);
    Listing::<MakeRoute<G>>::take(world, &mut 0, game, &mut errors);
    errors.into_iter().next().map_or(Ok(()), Err)
}
