//! Frames that a server has committed, run again by the systems of the step: for a recording, and on a standby.

use bevy_ecs::prelude::*;
use revenant::{Engine, Game, Step};

use super::copying::stage::Stage;
use crate::{
    BridgeError, EntityMap,
    listing::{Listing, MakeRoute},
    routes::Route,
};

/// All that runs such frames, but for Bevy's world.
pub(crate) struct Follower<G: Game> {
    /// Made for the first frame.
    pub(crate) stage: Option<Box<Stage>>,
    pub(crate) map: EntityMap,
    routes: Vec<Box<dyn Route<G>>>,
    routes_listed: usize,
}

impl<G: Game> Default for Follower<G> {
    fn default() -> Self {
        Self { stage: None, map: EntityMap::default(), routes: Vec::new(), routes_listed: 0 }
    }
}

impl<G: Game<Input: Clone>> Follower<G> {
    /// What runs this update's frames.
    pub(crate) fn engine<'a>(
        &'a mut self,
        bevy: &'a mut World,
        errors: &'a mut Vec<BridgeError>,
    ) -> impl Engine<G> + 'a {
        Following { follower: self, bevy, errors }
    }
}

/// The [`Follower`] for the length of one update.
struct Following<'a, G: Game> {
    follower: &'a mut Follower<G>,
    bevy: &'a mut World,
    errors: &'a mut Vec<BridgeError>,
}

impl<G: Game<Input: Clone>> Engine<G> for Following<'_, G> {
    fn step(&mut self, net: &mut revenant::World, step: &Step<'_, G>) {
        let Self { follower: Follower { stage, map, routes, routes_listed }, bevy, errors } = self;
        let stage = stage.get_or_insert_with(|| Box::new(Stage::new(bevy, true)));
        let listed = Listing::<MakeRoute<G>>::take(bevy, routes_listed, net, errors);
        routes.extend(listed.iter().map(|make| make()));
        stage.follow_history(bevy, net, step.frame(), map, errors);
        stage.engine(bevy, map, routes, errors).step(net, step);
    }

    fn authority_step(&mut self, net: &mut revenant::World, step: &Step<'_, G>) {
        let Self { follower: Follower { stage, map, routes, .. }, bevy, errors } = self;
        let stage = stage.as_mut().expect("`step` has run");
        stage.engine(bevy, map, routes, errors).authority_step(net, step);
    }
}
