//! The head of a datagram from the Authority. A piece of a group and blocks follow it, or else one
//! unreliable message.

use super::{
    feedback::{Feedback, LinkStatus},
    fragment::Fragment,
};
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
const STATUS: u8 = 1 << 5;
/// The head ends with [`Head::turn`]. Protocol 1 has neither this nor the next.
const TURN: u8 = 1 << 6;
/// The last datagram of a snapshot that left values out.
const CUT_SHORT: u8 = 1 << 7;
/// Where the flags are in a datagram.
const FLAGS_AT: usize = 1;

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
    pub(crate) status: Option<LinkStatus>,
    /// While values go in turns: the Owner has been sent all changes but those of this many of the
    /// latest snapshots. Otherwise zero.
    pub(crate) turn: u8,
}

/// What a datagram says of the end of its snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Close {
    /// Nothing: more datagrams follow.
    Open,
    /// It is the last, and no change was left out.
    Complete,
    /// It is the last, and there was no room for every change.
    CutShort,
}

/// One datagram of a snapshot.
pub(crate) struct SnapshotPart<'a> {
    pub(crate) head: Head,
    pub(crate) close: Close,
    pub(crate) fragment: Option<Fragment<'a>>,
    pub(crate) blocks: Reader<'a>,
}

pub(crate) enum Datagram<'a> {
    Snapshot(SnapshotPart<'a>),
    Message { sequence: u64, payload: Reader<'a> },
}

impl Head {
    /// The most that a head takes.
    pub(crate) const BYTES_MAX: usize = 48;

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let flags = flag(self.first, FIRST)
            | flag(self.feedback.is_some(), FEEDBACK)
            | flag(self.status.is_some(), STATUS)
            | flag(self.turn > 0, TURN);
        out.put(&[self.session, flags]);
        out.put_varint(self.sequence);
        out.put(&(self.snapshot.0 as u16).to_le_bytes());
        out.put(&(self.frame.number() as u16).to_le_bytes());
        if let Some(feedback) = self.feedback {
            feedback.write(self.frame, out);
        }
        if let Some(status) = self.status {
            status.write(out);
        }
        if self.turn > 0 {
            out.push(self.turn);
        }
    }

    /// Marks a datagram as having a piece of a group straight after its head.
    pub(crate) fn mark_group(datagram: &mut [u8]) {
        datagram[FLAGS_AT] |= GROUP;
    }

    /// Marks the last datagram of a snapshot, once it is finished.
    pub(crate) fn mark_close(datagram: &mut [u8], close: Close) {
        datagram[FLAGS_AT] |= match close {
            Close::Open => 0,
            Close::Complete => COMPLETES,
            Close::CutShort => CUT_SHORT,
        };
    }
}

pub(crate) fn write_message_head(session: u8, sequence: u64, out: &mut Vec<u8>) {
    out.put(&[session, MESSAGE]);
    out.put_varint(sequence);
}

impl<'a> Datagram<'a> {
    pub(crate) fn sequence(&self) -> u64 {
        match self {
            Self::Snapshot(part) => part.head.sequence,
            Self::Message { sequence, .. } => *sequence,
        }
    }

    /// Reads a datagram of this session, given the newest snapshot and frame that are known.
    pub(crate) fn read(
        bytes: &'a [u8],
        session: u8,
        near_snapshot: SnapshotNumber,
        near_frame: Frame,
    ) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        if reader.u8()? != session {
            return Err(DecodeError::Invalid("session"));
        }
        let flags = reader.u8()?;
        let sequence = reader.varint()?;
        let is_message = flags & MESSAGE != 0;
        if (is_message && flags != MESSAGE) || sequence >> 62 != 0 {
            return Err(DecodeError::Invalid("head"));
        }
        if is_message {
            return Ok(Self::Message { sequence, payload: reader });
        }
        let snapshot = u32::try_from(widen(reader.u16()?, near_snapshot.0.into())?);
        let snapshot = SnapshotNumber(snapshot.map_err(|_| DecodeError::Invalid("counter"))?);
        let frame = Frame::new(widen(reader.u16()?, near_frame.number())?);
        let has = |flag: u8| flags & flag != 0;
        let feedback = if has(FEEDBACK) { Some(Feedback::read(&mut reader, frame)?) } else { None };
        let status = if has(STATUS) { Some(LinkStatus::read(&mut reader)?) } else { None };
        let turn = if has(TURN) { reader.u8()? } else { 0 };
        let close = match (has(COMPLETES), has(CUT_SHORT)) {
            (false, false) => Close::Open,
            (true, false) => Close::Complete,
            (false, true) => Close::CutShort,
            (true, true) => return Err(DecodeError::Invalid("head")),
        };
        let fragment = if has(GROUP) { Some(Fragment::read(&mut reader, snapshot)?) } else { None };
        let head =
            Head { session, sequence, snapshot, frame, first: has(FIRST), feedback, status, turn };
        Ok(Self::Snapshot(SnapshotPart { head, close, fragment, blocks: reader }))
    }
}
