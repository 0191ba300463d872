//! Why two versions of a game's types do not go together.

use crate::schema::Mismatch;

/// A change between two versions of a game that cannot be bridged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{path}` {problem}")]
#[non_exhaustive]
pub struct SchemaError {
    path: String,
    problem: String,
}

impl SchemaError {
    pub(crate) fn new(path: &str, problem: impl Into<String>) -> Self {
        Self { path: path.to_owned(), problem: problem.into() }
    }

    /// The type and the field at fault, such as `Inventory.items[].name`.
    pub fn path(&self) -> &str {
        &self.path
    }
}

impl From<Mismatch> for SchemaError {
    fn from(Mismatch { path, problem }: Mismatch) -> Self {
        Self { path, problem }
    }
}
