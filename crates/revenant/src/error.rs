//! What an Authority or an Owner refuses, or runs into.

use crate::{
    id::{Entity, OwnerId},
    timeline::Difference,
    transport::Cause,
    world::WorldError,
};

/// Why a call on an [`Authority`](crate::Authority), [`Owner`](crate::Owner) or
/// [`Host`](crate::Host) failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The world refused something.
    #[error(transparent)]
    World(#[from] WorldError),
    /// A setting is out of bounds.
    #[error("the setting `{name}` must be {allowed}")]
    Setting {
        /// The method that sets it.
        name: &'static str,
        /// Its bounds.
        allowed: &'static str,
    },
    /// An input, a command or a message is too large for the way it travels.
    #[error("{name} takes {bytes} bytes, and at most {bytes_max} can be sent this way")]
    TooLarge {
        /// Its type.
        name: &'static str,
        /// Its size, encoded.
        bytes: usize,
        /// The limit.
        bytes_max: usize,
    },
    /// The Owner's connection has ended or was refused, for this reason. It is reported once.
    /// [`Owner::cause`](crate::Owner::cause) has the cause, for a program to match. Updating with a new transport connects again.
    #[error("disconnected: {0}")]
    Disconnected(String),
    /// The call needs a connection, or a seat to play in.
    #[error("{0}")]
    NotPlaying(&'static str),
    /// Too many of an Owner's commands or messages are waiting, or they come too fast.
    #[error(
        "1,024 commands or messages, or 16 MiB, are waiting already, or they come faster than \
         the Authority allows; try again after an update"
    )]
    Backlog,
    /// A reliable message does not fit beside those that wait for an Owner. It was sent to no one.
    #[error("16 MiB of messages are waiting for {owner} already; try again after some updates")]
    #[non_exhaustive]
    OwnerBacklog {
        /// The first Owner that it does not fit for.
        owner: OwnerId,
    },
    /// The next frame has as many [commands](crate::Authority::command) as a frame takes.
    #[error("the next frame has {count_max} commands already; give the rest after an update")]
    #[non_exhaustive]
    TooManyCommands {
        /// The limit.
        count_max: usize,
    },
    /// The Authority sent an entity whose index a local entity has. They are kept apart: the
    /// local one stays, and the replicated one is left out until the local one is despawned.
    #[error(
        "the Authority sent {replicated}, but the local entity {local} has that index; \
         keep local entities in the local range"
    )]
    IdCollision {
        /// The Authority's entity.
        replicated: Entity,
        /// This Owner's own.
        local: Entity,
    },
    /// This Owner has [written](crate::Owner::write) to an entity that it does not own.
    #[error(
        "this Owner does not own {0}; ask with `Ownership::Request`, and wait for `Owner::owns`"
    )]
    NotOwned(Entity),
    /// This Owner has [written](crate::Owner::write) a component that the entity lacks.
    #[error("{entity} has no {name} to write; only the game's step can add one")]
    #[non_exhaustive]
    NoSuchComponent {
        /// The entity.
        entity: Entity,
        /// The component.
        name: &'static str,
    },
    /// The newest writes that the Authority may still lack do not fit in one datagram with this one.
    #[error(
        "over {bytes_max} bytes of writes would be on their way; write less at once, or try again after some updates"
    )]
    #[non_exhaustive]
    TooManyWrites {
        /// The limit.
        bytes_max: usize,
    },
    /// The application has had its verdict, has timed out, or has lost its link.
    #[error("the applicant is no longer waiting")]
    NotWaiting,
    /// An applicant that the game accepted could not be given a seat, and has been refused.
    #[error("the applicant was refused: {reason}")]
    #[non_exhaustive]
    NotSeated {
        /// Why, for a program to match.
        cause: Cause,
        /// Why, in words.
        reason: String,
    },
    /// The call needs a [`Standby`](crate::Standby), and none has joined.
    #[error("no standby has joined; wait for `Notice::StandbyJoined`")]
    NoStandby,
    /// The system has no random numbers to make a secret from.
    #[error("the system has no random numbers: {0}")]
    NoRandomNumbers(String),
    /// With [`Settings::check_determinism`](crate::Settings::check_determinism): a frame came out
    /// differently the second time.
    #[error("`step` is not deterministic: {0}")]
    Nondeterministic(Box<Difference>),
}

impl Error {
    pub(crate) fn check_size(
        name: &'static str,
        bytes: usize,
        bytes_max: usize,
    ) -> Result<(), Self> {
        if bytes <= bytes_max { Ok(()) } else { Err(Self::TooLarge { name, bytes, bytes_max }) }
    }
}
