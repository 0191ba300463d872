//! Bevy plugins for Revenant, in two directions. With the [`step`] module, your own systems are predicted too.
//!
//! - **Publish** ([`PublishPlugin`], [`Server`]) copies a Bevy world into an Authority. Your rules
//!   stay Bevy systems, and the game type is [`Published`].
//! - **Mirror** ([`MirrorPlugin`], [`Client`]) reflects an Owner's view into a Bevy world. The game
//!   is a [`Published`] one, or any [`Game`](revenant::Game), which is then predicted.
//!
//! ```
//! use bevy_app::App;
//! use bevy_ecs::prelude::*;
//! use revenant::{OwnerSettings, Settings, transport::Memory};
//! use revenant_bevy::*;
//!
//! #[derive(Component, revenant::Component, Clone, Debug, PartialEq)]
//! struct Health(u16);
//!
//! let (listener, link) = Memory::pair();
//! let (mut server, mut client) = (App::new(), App::new());
//! server.add_plugins(PublishPlugin::<Published>::default()).replicate::<Health>();
//! client.add_plugins(MirrorPlugin::<Published>::default()).replicate::<Health>();
//!
//! let game: Published = Published::new(server.world());
//! server.insert_resource(Server::new(server.world(), game, Settings::default(), listener)?);
//! let game: Published = Published::new(client.world());
//! client.insert_resource(Client::new(client.world(), game, OwnerSettings::default(), link)?);
//!
//! server.world_mut().spawn((Replicate, Health(100)));
//! # let tick = std::time::Duration::from_secs(1) / 60;
//! # server.insert_resource(bevy_time::TimeUpdateStrategy::ManualDuration(tick));
//! # client.insert_resource(bevy_time::TimeUpdateStrategy::ManualDuration(tick));
//! for _ in 0..30 {
//!     server.update();
//!     client.update();
//! }
//! let mut mirrored = client.world_mut().query_filtered::<&Health, With<Remote>>();
//! assert_eq!(mirrored.single(client.world())?, &Health(100));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | list what is sent | [`ReplicationAppExt`] |
//! | name another entity | [`Reference`], Bevy's `ChildOf`, [`EntityMap`] |
//! | follow the connection | [`ConnectionState`], [`Disconnected`], [`ServerNotice`] |
//! | give and read input | [`Client::set_input`], [`PlayerInput`] |
//! | add a sprite | [`Remote`], [`EntityChange`] |
//! | choose who sees what | [`Hidden`], [`InRooms`], [`Server::show`] |
//! | outlive a server | [`Server::save`], [`StandbyServer`], [`Client::rejoining`] |
//!
//! Two features are on by default. `transform` adds `NetTransform`. `visibility` takes a vanished entity's lights and
//! meshes off the screen, and an app that draws nothing can do without it.
//!
//! To do that, `visibility` lifts `Disabled` from the entity once, between `Last` and `First`. Observers of
//! `Disabled` notice this.
//!
//! # Replays
//!
//! When a rollback runs the step again:
//!
//! - Observers of `Add` and `Despawn` do not run again for `spawn_for`, `spawn_replicated` and `despawn_replicated`.
//! - Observers of `Insert` run again. The rollback itself writes a mutable component in place, which sets off none.
//! - Any other observer or system runs again, unless it has `.run_if(not_replaying)`. That includes the observers of
//!   a component which the step adds or removes.
//! - An event is not repeated. It is reported as `Predicted`, and then as `Confirmed` or `Cancelled`.
//! - Bevy's own `spawn` with `Replicate` makes a new entity each time. Bevy's own `despawn` is sent, but a revival
//!   can then restore only the listed components, and you get a `BridgeError::PlainDespawn` once.

mod components;
mod error;
mod link;
mod listing;
mod map;
mod messages;
mod mirror;
mod pairing;
mod presence;
mod publish;
mod published;
mod reference;
mod referrers;
mod routes;
pub mod step;
#[cfg(feature = "transform")]
mod transform;
#[cfg(feature = "visibility")]
mod visibility;

pub use components::{ControlledBy, Hidden, InRooms, Mirrored, Predicted, Remote, Replicate};
pub use error::{BridgeError, SavingError};
pub use link::AppTransport;
pub use listing::{BuiltIn, ReplicationAppExt};
pub use map::EntityMap;
pub use messages::{
    ClientNotice, Disconnected, EntityChange, FromClient, FromServer, GameEvent, PlayerInput,
    ServerNotice, StandbyEnded, ToClients, ToServer,
};
pub use mirror::{Client, ConnectionState, MirrorPlugin, MirrorSystems};
pub use pairing::Replicable;
pub use publish::{PublishPlugin, PublishSystems, Server, StandbyServer};
pub use published::Published;
pub use reference::Reference;
#[cfg(feature = "transform")]
pub use transform::NetTransform;

/// Revenant's id of an entity, which is the same on every machine.
///
/// `EntityMap::id` gives it for a Bevy entity. It is no component, and the compiler's messages call it `NetEntity`.
pub type NetId = revenant::Entity;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
