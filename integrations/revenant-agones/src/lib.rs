#![doc = include_str!("../README.md")]

mod error;
mod game_server;
mod reporter;
mod settings;
#[cfg(feature = "stand-in")]
mod stand_in;
mod worker;

pub use error::Error;
pub use game_server::Agones;
pub use settings::Settings;
#[cfg(feature = "stand-in")]
pub use stand_in::StandIn;

#[cfg(all(doctest, feature = "stand-in"))]
#[doc = include_str!("../../../docs/agones.md")]
struct Manual;
