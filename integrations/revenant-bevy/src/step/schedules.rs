//! Running the step's schedules as Revenant's frames.

use std::{cell::RefCell, time::Duration};

use bevy_ecs::{
    entity_disabling::DefaultQueryFilters,
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
};
use bevy_time::Time;
use revenant::{Engine, Frame, Game, OwnerId, Step};

use super::{
    AfterStep, BeforeFrame, GameStep, Inputs, OwnershipRequests, ServerStep,
    copying::{stage::Stage, values::Worlds},
    echoes::set_filters,
    running::Running,
};
use crate::{BridgeError, EntityMap, NetId, routes::Route};

impl Stage {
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
    fn run(
        &mut self,
        labels: &[InternedScheduleLabel],
        net: &mut revenant::World,
        step: &Step<'_, G>,
    ) {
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
        running.during(|| run_schedules(self.bevy, labels, time));
        stage.births = births.into_inner();

        let worlds = &mut Worlds { bevy: self.bevy, net, map: self.map, errors: self.errors };
        let lost = stage.give_ids(|net, owner, kind| step.spawn_now(net, owner, kind), worlds);
        stage.capture(worlds);
        for route in self.routes.iter_mut() {
            route.after_schedule(step, worlds.bevy, worlds.map, worlds.errors);
        }
        stage.end_lives(dying.into_inner(), lost, worlds);
    }
}

impl<G: Game<Input: Clone>> Engine<G> for Schedules<'_, G> {
    fn step(&mut self, net: &mut revenant::World, step: &Step<'_, G>) {
        let mut requests: Vec<(OwnerId, NetId)> = Vec::new();
        if self.bevy.contains_resource::<OwnershipRequests>() {
            // The game's systems grant them.
            step.settle_ownership(net, |_, owner, id| {
                requests.push((owner, id));
                false
            });
        }
        let worlds = &mut Worlds { bevy: self.bevy, net, map: self.map, errors: self.errors };
        self.stage.begin_frame(step.frame(), worlds);
        if let Some(mut held) = self.bevy.get_resource_mut::<OwnershipRequests>() {
            let known =
                requests.into_iter().filter_map(|(owner, id)| Some((owner, self.map.entity(id)?)));
            held.0.splice(.., known);
        }
        self.bevy.get_resource_or_init::<Inputs<G::Input>>().fill(step, self.map);
        for route in self.routes.iter_mut() {
            route.before_frame(step, self.bevy, self.map);
        }
        self.run(&[BeforeFrame.intern(), GameStep.intern(), AfterStep.intern()], net, step);
        if !step.is_authority() {
            self.stage.end_frame(self.bevy);
        }
    }

    fn authority_step(&mut self, net: &mut revenant::World, step: &Step<'_, G>) {
        self.run(&[ServerStep.intern(), AfterStep.intern()], net, step);
        self.stage.end_frame(self.bevy);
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

fn run_schedules(world: &mut World, labels: &[InternedScheduleLabel], time: Time) {
    let filters = set_filters(world, false);
    let time = std::mem::replace(&mut *world.resource_mut::<Time>(), time);
    for &label in labels {
        world.run_schedule(label);
        world.flush();
    }
    *world.resource_mut::<Time>() = time;
    *world.resource_mut::<DefaultQueryFilters>() = filters;
}
