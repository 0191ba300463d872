//! The calls that say what each Owner gets. They take effect at the next send, and are not rolled
//! back.

use super::{Authority, Viewpoint, interest::Gaze};
use crate::{
    error::Error,
    game::Game,
    id::{Entity, OwnerId},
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
        self.core.interest.choose(owner.seat(), entity, visible, &self.core.slots);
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
        self.core.interest.set_room(owner.seat(), room, true);
        Ok(())
    }

    /// Takes an Owner out of a room.
    pub fn leave_room(&mut self, owner: OwnerId, room: Room) -> Result<(), Error> {
        self.check_member(owner)?;
        self.core.interest.set_room(owner.seat(), room, false);
        Ok(())
    }

    /// Says where an Owner looks from, for the [`Grid`](super::Grid).
    pub fn set_viewpoint(&mut self, owner: OwnerId, viewpoint: Viewpoint) -> Result<(), Error> {
        match viewpoint {
            Viewpoint::Entity(entity) => self.check_pair(owner, entity)?,
            Viewpoint::Point(point) if !point.iter().all(|axis| axis.is_finite()) => {
                return Err(Error::Setting { name: "set_viewpoint", allowed: "a finite point" });
            }
            _ => self.check_member(owner)?,
        }
        self.core.interest.set_viewpoint(owner.seat(), viewpoint);
        Ok(())
    }

    /// Whether an Owner could see a committed entity or Construct at the last send.
    pub fn is_visible(&self, owner: OwnerId, entity: Entity) -> bool {
        let gaze =
            Gaze { interest: &self.core.interest, slots: &self.core.slots, seat: owner.seat() };
        self.check_member(owner).is_ok() && gaze.may_follow(entity)
    }

    /// Sets the most bytes a second for one Owner, in place of
    /// [`Settings::budget`](super::Settings::budget). With `None` it gets what its link carries.
    pub fn set_budget(
        &mut self,
        owner: OwnerId,
        bytes_per_second: Option<u32>,
    ) -> Result<(), Error> {
        if bytes_per_second == Some(0) {
            return Err(Error::Setting { name: "set_budget", allowed: "above zero" });
        }
        self.core.members.get_mut(owner).ok_or(WorldError::NoSuchOwner(owner))?.budget =
            bytes_per_second;
        if let Some(channel) = self.core.channels.get_mut(owner.seat()) {
            channel.budget.set_rate(self.core.timing.bytes_per_send(bytes_per_second));
        }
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
        let (slot, core) = (self.core.slots.of(entity), &mut self.core);
        core.members.set_priority(owner.seat(), entity, weight, slot.is_some());
        if let Some((channel, slot)) = core.channels.get_mut(owner.seat()).zip(slot) {
            channel.priorities.set(slot, weight);
        }
        Ok(())
    }
}
