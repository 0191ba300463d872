//! What the bridge refuses, or runs into.

use bevy_ecs::prelude::*;

/// Why something could not be set up, published or sent.
///
/// A call returns it. One that arises inside the plugins' systems is logged, and written as a Bevy
/// message.
#[derive(Message, Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BridgeError {
    /// The Authority or the Owner refused something.
    #[error(transparent)]
    Revenant(#[from] revenant::Error),
    /// The app lacks the named plugin, or has it for another game type only.
    #[error("add `{0}` to the app first")]
    MissingPlugin(&'static str),
    /// The app lists a type that the game does not send in that way.
    #[error(
        "the game does not send {0} as the app lists it; list it before the game is made, or \
         register it in `Game::register`"
    )]
    Unregistered(&'static str),
    /// The entity is gone, or lacks [`Replicate`](crate::Replicate).
    #[error("entity {0} is not replicated: it is gone, or lacks `Replicate`")]
    NotReplicated(Entity),
    /// An entity or one of its components could not be published. Clients keep the last value.
    #[error("entity {entity} cannot be published: {cause}")]
    NotPublished {
        /// The Bevy entity.
        entity: Entity,
        /// The limit that it is over, or the range that is full.
        cause: revenant::WorldError,
    },
    /// A system of the step has used Bevy's own despawn on a replicated entity. It is reported once.
    #[error(
        "a replicated entity was despawned in the step with Bevy's `despawn`; that is sent, but a rollback can \
         revive it only with its listed components. Use `commands.despawn_replicated`"
    )]
    PlainDespawn,
}

impl From<revenant::WorldError> for BridgeError {
    fn from(error: revenant::WorldError) -> Self {
        Self::Revenant(error.into())
    }
}

/// Why a match could not be saved or resumed, or cannot have a standby.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SavingError {
    /// The app rolls back types that are neither saved nor rebuilt.
    #[error(
        "the match has state that would be lost: `{}`; list each on the app with `save_component`, \
         `save_resource` or `rebuild`",
        names.join("`, `")
    )]
    #[non_exhaustive]
    Unsaved {
        /// The name of each type.
        names: Vec<&'static str>,
    },
    /// The Authority could not write the save, or could not load it.
    #[error(transparent)]
    Revenant(#[from] revenant::SaveError),
    /// The app is not set up for this game.
    #[error(transparent)]
    Bridge(#[from] BridgeError),
}

pub(crate) fn report(world: &mut World, errors: &mut Vec<BridgeError>) {
    for error in errors.drain(..) {
        let level =
            if error == BridgeError::PlainDespawn { log::Level::Warn } else { log::Level::Error };
        log::log!(level, "{error}");
        world.write_message(error);
    }
}
