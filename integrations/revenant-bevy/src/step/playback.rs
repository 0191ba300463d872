//! A recording, played by the systems of the step.

use std::fmt;

use bevy_ecs::prelude::*;
use revenant::{Frame, Net, RecordingError, Replay};

use super::{Scheduled, following::Follower};
use crate::{BridgeError, EntityMap, error::report};

/// Plays a [recording](revenant::Authority::record) of a [`Scheduled`] game into a Bevy world.
///
/// The app has the [`PublishPlugin`](crate::PublishPlugin) and the game's rules, as the server did. It has no
/// [`Server`](crate::Server). What it spawns with [`Replicate`](crate::Replicate) is despawned: the recording has all that.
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
    follower: Follower<Scheduled<I>>,
}

impl<I: Net + Default + Clone> Playback<I> {
    /// Opens a recording, before its first frame.
    pub fn new(game: Scheduled<I>, bytes: impl Into<Vec<u8>>) -> Result<Self, RecordingError> {
        Ok(Self { replay: Box::new(Replay::new(game, bytes)?), follower: Follower::default() })
    }

    /// Runs the frames before `frame` that have not run yet. To go back, start again in a new world.
    pub fn advance_to(&mut self, world: &mut World, frame: Frame) -> Result<(), RecordingError> {
        let frame = frame.max(self.replay.present());
        let mut errors: Vec<BridgeError> = Vec::new();
        let played = self.replay.seek_with(frame, &mut self.follower.engine(world, &mut errors));
        report(world, &mut errors);
        played
    }

    /// The recording's frames, and whether they have matched so far.
    pub fn replay(&self) -> &Replay<Scheduled<I>> {
        &self.replay
    }

    /// The ids of the entities that it has spawned.
    pub fn entities(&self) -> &EntityMap {
        &self.follower.map
    }
}

impl<I: Net + Default + Clone> fmt::Debug for Playback<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback").field("replay", &self.replay).finish_non_exhaustive()
    }
}
