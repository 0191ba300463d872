//! Bytes and bits: the readers and writers that every format is built from.
//!
//! No reader here panics or reads out of bounds, whatever it is given.

mod bytes;

pub use bytes::DecodeError;
pub(crate) use bytes::{Put, Reader};
