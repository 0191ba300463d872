//! A command from an Owner. A small one travels in reports and a large one on the stream, so each
//! has a number that keeps them in order.

use super::handshake::read_frame;
use crate::{
    bits::{DecodeError, Put, Reader},
    evolution::Payloads,
    id::Frame,
    world::{Payload, PayloadClass},
};

#[derive(Clone, Debug)]
pub(crate) struct Command {
    /// Counts the connection's commands from zero.
    pub(crate) number: u64,
    /// The frame that the Owner predicted it in.
    pub(crate) frame: Frame,
    pub(crate) payload: Payload,
}

impl Command {
    pub(crate) fn write(number: u64, frame: Frame, payload: &Payload, out: &mut Vec<u8>) {
        out.put_varint(number);
        out.put_varint(frame.number());
        payload.write(out, |_| true);
    }

    pub(crate) fn read(
        reader: &mut Reader<'_>,
        payloads: Payloads<'_>,
    ) -> Result<Self, DecodeError> {
        let number = reader.varint()?;
        Self::read_unnumbered(number, reader, payloads)
    }

    /// Reads all but the number.
    pub(crate) fn read_unnumbered(
        number: u64,
        reader: &mut Reader<'_>,
        payloads: Payloads<'_>,
    ) -> Result<Self, DecodeError> {
        let frame = read_frame(reader)?;
        Ok(Self { number, frame, payload: payloads.read(PayloadClass::Command, reader)? })
    }
}
