//! A datagram from an Owner: what it has received and its inputs, or one unreliable message.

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
const FIXED_BYTES_MAX: usize = 32 + RANGE_BYTES_MAX;

const REPORT: u8 = 0;
const MESSAGE: u8 = 1;

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// Counts the Owner's datagrams. The Authority echoes it, for the Owner's clock.
    pub(crate) number: u16,
    /// The sequence numbers of datagrams that were stored, newest first.
    pub(crate) stored: SmallVec<[Range<u64>; 4]>,
    /// How many stream messages were applied.
    pub(crate) applied: u64,
    /// The newest group that was decoded, or `NONE`.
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
        let mut bytes = FIXED_BYTES_MAX + (self.stored.len() * RANGE_BYTES_MAX).min(bytes_max / 2);
        let fits = |input: &&Input| {
            bytes += input.bytes.len() + INPUT_HEAD_BYTES_MAX;
            bytes <= bytes_max
        };
        inputs.take(INPUTS_MAX).take_while(fits).count()
    }

    /// Writes the report, with as many of the newest inputs as fit in `bytes_max`.
    pub(crate) fn write(&self, session: u8, bytes_max: usize, out: &mut Vec<u8>) {
        out.put(&[session, REPORT]);
        out.put(&self.number.to_le_bytes());
        out.put_varint(self.applied);
        out.put_varint(self.group.0.into());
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
        match (reader.u8()?, reader.u16()?) {
            (MESSAGE, number) => return Ok(Upstream::Message { number, payload: reader }),
            (REPORT, number) => self.number = number,
            _ => return Err(DecodeError::Invalid("head")),
        }
        self.applied = reader.varint()?;
        self.group = SnapshotNumber(reader.narrow()?);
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
