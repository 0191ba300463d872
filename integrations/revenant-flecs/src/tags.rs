//! The tags that say what crosses the network, and those that the bridge puts on flecs entities.

use flecs_ecs::prelude::*;
use revenant::OwnerId;

/// Marks a component, a tag or a relationship that crosses the network. On `flecs::Name` it has
/// names sent.
///
/// A component needs flecs' reflection, or else [`Replicate`](crate::Replicate), which adds this tag.
///
/// # What is sent
///
/// A program without flecs can join the match with derived types of these names and shapes.
///
/// | The tag is on | On the wire |
/// |---|---|
/// | A component with reflection | A struct with its name, without the path, and its members |
/// | A tag | A struct with no fields |
/// | A relationship | `(R, *)`, whose `pairs` is a list of `Pair { target, path, value }` |
/// | A component with the `Singleton` trait | A component of one entity that has the tag `flecs::Singletons` |
/// | `flecs::Name` | `flecs::Name(String)` |
///
/// # Members
///
/// - A number or a `bool` is sent as itself. A flecs `char` is a `u8`, and a bitmask is a `u32`.
/// - flecs' own strings and Rust's `String` are sent as `String`.
/// - An array, a flecs vector, a reflected `Vec` and a struct are sent as their parts.
/// - An enum is sent as one of its constants. A Rust enum must not set its discriminants, which `flecs_ecs` does not
///   reflect.
/// - An entity is sent as its id, or as none if it is not networked.
/// - An id, or any other opaque type, is refused.
/// - A member without reflection is not sent, and is left as it is.
///
/// # Pairs
///
/// A relationship is an entity with the trait `Relationship`, `Exclusive`, `Acyclic`, `Traversable`, `Symmetric` or
/// `Transitive`. An enum is one. Only its pairs are sent, with its own data if it has any. An entity can be sent
/// 4,096 pairs of one relationship.
///
/// - A networked target is sent by id, and the pair is added once the client has the target.
/// - A local target that has a path, as a prefab or an enum constant does, is sent by that path. The client must have
///   it too.
/// - A pair whose target is local and has no path stays on its side.
///
/// With `IsA`, each world makes the prefab's children for itself, and they get local ids. When the bridge removes
/// that pair, it deletes those of the children that have names.
#[derive(Component, Debug, Default)]
pub struct Replicated;

/// Marks an entity that is published or mirrored. The bridge adds it.
#[derive(Component, Debug, Default)]
pub struct Networked;

/// Marks an entity that the step may change: each living one under a
/// [`Simulator`](crate::Simulator), and each Predicted one under a [`Predictor`](crate::Predictor).
/// The bridge adds it.
#[derive(Component, Debug, Default)]
pub struct Simulated;

/// The player whose input drives this entity, and who predicts it. A
/// [`Simulator`](crate::Simulator) and a [`Predictor`](crate::Predictor) keep it equal to
/// [`revenant::ControlledBy`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ControlledBy(pub OwnerId);

impl From<&ControlledBy> for OwnerId {
    fn from(controlled: &ControlledBy) -> Self {
        controlled.0
    }
}

/// Has every player predict this entity. It stands for [`revenant::PredictedByAll`], as
/// [`ControlledBy`] does for its namesake.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct PredictedByAll;

/// Marks a placeholder, which keeps a replicated index off flecs' recycle list.
#[derive(Component, Debug, Default)]
pub(crate) struct Vacant;

/// Marks a local entity at a replicated index, which the bridge takes back when it is deleted.
#[derive(Component, Debug, Default)]
pub(crate) struct Borrowed;
