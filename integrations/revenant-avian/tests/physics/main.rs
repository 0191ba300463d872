//! avian under prediction and rollback, with the same tests in both dimensions.

#![allow(clippy::duplicate_mod)]

#[macro_use]
#[path = "../../src/on.rs"]
mod on;

#[cfg(feature = "2d")]
mod dim2;
#[cfg(feature = "3d")]
mod dim3;
mod rig;
