//! Values that were written under another version of their type.
//!
//! A [`Description`] is a [`Shape`](super::Shape) as plain data, so it can be stored, sent and built at run time.
//! A [`Translation`] between two descriptions turns the bytes of one into the bytes of the other.

// Each module imports only those above it.
mod description;

mod pairing;

mod steps;

mod planning;

mod lanes;

pub(crate) use description::{Description, NodeId};
pub(crate) use lanes::LaneMap;
pub(crate) use pairing::{Mismatch, Versions};
pub(crate) use planning::Purpose;
pub(crate) use steps::Translation;

/// How an older Owner reads a component that has gained fields.
#[derive(Clone, Debug)]
pub(crate) struct ValueMap {
    pub(crate) bytes: Translation,
    /// Present for a frequent component.
    pub(crate) lanes: Option<LaneMap>,
}
