//! Protocol 1, which Owners built on the first release speak.
//!
//! Its snapshots, reports and other stream messages are those of protocol 2 with fewer optional
//! parts. The codings that differ are here: the handshake, closing, commands and the group.

mod coding;
mod groups;

pub(crate) use groups::{GroupInputs, WholeGroups, fragments};

use crate::{
    bits::{DecodeError, Reader},
    evolution::Payloads,
    transport::Cause,
    wire::{
        closing::{Closing, LEAVING},
        command::Command,
        handshake::{Hello, Welcome},
        report::Report,
        versions::Capabilities,
    },
};

/// A hello has no capabilities and no extensions.
pub(crate) fn read_hello(reader: Reader<'_>) -> Result<Hello<'_>, DecodeError> {
    Hello::read_request(reader, Capabilities::default())
}

/// Nor has a welcome.
pub(crate) fn write_welcome(welcome: &Welcome, out: &mut Vec<u8>) {
    welcome.write_seat_and_match(out);
}

/// A link is closed with the reason alone.
pub(crate) fn write_closing(closing: &Closing) -> String {
    closing.reason.clone()
}

/// Only its words tell that an Owner has given up its seat.
pub(crate) fn read_closing(text: &str) -> Option<Closing> {
    (text == LEAVING).then(|| Closing::new(Cause::Left, text))
}

/// All commands come on the stream, so their order numbers them.
pub(crate) fn read_command(
    number: u64,
    reader: &mut Reader<'_>,
    payloads: Payloads<'_>,
) -> Result<Command, DecodeError> {
    Command::read_unnumbered(number, reader, payloads)
}

/// Fails if a report has one of protocol 2's parts.
pub(crate) fn check_report(report: &Report) -> Result<(), DecodeError> {
    let has_flags = report.awaits_status || report.is_stalled || report.is_blind;
    if has_flags || report.partial_bytes > 0 || !report.command_bytes.is_empty() {
        return Err(DecodeError::Invalid("head"));
    }
    Ok(())
}
