//! Running the step's schedules as Revenant's frames.
//!
//! Before a schedule runs, Bevy is given what the history has changed. After it, the history is given what Bevy
//! has changed: births first, then values and events, and deaths last.

use std::{cell::RefCell, time::Duration};

use bevy_ecs::{
    entity_disabling::DefaultQueryFilters, prelude::*, schedule::ScheduleLabel, world::CommandQueue,
};
use bevy_time::Time;
use revenant::{Change, Engine, Frame, Game, Owner, OwnerId, Step};
use rustc_hash::FxHashMap;

use super::{
    Echo, Extra, GameStep, Inputs, NetFrame, PredictedBy, PredictedByAll, RelayedInputs,
    ServerStep,
    births::{Births, Newborn},
    lives::{Entered, Lives},
    resources::CrossResource,
    running::Running,
    values::{Cross, Worlds, paired_component},
};
use crate::{
    BridgeError, ControlledBy, EntityMap, Hidden, InRooms, NetId, Remote,
    listing::{Copiers, Listing},
    presence,
    routes::Route,
};

/// All that the step keeps between updates.
pub(crate) struct Stage {
    is_server: bool,
    lives: Lives,
    births: Births,
    components: Vec<Box<dyn Cross>>,
    resources: Vec<Box<dyn CrossResource>>,
    /// Each drops the messages of one type.
    silencers: Vec<fn(&mut World)>,
    /// How many of the app's components, and of its other types, have been taken up.
    listed: [usize; 2],
    /// The frame that was simulated last, and the first that has never been.
    last: Option<Frame>,
    unsimulated: Frame,
    /// On a client, the frame in which each entity became Predicted, until that has committed.
    taken_over: FxHashMap<NetId, Frame>,
    /// The ids that have stopped being simulated in this update.
    left: Vec<NetId>,
    has_run_in_update: bool,
    has_warned_of_despawn: bool,
}

impl Stage {
    pub(crate) fn new(world: &mut World, is_server: bool) -> Self {
        let built_in = [
            paired_component::<ChildOf, true>,
            paired_component::<ControlledBy, true>,
            paired_component::<PredictedByAll, true>,
            paired_component::<Hidden, false>,
            paired_component::<InRooms, false>,
            paired_component::<PredictedBy, false>,
            paired_component::<RelayedInputs, false>,
        ];
        Self {
            is_server,
            lives: Lives::new(world, is_server),
            births: Births::default(),
            components: built_in.map(|make| make(world)).into(),
            resources: Vec::new(),
            silencers: Vec::new(),
            listed: [0; 2],
            last: None,
            unsimulated: Frame::default(),
            taken_over: FxHashMap::default(),
            left: Vec::new(),
            has_run_in_update: false,
            has_warned_of_despawn: false,
        }
    }

    /// Takes in what the app has done since the last update. On a client, the server's word stands.
    pub(crate) fn begin_update(
        &mut self,
        bevy: &mut World,
        net: &mut revenant::World,
        map: &mut EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        let worlds = &mut Worlds { bevy, net, map, errors };
        self.take_up_listed(worlds);
        self.has_run_in_update = false;
        self.left.clear();
        let turnover = self.lives.take_turnover(worlds);
        for entity in turnover.added.into_iter().filter(|_| self.is_server) {
            match worlds.net.spawn(()) {
                Ok(id) => {
                    self.lives.bind(entity, id, worlds);
                    self.components.iter_mut().for_each(|component| component.owe(&[entity]));
                }
                Err(cause) => worlds.errors.push(BridgeError::NotPublished { entity, cause }),
            }
        }
        for component in &mut self.components {
            if self.is_server || component.sent_name().is_none() {
                component.capture(worlds);
            }
        }
        self.capture_resources(worlds);
        for (_, id) in turnover.removed {
            self.lives.unbind(id, worlds);
            if self.is_server {
                worlds.net.despawn(id);
            } else {
                self.catch_up_at(&[id.index()], None, worlds);
            }
        }
    }

    fn take_up_listed(&mut self, worlds: &mut Worlds<'_>) {
        let Worlds { bevy, net, errors, .. } = worlds;
        for copiers in Listing::<Copiers>::take(bevy, &mut self.listed[0], net, errors) {
            self.components.push((copiers.crosser)(bevy));
        }
        for extra in Listing::<Extra>::take(bevy, &mut self.listed[1], net, errors) {
            match extra {
                Extra::Component(make) => self.components.push(make(bevy)),
                Extra::Resource(make) => self.resources.push(make()),
                Extra::Message(silence) => self.silencers.push(silence),
            }
        }
    }

    /// What runs this update's frames.
    pub(crate) fn engine<'a, G: Game<Input: Clone>>(
        &'a mut self,
        bevy: &'a mut World,
        map: &'a mut EntityMap,
        routes: &'a mut [Box<dyn Route<G>>],
        errors: &'a mut Vec<BridgeError>,
    ) -> impl Engine<G> + 'a {
        Schedules { stage: self, bevy, map, routes, errors }
    }

    /// On the server, leaves Bevy with the present.
    pub(crate) fn end_server_update(
        &mut self,
        bevy: &mut World,
        net: &mut revenant::World,
        horizon: Frame,
        map: &mut EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        let worlds = &mut Worlds { bevy, net, map, errors };
        self.catch_up(None, worlds);
        self.commit_before(horizon, worlds);
    }

    /// On a client, readies Bevy for the mirror, which draws next.
    pub(crate) fn end_client_update<G: Game>(
        &mut self,
        bevy: &mut World,
        owner: &mut Owner<G>,
        map: &mut EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        let horizon = owner.horizon();
        let appeared = Vec::from_iter(owner.changes().filter_map(|change| match change {
            Change::Appeared(id) => Some(id),
            _ => None,
        }));
        let worlds = &mut Worlds { bevy, net: owner.world_mut(), map, errors };
        let mut indexes: Vec<u32> = Vec::new();
        worlds.net.take_stale_lives(&mut indexes);
        for id in appeared {
            // The server has given the id to another birth, which must not inherit a sprite.
            let is_another = worlds.net.is_simulated(id) && !self.lives.is_unannounced(id);
            if let Some(entity) = worlds.map.entity(id).filter(|_| is_another) {
                self.lives.unbind(id, worlds);
                presence::despawn(worlds.bevy, entity);
                indexes.push(id.index());
            }
        }
        if !indexes.is_empty() {
            self.catch_up_at(&indexes, None, worlds);
        }
        self.commit_before(horizon, worlds);

        let view = owner.view();
        for &id in self.left.iter().filter(|&&id| view.contains(id) && !owner.is_predicted(id)) {
            if let Some(entity) = map.entity(id) {
                self.births.forget_undone(entity);
                self.lives.make_echo(entity, bevy);
            }
        }
        for component in
            self.components.iter_mut().filter(|component| component.sent_name().is_some())
        {
            if self.has_run_in_update {
                component.mend_echoes(bevy, view, map);
            }
        }
    }

    /// Whether the Bevy entity of an id is the step's, so that the mirror must not replace it.
    pub(crate) fn keeps(&self, id: NetId) -> bool {
        self.lives.simulates(id) || self.lives.is_unannounced(id)
    }

    /// Draws what the mirror does not know of. Returns the entities that the step has put in view.
    pub(crate) fn draw<G: Game>(
        &mut self,
        bevy: &mut World,
        owner: &Owner<G>,
        map: &EntityMap,
        queue: &mut CommandQueue,
    ) -> Vec<(NetId, Entity)> {
        let view = owner.view();
        for resource in &mut self.resources {
            resource.draw(bevy, view, map);
        }
        let announced = self.lives.take_announced(|id| view.contains(id));
        let announced =
            Vec::from_iter(announced.into_iter().filter_map(|id| Some((id, map.entity(id)?))));
        // A replay may have given an entity another id without any change to report.
        for &(id, entity) in
            announced.iter().filter(|&&(_, entity)| bevy.get::<Remote>(entity).is_some())
        {
            queue.push(move |world: &mut World| {
                presence::edit(world, entity, |e| _ = e.insert(Remote(id)))
            });
        }
        announced
    }

    fn commit_before(&mut self, horizon: Frame, worlds: &mut Worlds<'_>) {
        self.births.commit_before(horizon);
        self.lives.release_before(horizon, worlds);
        self.taken_over.retain(|_, frame| *frame >= horizon);
    }

    /// Gives Bevy what the history has changed. `frame` is the one that is about to run.
    fn catch_up(&mut self, frame: Option<Frame>, worlds: &mut Worlds<'_>) {
        let mut indexes: Vec<u32> = Vec::new();
        worlds.net.take_stale_lives(&mut indexes);
        self.catch_up_at(&indexes, frame, worlds);
    }

    fn catch_up_at(&mut self, indexes: &[u32], frame: Option<Frame>, worlds: &mut Worlds<'_>) {
        let mut entered: Vec<NetId> = Vec::new();
        for Entered { id, is_new, revived } in self.lives.follow(indexes, worlds, &mut self.left) {
            entered.push(id);
            if let Some(entity) = revived {
                self.births.forget_undone(entity);
            }
            if is_new && !self.is_server {
                self.taken_over.insert(id, frame.unwrap_or(self.unsimulated));
            }
        }
        // The history knows nothing from before that of the components that are not sent.
        let is_new = |id: NetId| {
            self.taken_over.get(&id).is_some_and(|&since| frame.is_none_or(|now| now <= since))
        };
        for component in &mut self.components {
            component.restore(worlds, &entered, &is_new);
        }
        for resource in &mut self.resources {
            resource.restore(worlds, self.is_server);
        }
        worlds.bevy.flush();
        worlds.bevy.increment_change_tick();
    }

    fn capture_resources(&mut self, worlds: &mut Worlds<'_>) {
        for resource in &mut self.resources {
            resource.capture(worlds, self.is_server);
        }
        worlds.bevy.increment_change_tick();
    }

    fn begin_frame(&mut self, frame: Frame, worlds: &mut Worlds<'_>) {
        let is_replay = frame < self.unsimulated;
        worlds.bevy.insert_resource(NetFrame { frame, is_replay });
        if self.last.replace(frame).is_some_and(|last| frame <= last) {
            self.births.undo_from(frame);
        }
        self.unsimulated = self.unsimulated.max(frame + 1);
        self.lives.note_frame(frame);
        if !std::mem::replace(&mut self.has_run_in_update, true) && !self.is_server {
            // Since the last frame, the mirror has put drawn values in place of the simulated ones.
            for component in
                self.components.iter_mut().filter(|component| component.sent_name().is_some())
            {
                component.revert(worlds);
                component.watch_echoes(worlds.bevy);
            }
        }
        self.catch_up(Some(frame), worlds);
    }

    /// Gives ids to what a schedule has spawned, in an order that does not depend on Bevy's tables: by what
    /// is sent of each. Returns the ids of the entities that Bevy has despawned itself.
    fn give_ids(
        &mut self,
        mut spawn: impl FnMut(
            &mut revenant::World,
            Option<OwnerId>,
            u16,
        ) -> Result<NetId, revenant::WorldError>,
        worlds: &mut Worlds<'_>,
    ) -> Vec<NetId> {
        let mut newborn = self.births.take_newborn(worlds.bevy);
        let turnover = self.lives.take_turnover(worlds);
        let known = rustc_hash::FxHashSet::from_iter(newborn.iter().map(|newborn| newborn.entity));
        let plain = turnover.added.into_iter().filter(|entity| !known.contains(entity));
        newborn.extend(plain.map(|entity| Newborn { entity, owner: None }));
        newborn.retain(|newborn| worlds.bevy.get_entity(newborn.entity).is_ok());

        let mut described = Vec::from_iter(
            newborn.into_iter().map(|newborn| (self.describe(newborn.entity, worlds), newborn)),
        );
        described.sort_by(|a, b| a.0.cmp(&b.0));
        let mut born: Vec<Entity> = Vec::new();
        for (description, Newborn { entity, owner }) in described {
            let kind = description.iter().fold(0, |kind: u16, (name, _)| kind.wrapping_add(*name));
            match spawn(worlds.net, owner, kind) {
                Ok(id) if !id.is_none() => {
                    self.lives.bind(entity, id, worlds);
                    born.push(entity);
                }
                // This side cannot know its id, or the range is full on both.
                result => {
                    worlds.errors.extend(
                        result.err().map(|cause| BridgeError::NotPublished { entity, cause }),
                    );
                    presence::despawn(worlds.bevy, entity);
                }
            }
        }
        for component in &mut self.components {
            component.owe(&born);
        }
        turnover.removed.into_iter().map(|(_, id)| id).collect()
    }

    /// An entity's sent components, each as a hash of its name and its bytes, by that hash.
    fn describe(&self, entity: Entity, worlds: &Worlds<'_>) -> Vec<(u16, Vec<u8>)> {
        let hash = |name: &str| {
            name.bytes().fold(0, |hash: u16, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
        };
        let sent = self.components.iter().filter_map(|component| {
            Some((hash(component.sent_name()?), component.encode(entity, worlds)?))
        });
        let mut description = Vec::from_iter(sent);
        description.sort();
        description
    }

    fn end_lives(&mut self, dying: Vec<Entity>, despawned: Vec<NetId>, worlds: &mut Worlds<'_>) {
        if !despawned.is_empty() && !std::mem::replace(&mut self.has_warned_of_despawn, true) {
            worlds.errors.push(BridgeError::PlainDespawn);
        }
        for id in despawned {
            self.lives.unbind(id, worlds);
            worlds.net.despawn(id);
        }
        for id in dying.into_iter().filter_map(|entity| worlds.map.id(entity)) {
            worlds.net.despawn(id);
        }
        self.catch_up(self.last.map(|frame| frame + 1), worlds);
    }
}

/// The [`Stage`] for the length of one update.
struct Schedules<'a, G: Game> {
    stage: &'a mut Stage,
    bevy: &'a mut World,
    map: &'a mut EntityMap,
    routes: &'a mut [Box<dyn Route<G>>],
    errors: &'a mut Vec<BridgeError>,
}

impl<G: Game<Input: Clone>> Schedules<'_, G> {
    fn run(&mut self, label: impl ScheduleLabel, net: &mut revenant::World, step: &Step<'_, G>) {
        let stage = &mut *self.stage;
        let births = RefCell::new(std::mem::take(&mut stage.births));
        let dying = RefCell::default();
        let running = Running {
            step: step.as_any(),
            net,
            map: self.map,
            components: &stage.components,
            births: &births,
            dying: &dying,
        };
        let time = time_of(step.frame(), step.seconds());
        running.during(|| run_schedule(self.bevy, label, time));
        stage.births = births.into_inner();

        let worlds = &mut Worlds { bevy: self.bevy, net, map: self.map, errors: self.errors };
        let despawned = stage.give_ids(|net, owner, kind| step.spawn_now(net, owner, kind), worlds);
        for component in &mut stage.components {
            component.capture(worlds);
        }
        stage.capture_resources(worlds);
        for route in self.routes.iter_mut() {
            route.after_schedule(step, worlds.bevy, worlds.map, worlds.errors);
        }
        stage.end_lives(dying.into_inner(), despawned, worlds);
    }

    fn end_frame(&mut self) {
        if std::mem::take(&mut self.bevy.resource_mut::<NetFrame>().is_replay) {
            for silence in &self.stage.silencers {
                silence(self.bevy);
            }
        }
    }
}

impl<G: Game<Input: Clone>> Engine<G> for Schedules<'_, G> {
    fn step(&mut self, net: &mut revenant::World, step: &Step<'_, G>) {
        let worlds = &mut Worlds { bevy: self.bevy, net, map: self.map, errors: self.errors };
        self.stage.begin_frame(step.frame(), worlds);
        self.bevy.get_resource_or_init::<Inputs<G::Input>>().fill(step, self.map);
        for route in self.routes.iter_mut() {
            route.before_frame(step, self.bevy, self.map);
        }
        self.run(GameStep, net, step);
        if !step.is_authority() {
            self.end_frame();
        }
    }

    fn authority_step(&mut self, net: &mut revenant::World, step: &Step<'_, G>) {
        self.run(ServerStep, net, step);
        self.end_frame();
    }
}

/// A clock that has just advanced by one frame, to the end of `frame`.
fn time_of(frame: Frame, seconds: f32) -> Time {
    let delta = Duration::from_secs_f32(seconds);
    let mut time = Time::default();
    time.advance_to(Duration::from_nanos((delta.as_nanos() as u64).saturating_mul(frame.number())));
    time.advance_by(delta);
    time
}

/// A query takes the default filters as it is first used, so those of this schedule pass over Echoes for good.
fn run_schedule(world: &mut World, label: impl ScheduleLabel, time: Time) {
    let mut filters = DefaultQueryFilters::empty();
    filters.register_disabling_component(world.register_component::<Echo>());
    for id in world.resource::<DefaultQueryFilters>().disabling_ids() {
        filters.register_disabling_component(id);
    }
    let filters = std::mem::replace(&mut *world.resource_mut::<DefaultQueryFilters>(), filters);
    let time = std::mem::replace(&mut *world.resource_mut::<Time>(), time);
    world.run_schedule(label);
    world.flush();
    *world.resource_mut::<Time>() = time;
    *world.resource_mut::<DefaultQueryFilters>() = filters;
}
