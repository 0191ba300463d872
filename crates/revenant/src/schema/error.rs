//! Why a value cannot be encoded, or built from JSON, and why a type cannot be described.
//!
//! An error gathers its path on the way out of the value, so success pays nothing for it.

use super::codec::DEPTH_MAX;
use super::{DecodeError, VALUE_BYTES_MAX};

/// A value breaks one of the limits on what can be sent.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot encode `{}`: {}", self.path(), self.cause())]
#[non_exhaustive]
pub struct ValueError(Box<(String, ValueCause)>);

/// The limit that a value breaks.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueCause {
    /// A collection or string is longer than its `max`.
    #[error("its length is {length}, over its `max` of {max}; shorten it or raise `max`")]
    OverMax {
        /// The elements of the collection, or the bytes of the string.
        length: usize,
        /// The declared limit.
        max: usize,
    },
    /// The whole value takes more than 1 MiB.
    #[error("the value takes more than {VALUE_BYTES_MAX} bytes; split it up")]
    TooLarge,
    /// Boxes and collections are nested more than 32 deep.
    #[error("boxes and collections are nested more than {DEPTH_MAX} deep; flatten it")]
    TooDeep,
    /// The value takes far more memory than bytes, as one built to exhaust a receiver would.
    ///
    /// The elements of its boxes and collections may take 64 KiB, and 64 bytes more for each encoded byte. It takes
    /// a long collection of large elements that are mostly `None` or skipped to pass that.
    #[error("it takes far more memory than its encoding; box its large, rarely used parts")]
    TooSparse,
    /// The component is marked `#[net(local)]`.
    #[error("it is marked `#[net(local)]`, so it has no encoding")]
    Local,
    /// A `#[net(serde)]` field failed to serialise, with this message.
    ///
    /// Such a field's limits are checked only when it is decoded: at most 128 levels of nesting, and 1,024 values
    /// plus 16 for each of its bytes.
    #[error("serde failed: {0}")]
    Serde(String),
    /// An implementation of `Net` by hand writes bytes that its shape does not describe.
    #[error("its `encode` disagrees with its `shape`: {0}")]
    WrongShape(DecodeError),
    /// The component is marked `#[net(unsent)]`.
    #[error("it is marked `#[net(unsent)]`, so it has no encoding")]
    Unsent,
    /// The bytes are no packed value of a [`RuntimeType`](super::RuntimeType), for this reason.
    #[error("it is not packed as its type says: {0}")]
    Mispacked(&'static str),
}

impl ValueError {
    /// The type and the field at fault, such as `Inventory.items[3].name`.
    pub fn path(&self) -> &str {
        &self.0.0
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &ValueCause {
        &self.0.1
    }

    #[cold]
    pub(crate) fn new(cause: ValueCause) -> Self {
        Self(Box::new((String::new(), cause)))
    }

    /// Puts `step` at the front of the path.
    #[cold]
    #[doc(hidden)]
    pub fn within(mut self, step: &str) -> Self {
        self.0.0.insert_str(0, step);
        self
    }

    #[cold]
    pub(super) fn at(self, index: usize) -> Self {
        self.within(&format!("[{index}]"))
    }
}

/// JSON does not describe a value of the type.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("invalid JSON for `{path}`: {problem}")]
#[non_exhaustive]
pub struct JsonError {
    path: String,
    problem: String,
}

impl JsonError {
    /// The type and the field at fault, such as `Inventory.items[3].name`.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub(super) fn new(problem: impl ToString) -> Self {
        Self { path: String::new(), problem: problem.to_string() }
    }

    pub(super) fn within(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

/// A shape does not describe a [`RuntimeType`](super::RuntimeType).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot describe `{path}`: {problem}")]
#[non_exhaustive]
pub struct ShapeError {
    path: String,
    problem: String,
}

impl ShapeError {
    /// The type and the field at fault, such as `Inventory.items[].name`.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub(super) fn new(path: &str, problem: impl ToString) -> Self {
        Self { path: path.to_owned(), problem: problem.to_string() }
    }
}
