//! The two ways a message can travel.

use crate::{error::Error, wire::limits::UNRELIABLE_BYTES_MAX, world::Payload};

/// How a message travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// It arrives once and in order, unless the connection ends.
    Reliable,
    /// It arrives at most once, in any order. It may be up to 900 bytes.
    Unreliable,
}

impl Delivery {
    pub(crate) fn check(
        self,
        name: &'static str,
        payload: &Payload,
        reliable_bytes_max: usize,
    ) -> Result<(), Error> {
        let bytes_max =
            if self == Self::Reliable { reliable_bytes_max } else { UNRELIABLE_BYTES_MAX };
        Error::check_size(name, payload.value.bytes.len(), bytes_max)
    }
}
