//! The calls that say what each Owner sees. They take effect at the next send, and are not rolled
//! back. One that names a birth which has not committed follows that birth through replays.

use super::{Authority, interest::Viewpoint};
use crate::{
    error::Error,
    game::Game,
    id::{Entity, OwnerId, Seat},
    world::{Room, WorldError},
};

impl<G: Game> Authority<G> {
    /// Shows an entity or Construct to one Owner, whatever the other rules say.
    pub fn show(&mut self, owner: OwnerId, entity: Entity) -> Result<(), Error> {
        self.choose(owner, entity, Some(true))
    }

    /// Hides an entity or Construct from one Owner, even from its controller.
    ///
    /// If a replay makes it doubtful which birth was meant, each that might be it is hidden, with a
    /// [`Notice::HiddenInDoubt`](crate::Notice::HiddenInDoubt).
    pub fn hide(&mut self, owner: OwnerId, entity: Entity) -> Result<(), Error> {
        self.choose(owner, entity, Some(false))
    }

    /// Takes back a [`show`](Self::show) or a [`hide`](Self::hide).
    pub fn reset_visibility(&mut self, owner: OwnerId, entity: Entity) -> Result<(), Error> {
        self.choose(owner, entity, None)
    }

    fn choose(
        &mut self,
        owner: OwnerId,
        entity: Entity,
        visible: Option<bool>,
    ) -> Result<(), Error> {
        self.check_pair(owner, entity)?;
        self.parts.interest.choose(Seat::of(owner), entity, visible, self.parts.lifecycle.slots());
        Ok(())
    }

    /// A tentatively dead entity counts as there, since it may yet live again.
    pub(super) fn check_pair(&self, owner: OwnerId, entity: Entity) -> Result<(), WorldError> {
        self.check_member(owner)?;
        let exists = self.world().lives.holder(entity.index()) == Some(entity);
        exists.then_some(()).ok_or(WorldError::NoSuchEntity(entity))
    }

    /// Lets an Owner see the entities that are [in](crate::InRooms) a room.
    pub fn enter_room(&mut self, owner: OwnerId, room: Room) -> Result<(), Error> {
        self.check_member(owner)?;
        self.parts.interest.set_room(Seat::of(owner), room, true);
        Ok(())
    }

    /// Takes an Owner out of a room.
    pub fn leave_room(&mut self, owner: OwnerId, room: Room) -> Result<(), Error> {
        self.check_member(owner)?;
        self.parts.interest.set_room(Seat::of(owner), room, false);
        Ok(())
    }

    /// Says where an Owner looks from, for the [`Grid`](crate::Grid).
    pub fn set_viewpoint(&mut self, owner: OwnerId, viewpoint: Viewpoint) -> Result<(), Error> {
        match viewpoint {
            Viewpoint::Entity(entity) => self.check_pair(owner, entity)?,
            Viewpoint::Point(point) if !point.iter().all(|axis| axis.is_finite()) => {
                return Err(Error::Setting { name: "set_viewpoint", allowed: "a finite point" });
            }
            _ => self.check_member(owner)?,
        }
        self.parts.interest.set_viewpoint(Seat::of(owner), viewpoint);
        Ok(())
    }

    /// Whether an Owner could see a committed entity or Construct at the last send.
    pub fn is_visible(&self, owner: OwnerId, entity: Entity) -> bool {
        let visibility =
            self.parts.interest.visibility(Seat::of(owner), self.parts.lifecycle.slots());
        self.check_member(owner).is_ok() && visibility.sees(entity)
    }
}
