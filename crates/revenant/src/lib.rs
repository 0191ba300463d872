//! Rollback replication for multiplayer games.
//!
//! Revenant keeps one [`World`] in agreement between an [`Authority`] (the server) and its
//! [`Owner`]s (the players' programs). You write one [`Game::step`]. Both sides run it ahead on
//! guesses, and roll back when a guess was wrong.
//!
//! Its goals, the first winning where they conflict:
//!
//! 1. **Agreement.** A committed [`Entity`] means the same thing on every machine, through any
//!    rollback, loss or reordering. No bytes from the network cause a panic.
//! 2. **Response.** An input shows at once, spawns and despawns included.
//! 3. **Low cost.** Time and bytes follow what changed, and not the size of the world.
//! 4. **Your loop.** It has no clock, socket, async runtime or engine, and builds for wasm32.
//!
//! ```
//! use std::time::Duration;
//!
//! use revenant::transport::Memory;
//! use revenant::{Authority, Component, ControlledBy, Game, Owner, OwnerSettings};
//! use revenant::{Replicated, Settings, Step, World, WorldError};
//!
//! #[derive(Component, Clone, Debug, PartialEq)]
//! #[net(frequent)]
//! struct Position(#[net(precision = 0.01, lerp)] f32);
//!
//! struct Race;
//!
//! impl Game for Race {
//!     /// Whether to run.
//!     type Input = bool;
//!
//!     fn register(world: &mut World) -> Result<(), WorldError> {
//!         world.component::<Position>().add::<Replicated>()?;
//!         Ok(())
//!     }
//!
//!     fn step(&self, world: &mut World, step: &Step<'_, Self>) {
//!         for (_, (mut position, runner)) in world.query::<(&mut Position, &ControlledBy)>() {
//!             if *step.input(runner) {
//!                 position.0 += 5.0 * step.seconds();
//!             }
//!         }
//!     }
//!
//!     fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
//!         for owner in step.joined() {
//!             step.spawn((Position(0.0), ControlledBy(owner))).expect("the range has room");
//!         }
//!     }
//! }
//!
//! let (mut listener, mut client) = Memory::pair();
//! let mut authority = Authority::new(Race, Settings::default())?;
//! let mut owner = Owner::new(Race, OwnerSettings::default())?;
//!
//! for tick in 0..120 {
//!     let now = Duration::from_secs(tick) / 60;
//!     authority.update(now, &mut listener)?;
//!     owner.update(now, &mut client, tick < 60)?;
//! }
//!
//! let (runner, position) = owner.world().read::<&Position>().next().unwrap();
//! assert!(position.0 > 4.0);
//! assert_eq!(authority.world().get(runner), Some(position));
//! # Ok::<(), revenant::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | declare what is sent | [`Component`](macro@Component), [`Net`](macro@Net), [`World::component`] |
//! | write the rules | [`Game`], [`Step`], [`World::query`] |
//! | run a server, a client, or both | [`Authority`], [`Owner`], [`Host`] |
//! | draw | [`Owner::view`], [`Owner::changes`] |
//! | choose who sees what | [`Grid`], [`InRooms`], [`Hidden`], [`VisibleTo`] |
//! | choose who predicts or writes what | [`ControlledBy`], [`PredictedBy`], [`RelayedInputs`], [`OwnedBy`] |
//! | reach the network | the `revenant-quic` crate, or a [`Transport`](transport::Transport) |
//! | outlive a server, or a version | [`Save`], [`Standby`], [`Rejoin`], [`Schema`] |
//! | bind another language, or an engine's reflection | [`RuntimeType`], [`Engine`] |
//! | test a game | the `revenant-sim` crate, [`Replay`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `glam` (default) | Vectors and quaternions as fields, and the `glam` crate as `revenant::glam` |
//! | `serde` | Any serde type as an opaque field, with `#[net(serde)]` |
//! | `parallel` | Packing for several Owners at once, on rayon's pool |
//! | `metrics` | `Authority::export_metrics`, for the `metrics` facade |

extern crate self as revenant;

// Each module imports only those above it, and `authority` and `owner` never each other.
mod id;

mod bits;

pub mod schema;

mod world;

mod game;

mod timeline;

mod evolution;

pub mod transport;

mod health;

mod error;

mod wire;

mod records;

mod keyframe;

mod recording;

mod save;

mod lease;

mod authority;

mod owner;

mod rejoin;

mod standby;

mod host;

mod agreement;

pub mod prelude;

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;

/// What the output of `#[derive(NetBundle)]` calls. None of it is a stable interface.
#[doc(hidden)]
pub mod derived_bundle {
    pub use crate::world::{BundleParts as Parts, Checker};
}

pub use agreement::disagreement;
pub use authority::{
    Applicant, Application, ApplicationId, Authority, Disconnection, Grid, Notice, OwnerStats,
    Phase, Settings, StandbyStats, Standing, Stats, Viewpoint,
};
pub use error::Error;
pub use evolution::{Schema, SchemaError};
pub use game::{AnyStep, Engine, Game, Random, Step};
#[cfg(feature = "glam")]
pub use glam;
pub use health::{LinkHealth, Trouble};
pub use host::Host;
pub use id::{Entity, Frame, Layout, OwnerId, RangeError, RangeId, Spawner};
pub use keyframe::SaveError;
pub use lease::{Lease, LeaseRequest, LeaseState, StandbyId};
pub use owner::{
    Change, Correction, EventReport, EventStatus, Owner, OwnerNotice, OwnerSettings,
    PredictionStats, Redraw, Status, View, Why,
};
pub use recording::{RecordingError, Replay};
pub use rejoin::Rejoin;
pub use revenant_derive::NetBundle;
pub use save::Save;
pub use schema::{Button, Component, Net, RuntimeInput, RuntimeType};
pub use standby::{Standby, StandbyError, StandbySettings, StandbyStatus};
pub use timeline::Difference;
pub use transport::Cause;
pub use wire::{Delivery, NetHandle, StandbyKey, handshake::SeatKey};
pub use world::{
    AttachedTo, Bundle, Changed, ChildOf, CommittedWorld, ComponentEntry, Construct, ControlledBy,
    ControllerOnly, Drawn, Hidden, InRooms, Jumps, Local, MadeAlive, MovesEvery, Mut, OutsideCall,
    OwnedBy, Ownership, PackedColumn, PackedColumnMut, PackedValue, PredictedBy, PredictedByAll,
    Proposal, Query, QueryIter, ReadQuery, RelayedInputs, Replicated, Resident, Room, SentEvery,
    Tag, VisibleTo, Warning, With, Without, World, WorldError,
};
