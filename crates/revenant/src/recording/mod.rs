//! Recordings: all that went into each committed frame, and a checksum of what came out.
//!
//! The committed world depends on nothing else, so a [`Replay`] is the match again. The format is
//! described in `docs/internals/files.md`.

mod checking;
mod commands;
mod entry;
mod format;
mod header;
mod playback;
mod recorder;
mod replay;
mod sections;

use std::io;

pub(crate) use checking::Checking;
pub(crate) use entry::FrameCodec;
pub(crate) use format::Format;
pub(crate) use playback::Playback;
pub(crate) use recorder::Recorder;
pub use replay::Replay;

use crate::{
    bits::DecodeError, id::Frame, keyframe::SaveError, schema::ValueError, world::WorldError,
};

/// Why a recording could not be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// The writer failed, as it does on a full disk.
    #[error("the recording cannot be written: {0}")]
    Write(#[from] io::Error),
    /// Another recording is running.
    #[error("a match has one recording at a time; finish the other first")]
    Late,
    /// A change from outside `step` has no encoding.
    #[error("a change before frame {frame} cannot be recorded: {error}")]
    Value {
        /// The frame that the change belongs to.
        frame: Frame,
        /// The field and its limit.
        error: ValueError,
    },
    /// The bytes do not start as a recording does.
    #[error("this is not a Revenant recording")]
    Foreign,
    /// The recording is in a format that this build does not read.
    #[error(
        "the recording has format version {0}, and this build reads versions 1 to {known}; \
         replay it with the build that made it",
        known = Format::NEWEST as u32
    )]
    Version(u32),
    /// The recording stops before its header is whole, or the keyframe that it starts from.
    #[error("the recording is truncated inside its header, so it has no frames")]
    NoHeader,
    /// An integrity check failed.
    #[error("the recording is damaged: the record at byte {offset} fails its integrity check")]
    Damaged {
        /// Where the record starts.
        offset: usize,
    },
    /// A record passes its integrity check, but holds what no Authority writes.
    #[error("the recording is malformed: in the record at byte {offset}, {error}")]
    Malformed {
        /// Where the record starts.
        offset: usize,
        /// What is wrong with it.
        error: DecodeError,
    },
    /// A record has a section that this build does not know, and that a replay cannot do without.
    #[error(
        "the record at byte {offset} needs section {tag}, which this build does not read; \
         replay it with the build that made it"
    )]
    #[non_exhaustive]
    Unsupported {
        /// Where the record starts.
        offset: usize,
        /// The section's tag.
        tag: u64,
    },
    /// The recording's schema is not this game's.
    #[error("the recording is of another game, or another version of it: {0}")]
    Schema(String),
    /// The game's types or the recording's ranges of ids were refused.
    #[error("the recorded match cannot be set up: {0}")]
    World(#[from] WorldError),
    /// A keyframe that the recording needs cannot be made or loaded.
    #[error("the recording's keyframe cannot be used: {0}")]
    Keyframe(#[from] SaveError),
}
