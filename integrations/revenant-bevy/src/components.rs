//! The Bevy components that the plugins act on, or put there.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use revenant::{OwnerId, Room};

use crate::NetId;

/// On a server: sends this entity to clients, with those of its components that the app
/// [lists](crate::ReplicationAppExt). Removing it despawns the entity for them.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Replicate;

/// The Owner that an entity belongs to, on both sides. That Owner alone is sent the components
/// that are [for the controller](crate::ReplicationAppExt::replicate_to_controller), and has the
/// entity as [`Predicted`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ControlledBy(pub OwnerId);

impl From<&ControlledBy> for OwnerId {
    fn from(controlled: &ControlledBy) -> Self {
        controlled.0
    }
}

/// On a server: keeps an entity from every client but its controller and those that it is
/// [shown](crate::Server::show) to.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden;

/// On a server: shows an entity only to the clients that have
/// [entered](revenant::Authority::enter_room) one of these rooms.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct InRooms(pub Vec<Room>);

/// On a client: this entity mirrors one of the server's, or a Construct.
///
/// It is inserted after the entity's other components, so an observer of `On<Add, Remote>` finds
/// them all.
#[derive(Component, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct Remote(pub(crate) NetId);

impl Remote {
    /// The id that every machine knows the entity by.
    pub fn id(&self) -> NetId {
        self.0
    }
}

/// On a client: this entity is simulated ahead. Any other [`Remote`] one is interpolated.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Predicted;

/// A Revenant component that is no Bevy component, as [`mirror`](crate::ReplicationAppExt::mirror)
/// puts it on an entity.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mirrored<T: Send + Sync + 'static>(pub T);

impl<T: Send + Sync + 'static> Deref for Mirrored<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
