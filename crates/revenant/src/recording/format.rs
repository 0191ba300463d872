//! The start of a recording's file, and what is found in the rest.

use std::ops::Range;

use super::RecordingError;
use crate::{
    id::Frame,
    keyframe::{Head, Piece},
    records::{FileFault, HEAD_BYTES, RecordWriter, Records, Signature},
};

const SIGNATURE: &Signature = b"RVNTREC\n";

/// The version of a recording's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    One = 1,
    /// Its records end in tagged sections, and it may have keyframes.
    Two = 2,
}

impl Format {
    /// The one that is written.
    pub(crate) const NEWEST: Self = Self::Two;
}

pub(super) fn new_file() -> RecordWriter {
    RecordWriter::new(SIGNATURE, Format::NEWEST as u32)
}

/// Where the pieces of a whole keyframe lie.
pub(super) struct Keyframe {
    pub(super) frame: Frame,
    pub(super) pieces: Vec<Range<usize>>,
}

/// Where the body of each whole record lies.
pub(super) struct Contents {
    pub(super) format: Format,
    pub(super) header: Range<usize>,
    pub(super) frames: Vec<Range<usize>>,
    pub(super) keyframes: Vec<Keyframe>,
    pub(super) is_truncated: bool,
}

impl Contents {
    pub(super) fn find(bytes: &[u8]) -> Result<Self, RecordingError> {
        let records = Records::find(bytes, SIGNATURE, Format::NEWEST as u32);
        let Records { version, mut bodies, keyframe_pieces, is_truncated } =
            records.map_err(|fault| match fault {
                FileFault::Foreign => RecordingError::Foreign,
                FileFault::Empty => RecordingError::NoHeader,
                FileFault::Version(version) => RecordingError::Version(version),
                FileFault::Damaged { offset } => RecordingError::Damaged { offset },
            })?;
        if bodies.is_empty() {
            return Err(RecordingError::NoHeader);
        }
        Ok(Self {
            format: if version == 1 { Format::One } else { Format::Two },
            header: bodies.remove(0),
            frames: bodies,
            keyframes: find_keyframes(bytes, keyframe_pieces)?,
            is_truncated,
        })
    }
}

/// One that was given up, or that a crash has cut short, has no end and is left out.
fn find_keyframes(
    bytes: &[u8],
    pieces: Vec<Range<usize>>,
) -> Result<Vec<Keyframe>, RecordingError> {
    let mut keyframes: Vec<Keyframe> = Vec::new();
    let mut open: Option<Keyframe> = None;
    for piece in pieces {
        let malformed =
            |error| RecordingError::Malformed { offset: piece.start - HEAD_BYTES, error };
        let body = &bytes[piece.clone()];
        let (kind, _) = Piece::split(body).map_err(malformed)?;
        if kind == Piece::Head {
            open = Some(Keyframe {
                frame: Head::frame_of(body).map_err(malformed)?,
                pieces: Vec::new(),
            });
        }
        if let Some(keyframe) = &mut open {
            keyframe.pieces.push(piece);
        }
        keyframes.extend(open.take_if(|_| kind == Piece::End));
    }
    Ok(keyframes)
}
