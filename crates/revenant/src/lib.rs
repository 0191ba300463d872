//! Rollback replication for multiplayer games.

extern crate self as revenant;

mod bits;
mod id;
pub mod schema;
pub mod transport;

pub use id::{Entity, Frame, OwnerId};
