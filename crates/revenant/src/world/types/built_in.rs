//! The components that the library itself acts on. Each takes effect when its frame commits.

use crate::{
    id::{Entity, OwnerId},
    schema::{Component, Net},
};

/// The Owner whose input drives this entity, and who predicts it. Change it to pass control.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ControlledBy(pub OwnerId);

impl From<&ControlledBy> for OwnerId {
    fn from(controlled: &ControlledBy) -> Self {
        controlled.0
    }
}

/// Makes every Owner that sees this entity predict it, as suits a ball.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PredictedByAll;

/// Keeps an entity from every Owner but those that predict it for themselves, and those that it
/// is [shown](crate::Authority::show) to. Spawn a secret with it, and it is never sent.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden;

/// A group of entities that an Owner sees while it has [entered](crate::Authority::enter_room).
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Room(pub u32);

/// Shows an entity only to the Owners who are in one of these rooms.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct InRooms(pub Vec<Room>);

/// Makes an entity the child of another. It is despawned with its parent, and an Owner sees it
/// when it sees the parent. Insert a new one, or call [`World::set_parent`], to change parents.
///
/// [`World::set_parent`]: crate::World::set_parent
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(immutable)]
pub struct ChildOf(pub Entity);
