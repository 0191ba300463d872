//! One step of physics, done in the same order on every machine and in every replay.

pub(super) mod contacts;
pub(super) mod joints;
pub(super) mod sleep;
pub(super) mod solver;

use super::{avian, bodies, carried, keys, space, version};
