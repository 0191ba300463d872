//! A recording, played by the systems of the step.

use std::fmt;

use bevy_ecs::prelude::*;
use revenant::{Engine, Frame, Net, RecordingError, Replay, Step};

use super::{Scheduled, stage::Stage, values::Worlds};
use crate::{
    BridgeError, EntityMap,
    error::report,
    listing::{Listing, MakeRoute},
    routes::Route,
};

/// Plays a [recording](revenant::Authority::record) of a [`Scheduled`] game into a Bevy world.
///
/// The app has the [`PublishPlugin`](crate::PublishPlugin) and the game's rules, as the server did. It has no
/// [`Server`](crate::Server), and spawns nothing with [`Replicate`](crate::Replicate): the recording has all that.
/// Update it once first, if its `Startup` builds a level.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use revenant::{Frame, RecordingError};
/// use revenant_bevy::step::{Playback, Scheduled};
///
/// /// The first frame in which this build's rules give another world.
/// fn verify(world: &mut World, recording: Vec<u8>) -> Result<Option<Frame>, RecordingError> {
///     let mut playback: Playback = Playback::new(Scheduled::new(world), recording)?;
///     playback.advance_to(world, playback.replay().frames().end)?;
///     Ok(playback.replay().first_difference())
/// }
/// ```
#[derive(Resource)]
pub struct Playback<I: Net + Default + Clone = ()> {
    replay: Box<Replay<Scheduled<I>>>,
    parts: Parts<I>,
}

/// All that runs the frames, but for Bevy's world.
struct Parts<I: Net + Default + Clone> {
    stage: Option<Box<Stage>>,
    map: EntityMap,
    routes: Vec<Box<dyn Route<Scheduled<I>>>>,
    routes_listed: usize,
    errors: Vec<BridgeError>,
}

impl<I: Net + Default + Clone> Playback<I> {
    /// Opens a recording, before its first frame.
    pub fn new(game: Scheduled<I>, bytes: impl Into<Vec<u8>>) -> Result<Self, RecordingError> {
        let parts = Parts {
            stage: None,
            map: EntityMap::default(),
            routes: Vec::new(),
            routes_listed: 0,
            errors: Vec::new(),
        };
        Ok(Self { replay: Box::new(Replay::new(game, bytes)?), parts })
    }

    /// Runs the frames before `frame` that have not run yet. To go back, start again in a new world.
    pub fn advance_to(&mut self, world: &mut World, frame: Frame) -> Result<(), RecordingError> {
        let frame = frame.max(self.replay.present());
        let played =
            self.replay.seek_with(frame, &mut Recorded { parts: &mut self.parts, bevy: world });
        report(world, &mut self.parts.errors);
        played
    }

    /// The recording's frames, and whether they have matched so far.
    pub fn replay(&self) -> &Replay<Scheduled<I>> {
        &self.replay
    }

    /// The ids of the entities that it has spawned.
    pub fn entities(&self) -> &EntityMap {
        &self.parts.map
    }
}

impl<I: Net + Default + Clone> fmt::Debug for Playback<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback").field("replay", &self.replay).finish_non_exhaustive()
    }
}

struct Recorded<'a, I: Net + Default + Clone> {
    parts: &'a mut Parts<I>,
    bevy: &'a mut World,
}

impl<I: Net + Default + Clone> Engine<Scheduled<I>> for Recorded<'_, I> {
    fn step(&mut self, net: &mut revenant::World, step: &Step<'_, Scheduled<I>>) {
        let Parts { stage, map, routes, routes_listed, errors } = &mut *self.parts;
        let stage = stage.get_or_insert_with(|| Box::new(Stage::new(self.bevy, true)));
        let listed =
            Listing::<MakeRoute<Scheduled<I>>>::take(self.bevy, routes_listed, net, errors);
        routes.extend(listed.iter().map(|make| make()));
        stage.begin_recorded_frame(step.frame(), &mut Worlds { bevy: self.bevy, net, map, errors });
        stage.engine(self.bevy, map, routes, errors).step(net, step);
    }

    fn authority_step(&mut self, net: &mut revenant::World, step: &Step<'_, Scheduled<I>>) {
        let Parts { stage, map, routes, errors, .. } = &mut *self.parts;
        let stage = stage.as_mut().expect("`step` has run");
        stage.engine(self.bevy, map, routes, errors).authority_step(net, step);
    }
}
