//! The tagged sections that end a header or a frame's record, from format 2 on.
//!
//! They are how the format grows. A reader skips an unknown section if its tag is even, and refuses
//! the recording if it is odd, since the match would come out otherwise without it. The header and
//! the frames number their sections apart.

use super::RecordingError;
use crate::bits::{DecodeError, Put, Reader};

pub(super) mod header {
    /// The types that are sent.
    pub(in crate::recording) const SCHEMA: u64 = 1;
    /// The types of the Authority's own commands.
    pub(in crate::recording) const COMMAND_TYPES: u64 = 3;
    /// The frames from one snapshot to the next, unless that is one.
    pub(in crate::recording) const SEND_INTERVAL: u64 = 5;
    /// Present if the first frame follows a keyframe, and not `Game::register`.
    pub(in crate::recording) const MID_MATCH: u64 = 7;
}

pub(super) mod frame {
    /// The changes from outside `step`.
    pub(in crate::recording) const EDITS: u64 = 1;
    /// The Authority's own commands.
    pub(in crate::recording) const COMMANDS: u64 = 3;
    /// The changes from outside `step` to resources that are saved.
    pub(in crate::recording) const RESOURCES: u64 = 5;
    /// Present if the game's hooks must run after the changes.
    pub(in crate::recording) const REBUILD: u64 = 7;
}

/// Why a record that has passed its integrity check cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    Malformed(DecodeError),
    /// It has a section with this tag, which is neither known nor one to skip.
    Unsupported(u64),
}

impl From<DecodeError> for Unreadable {
    fn from(error: DecodeError) -> Self {
        Self::Malformed(error)
    }
}

impl Unreadable {
    /// The error for the record that starts at `offset`.
    pub(super) fn at(self, offset: usize) -> RecordingError {
        match self {
            Self::Malformed(error) => RecordingError::Malformed { offset, error },
            Self::Unsupported(tag) => RecordingError::Unsupported { offset, tag },
        }
    }
}

/// Appends a section, unless it is empty. Sections go in the order of their tags.
pub(super) fn put_section(out: &mut Vec<u8>, tag: u64, content: &[u8]) {
    if !content.is_empty() {
        out.put_varint(tag);
        out.put_sized(content);
    }
}

/// The content of each section in `known`, which is empty for one that is absent.
pub(super) fn read_sections<const N: usize>(
    bytes: &[u8],
    known: [u64; N],
) -> Result<[&[u8]; N], Unreadable> {
    let mut reader = Reader::new(bytes);
    let mut contents: [&[u8]; N] = [&[]; N];
    let mut previous = 0;
    while !reader.is_empty() {
        let tag = reader.varint()?;
        if tag <= previous {
            return Err(DecodeError::Invalid("order of sections").into());
        }
        previous = tag;
        let content = reader.sized()?;
        match known.iter().position(|&other| other == tag) {
            Some(position) => contents[position] = content,
            None if tag % 2 == 1 => return Err(Unreadable::Unsupported(tag)),
            None => {}
        }
    }
    Ok(contents)
}
