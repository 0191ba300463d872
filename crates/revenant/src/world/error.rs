//! What a world refuses. A call that fails changes nothing.

use crate::{
    id::{Entity, Frame, OwnerId, RangeError},
    schema::ValueError,
};

/// Why a call on a [`World`](super::World) or a [`Step`](crate::Step) was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// A range is full, or could not be made.
    #[error(transparent)]
    Range(#[from] RangeError),
    /// A value is over a limit.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// The entity is not alive.
    #[error("entity {0} is not alive")]
    NoSuchEntity(Entity),
    /// The Owner is not in the match.
    #[error("{0} is not in the match")]
    NoSuchOwner(OwnerId),
    /// The type was never registered, or not for this use.
    #[error("{name} is not registered; call `world.{call}::<{name}>()` first")]
    Unregistered {
        /// The type.
        name: &'static str,
        /// The method of `World` that registers it.
        call: &'static str,
    },
    /// The index is alive under another version.
    #[error("cannot make {wanted} alive: {alive} holds its index; despawn it or use `set_version`")]
    VersionClash {
        /// The id that was asked for.
        wanted: Entity,
        /// The id that is alive.
        alive: Entity,
    },
    /// The id cannot be chosen by hand.
    #[error("the id {entity} cannot be chosen: {why}")]
    Reserved {
        /// The id.
        entity: Entity,
        /// What holds it.
        why: &'static str,
    },
    /// The set-up of the named type is fixed.
    #[error(
        "how {0} is sent is fixed once an Authority or Owner exists; set it in `Game::register`"
    )]
    Sealed(String),
    /// The named component already has a tag that rules this one out.
    #[error("{name} cannot be tagged {wanted}: it is {has}")]
    TagClash {
        /// The component.
        name: String,
        /// The tag it has.
        has: &'static str,
        /// The tag that was asked for.
        wanted: &'static str,
    },
    /// The named tag was used as an ordinary component.
    #[error("{0} is a tag for component types; use `world.component::<T>().add::<{0}>()`")]
    TagAsComponent(String),
    /// Two types that are sent or recorded have the same name.
    #[error("two types that are sent are named {0}; rename one with `#[net(name = \"...\")]`")]
    NameClash(String),
    /// A `Local` component was used in `step`.
    #[error("{0} is Local, so `step` cannot use it; add it from outside `step`")]
    LocalInStep(String),
    /// The second entity is the first, or a descendant of it.
    #[error("{0} cannot be a child of {1}, which descends from it")]
    Cycle(Entity, Entity),
    /// History does not hold the frame.
    #[error("frame {0} is not in the history: it is committed, or was never a checkpoint")]
    NotInHistory(Frame),
    /// An Authority or an Owner runs this world's history and ids.
    #[error("`{0}` is for a world of your own; here the Authority or Owner does that")]
    Managed(&'static str),
    /// A [`RuntimeType`](crate::RuntimeType) was never registered for this use.
    #[error("{name} is not registered as `{role}`; register it with the game's other types")]
    #[non_exhaustive]
    Undescribed {
        /// The type.
        name: &'static str,
        /// What it was used as.
        role: &'static str,
    },
    /// An input was described at run time, and the game's input is not a [`RuntimeInput`](crate::RuntimeInput).
    #[error("`runtime_input` describes a `RuntimeInput`; make that the game's `Input`")]
    NotRuntimeInput,
    /// The world has as many component types as it can hold.
    #[error("a world holds at most 1,023 component types")]
    TooManyTypes,
}
