//! The tags that say what crosses the network, and those that the bridge puts on flecs entities.

use flecs_ecs::prelude::*;
use revenant::OwnerId;

/// Marks a component, a tag or a relationship that crosses the network. On `flecs::Name` it has
/// names sent.
///
/// A component needs flecs' reflection, or else [`Replicate`](crate::Replicate), which adds this tag.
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
