//! Rollback replication for multiplayer games.

extern crate self as revenant;

// Each module imports only those above it, and `authority` and `owner` never each other.
mod id;

mod bits;

pub mod schema;

mod world;

mod game;

mod timeline;

pub mod transport;

mod error;

mod wire;

mod recording;

mod authority;

mod owner;

mod host;

mod agreement;

pub use agreement::disagreement;
pub use authority::{
    Applicant, Authority, Grid, Notice, OwnerStats, Phase, Settings, Stats, Viewpoint,
};
pub use error::Error;
pub use game::{Game, Random, Step};
pub use host::Host;
pub use id::{Entity, Frame, Layout, OwnerId, RangeError, RangeId, Spawner};
pub use owner::{
    Change, Correction, EventReport, EventStatus, Owner, OwnerNotice, OwnerSettings,
    PredictionStats, Status, View, Why,
};
pub use recording::{RecordingError, Replay};
pub use schema::{Button, Component, Net};
pub use timeline::Difference;
pub use wire::{Delivery, NetHandle, handshake::SeatKey};
pub use world::{
    Bundle, Changed, ChildOf, ComponentEntry, Construct, ControlledBy, ControllerOnly, Hidden,
    InRooms, Local, MadeAlive, Mut, PredictedByAll, Query, QueryIter, ReadQuery, Replicated,
    Resident, Room, Tag, With, Without, World, WorldError,
};
