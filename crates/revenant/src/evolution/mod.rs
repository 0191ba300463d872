//! Versions of a game's types, and what can pass between them.
//!
//! A newer build loads an older build's saves, and serves its Owners. Each end translates what arrives
//! from the other, so the Authority encodes a value once for Owners of every version.

// Each module imports only those above it.
mod error;

mod types;

mod saves;

mod dialect;

mod stored;

pub(crate) use dialect::{Dialect, NewerSchema, Payloads};
pub use error::SchemaError;
pub(crate) use saves::{Destination, fit_save};
pub use stored::Schema;
pub(crate) use types::{Role, Sending, Types};
