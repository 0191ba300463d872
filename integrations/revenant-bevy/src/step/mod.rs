//! Ordinary Bevy systems as a game's step: predicted on clients, and run again on every rollback.
//!
//! Add the systems to [`GameStep`] and [`ServerStep`], and use [`Scheduled`] as the game.
//!
//! ```
//! use bevy_app::App;
//! use bevy_ecs::prelude::*;
//! use bevy_time::Time;
//! use revenant_bevy::{step::*, *};
//!
//! #[derive(Component, revenant::Component, Clone, PartialEq)]
//! #[net(frequent)]
//! struct Position(#[net(precision = 0.01, lerp)] f32);
//!
//! fn walk(mut walkers: Query<(&mut Position, &ControlledBy)>, inputs: Res<Inputs<f32>>, time: Res<Time>) {
//!     for (mut position, player) in &mut walkers {
//!         position.0 += inputs.of(player) * time.delta_secs();
//!     }
//! }
//!
//! fn welcome(mut commands: Commands, inputs: Res<Inputs<f32>>) {
//!     for owner in inputs.joined() {
//!         commands.spawn_replicated((Position(0.0), ControlledBy(owner)));
//!     }
//! }
//!
//! /// Both the server and the clients add this.
//! fn rules(app: &mut App) {
//!     app.replicate::<Position>().add_systems(GameStep, walk).add_systems(ServerStep, welcome);
//! }
//!
//! let mut server = App::new();
//! server.add_plugins((PublishPlugin::<Scheduled<f32>>::default(), rules));
//! let game = Scheduled::<f32>::new(server.world());
//! # let listener = revenant::transport::Memory::new();
//! server.insert_resource(Server::new(server.world(), game, Default::default(), listener)?);
//! # Ok::<(), BridgeError>(())
//! ```

// `schedules` runs a frame, and `copying` keeps Revenant's history alike with Bevy's world around it.
mod commands;
mod components;
mod copying;
mod echoes;
mod following;
mod game;
mod hosted;
mod messages;
mod params;
mod playback;
mod running;
mod schedules;

use bevy_app::App;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
pub(crate) use commands::Doomed;
pub use commands::StepCommandsExt;
pub use components::{
    AttachedTo, Echo, Jumps, MovesEvery, Ownable, OwnedBy, PredictedBy, PredictedByAll,
    RelayedInputs, SentEvery, VisibleTo,
};
pub(crate) use copying::{
    rebuilding::{Rebuild, declare_rebuilt},
    resources::{
        ConvertedResource, ResourceForm, SameResource, Shared, kept_resource, saved_resource,
        sent_resource,
    },
    stage::Stage,
    values::{Cross, Kept, kept_component, paired_component},
};
pub use echoes::WithEchoes;
pub(crate) use following::Follower;
pub use game::Scheduled;
pub(crate) use game::{Extra, is_scheduled};
pub use hosted::Hosted;
pub(crate) use hosted::update_hosted;
pub(crate) use messages::step_messages;
pub(crate) use params::Emitted;
pub use params::{
    Dice, Emit, FrameCommands, Inputs, NetFrame, NetIds, OwnershipRequests, Seen, ServerCommands,
    not_replaying,
};
pub use playback::Playback;

/// The schedule that advances the game by one frame. It runs on the server, on a client for its
/// [`Predicted`](crate::Predicted) entities, and on both again for every rollback.
///
/// `Time` advances by exactly one frame in it. Its queries pass over each [`Echo`], unless they name that component.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GameStep;

/// The schedule that runs after [`GameStep`], on the server only, and is replayed too: joins, AI, scoring.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ServerStep;

/// The schedule that runs before [`GameStep`], once a rollback or a correction has put back all that is listed.
/// A plugin works out here what it derives from that, such as a search tree.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BeforeFrame;

/// The schedule that runs after [`GameStep`] and again after [`ServerStep`], before their changes are saved.
/// A plugin brings its listed components up to date here.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AfterStep;

/// On one thread, systems that are not ordered run in the same order every time.
pub(crate) fn add_schedules(app: &mut App) {
    let labels = [
        BeforeFrame.intern(),
        GameStep.intern(),
        ServerStep.intern(),
        AfterStep.intern(),
        Rebuild.intern(),
    ];
    for label in labels {
        app.edit_schedule(label, |schedule| {
            _ = schedule.set_executor(SingleThreadedExecutor::new())
        });
    }
    app.init_resource::<NetFrame>();
}
