//! What the bridge refuses. flecs would abort on several of these, or corrupt its world.

use revenant::{Entity, WorldError};

use crate::{LOCAL_IDS_FIRST, hierarchy::DEPTH_MAX};

/// Why the bridge could not do something.
///
/// The bridge checks before it calls flecs, which would abort in a debug build and corrupt its world in a release
/// build.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Revenant's world refused something, such as an id from a full range.
    #[error(transparent)]
    World(#[from] WorldError),
    /// A local flecs entity has the very id of a replicated one.
    #[error(
        "{0} is replicated, but a local flecs entity has that id; it appears once that one is \
         deleted. Make the Mirror before local entities, and do not choose their ids"
    )]
    Collision(Entity),
    /// A local flecs entity has a replicated entity's index, under another version.
    #[error(
        "{replicated} is replicated, but the local flecs entity {local} has its index; it appears \
         once that one is deleted"
    )]
    VersionClash {
        /// The Authority's entity.
        replicated: Entity,
        /// The flecs world's own.
        local: Entity,
    },
    /// The id lies where flecs makes its local entities.
    #[error(
        "{0} cannot exist in flecs: indexes from {LOCAL_IDS_FIRST} up are for local entities; \
         keep the ranges of the Authority's `Layout` below that"
    )]
    IdTooLarge(Entity),
    /// The named component has the tag, but was tagged too late, or has neither reflection nor a
    /// Rust type that the bridge knows.
    #[error(
        "{0} is tagged Replicated but is not registered with the bridge; give it flecs reflection, \
         or call `world.component::<{0}>().replicate()`, before the game and the bridge are made"
    )]
    Unregistered(String),
    /// The named component is replicated in flecs, but the match does not send it.
    #[error(
        "{0} is replicated in flecs, but the game does not send it; call `replicate` before \
         `FlecsGame::new`, or tag it in your own `Game::register`"
    )]
    NotSent(String),
    /// A component is over its limit. Owners keep the last value.
    #[error("a component of {entity} was not published: {source}")]
    Value {
        /// Whose component it is.
        entity: Entity,
        /// The field and the limit.
        source: WorldError,
    },
    /// The child is left without a parent.
    #[error(
        "{child} cannot be a child of {parent} in flecs: that makes a cycle, or a hierarchy more \
         than {DEPTH_MAX} deep"
    )]
    Hierarchy {
        /// The child.
        child: Entity,
        /// The parent that the Authority gave it.
        parent: Entity,
    },
    /// The named call was made while flecs was running systems or deferring commands.
    #[error("`{0}` cannot run here, where flecs defers changes; call it between `progress` calls")]
    Deferred(&'static str),
    /// The flecs world has a bridge already.
    #[error("this flecs world has a Publisher or Mirror already; drop that one first")]
    AlreadyBridged,
    /// A component's reflection or its hints describe nothing that can be sent.
    #[error("{component} cannot be replicated: {problem}")]
    #[non_exhaustive]
    Reflection {
        /// Its name in flecs.
        component: String,
        /// What is wrong, and with which part.
        problem: String,
    },
    /// The entity is left without the pair, until flecs can take it.
    ///
    /// Its target's path is unknown, or it breaks a trait, or it closes a cycle of `Acyclic` or deleting pairs. For
    /// `IsA`, the target may also be no local prefab, or one whose children's names are taken. This is reported once.
    #[error("{entity} cannot have the pair {pair} in flecs: {problem}")]
    #[non_exhaustive]
    Pair {
        /// Whose pair it is.
        entity: Entity,
        /// The relationship's name, and the target's id or path.
        pair: String,
        /// Why not.
        problem: &'static str,
    },
    /// The entity is left without a name, until flecs can take this one.
    ///
    /// The name is invalid, or a local entity has it. This is reported once.
    #[error("{entity} cannot be named {name:?} in flecs: {problem}")]
    #[non_exhaustive]
    Name {
        /// Whose name it is.
        entity: Entity,
        /// The name that the Authority gave it.
        name: String,
        /// Why not.
        problem: &'static str,
    },
    /// The named entity was given as a pipeline of the [`Rules`](crate::Rules), and is none.
    #[error("{0} is not a pipeline; make one with `world.pipeline()`")]
    NotAPipeline(String),
    /// The update of the Authority or the Owner returned this.
    #[error(transparent)]
    Update(#[from] revenant::Error),
}

/// The first error of a pass that goes on past its errors.
#[derive(Default)]
pub(crate) struct FirstError(Option<Error>);

impl FirstError {
    pub(crate) fn note(&mut self, result: Result<(), Error>) {
        if self.0.is_none() {
            self.0 = result.err();
        }
    }

    pub(crate) fn finish(self) -> Result<(), Error> {
        self.0.map_or(Ok(()), Err)
    }
}
