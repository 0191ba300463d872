//! The calls that say how many bytes each Owner gets, and what goes first when not everything fits.

use super::Authority;
use crate::{
    error::Error,
    game::Game,
    id::{Entity, OwnerId, Seat},
};

/// Claims are sums of weights, and must stay finite.
const WEIGHT_MAX: f32 = 1e6;

impl<G: Game> Authority<G> {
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
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # let (player, ship) = pilot(&owner);
    /// # let boss = authority.world_mut().spawn(Position(Vec2::X))?;
    /// authority.set_budget(player, Some(20_000))?;
    /// authority.set_priority(player, boss, 4.0)?;
    /// # Ok::<(), Error>(())
    /// ```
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
