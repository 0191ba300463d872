//! Keeping the flecs world and Revenant's history alike around each frame.
//!
//! After a pipeline, the history is given births first, then parents, values and events, and deaths
//! last. What that sets off, such as the death of a child, then comes back to flecs.

use std::mem;

use flecs_ecs::prelude::*;
use revenant::{ChildOf, Engine, Entity as Id, Net, Step};

use super::{
    drafts::{self, Draft},
    frame::{Requests, lend},
    lives::{Birth, Lives},
    rules::Rules,
};
use crate::{
    Error, FlecsGame,
    bridge::Bridge,
    capture::{Capture, Compare, Pass},
    error::FirstError,
    hierarchy::{Parents, networked_parent},
    ids::{Versions, from_flecs, networked},
    kind::{self, Source},
    references::Drafts,
    tags::Simulated,
    writer::Writer,
};

/// All that the step keeps between updates.
pub(super) struct Stage<I: Net + Default + Clone> {
    rules: Rules<I>,
    pub(super) lives: Lives,
    capture: Capture,
    writer: Writer,
    parents: Parents,
    /// The systems that flecs leaves out of pipelines, as nothing has matched them yet.
    idle_systems: Query<()>,
    errors: FirstError,
}

/// A bridge that also copies who predicts each entity.
pub(super) fn bridge<I: Net + Default + Clone>(
    world: &World,
    net: &mut revenant::World,
    rules: &Rules<I>,
) -> Result<Bridge, Error> {
    rules.check(world)?;
    // The step changes versions only between pipelines, where flecs allows it.
    let mut bridge = Bridge::new(world, net, Versions::Distant)?;
    bridge.kinds.extend(kind::built_in(world));
    Ok(bridge)
}

impl<I: Net + Default + Clone> Stage<I> {
    pub(super) fn new(bridge: &Bridge, rules: Rules<I>) -> Self {
        let world = &bridge.world;
        Self {
            rules,
            lives: Lives::default(),
            // A write that flecs' change detection missed would not roll back.
            capture: Capture::new(bridge, world.component_id::<Simulated>(), Compare::All),
            writer: Writer::default(),
            parents: Parents::default(),
            idle_systems: world
                .query::<()>()
                .with(flecs::system::System::ID)
                .with(flecs::Empty::ID)
                .build(),
            errors: FirstError::default(),
        }
    }

    /// What runs the frames of one update. If the mirror `has_drawn` over the simulated values, they
    /// are put back before the first.
    pub(super) fn engine<'a>(&'a mut self, bridge: &'a Bridge, has_drawn: bool) -> Frames<'a, I> {
        Frames { stage: self, bridge, has_drawn, is_replay: false }
    }

    /// The first error since the last call.
    pub(super) fn take_error(&mut self) -> Result<(), Error> {
        mem::take(&mut self.errors).finish()
    }

    /// Gives flecs what the history has changed.
    pub(super) fn catch_up(&mut self, bridge: &Bridge, net: &mut revenant::World) {
        self.catch_up_with(bridge, net, Vec::new());
    }

    /// The same, and undoes all that has been done to the simulated entities in flecs.
    pub(super) fn revert(&mut self, bridge: &Bridge, net: &mut revenant::World) {
        for id in bridge.guard.take_lost_among(|id| self.lives.simulates(id)) {
            bridge.reclaim(id);
        }
        self.catch_up_with(bridge, net, self.lives.indexes().collect());
    }

    fn catch_up_with(&mut self, bridge: &Bridge, net: &mut revenant::World, mut indexes: Vec<u32>) {
        net.take_stale_lives(&mut indexes);
        let mut whole = self.lives.follow(bridge, net, indexes, &mut self.errors);
        let mut stale = whole.clone();
        net.take_stale::<ChildOf>(&mut stale);
        self.parents.note(stale.drain(..));
        // A move may cost an entity its name.
        whole.extend(self.parents.write(&bridge.world, Source::World(net), &mut self.errors));
        for (position, kind) in bridge.kinds.iter().enumerate() {
            stale.clone_from(&whole);
            kind.copier.take_stale(net, &mut stale);
            stale.sort_unstable();
            stale.dedup();
            self.writer.write(bridge, Source::World(net), position, &stale);
        }
        self.writer.finish(bridge, Source::World(net), &mut self.errors);
        bridge.singletons.restore(&bridge.world, net, &mut self.errors);
    }

    /// On the server, gives the history what the game has done to flecs since the last update.
    pub(super) fn take_in_outside_changes(&mut self, bridge: &Bridge, net: &mut revenant::World) {
        self.catch_up(bridge, net);
        let deleted = self.capture(bridge, net, &Drafts::new());
        self.end_lives(bridge, net, deleted);
    }

    /// Gives the history what flecs has changed, and returns the entities that it has deleted.
    fn capture(&mut self, bridge: &Bridge, net: &mut revenant::World, drafts: &Drafts) -> Vec<Id> {
        let mut lost = bridge.guard.take_lost_among(|id| self.lives.simulates(id));
        lost.retain(|&id| {
            bridge.reclaim(id);
            let Some(cleared) = networked(&bridge.world, id) else { return true };
            cleared.add(Simulated::id());
            self.capture.note_whole(id);
            false
        });
        let pass = &mut Pass { bridge, net, drafts, errors: &mut self.errors };
        self.capture.parents(pass, |id| self.parents.is_due(id));
        self.capture.values(pass, |position, id| self.writer.is_unfinished(position, id));
        // Where flecs refers to a draft, it has yet to be given the id.
        if drafts.is_empty() {
            bridge.kinds.iter().for_each(|kind| kind.copier.forget_stale(net));
        }
        lost
    }

    fn end_lives(&mut self, bridge: &Bridge, net: &mut revenant::World, dying: Vec<Id>) {
        dying.into_iter().for_each(|id| _ = net.despawn(id));
        self.catch_up(bridge, net);
        // The pairs whose targets have died go in the same frame.
        let pass = &mut Pass { bridge, net, drafts: &Drafts::new(), errors: &mut self.errors };
        self.capture
            .additions_and_removals(pass, |position, id| self.writer.is_unfinished(position, id));
    }

    /// A system that wakes up during a run has flecs build the pipeline again, and go on after the last
    /// system that has run since `progress`. In all but the first frame, that skips systems.
    fn wake_systems(&self, world: &World) {
        let mut idle = Vec::new();
        self.idle_systems.each_entity(|system, ()| idle.push(system.id()));
        for system in idle {
            world.entity_from_id(system).remove(flecs::Empty::ID);
        }
    }

    /// Spawns an entity in the history for each draft. One that this side cannot spawn has no id.
    fn give_ids(
        &mut self,
        bridge: &Bridge,
        net: &mut revenant::World,
        step: &Step<'_, FlecsGame<I>>,
        requested: Vec<Draft>,
    ) -> (Drafts, Vec<(Entity, Id, Birth)>) {
        let (mut drafts, mut born) = (Drafts::new(), Vec::new());
        for (draft, kind) in drafts::in_order(bridge, net, requested) {
            let id = step.spawn_now(net, draft.owner, kind).unwrap_or_else(|error| {
                self.errors.note(Err(error.into()));
                Id::NONE
            });
            drafts.insert(draft.entity, id);
            if !id.is_none() {
                born.push((draft.entity, id, Birth { frame: step.frame(), kind }));
            }
        }
        let pass = &mut Pass { bridge, net, drafts: &drafts, errors: &mut self.errors };
        for &(draft, id, _) in &born {
            let draft = bridge.world.entity_from_id(draft);
            pass.publish_whole(draft, id);
            pass.publish_parent(draft, id);
        }
        (drafts, born)
    }
}

/// The [`Stage`] for the length of one update.
pub(super) struct Frames<'a, I: Net + Default + Clone> {
    stage: &'a mut Stage<I>,
    bridge: &'a Bridge,
    /// Until the first frame.
    has_drawn: bool,
    is_replay: bool,
}

impl<I: Net + Default + Clone> Frames<'_, I> {
    fn run(&mut self, pipeline: Entity, net: &mut revenant::World, step: &Step<'_, FlecsGame<I>>) {
        let (stage, bridge) = (&mut *self.stage, self.bridge);
        let world = &bridge.world;
        stage.wake_systems(world);
        let run = || world.run_pipeline_time(pipeline, step.seconds());
        let Requests { drafts, despawns, events } =
            lend(step, net, &stage.rules, self.is_replay, run);

        let (drafts, mut born) = stage.give_ids(bridge, net, step, drafts);
        let mut dying = stage.capture(bridge, net, &drafts);
        for emit in events {
            stage.errors.note(emit(step, &drafts).map_err(Error::from));
        }
        dying.extend(
            despawns
                .into_iter()
                .map(|entity| drafts.get(&entity).copied().unwrap_or(from_flecs(entity))),
        );
        // As in Revenant's own step, a child that is spawned under a dead parent dies too.
        dying.extend(born.iter().filter_map(|&(draft, id, _)| {
            let parent = networked_parent(world.entity_from_id(draft))?;
            (!net.is_alive(from_flecs(parent))).then_some(id)
        }));
        // The order of deaths decides that in which their ids are used again.
        dying.sort_unstable();

        born.retain(|&(_, id, birth)| stage.lives.give_birth(bridge, id, birth));
        for &(draft, id, _) in &born {
            drafts::copy_local_components(bridge, draft, id, &drafts);
        }
        let names = drafts::discard(bridge, &drafts);
        if !drafts.is_empty() {
            // This gives back the pairs that had drafts for targets, so it must precede the deaths.
            stage.catch_up(bridge, net);
        }
        for (id, name) in names {
            if let Some(entity) = networked(world, id) {
                drafts::restore_local_name(entity, &name);
            }
        }
        stage.end_lives(bridge, net, dying);
    }
}

impl<I: Net + Default + Clone> Engine<FlecsGame<I>> for Frames<'_, I> {
    fn step(&mut self, net: &mut revenant::World, step: &Step<'_, FlecsGame<I>>) {
        self.is_replay = self.stage.lives.begin_frame(step.frame());
        if mem::take(&mut self.has_drawn) {
            self.stage.revert(self.bridge, net);
        } else {
            self.stage.catch_up(self.bridge, net);
        }
        self.run(self.stage.rules.pipeline, net, step);
    }

    fn authority_step(&mut self, net: &mut revenant::World, step: &Step<'_, FlecsGame<I>>) {
        if let Some(pipeline) = self.stage.rules.authority_pipeline {
            self.run(pipeline, net, step);
        }
    }
}
