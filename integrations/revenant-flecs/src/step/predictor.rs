//! The client's side of a game whose step is a flecs pipeline.

use std::{fmt, mem, time::Duration};

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, Net, Owner, transport::Transport};

use super::{
    rules::Rules,
    stage::{self, Stage},
};
use crate::{
    Error, FlecsGame, Mirror,
    bridge::check_immediate,
    kind::Kind,
    tags::Networked,
    watching::{Touched, Written},
};

/// Runs the frames of an [`Owner`] in a flecs world, and then does what a [`Mirror`] does.
///
/// While systems run, each [`Simulated`](crate::Simulated) entity has its exact values. Between
/// updates, every entity has those of the Owner's view, to be drawn.
///
/// Echoes and singletons always have the view's values. What a system writes to them is put back after the update.
pub struct Predictor<I: Net + Default + Clone = ()> {
    // These hold queries, which must go before the world does.
    stage: Stage<I>,
    /// For each kind, where systems may have changed an Echo.
    echoes: Vec<(Touched, Option<Written>)>,
    reparented: Touched,
    /// Whether each simulated entity must be looked at, as the Owner may be another.
    is_behind: bool,
    mirror: Mirror,
}

impl<I: Net + Default + Clone> Predictor<I> {
    /// Bridges `world`, whose own new entities get indexes from
    /// [`LOCAL_IDS_FIRST`](crate::LOCAL_IDS_FIRST) up.
    pub fn new(
        world: &World,
        owner: &mut Owner<FlecsGame<I>>,
        rules: Rules<I>,
    ) -> Result<Self, Error> {
        let bridge = stage::bridge(world, owner.world_mut(), &rules)?;
        let scope = world.component_id::<Networked>();
        let watch = |kind: &Kind| {
            (Touched::new(&bridge, kind.term, scope), Written::new(world, kind, kind.writes, scope))
        };
        Ok(Self {
            stage: Stage::new(&bridge, rules),
            echoes: bridge.kinds.iter().map(watch).collect(),
            reparented: Touched::reparented(&bridge, scope),
            is_behind: false,
            mirror: Mirror::over(bridge),
        })
    }

    /// Takes the place of [`Owner::update`]. Call it outside `progress`. It does all that it can, and
    /// returns the Owner's error, or else the bridge's first.
    pub fn update(
        &mut self,
        owner: &mut Owner<FlecsGame<I>>,
        now: Duration,
        transport: &mut impl Transport,
        input: I,
    ) -> Result<(), Error> {
        let (stage, bridge) = (&mut self.stage, &self.mirror.bridge);
        check_immediate(&bridge.world, "update")?;
        if mem::take(&mut self.is_behind) {
            stage.revert(bridge, owner.world_mut());
        }
        let updated = owner.update_with(now, transport, input, &mut stage.engine(bridge, true));
        stage.catch_up(bridge, owner.world_mut());

        let mut stepped = stage.lives.hand_over(bridge, owner.view());
        stepped.reparented = self.reparented.take();
        for (touched, written) in &self.echoes {
            let mut overwritten = touched.take();
            if let Some(written) = written {
                written.find(&mut overwritten);
            }
            stepped.overwritten.push(overwritten);
        }
        let drawn = self.mirror.apply_after(owner, stepped);
        stage.lives.mark_replaced(&self.mirror.bridge);
        stage.lives.commit_before(&self.mirror.bridge, owner.horizon());
        updated.map_err(Error::from).and(stage.take_error()).and(drawn)
    }

    /// Has the next update compare everything. Call it if another Owner takes this one's place.
    pub fn resync(&mut self) {
        self.is_behind = true;
        self.stage.lives.forget_frames();
        self.mirror.resync();
    }

    /// See [`Mirror::blocked`].
    pub fn blocked(&self) -> impl Iterator<Item = Id> {
        self.mirror.blocked()
    }
}

impl<I: Net + Default + Clone> fmt::Debug for Predictor<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predictor").field("mirror", &self.mirror).finish_non_exhaustive()
    }
}
