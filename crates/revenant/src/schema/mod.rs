//! What a value looks like on the wire: reflection, the binary form, quantisation and JSON.
//!
//! Derive [`Component`](macro@Component) for components, and [`Net`](macro@Net) for inputs, events,
//! commands and the types nested in them.
//!
//! ```
//! use revenant::schema::{Component, from_bytes, to_bytes, to_json};
//!
//! #[derive(Component, Clone, Debug, PartialEq)]
//! #[net(frequent)]
//! struct Fuel {
//!     #[net(precision = 0.01, lerp)]
//!     litres: f32,
//!     leaking: bool,
//! }
//!
//! let fuel = Fuel { litres: 12.5, leaking: false };
//! assert_eq!(from_bytes::<Fuel>(&to_bytes(&fuel)?)?, fuel);
//! assert_eq!(to_json(&fuel)?["litres"], 12.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod building;
mod button;
mod codec;
#[doc(hidden)]
pub mod derived;
mod describe;
mod difference;
mod error;
mod evolution;
#[cfg(feature = "serde")]
mod guard;
mod hints;
mod json;
mod net;
mod notes;
mod opaque;
mod runtime;
mod shape;
mod sum;
#[cfg(test)]
mod tests;
mod types;

pub use button::Button;
pub use codec::{
    Decoder, Encoder, Precision, from_bytes, from_bytes_with, to_bytes, to_bytes_with,
};
pub(crate) use codec::{REFERENCE_BYTES, VALUE_BYTES_MAX, decode_from, encode_into};
pub use error::{JsonError, ShapeError, ValueCause, ValueError};
pub(crate) use evolution::{
    Description, LaneMap, Mismatch, NodeId, Purpose, Translation, ValueMap, Versions,
};
pub use hints::Hints;
pub use json::{from_json, to_json};
pub use net::{Component, Net};
pub use revenant_derive::{Component, Net};
pub(crate) use runtime::{InputType, Packed, TypeKey};
pub use runtime::{RuntimeInput, RuntimeType};
pub use shape::Shape;

pub use crate::bits::DecodeError;
