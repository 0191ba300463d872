//! The calls that say what each Owner gets. They take effect at the next send, and are not rolled
//! back. One that names a birth which has not committed follows that birth through replays.

use super::{Authority, interest::Viewpoint};
use crate::{
    error::Error,
    game::Game,
    id::{Entity, OwnerId, Seat},
    world::{Room, WorldError},
};

/// Claims are sums of weights, and must stay finite.
const WEIGHT_MAX: f32 = 1e6;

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
    fn check_pair(&self, owner: OwnerId, entity: Entity) -> Result<(), WorldError> {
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

    /// Sets the most bytes a second for one Owner, in place of
    /// [`Settings::budget`](crate::Settings::budget). With `None` it gets what its link carries.
    pub fn set_budget(
        &mut self,
        owner: OwnerId,
        bytes_per_second: Option<u32>,
    ) -> Result<(), Error> {
        if bytes_per_second == Some(0) {
            return Err(Error::Setting { name: "set_budget", allowed: "above zero" });
        }
        self.check_member(owner)?;
        let (sessions, mut others) = self.parts.sessions_and_others();
        sessions.set_budget(owner, bytes_per_second, &mut others);
        Ok(())
    }

    /// Favours an entity for one Owner when not everything fits.
    ///
    /// Favoured entities are spawned first, and share up to three quarters of the bytes for
    /// changes, so that each is sent at a rate in proportion to its weight. The rest goes to all
    /// entities in turn, so that none starves. A weight is at most a million, and zero ends it.
    pub fn set_priority(
        &mut self,
        owner: OwnerId,
        entity: Entity,
        weight: f32,
    ) -> Result<(), Error> {
        self.check_pair(owner, entity)?;
        if !(0.0..=WEIGHT_MAX).contains(&weight) {
            return Err(Error::Setting { name: "set_priority", allowed: "from 0 to 1,000,000" });
        }
        let parts = &mut self.parts;
        let slots = parts.lifecycle.slots();
        parts.interest.set_priority(Seat::of(owner), entity, weight, slots, &mut parts.channels);
        Ok(())
    }
}
