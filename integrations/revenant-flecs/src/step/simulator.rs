//! The server's side of a game whose step is a flecs pipeline.

use std::{fmt, time::Duration};

use flecs_ecs::prelude::*;
use revenant::{Authority, Net, transport::Transport};

use super::{
    rules::Rules,
    stage::{self, Stage},
};
use crate::{
    Error, FlecsGame,
    bridge::{Bridge, check_immediate},
    ids::{Holder, LOCAL_IDS_FIRST, to_flecs},
};

/// Runs the frames of an [`Authority`] in a flecs world, and rolls that world back for a late input.
///
/// Between updates, flecs has the present. What you change there is kept through rollbacks.
///
/// Each frame compares every replicated value of every simulated entity, so no write needs `modified`.
pub struct Simulator<I: Net + Default + Clone = ()> {
    // It holds queries, which must go before the world does.
    stage: Stage<I>,
    bridge: Bridge,
}

impl<I: Net + Default + Clone> Simulator<I> {
    /// Bridges `world`, whose own new entities get indexes from [`LOCAL_IDS_FIRST`] up. The entities
    /// that the Authority has already are made in it.
    pub fn new(
        world: &World,
        authority: &mut Authority<FlecsGame<I>>,
        rules: Rules<I>,
    ) -> Result<Self, Error> {
        let net = authority.world_mut();
        let bridge = stage::bridge(world, net, &rules)?;
        bridge.singletons.spawn_holder(net)?;
        let mut stage = Stage::new(&bridge, rules);
        stage.catch_up(&bridge, net);
        Ok(Self { stage, bridge })
    }

    /// Makes a networked entity between updates, as for a level. A system calls
    /// [`FlecsStep::spawn`](crate::FlecsStep::spawn) instead.
    pub fn spawn(
        &mut self,
        authority: &mut Authority<FlecsGame<I>>,
    ) -> Result<EntityView<'_>, Error> {
        check_immediate(&self.bridge.world, "spawn")?;
        let net = authority.world_mut();
        let id = loop {
            let id = net.spawn(())?;
            if id.index() >= LOCAL_IDS_FIRST {
                net.despawn(id);
                return Err(Error::IdTooLarge(id));
            }
            if !matches!(self.bridge.guard.holder(id.index()), Holder::Local(_)) {
                break id;
            }
            // The index now rests, so the loop ends with a free one or a full range.
            net.despawn(id);
        };
        self.stage.catch_up(&self.bridge, net);
        Ok(self.bridge.world.entity_from_id(to_flecs(id)))
    }

    /// Takes the place of [`Authority::update`]. Call it outside `progress`. It does all that it can,
    /// and returns the Authority's error, or else the bridge's first.
    pub fn update(
        &mut self,
        authority: &mut Authority<FlecsGame<I>>,
        now: Duration,
        transport: &mut impl Transport,
    ) -> Result<(), Error> {
        check_immediate(&self.bridge.world, "update")?;
        let tags = self.bridge.check_tags();
        let Self { stage, bridge } = self;
        stage.take_in_outside_changes(bridge, authority.world_mut());
        let updated = authority.update_with(now, transport, &mut stage.engine(bridge, false));
        stage.catch_up(bridge, authority.world_mut());
        stage.lives.commit_before(bridge, authority.horizon());
        // No mirror waits to hear of the dead that have been deleted.
        bridge.guard.take_lost_among(|id| !stage.lives.simulates(id));
        updated.map_err(Error::from).and(tags).and(stage.take_error())
    }
}

impl<I: Net + Default + Clone> fmt::Debug for Simulator<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator").finish_non_exhaustive()
    }
}
