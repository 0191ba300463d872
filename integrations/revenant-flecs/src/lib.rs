#![doc = include_str!("../README.md")]

mod bridge;
mod capture;
mod error;
mod game;
mod hierarchy;
mod hints;
mod ids;
mod kind;
mod mirror;
mod names;
mod publisher;
mod raw;
mod references;
mod singletons;
mod step;
mod tags;
mod watching;
mod writer;

pub use error::Error;
pub use game::FlecsGame;
pub use hints::{ControllerOnly, Frequent, Lerp, MaxLength, Precision};
pub use ids::{LOCAL_IDS_FIRST, from_flecs, to_flecs};
pub use kind::Replicate;
pub use mirror::Mirror;
pub use publisher::Publisher;
pub use step::{FlecsStep, Predictor, Rules, Simulator};
pub use tags::{ControlledBy, Networked, PredictedByAll, Replicated, Simulated};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/flecs.md")]
struct Manual;
