//! Why a match cannot be saved or loaded.

use std::{io, path::PathBuf};

use crate::{
    bits::DecodeError, error::Error, evolution::SchemaError, schema::ValueError, world::WorldError,
};

/// Why a match could not be saved, or a save could not be read or resumed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// Some state has neither an encoding nor a hook to rebuild it.
    #[error(
        "the match has state that would be lost: {}; in `Game::register`, declare each with \
         `save_resource` or `rebuild`",
        names.join(", ")
    )]
    #[non_exhaustive]
    Unsaved {
        /// Each resource, component and field, in words.
        names: Vec<String>,
    },
    /// A value is over one of its limits.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// A file could not be read or written.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The bytes do not start as a save does.
    #[error("this is not a Revenant save")]
    Foreign,
    /// The save is in a format that this build does not read.
    #[error("the save has format version {0}, which this build does not read; use a newer build")]
    Version(u32),
    /// The save stops before its end.
    #[error("the save is cut short")]
    Truncated,
    /// An integrity check failed.
    #[error("the save is damaged: the record at byte {offset} fails its integrity check")]
    #[non_exhaustive]
    Damaged {
        /// Where the record starts.
        offset: usize,
    },
    /// The save passes its integrity checks, but holds what no Authority writes.
    #[error("the save is malformed: {0}")]
    Malformed(DecodeError),
    /// The save's types do not fit this game's.
    #[error("the save is of another game, or of a version that this one cannot load: {0}")]
    Schema(SchemaError),
    /// The settings, the game's types or the save's ranges of ids were refused.
    #[error("the saved match cannot be set up: {0}")]
    Setup(Error),
}

// These are no sources, since their text is part of the message.
impl From<DecodeError> for SaveError {
    fn from(error: DecodeError) -> Self {
        Self::Malformed(error)
    }
}

impl From<SchemaError> for SaveError {
    fn from(error: SchemaError) -> Self {
        Self::Schema(error)
    }
}

impl From<Error> for SaveError {
    fn from(error: Error) -> Self {
        Self::Setup(error)
    }
}

impl From<WorldError> for SaveError {
    fn from(error: WorldError) -> Self {
        Self::Setup(error.into())
    }
}
