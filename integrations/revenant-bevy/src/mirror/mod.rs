//! Mirror: an Owner's view reflected into a Bevy world.
//!
//! `client` holds the Owner, `lives` reflects what becomes of entities, and `values` one component
//! type. Whatever can run a hook or an observer is queued until the [`Client`] is back in the world,
//! so that those can use it.

mod client;
mod connection;
mod due;
mod lives;
mod values;

use std::{fmt, marker::PhantomData};

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, world::CommandQueue};
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_time::{Real, Time, TimePlugin};
pub use client::Client;
use revenant::Game;
pub(crate) use values::{Reflect, reflector};

use crate::{
    BridgeError, ClientNotice, Disconnected, EntityChange, Published, error::report, presence, step,
};

/// Runs the [`Client<G>`] resource, while there is one. Add it after Bevy's own plugins. An app has
/// one, since it has one [`ConnectionState`].
///
/// It writes the Owner's view into Bevy's world. Each of these is also an `EntityChange` message:
///
/// | When an entity | The plugin |
/// |---|---|
/// | appears | spawns it, inserts its components, and inserts `Remote` last |
/// | vanishes, perhaps only by a prediction | inserts Bevy's `Disabled` on it and on its local descendants |
/// | is revived | takes `Disabled` off again |
/// | is gone for good | despawns it, with its local descendants |
///
/// A Construct is an entity with one component. If you despawn a mirrored entity yourself, it stays away until it
/// appears anew.
///
/// To draw a game whose rules are a plain Revenant `Game`, add `MirrorPlugin<YourGame>`. List its types with
/// `mirror::<T>()`, which gives each as `Mirrored<T>`, and its events with `mirror_event`. Import
/// `revenant::prelude::*` there: where Bevy's prelude has a name, Revenant's begins with `Net`, as in `NetWorld`.
pub struct MirrorPlugin<G = Published>(PhantomData<G>);

/// The system that receives, predicts and reflects, in `PreUpdate`. An input that is set before it
/// shows in the same picture.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MirrorSystems;

/// How far the [`Client`] has come in joining, as a Bevy state.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConnectionState {
    /// There is no client, or its connection has ended.
    #[default]
    Disconnected,
    /// It waits for its link to open or for the server's answer, or [looks](Client::rejoining) for the match.
    Connecting,
    /// It has a seat, and the world is arriving.
    Loading,
    /// It has the world, and its inputs count.
    Playing,
}

impl<G> Default for MirrorPlugin<G> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<G> fmt::Debug for MirrorPlugin<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MirrorPlugin")
    }
}

impl<G: Game<Input: Clone>> Plugin for MirrorPlugin<G> {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<TimePlugin>() {
            app.add_plugins(TimePlugin);
        }
        if !app.is_plugin_added::<StatesPlugin>() {
            app.add_plugins(StatesPlugin);
        }
        app.insert_resource(Installed::<G>(PhantomData)).init_state::<ConnectionState>();
        app.add_message::<BridgeError>().add_message::<ClientNotice>();
        app.add_message::<Disconnected>().add_message::<EntityChange>();
        step::add_schedules(app);
        #[cfg(feature = "visibility")]
        crate::visibility::add_systems(app);
        app.add_systems(PreUpdate, mirror::<G>.in_set(MirrorSystems));
        app.add_systems(Last, step::update_hosted);
    }

    fn name(&self) -> &str {
        "revenant_bevy::MirrorPlugin"
    }
}

/// Shows that the plugin is there for this game.
#[derive(Resource)]
struct Installed<G: Game>(PhantomData<G>);

fn mirror<G: Game<Input: Clone>>(
    world: &mut World,
    mut had_client: Local<bool>,
    mut queue: Local<CommandQueue>,
    mut errors: Local<Vec<BridgeError>>,
) {
    let is_same = world.get_resource::<Client<G>>().is_some_and(Client::has_started);
    if *had_client && !is_same {
        presence::despawn_all(world);
    }
    let now = world.resource::<Time<Real>>().elapsed();
    let state = world.try_resource_scope(|world, mut client: Mut<Client<G>>| {
        client.update(world, &mut queue, now, &mut errors);
        client.state()
    });
    queue.apply(world);
    report(world, &mut errors);

    *had_client = state.is_some();
    let state = state.unwrap_or_default();
    if *world.resource::<State<ConnectionState>>() != state {
        world.resource_mut::<NextState<ConnectionState>>().set(state);
    }
}
