//! Publish: a Bevy world copied into an Authority.
//!
//! `server` holds the match, `lives` copies spawns and despawns, and `values` one component type. `saving` and
//! `standby` carry a match from one server to another.

mod lives;
mod saving;
mod server;
mod standby;
mod values;

use std::{any::type_name, fmt, marker::PhantomData, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time, TimePlugin};
pub(crate) use lives::{Removed, suspects, watch};
use revenant::{Game, Settings};
pub use server::Server;
pub use standby::StandbyServer;
pub(crate) use values::{Publish, publisher};

use crate::{
    BridgeError, PlayerInput, Published, ServerNotice, StandbyEnded, error::report, presence,
    published::is_published, step,
};

/// Runs the [`Server<G>`] or [`StandbyServer<G>`] resource, while there is one. Add it after Bevy's own plugins.
pub struct PublishPlugin<G = Published> {
    fixed: bool,
    game: PhantomData<G>,
}

/// The systems that copy and send, in `PostUpdate`, and in `FixedPostUpdate` with
/// [`PublishPlugin::fixed`]. What changes after them is sent the next time.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PublishSystems;

impl<G> PublishPlugin<G> {
    /// Sends after each fixed step and on that clock, for a game that moves in `FixedUpdate`. With
    /// [`frame_rate`](revenant::Settings::frame_rate) at the same rate, each step is exactly one
    /// frame. Pausing virtual time then silences the server.
    pub fn fixed() -> Self {
        Self { fixed: true, game: PhantomData }
    }
}

impl<G> Default for PublishPlugin<G> {
    fn default() -> Self {
        Self { fixed: false, game: PhantomData }
    }
}

impl<G> fmt::Debug for PublishPlugin<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublishPlugin").field("fixed", &self.fixed).finish()
    }
}

impl<G: Game<Input: Clone>> Plugin for PublishPlugin<G> {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<TimePlugin>() {
            app.add_plugins(TimePlugin);
        }
        app.insert_resource(Installed::<G>(PhantomData));
        app.add_message::<BridgeError>().add_message::<ServerNotice>();
        app.add_message::<PlayerInput<G::Input>>().add_message::<StandbyEnded>();
        step::add_schedules(app);
        #[cfg(feature = "visibility")]
        crate::visibility::add_systems(app);
        if self.fixed {
            app.add_systems(FixedPostUpdate, serve::<G, Fixed>.in_set(PublishSystems));
            // Several updates may pass without a fixed step, and a removal that Bevy has forgotten
            // by then takes a look at every entity to find.
            app.add_systems(PostUpdate, copy::<G>.in_set(PublishSystems));
        } else {
            app.add_systems(PostUpdate, serve::<G, Real>.in_set(PublishSystems));
        }
    }
}

/// Shows that the plugin is there for this game.
#[derive(Resource)]
struct Installed<G: Game>(PhantomData<G>);

fn check_plugin<G: Game>(world: &World) -> Result<(), BridgeError> {
    if world.contains_resource::<Installed<G>>() {
        Ok(())
    } else {
        Err(BridgeError::MissingPlugin(type_name::<PublishPlugin<G>>()))
    }
}

/// A [`Published`] game cannot roll back.
fn settings_for<G: Game>(game: &G, settings: Settings) -> Settings {
    if is_published(game) { settings.window(Duration::ZERO) } else { settings }
}

fn copy<G: Game<Input: Clone>>(world: &mut World, mut errors: Local<Vec<BridgeError>>) {
    world.try_resource_scope(|world, mut server: Mut<Server<G>>| server.copy(world, &mut errors));
    report(world, &mut errors);
}

fn serve<G: Game<Input: Clone>, Clock: Default + Send + Sync + 'static>(
    world: &mut World,
    mut had_server: Local<bool>,
    mut errors: Local<Vec<BridgeError>>,
) {
    let is_same = world.get_resource::<Server<G>>().is_some_and(Server::has_started);
    if *had_server && !is_same {
        world.remove_resource::<crate::step::Doomed>();
        presence::despawn_hidden(world);
    }
    let now = world.resource::<Time<Clock>>().elapsed();
    standby::stand_by::<G>(world, now, &mut errors);
    *had_server = world.contains_resource::<Server<G>>();
    world.try_resource_scope(|world, mut server: Mut<Server<G>>| {
        server.copy(world, &mut errors);
        server.update(world, now, &mut errors);
    });
    report(world, &mut errors);
}
