//! The outer layer of a recording or a save: a signature, a version, and records with integrity checks.
//!
//! A length has a check of its own, so a damaged one is never taken for a file that was cut short.
//! Each CRC continues the one before, so a record cannot be dropped, repeated or moved either.

use std::{io, ops::Range};

use crate::bits::{Put, Reader};

/// A length and its complement.
pub(crate) const HEAD_BYTES: usize = 8;
/// The highest bit of a length marks a piece of a keyframe.
const KEYFRAME: u32 = 1 << 31;
/// A disk writes this many bytes at once, or a multiple.
const SECTOR_BYTES: usize = 512;

pub(crate) type Signature = [u8; 8];

fn crc(previous: u32, body: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(previous);
    hasher.update(body);
    hasher.finalize()
}

/// Gathers records, and hands them to a writer in one piece.
pub(crate) struct RecordWriter {
    pending: Vec<u8>,
    crc: u32,
}

impl RecordWriter {
    pub(crate) fn new(signature: &Signature, version: u32) -> Self {
        Self { pending: [&signature[..], &version.to_le_bytes()].concat(), crc: 0 }
    }

    /// An empty record ends the file.
    pub(crate) fn push(&mut self, body: &[u8]) -> io::Result<()> {
        self.push_marked(body, 0)
    }

    pub(crate) fn push_keyframe_piece(&mut self, piece: &[u8]) -> io::Result<()> {
        self.push_marked(piece, KEYFRAME)
    }

    fn push_marked(&mut self, body: &[u8], mark: u32) -> io::Result<()> {
        let length = u32::try_from(body.len()).ok().filter(|&length| length < KEYFRAME);
        let head = length.ok_or(io::ErrorKind::FileTooLarge)? | mark;
        self.crc = crc(self.crc, body);
        self.pending.put(&head.to_le_bytes());
        self.pending.put(&(!head).to_le_bytes());
        self.pending.put(body);
        self.pending.put(&self.crc.to_le_bytes());
        Ok(())
    }

    pub(crate) fn flush_to(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        out.write_all(&self.pending)?;
        self.pending.clear();
        out.flush()
    }
}

/// Why no records could be found.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FileFault {
    Foreign,
    /// It ends before its version.
    Empty,
    Version(u32),
    Damaged {
        offset: usize,
    },
}

/// Where the body of each whole record lies.
pub(crate) struct Records {
    pub(crate) version: u32,
    pub(crate) bodies: Vec<Range<usize>>,
    pub(crate) keyframe_pieces: Vec<Range<usize>>,
    pub(crate) is_truncated: bool,
}

impl Records {
    /// Checks a file with this signature, and a version from 1 to `newest`.
    pub(crate) fn find(
        bytes: &[u8],
        signature: &Signature,
        newest: u32,
    ) -> Result<Self, FileFault> {
        if !bytes.iter().zip(signature).all(|(found, wanted)| found == wanted) {
            return Err(FileFault::Foreign);
        }
        let mut reader = Reader::new(bytes);
        let version = reader.take(signature.len()).and_then(|_| reader.u32());
        let version = version.map_err(|_| FileFault::Empty)?;
        if !(1..=newest).contains(&version) {
            return Err(FileFault::Version(version));
        }
        // After a power cut, a file system may have grown the file without the data of its last sectors.
        let zeros_from = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let unwritten_from = zeros_from.next_multiple_of(SECTOR_BYTES);
        let position = |reader: &Reader<'_>| bytes.len() - reader.rest().len();
        let mut records =
            Self { version, bodies: Vec::new(), keyframe_pieces: Vec::new(), is_truncated: true };
        let mut previous = 0;
        while position(&reader) < zeros_from {
            let offset = position(&reader);
            let (head, body) = match read_record(&mut reader, &mut previous) {
                Some(Ok(record)) => record,
                Some(Err(())) if position(&reader) <= unwritten_from => {
                    return Err(FileFault::Damaged { offset });
                }
                Some(Err(())) | None => break,
            };
            if head == 0 {
                reader.finish().map_err(|_| FileFault::Damaged { offset })?;
                records.is_truncated = false;
            } else {
                let list = match head & KEYFRAME {
                    0 => &mut records.bodies,
                    _ => &mut records.keyframe_pieces,
                };
                list.push(offset + HEAD_BYTES..offset + HEAD_BYTES + body.len());
            }
        }
        Ok(records)
    }
}

/// A record's head and body, or an error if it fails a check. `None` if the bytes end inside it.
fn read_record<'a>(
    reader: &mut Reader<'a>,
    crc_so_far: &mut u32,
) -> Option<Result<(u32, &'a [u8]), ()>> {
    let head = reader.u32().ok()?;
    if reader.u32().ok()? != !head {
        return Some(Err(()));
    }
    let body = reader.take((head & !KEYFRAME) as usize).ok()?;
    *crc_so_far = crc(*crc_so_far, body);
    Some(if reader.u32().ok()? == *crc_so_far { Ok((head, body)) } else { Err(()) })
}
