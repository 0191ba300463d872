//! What follows from the poses, and is worked out again after a rollback.

pub(super) mod bounds;
pub(super) mod transforms;
pub(super) mod trees;

use super::{avian, carried, keys, space, version};
