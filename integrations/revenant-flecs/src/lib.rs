#![doc = include_str!("../README.md")]

mod bridge;
mod error;
mod game;
mod hierarchy;
mod ids;
mod kind;
mod mirror;
mod publisher;
mod raw;
mod tags;

pub use error::Error;
pub use game::FlecsGame;
pub use ids::{LOCAL_IDS_FIRST, from_flecs, to_flecs};
pub use kind::Replicate;
pub use mirror::Mirror;
pub use publisher::Publisher;
pub use tags::{Networked, Replicated};
