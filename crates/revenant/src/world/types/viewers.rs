//! Who may see one restricted component of one entity.

use std::{any::type_name, fmt, marker::PhantomData};

use super::built_in::Room;
use crate::{
    id::OwnerId,
    schema::{Component, Net},
};

/// What a [`VisibleTo`] says, whatever its type. The two have the same encoding.
#[derive(Net, Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Viewers {
    pub(crate) everyone: bool,
    pub(crate) controller: bool,
    pub(crate) spectators: bool,
    pub(crate) rooms: Vec<Room>,
    pub(crate) owners: Vec<OwnerId>,
}

/// Says who sees this entity's `T`, of those who see the entity. To all others it is absent.
///
/// `T` must be [restricted](crate::World::restrict). Without a `VisibleTo<T>`, only the entity's
/// controller sees it. Whoever is taken off loses sight at the next send, and whoever is added gains it
/// once the frame has committed.
///
/// ```
/// # use revenant::{Component, Room, VisibleTo, World};
/// #[derive(Component, Clone)]
/// struct Ammo(u16);
///
/// const RED_TEAM: Room = Room(1);
///
/// # let mut world = World::new();
/// world.restrict::<Ammo>()?;
/// let viewers = VisibleTo::<Ammo>::no_one().controller().room(RED_TEAM).spectators();
/// let soldier = world.spawn((Ammo(30), viewers))?;
/// # Ok::<(), revenant::WorldError>(())
/// ```
#[derive(Component)]
#[net(name = "revenant::VisibleTo")]
#[must_use]
pub struct VisibleTo<T> {
    viewers: Viewers,
    #[net(skip)]
    component: PhantomData<fn() -> T>,
}

/// From the type name of a [`VisibleTo`], that of the component which it speaks of.
pub(super) fn subject_of(name: &'static str) -> Option<&'static str> {
    name.strip_prefix(type_name::<VisibleTo<()>>().strip_suffix("()>")?)?.strip_suffix('>')
}

impl<T> VisibleTo<T> {
    /// No one, to begin with. The other methods add viewers.
    pub fn no_one() -> Self {
        Self { viewers: Viewers::default(), component: PhantomData }
    }

    /// Everyone who sees the entity, as when a card is turned over.
    pub fn everyone() -> Self {
        Self { viewers: Viewers { everyone: true, ..Viewers::default() }, component: PhantomData }
    }

    /// Adds the entity's controller. Without one, that is its owner, or else the Owner who still
    /// predicts it for having spawned it.
    pub fn controller(mut self) -> Self {
        self.viewers.controller = true;
        self
    }

    /// Adds every spectator.
    pub fn spectators(mut self) -> Self {
        self.viewers.spectators = true;
        self
    }

    /// Adds whoever has [entered](crate::Authority::enter_room) a room, such as a team's.
    pub fn room(mut self, room: Room) -> Self {
        self.viewers.rooms.push(room);
        self
    }

    /// Adds one Owner.
    pub fn owner(mut self, owner: OwnerId) -> Self {
        self.viewers.owners.push(owner);
        self
    }
}

impl<T> Clone for VisibleTo<T> {
    fn clone(&self) -> Self {
        Self { viewers: self.viewers.clone(), component: PhantomData }
    }
}

impl<T> PartialEq for VisibleTo<T> {
    fn eq(&self, other: &Self) -> bool {
        self.viewers == other.viewers
    }
}

impl<T> Eq for VisibleTo<T> {}

impl<T> fmt::Debug for VisibleTo<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VisibleTo").field(&self.viewers).finish()
    }
}
