//! The head of a datagram from the Authority. Blocks follow it, or one unreliable message.

use crate::{
    bits::{DecodeError, Put, Reader},
    id::Frame,
    wire::{SnapshotNumber, widen},
};

/// The first datagram of a snapshot, which carries the [`Feedback`].
const FIRST: u8 = 1;
/// The last datagram of a snapshot that left nothing out.
const COMPLETES: u8 = 1 << 1;
const FEEDBACK: u8 = 1 << 2;
const GROUP: u8 = 1 << 3;
const MESSAGE: u8 = 1 << 4;
/// Where the flags are in a datagram.
const FLAGS_AT: usize = 1;

/// How finely arrival times are reported, in steps to a frame.
const ARRIVAL_STEPS: f64 = 16.0;
/// The furthest back that a wanted frame is reported. It is beyond any window, and an Owner who has
/// given no input yet is wanted from frame zero, however long ago that was.
const WANTED_AGE_MAX: u64 = 4095;

/// What the Authority made of the Owner's newest report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Feedback {
    pub(crate) report: u16,
    /// The Authority's clock when it read that report, in frames.
    pub(crate) arrival: f64,
    /// The first frame whose input the Authority still wants.
    pub(crate) wanted: Frame,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    /// Tells this connection's datagrams from those of the seat's earlier ones.
    pub(crate) session: u8,
    /// Counts this connection's datagrams, and is what the Owner acknowledges.
    pub(crate) sequence: u64,
    pub(crate) snapshot: SnapshotNumber,
    /// The last frame simulated.
    pub(crate) frame: Frame,
    pub(crate) first: bool,
    pub(crate) feedback: Option<Feedback>,
}

/// A piece of a group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fragment<'a> {
    pub(crate) index: u8,
    pub(crate) count: u8,
    pub(crate) bytes: &'a [u8],
}

pub(crate) enum Datagram<'a> {
    State { head: Head, completes: bool, fragment: Option<Fragment<'a>>, blocks: Reader<'a> },
    Message { sequence: u64, payload: Reader<'a> },
}

impl Head {
    /// The most that a head and the framing of a fragment take.
    pub(crate) const BYTES_MAX: usize = 48;

    pub(crate) fn write(&self, fragment: Option<Fragment<'_>>, out: &mut Vec<u8>) {
        let flag = |set: bool, flag: u8| if set { flag } else { 0 };
        let flags = flag(self.first, FIRST) | flag(self.feedback.is_some(), FEEDBACK);
        out.put(&[self.session, flags | flag(fragment.is_some(), GROUP)]);
        out.put_varint(self.sequence);
        out.put(&(self.snapshot.0 as u16).to_le_bytes());
        out.put(&(self.frame.number() as u16).to_le_bytes());
        if let Some(Feedback { report, arrival, wanted }) = self.feedback {
            out.put(&report.to_le_bytes());
            out.put_signed(((arrival - self.frame.number() as f64) * ARRIVAL_STEPS).round() as i64);
            let wanted = wanted.max(self.frame - WANTED_AGE_MAX);
            out.put_signed(wanted.number().wrapping_sub(self.frame.number()) as i64);
        }
        if let Some(Fragment { index, count, bytes }) = fragment {
            out.push(index << 4 | (count - 1));
            out.put_sized(bytes);
        }
    }

    /// Marks a finished datagram as the one that completes its snapshot.
    pub(crate) fn complete(datagram: &mut [u8]) {
        datagram[FLAGS_AT] |= COMPLETES;
    }
}

pub(crate) fn write_message_head(session: u8, sequence: u64, out: &mut Vec<u8>) {
    out.put(&[session, MESSAGE]);
    out.put_varint(sequence);
}

impl<'a> Datagram<'a> {
    pub(crate) fn sequence(&self) -> u64 {
        match self {
            Self::State { head, .. } => head.sequence,
            Self::Message { sequence, .. } => *sequence,
        }
    }

    /// Reads a datagram of this session, given the newest snapshot and frame that are known.
    pub(crate) fn read(
        bytes: &'a [u8],
        session: u8,
        (snapshot, frame): (SnapshotNumber, Frame),
    ) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        if reader.u8()? != session {
            return Err(DecodeError::Invalid("session"));
        }
        let flags = reader.u8()?;
        let sequence = reader.varint()?;
        if flags > MESSAGE || sequence >> 62 != 0 {
            return Err(DecodeError::Invalid("head"));
        }
        if flags == MESSAGE {
            return Ok(Self::Message { sequence, payload: reader });
        }
        let snapshot = u32::try_from(widen(reader.u16()?, snapshot.0.into())?);
        let snapshot = SnapshotNumber(snapshot.map_err(|_| DecodeError::Invalid("counter"))?);
        let frame = Frame::new(widen(reader.u16()?, frame.number())?);
        let feedback =
            if flags & FEEDBACK != 0 { Some(read_feedback(&mut reader, frame)?) } else { None };
        let fragment = if flags & GROUP != 0 { Some(read_fragment(&mut reader)?) } else { None };
        let head = Head { session, sequence, snapshot, frame, first: flags & FIRST != 0, feedback };
        Ok(Self::State { head, completes: flags & COMPLETES != 0, fragment, blocks: reader })
    }
}

fn read_feedback(reader: &mut Reader<'_>, frame: Frame) -> Result<Feedback, DecodeError> {
    let report = reader.u16()?;
    let mut near = || i32::try_from(reader.signed()?).map_err(|_| DecodeError::Invalid("feedback"));
    let arrival = frame.number() as f64 + f64::from(near()?) / ARRIVAL_STEPS;
    let wanted = Frame::new(frame.number().saturating_add_signed(near()?.into()));
    Ok(Feedback { report, arrival, wanted })
}

fn read_fragment<'a>(reader: &mut Reader<'a>) -> Result<Fragment<'a>, DecodeError> {
    let place = reader.u8()?;
    let index = place >> 4;
    let count = (place & 15) + 1;
    if index >= count {
        return Err(DecodeError::Invalid("fragment"));
    }
    Ok(Fragment { index, count, bytes: reader.sized()? })
}
