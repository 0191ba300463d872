//! The tags that the bridge puts on flecs entities.

use flecs_ecs::prelude::*;

/// Marks a component type that crosses the network. [`Replicate`](crate::Replicate) adds it.
#[derive(Component, Debug, Default)]
pub struct Replicated;

/// Marks an entity that is published or mirrored. The bridge adds it.
#[derive(Component, Debug, Default)]
pub struct Networked;

/// Marks a placeholder, which keeps a replicated index off flecs' recycle list.
#[derive(Component, Debug, Default)]
pub(crate) struct Vacant;

/// Marks a local entity at a replicated index, which the bridge takes back when it is deleted.
#[derive(Component, Debug, Default)]
pub(crate) struct Borrowed;
