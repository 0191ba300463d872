//! The types that a world knows, and who is sent each.

pub(super) mod built_in;
pub(super) mod registry;
pub(super) mod tags;
