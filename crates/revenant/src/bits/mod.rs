//! Bytes and bits: the readers and writers that every format is built from.
//!
//! No reader here panics or reads out of bounds, whatever it is given.

mod bytes;
pub(crate) mod hash;
mod mask;
pub(crate) mod mixed;
pub(crate) mod pack;
pub(crate) mod range;
mod stream;
mod vector;

pub use bytes::DecodeError;
pub(crate) use bytes::{Put, Reader};
pub(crate) use mask::{PAGE, bit_of, indexes, offset_of, page_of};
pub(crate) use pack::Quad;
pub(crate) use stream::{BitReader, BitWriter};
pub(crate) use vector::vectorised;
