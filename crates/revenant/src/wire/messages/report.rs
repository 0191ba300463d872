//! A datagram from an Owner: what it has received, its inputs and its small commands, or one unreliable message.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{
    bits::{DecodeError, Put, Reader},
    game::Lag,
    id::Frame,
    timeline::{Input, InputBytes},
    wire::{SnapshotNumber, limits::INPUT_BYTES_MAX, widen},
};

pub(crate) const ACK_RANGES_MAX: usize = 64;
pub(crate) const INPUTS_MAX: usize = 128;

const RANGE_BYTES_MAX: usize = 20;
const INPUT_HEAD_BYTES_MAX: usize = 6;
/// The counters of a report, and the range that takes the acknowledgements past their half of it.
const FIXED_BYTES_MAX: usize = 40 + RANGE_BYTES_MAX;

/// A datagram's second byte is this alone, or else it is a report with any of the flags below.
const MESSAGE: u8 = 1;
const HAS_COMMANDS: u8 = 1 << 1;
const HAS_PARTIAL: u8 = 1 << 2;
const AWAITS_STATUS: u8 = 1 << 3;
const STALLED: u8 = 1 << 4;
const BLIND: u8 = 1 << 5;
const REPORT_FLAGS: u8 = HAS_COMMANDS | HAS_PARTIAL | AWAITS_STATUS | STALLED | BLIND;

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// Counts the Owner's datagrams. The Authority echoes it, for the Owner's clock.
    pub(crate) number: u16,
    /// The sequence numbers of datagrams that were stored, newest first.
    pub(crate) stored: SmallVec<[Range<u64>; 4]>,
    /// How many stream messages were applied.
    pub(crate) applied: u64,
    /// How many bytes of the next have arrived.
    pub(crate) partial_bytes: u64,
    /// Whether the Owner waits to hear that its commands or its stream have arrived.
    pub(crate) awaits_status: bool,
    /// Whether it has waited for so long that it calls the link stalled.
    pub(crate) is_stalled: bool,
    /// Whether it has heard nothing for a while, so that its inputs go by its own clock alone.
    pub(crate) is_blind: bool,
    /// Small commands that the Authority is not known to have, one after another.
    pub(crate) command_bytes: Vec<u8>,
    /// The newest group that was used, or `NONE`.
    pub(crate) group: SnapshotNumber,
    /// How many commands were given for the frames up to `newest`.
    pub(crate) commands: u64,
    /// The frame of the first input.
    pub(crate) newest: Frame,
    /// Newest first. No older input that the Authority lacks will ever be sent.
    pub(crate) inputs: Vec<Input>,
}

pub(crate) enum Upstream<'a> {
    /// It has been read into the `Report`.
    Report,
    Message {
        number: u16,
        payload: Reader<'a>,
    },
}

pub(crate) fn write_message_head(session: u8, number: u16, out: &mut Vec<u8>) {
    out.put(&[session, MESSAGE]);
    out.put(&number.to_le_bytes());
}

impl Report {
    /// How many of these inputs are sure to fit in `bytes_max`, beside the acknowledgements.
    pub(crate) fn room_for<'a>(
        &self,
        inputs: impl Iterator<Item = &'a Input>,
        bytes_max: usize,
    ) -> usize {
        let before_inputs = self.command_bytes.len() + self.stored.len() * RANGE_BYTES_MAX;
        let mut bytes = FIXED_BYTES_MAX + before_inputs.min(bytes_max / 2);
        let fits = |input: &&Input| {
            bytes += input.bytes.len() + INPUT_HEAD_BYTES_MAX;
            bytes <= bytes_max
        };
        inputs.take(INPUTS_MAX).take_while(fits).count()
    }

    /// Writes the report, with as many of the newest inputs as fit in `bytes_max`.
    pub(crate) fn write(&self, session: u8, bytes_max: usize, out: &mut Vec<u8>) {
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let flags = flag(!self.command_bytes.is_empty(), HAS_COMMANDS)
            | flag(self.partial_bytes > 0, HAS_PARTIAL)
            | flag(self.awaits_status, AWAITS_STATUS)
            | flag(self.is_stalled, STALLED)
            | flag(self.is_blind, BLIND);
        out.put(&[session, flags]);
        out.put(&self.number.to_le_bytes());
        out.put_varint(self.applied);
        out.put_varint(self.group.0.into());
        if flags & HAS_PARTIAL != 0 {
            out.put_varint(self.partial_bytes);
        }
        if flags & HAS_COMMANDS != 0 {
            out.put_sized(&self.command_bytes);
        }
        let count_at = out.len();
        out.push(0);
        let mut above = None;
        for range in &self.stored {
            if out.len() > bytes_max / 2 {
                break;
            }
            out.put_varint(above.map_or(range.end, |above: u64| above - range.end));
            out.put_varint(range.end - range.start);
            above = Some(range.start);
            out[count_at] += 1;
        }
        if self.inputs.is_empty() {
            return;
        }
        out.put_varint(self.commands);
        out.put(&(self.newest.number() as u16).to_le_bytes());
        let mut previous = &Input::default();
        for (position, input) in self.inputs.iter().enumerate() {
            if out.len() + input.bytes.len() + INPUT_HEAD_BYTES_MAX > bytes_max {
                break;
            }
            let fresh = position == 0 || input.bytes != previous.bytes;
            let drift = i64::from(input.lag.0) - i64::from(previous.lag.0);
            out.put_signed(drift * 2 + i64::from(fresh));
            if fresh {
                out.put_sized(&input.bytes);
            }
            previous = input;
        }
    }

    /// Reads a datagram of this session, given the Authority's present.
    pub(crate) fn read<'a>(
        &mut self,
        bytes: &'a [u8],
        session: u8,
        present: Frame,
    ) -> Result<Upstream<'a>, DecodeError> {
        let mut reader = Reader::new(bytes);
        if reader.u8()? != session {
            return Err(DecodeError::Invalid("session"));
        }
        let flags = reader.u8()?;
        let number = reader.u16()?;
        if flags == MESSAGE {
            return Ok(Upstream::Message { number, payload: reader });
        }
        if flags & !REPORT_FLAGS != 0 {
            return Err(DecodeError::Invalid("head"));
        }
        self.number = number;
        self.awaits_status = flags & AWAITS_STATUS != 0;
        self.is_stalled = flags & STALLED != 0;
        self.is_blind = flags & BLIND != 0;
        self.applied = reader.varint()?;
        self.group = SnapshotNumber(reader.narrow()?);
        self.partial_bytes = if flags & HAS_PARTIAL != 0 { reader.varint()? } else { 0 };
        self.command_bytes.clear();
        if flags & HAS_COMMANDS != 0 {
            self.command_bytes.put(reader.sized()?);
        }
        self.read_stored(&mut reader)?;
        self.inputs.clear();
        if !reader.is_empty() {
            self.commands = reader.varint()?;
            self.newest = Frame::new(widen(reader.u16()?, present.number())?);
            self.read_inputs(reader)?;
        }
        Ok(Upstream::Report)
    }

    fn read_stored(&mut self, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        const INVALID: DecodeError = DecodeError::Invalid("acknowledgement");
        self.stored.clear();
        let count = usize::from(reader.u8()?);
        if count > ACK_RANGES_MAX {
            return Err(INVALID);
        }
        for _ in 0..count {
            let gap = reader.varint()?;
            let length = reader.varint()?;
            let end = self.stored.last().map_or(Some(gap), |above| above.start.checked_sub(gap));
            let end = end.ok_or(INVALID)?;
            self.stored.push(end.checked_sub(length).ok_or(INVALID)?..end);
        }
        Ok(())
    }

    fn read_inputs(&mut self, mut reader: Reader<'_>) -> Result<(), DecodeError> {
        const INVALID: DecodeError = DecodeError::Invalid("input");
        while !reader.is_empty() {
            let head = reader.signed()?;
            let previous = self.inputs.last();
            let lag = previous.map_or(0, |input| i64::from(input.lag.0)) + (head >> 1);
            let bytes = match head & 1 {
                1 => Some(reader.sized()?)
                    .filter(|b| b.len() <= INPUT_BYTES_MAX)
                    .map(InputBytes::from_slice),
                _ => previous.map(|input| input.bytes.clone()),
            };
            let count = self.inputs.len();
            if count == INPUTS_MAX || count as u64 > self.newest.number() {
                return Err(INVALID);
            }
            let lag = Lag(lag.try_into().map_err(|_| INVALID)?);
            self.inputs.push(Input { bytes: bytes.ok_or(INVALID)?, lag });
        }
        Ok(())
    }
}
