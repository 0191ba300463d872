//! avian physics in a game that Revenant predicts and rolls back.
//!
//! Turn on the feature `2d` or `3d`, and add `NetPhysicsPlugins` from its module in place of avian's
//! `PhysicsPlugins`, to the server's app and to each client's. Physics then runs in
//! [`GameStep`](revenant_bevy::step::GameStep), and a frame gives the same bits on the server, in a client's
//! prediction and in every replay.

// Both modules are the source in `shared/`, on the types of their own dimension.
#![allow(clippy::duplicate_mod)]

#[cfg(any(feature = "2d", feature = "3d"))]
#[macro_use]
mod on;

#[cfg(feature = "2d")]
pub mod dim2;
#[cfg(feature = "3d")]
pub mod dim3;

#[cfg(all(doctest, feature = "3d"))]
#[doc = include_str!("../../../docs/avian.md")]
struct Manual;
