//! A datagram from an Owner: what it has received, its inputs, writes and small commands, or one unreliable message.

use std::ops::Range;

use smallvec::SmallVec;

use super::versions::Protocol;
use crate::{
    bits::{DecodeError, Put, Reader, indexes},
    game::Lag,
    id::Frame,
    timeline::{Input, InputBytes},
    wire::{SnapshotNumber, limits::INPUT_BYTES_MAX, widen},
};

pub(crate) const ACK_RANGES_MAX: usize = 64;
/// The most inputs in one report. A report with more is refused.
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
const HAS_WRITES: u8 = 1 << 6;
const REPORT_FLAGS: u8 = HAS_WRITES | HAS_COMMANDS | HAS_PARTIAL | AWAITS_STATUS | STALLED | BLIND;

/// How an input is written, given the newer one before it. Protocol 1 has only the first two.
const SAME: i64 = 0;
const WHOLE: i64 = 1;
const PATCHED: i64 = 2;

const INVALID_INPUT: DecodeError = DecodeError::Invalid("input");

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
    /// Its [writes](super::writes), for the frames up to `newest`.
    pub(crate) write_bytes: Vec<u8>,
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
    /// How many of these inputs are sure to fit in `bytes_max`, beside the acknowledgements and this many
    /// bytes of writes.
    pub(crate) fn room_for<'a>(
        &self,
        inputs: impl Iterator<Item = &'a Input>,
        write_bytes: usize,
        bytes_max: usize,
    ) -> usize {
        let before_acks = self.command_bytes.len() + write_bytes;
        let before_inputs = before_acks + self.stored.len() * RANGE_BYTES_MAX;
        let mut bytes = FIXED_BYTES_MAX + before_inputs.min(bytes_max / 2).max(before_acks);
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
            | flag(!self.write_bytes.is_empty(), HAS_WRITES)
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
        if flags & HAS_WRITES != 0 {
            out.put_sized(&self.write_bytes);
        }
        let count_at = out.len();
        out.push(0);
        let mut above = None;
        for range in &self.stored {
            if above.is_some() && out.len() > bytes_max / 2 {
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
            let form = if position == 0 { WHOLE } else { form_of(&input.bytes, &previous.bytes) };
            let drift = i64::from(input.lag.0) - i64::from(previous.lag.0);
            out.put_signed(drift << 2 | form);
            match form {
                WHOLE => out.put_sized(&input.bytes),
                PATCHED => write_patch(&input.bytes, &previous.bytes, out),
                _ => {}
            }
            previous = input;
        }
    }

    /// Reads a datagram of this session, given the Authority's present.
    pub(crate) fn read<'a>(
        &mut self,
        bytes: &'a [u8],
        session: u8,
        protocol: Protocol,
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
        self.write_bytes.clear();
        if flags & HAS_WRITES != 0 {
            self.write_bytes.put(reader.sized()?);
        }
        self.read_stored(&mut reader)?;
        self.inputs.clear();
        self.inputs.reserve(INPUTS_MAX);
        if !reader.is_empty() {
            self.commands = reader.varint()?;
            self.newest = Frame::new(widen(reader.u16()?, present.number())?);
            self.read_inputs(reader, protocol)?;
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

    fn read_inputs(
        &mut self,
        mut reader: Reader<'_>,
        protocol: Protocol,
    ) -> Result<(), DecodeError> {
        let form_bits: u32 = if protocol == Protocol::V1 { 1 } else { 2 };
        while !reader.is_empty() {
            let head = reader.signed()?;
            let previous = self.inputs.last();
            let lag = previous.map_or(0, |input| i64::from(input.lag.0)) + (head >> form_bits);
            let bytes = match (head & ((1 << form_bits) - 1), previous) {
                (WHOLE, _) => InputBytes::from_slice(reader.sized()?),
                (SAME, Some(previous)) => previous.bytes.clone(),
                (PATCHED, Some(previous)) => {
                    let mut bytes = previous.bytes.clone();
                    apply_patch(&mut reader, &mut bytes)?;
                    bytes
                }
                _ => return Err(INVALID_INPUT),
            };
            let count = self.inputs.len();
            if bytes.len() > INPUT_BYTES_MAX
                || count == INPUTS_MAX
                || count as u64 > self.newest.number()
            {
                return Err(INVALID_INPUT);
            }
            let lag = Lag(lag.try_into().map_err(|_| INVALID_INPUT)?);
            self.inputs.push(Input { bytes, lag });
        }
        Ok(())
    }
}

/// The shortest form of an input.
fn form_of(bytes: &[u8], previous: &[u8]) -> i64 {
    if bytes == previous {
        SAME
    } else if is_patch_shorter(bytes, previous) {
        PATCHED
    } else {
        WHOLE
    }
}

/// Whether a patch takes less than the bytes and their length.
pub(super) fn is_patch_shorter(bytes: &[u8], previous: &[u8]) -> bool {
    let changed = bytes.iter().zip(previous).filter(|(new, old)| new != old).count();
    bytes.len() == previous.len() && changed + bytes.len().div_ceil(8) <= bytes.len()
}

/// For each eight bytes: a mask of those that differ, and those.
pub(super) fn write_patch(bytes: &[u8], previous: &[u8], out: &mut Vec<u8>) {
    for (bytes, previous) in bytes.chunks(8).zip(previous.chunks(8)) {
        let mask_at = out.len();
        out.push(0);
        for (place, (&new, &old)) in bytes.iter().zip(previous).enumerate() {
            if new != old {
                out[mask_at] |= 1 << place;
                out.push(new);
            }
        }
    }
}

pub(super) fn apply_patch(reader: &mut Reader<'_>, bytes: &mut [u8]) -> Result<(), DecodeError> {
    for chunk in bytes.chunks_mut(8) {
        for place in indexes(0, reader.u8()?.into()) {
            *chunk.get_mut(place as usize).ok_or(INVALID_INPUT)? = reader.u8()?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report_of(inputs: &[&[u8]]) -> Report {
        let input = |(bytes, lag): (&&[u8], u16)| Input {
            bytes: InputBytes::from_slice(bytes),
            lag: Lag(lag),
        };
        let inputs = inputs.iter().zip([300, 298, 298, 330, 301]).map(input).collect();
        Report { newest: Frame::new(50), inputs, ..Report::default() }
    }

    fn write(report: &Report) -> Vec<u8> {
        let mut bytes = Vec::new();
        report.write(1, 1000, &mut bytes);
        bytes
    }

    #[test]
    fn inputs_of_every_form_read_back() {
        let sent =
            report_of(&[b"0123456789", b"0x23456y8z", b"0x23456y8z", b"abcdefghij", b"short"]);

        let mut read = Report::default();
        read.read(&write(&sent), 1, Protocol::V2, Frame::new(48)).unwrap();

        assert_eq!(read.inputs, sent.inputs);
    }

    #[test]
    fn an_input_that_differs_in_one_byte_costs_little_more_than_its_masks() {
        let mut turned = [7; 32];
        turned[20] = 8;

        let one = write(&report_of(&[&[7; 32]])).len();
        let two = write(&report_of(&[&[7; 32], &turned])).len();

        assert_eq!(two - one, 1 + 4 + 1);
    }
}
