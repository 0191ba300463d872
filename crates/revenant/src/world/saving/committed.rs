//! The world as no rollback can change it any more.

use std::fmt;

use crate::{
    id::{COMPONENTS, Entity, Epoch, Frame, is_construct},
    schema::Component,
    world::{Construct, World},
};

/// The Authority's world as its horizon begins, from [`Authority::committed`](crate::Authority::committed).
///
/// Read it for whatever must not be taken back, such as a score that goes to a database.
///
/// ```
/// # use {doc_game::*, revenant::*};
/// # let (mut authority, mut owner, mut link) = playing();
/// # let (player, ship) = pilot(&owner);
/// let committed = authority.committed();
/// for (ship, health) in committed.iter::<Health>() {
///     println!("as of frame {}, {ship} has {} for certain", committed.frame(), health.0);
/// }
/// ```
#[derive(Clone, Copy)]
pub struct CommittedWorld<'a> {
    world: &'a World,
    frame: Frame,
}

impl fmt::Debug for CommittedWorld<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommittedWorld").field("frame", &self.frame).finish_non_exhaustive()
    }
}

impl<'a> CommittedWorld<'a> {
    pub(crate) fn new(world: &'a World, frame: Frame) -> Self {
        Self { world, frame }
    }

    fn epoch(self) -> Epoch {
        Epoch::outside(self.frame)
    }

    /// The first frame that has not committed. This is the world after the one before.
    pub fn frame(self) -> Frame {
        self.frame
    }

    /// Whether an entity or Construct is alive.
    pub fn contains(self, entity: Entity) -> bool {
        self.world.lives.life_at(entity, self.epoch()).is_some()
    }

    /// A component of a living entity. `Local` components never commit, and are not given.
    pub fn get<T: Component>(self, entity: Entity) -> Option<&'a T> {
        let column = self.world.column_to_read::<T>()?;
        if self.world.components.is_local(column) || !self.contains(entity) {
            return None;
        }
        self.world.column::<T>()?.get_at(entity.index(), self.epoch())
    }

    /// The value of a living Construct.
    pub fn resolve<T: Component>(self, construct: Construct<T>) -> Option<&'a T> {
        self.get(construct.id())
    }

    /// The resource of this type.
    pub fn resource<T: Clone + Send + Sync + 'static>(self) -> Option<&'a T> {
        self.world.resources.get_at(self.epoch())
    }

    /// The living entities and Constructs, in id order.
    fn living(self) -> impl Iterator<Item = Entity> {
        let mut living = Vec::from_iter(self.world.lives.holders().filter(|&id| self.contains(id)));
        living.sort_unstable();
        living.into_iter().filter(|id| !COMPONENTS.contains(&id.index()))
    }

    /// The living entities, in id order.
    pub fn entities(self) -> impl Iterator<Item = Entity> {
        self.living().filter(|id| !is_construct(id.index()))
    }

    /// Each living entity or Construct that has a `T`, in id order.
    pub fn iter<T: Component>(self) -> impl Iterator<Item = (Entity, &'a T)> {
        self.living().filter_map(move |id| Some((id, self.get(id)?)))
    }

    /// What [`World::checksum`] gave when this was the present.
    pub fn checksum(self) -> u64 {
        self.world.checksum_at(Some(self.epoch()))
    }
}
