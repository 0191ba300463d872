//! The components that the library itself acts on.
//!
//! Those that say who sees or predicts an entity take effect when their frame commits. Those that
//! say how it is drawn are sent only by a game that registers them, so others' schemas lack them.

use std::any::TypeId;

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

/// Declares that the Authority moves this entity only once in this many frames, from 1 to 32.
///
/// The entity is then drawn that much further in the past, and glides from one move to the next.
/// Register it with `world.component::<MovesEvery>()`, which also has it sent.
///
/// ```
/// # use revenant::{MovesEvery, World};
/// # let mut world = World::new();
/// world.component::<MovesEvery>();
/// let monster = world.spawn(MovesEvery(6))?;
/// # Ok::<(), revenant::WorldError>(())
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(name = "revenant::MovesEvery")]
pub struct MovesEvery(pub u8);

/// Counts the moves of an entity that were marked by [`Step::jump`](crate::Step::jump).
///
/// Register it with `world.component::<Jumps>()`, which also has it sent. The count wraps.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[net(name = "revenant::Jumps")]
pub struct Jumps(pub u8);

/// Has this entity drawn on another, whether each is Predicted or an Echo.
///
/// [`World::attachment`](crate::World::attachment) registers it, and says where the rider is drawn.
/// Unlike a child, a rider outlives its vehicle, and is seen with or without it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(name = "revenant::AttachedTo")]
pub struct AttachedTo(pub Entity);

/// Whether `T` says how an entity is drawn, which is of no use unless it is sent.
pub(in crate::world) fn is_for_drawing<T: 'static>() -> bool {
    [TypeId::of::<MovesEvery>(), TypeId::of::<Jumps>(), TypeId::of::<AttachedTo>()]
        .contains(&TypeId::of::<T>())
}
