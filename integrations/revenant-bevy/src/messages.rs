//! The Bevy messages that the plugins read and write.

use bevy_ecs::prelude::*;
use revenant::{Change, Delivery, EventReport, Frame, Notice, OwnerId, OwnerNotice, StandbyError};

/// On a server: a [`Notice`] from the Authority, such as a join or a leave.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct ServerNotice(pub Notice);

/// A [`StandbyServer`](crate::StandbyServer) has given up, and has been removed. A new one may try again.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct StandbyEnded {
    /// Why.
    pub error: StandbyError,
}

/// On a client: an [`OwnerNotice`], such as a correction.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct ClientNotice(pub OwnerNotice);

/// On a client: the connection has ended, or was refused.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disconnected {
    /// Why, as a sentence to show the player.
    pub reason: String,
}

/// On a client: a [`Remote`](crate::Remote) entity has appeared, vanished, revived or been
/// released. By the time this is read, the plugin has spawned, disabled, enabled or despawned it.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntityChange {
    /// The Bevy entity.
    pub entity: Entity,
    /// What became of it, with its id.
    pub change: Change,
}

/// On the server of a [`Published`](crate::Published) game: what a player does. There is one for
/// each player in each of the Authority's frames.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerInput<I> {
    /// The player.
    pub owner: OwnerId,
    /// The frame that it is for.
    pub frame: Frame,
    /// The input. When one is missing, the last is repeated briefly, without its presses.
    pub input: I,
}

/// On a client: an event of the game, each time its status changes.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GameEvent<E> {
    /// The entity that it was emitted for, unless that is gone.
    pub source: Option<Entity>,
    /// The event, and how sure it is.
    pub report: EventReport<E>,
}

/// On a server: a message to send. It is reliable unless you say otherwise.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct ToClients<M> {
    /// `None` is everyone.
    pub(crate) owners: Option<Vec<OwnerId>>,
    pub(crate) message: M,
    pub(crate) delivery: Delivery,
}

impl<M> ToClients<M> {
    /// For every connected client.
    pub fn all(message: M) -> Self {
        Self { owners: None, message, delivery: Delivery::Reliable }
    }

    /// For these clients, if they are connected.
    pub fn only(owners: impl IntoIterator<Item = OwnerId>, message: M) -> Self {
        Self { owners: Some(Vec::from_iter(owners)), ..Self::all(message) }
    }

    /// Sends it at most once, in a datagram.
    #[must_use]
    pub fn unreliable(self) -> Self {
        Self { delivery: Delivery::Unreliable, ..self }
    }
}

/// On a client: a message to send. It is reliable unless you say otherwise.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct ToServer<M> {
    pub(crate) message: M,
    pub(crate) delivery: Delivery,
}

impl<M> ToServer<M> {
    /// A message that waits until the client is connected.
    pub fn new(message: M) -> Self {
        Self { message, delivery: Delivery::Reliable }
    }

    /// Sends it at most once, in a datagram.
    #[must_use]
    pub fn unreliable(self) -> Self {
        Self { delivery: Delivery::Unreliable, ..self }
    }
}

/// On a server: a message that a client sent.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FromClient<M> {
    /// Who sent it.
    pub owner: OwnerId,
    /// What it sent.
    pub message: M,
}

/// On a client: a message that the server sent.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct FromServer<M>(pub M);
