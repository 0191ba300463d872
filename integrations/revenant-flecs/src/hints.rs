//! How a reflected component is sent, as data on its entity or on those of its members.

use flecs_ecs::prelude::*;

/// Rounds floats to multiples of this step when they are sent. On a type it holds for each float
/// in it, unless a member or an inner type has its own.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Precision(pub f64);

/// Interpolates between snapshots. On a type it holds for each float in it, and on a member for an
/// integer too.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Lerp;

/// On a member that is a string or a vector: the most bytes or elements that it may have.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaxLength(pub usize);

/// On a component: it changes in most frames, and is sent as differences. It can hold only numbers,
/// `bool`s and enums.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Frequent;

/// On a component, a tag or a relationship: only the entity's controller is sent it.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct ControllerOnly;
