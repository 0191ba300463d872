//! The components that say who predicts or owns an entity, who sees its secrets, and how it is drawn.

use bevy_ecs::prelude::*;
use revenant::{OwnerId, Proposal};

/// On a client: this [`Remote`](crate::Remote) entity is interpolated, and not [`Predicted`](crate::Predicted).
///
/// Queries in [`GameStep`](super::GameStep) pass over it, so the client simulates only what it predicts. To read
/// such entities there too, add the filter `Allow<Echo>`. They are where they are drawn, and a change to one is undone.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Echo;

/// Has every client that sees this entity predict it, as suits a ball or a crate.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PredictedByAll;

/// The players who predict this entity, beside its controller. An empty list lets go of what a player has spawned.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct PredictedBy(pub Vec<OwnerId>);

/// Has the inputs of these players sent to whoever predicts this entity.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct RelayedInputs(pub Vec<OwnerId>);

/// The player who may [write](crate::Client::write) this entity's [`Ownable`] components, and who predicts it.
/// Insert it to grant ownership, and remove it to take that back.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnedBy(pub OwnerId);

/// A component that a player writes itself, once it is [listed](crate::ReplicationAppExt::replicate_ownable).
pub trait Ownable: Sized {
    /// The server's check of each write. It returns the value to store, or `None` to refuse.
    fn check(write: Proposal<'_, Self>) -> Option<Self>;
}

/// Says who sees this entity's `T`, which is [restricted](crate::ReplicationAppExt::replicate_restricted).
#[derive(Component, Debug)]
pub struct VisibleTo<T: 'static>(pub revenant::VisibleTo<T>);

impl<T> PartialEq for VisibleTo<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// How often an entity has [jumped](super::StepCommandsExt::jump). A move in which this changes is not drawn half way.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Jumps(pub u8);

/// Says that the server moves this entity only in one frame of this many. Clients then glide from move to move.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MovesEvery(pub u8);

/// Has this entity sent only in one frame of this many, as suits one that is far from every player.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SentEvery(pub u8);

/// The vehicle that this entity is drawn on, whichever of the two is predicted. Say where with
/// [`World::attachment`](revenant::World::attachment), in [`Scheduled::registering`](super::Scheduled::registering).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttachedTo(pub Entity);
