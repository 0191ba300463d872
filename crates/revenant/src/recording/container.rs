//! The outer layer of a recording: a signature, a version, and records with integrity checks.
//!
//! A length has a check of its own, so a damaged one is never taken for a file that was cut short.
//! Each CRC continues the one before, so a record cannot be dropped, repeated or moved either.

use std::{io, ops::Range};

use super::RecordingError;
use crate::bits::{Put, Reader};

const SIGNATURE: &[u8; 8] = b"RVNTREC\n";
/// A length and its complement.
pub(super) const HEAD_BYTES: usize = 8;

/// The version of a recording's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    One = 1,
    /// Its records end in tagged sections.
    Two = 2,
}

impl Format {
    /// The one that is written.
    pub(super) const NEWEST: Self = Self::Two;
}

fn crc(previous: u32, body: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(previous);
    hasher.update(body);
    hasher.finalize()
}

/// Gathers records, and hands them to a writer in one piece.
pub(super) struct RecordWriter {
    pending: Vec<u8>,
    crc: u32,
}

impl RecordWriter {
    pub(super) fn new() -> Self {
        let version = Format::NEWEST as u32;
        Self { pending: [&SIGNATURE[..], &version.to_le_bytes()].concat(), crc: 0 }
    }

    /// An empty record ends the recording.
    pub(super) fn push(&mut self, body: &[u8]) -> io::Result<()> {
        let length = u32::try_from(body.len()).map_err(|_| io::ErrorKind::FileTooLarge)?;
        self.crc = crc(self.crc, body);
        self.pending.put(&length.to_le_bytes());
        self.pending.put(&(!length).to_le_bytes());
        self.pending.put(body);
        self.pending.put(&self.crc.to_le_bytes());
        Ok(())
    }

    pub(super) fn flush_to(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        out.write_all(&self.pending)?;
        self.pending.clear();
        out.flush()
    }
}

/// Where the body of each whole record lies.
pub(super) struct Records {
    pub(super) format: Format,
    pub(super) header: Range<usize>,
    pub(super) frames: Vec<Range<usize>>,
    pub(super) truncated: bool,
}

impl Records {
    pub(super) fn find(bytes: &[u8]) -> Result<Self, RecordingError> {
        if !bytes.iter().zip(SIGNATURE).all(|(found, wanted)| found == wanted) {
            return Err(RecordingError::Foreign);
        }
        let mut reader = Reader::new(bytes);
        let format = match reader.take(SIGNATURE.len()).and_then(|_| reader.u32()) {
            Ok(1) => Format::One,
            Ok(2) => Format::Two,
            Ok(version) => return Err(RecordingError::Version(version)),
            Err(_) => return Err(RecordingError::NoHeader),
        };
        let mut bodies = Vec::new();
        let mut previous = 0;
        let truncated = loop {
            let offset = bytes.len() - reader.rest().len();
            // After a power cut, a file system may have grown the file without its data.
            if reader.rest().iter().all(|&byte| byte == 0) {
                break true;
            }
            let (Ok(length), Ok(complement)) = (reader.u32(), reader.u32()) else { break true };
            if length != !complement {
                return Err(RecordingError::Damaged { offset });
            }
            let Ok(body) = reader.take(length as usize) else { break true };
            let Ok(check) = reader.u32() else { break true };
            previous = crc(previous, body);
            if check != previous || (body.is_empty() && !reader.is_empty()) {
                return Err(RecordingError::Damaged { offset });
            }
            if body.is_empty() {
                break false;
            }
            bodies.push(offset + HEAD_BYTES..offset + HEAD_BYTES + body.len());
        };
        if bodies.is_empty() {
            return Err(RecordingError::NoHeader);
        }
        Ok(Self { format, header: bodies.remove(0), frames: bodies, truncated })
    }
}
