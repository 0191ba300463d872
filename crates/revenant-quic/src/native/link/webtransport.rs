//! The little of HTTP/3 that a browser needs before it is a link like any other.
//!
//! A connection holds one session, whose request is its first stream. The browser's control streams
//! stay unread: a server with no header table needs nothing in them, and flow control bounds them.

use quinn_proto::{Connection, Dir, StreamId};
use revenant::Cause;
use tracing::debug;
use web_transport_proto::{
    Capsule, CapsuleError, ConnectError, ConnectRequest, ConnectResponse, Frame, Settings, VarInt,
};

use super::streams;
use crate::ending::Ending;
use crate::protocol::tidy_reason;

/// The session's number, which is that of the first stream.
pub(super) const DATAGRAM_PREFIX: &[u8] = &[0];
/// The signal 0x41 as a two-byte integer, then the session's number.
pub(super) const STREAM_HEADER: &[u8] = &[0x40, 0x41, 0];
/// HTTP/3's code for a clean close.
pub(super) const NO_ERROR: u32 = 0x100;
/// Bounds a request or a capsule. Real ones are a few hundred bytes.
const MESSAGE_BYTES_MAX: usize = 8 << 10;

pub(super) struct Session {
    request: Option<StreamId>,
    established: bool,
    /// Read from the request stream and not yet a whole frame.
    frames: Vec<u8>,
    /// Unwrapped from frames and not yet a whole capsule.
    capsules: Vec<u8>,
}

impl Session {
    pub(super) fn new(connection: &mut Connection) -> Self {
        let mut settings = Settings::default();
        settings.enable_webtransport(1);
        let mut bytes = Vec::new();
        settings.encode(&mut bytes);
        // A peer that allows no control stream sends no request either, and runs out of time.
        if streams::open(connection, Dir::Uni, &bytes).is_none() {
            debug!(peer = %connection.remote_address(), "a browser allows no control stream");
        }
        Self { request: None, established: false, frames: Vec::new(), capsules: Vec::new() }
    }

    pub(super) fn is_established(&self) -> bool {
        self.established
    }

    /// Reads the request stream. An error says why the session is over.
    pub(super) fn receive(&mut self, connection: &mut Connection) -> Result<(), Ending> {
        self.request = self.request.or_else(|| connection.streams().accept(Dir::Bi));
        let Some(request) = self.request else { return Ok(()) };
        debug_assert!(self.frames.len() <= MESSAGE_BYTES_MAX);
        let room = MESSAGE_BYTES_MAX - self.frames.len();
        let read =
            streams::read(connection, request, room, |bytes| self.frames.extend_from_slice(bytes));
        if !self.established {
            self.answer(connection, request).map_err(malformed)?;
        }
        if self.established {
            self.read_capsules()?;
        }
        if self.frames.len().max(self.capsules.len()) >= MESSAGE_BYTES_MAX {
            return Err(malformed("the browser sent a message over 8 KiB on its request stream"));
        }
        read.map_err(|_| Ending::new(Cause::Closed, "the browser ended the session"))
    }

    fn answer(&mut self, connection: &mut Connection, request: StreamId) -> Result<(), String> {
        let refusal = |_| "this port serves only WebTransport";
        let mut rest = &self.frames[..];
        match ConnectRequest::decode(&mut rest) {
            Err(ConnectError::UnexpectedEnd) => return Ok(()),
            decoded => decoded.map_err(refusal)?,
        };
        self.frames = rest.to_vec();
        let mut response = Vec::new();
        ConnectResponse::OK.encode(&mut response).map_err(refusal)?;
        if connection.send_stream(request).write(&response) != Ok(response.len()) {
            return Err("the browser left no room for an answer".into());
        }
        self.established = true;
        Ok(())
    }

    /// Skips every capsule but a close, whose reason is the error.
    fn read_capsules(&mut self) -> Result<(), Ending> {
        let mut frames = &self.frames[..];
        while let Some((kind, payload)) = take_frame(&mut frames) {
            if kind == Frame::DATA {
                self.capsules.extend_from_slice(payload);
            }
        }
        self.frames.drain(..self.frames.len() - frames.len());

        let mut whole = 0;
        loop {
            let mut rest = &self.capsules[whole..];
            match Capsule::decode(&mut rest) {
                Ok(Capsule::CloseWebTransportSession { code, reason }) => {
                    return Err(Ending::from_code(code.into(), tidy_reason(&reason)));
                }
                Ok(_) => whole = self.capsules.len() - rest.len(),
                Err(CapsuleError::UnexpectedEnd | CapsuleError::VarInt(_)) => break,
                Err(_) => return Err(malformed("the browser sent a malformed capsule")),
            }
        }
        self.capsules.drain(..whole);
        Ok(())
    }

    pub(super) fn close(&self, connection: &mut Connection, ending: &Ending) {
        let Some(request) = self.request else { return };
        let mut capsule = Vec::new();
        let reason = ending.reason.clone();
        Capsule::CloseWebTransportSession { code: ending.code(), reason }.encode(&mut capsule);
        let mut frame = Vec::new();
        Frame::DATA.encode(&mut frame);
        VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
        frame.extend(capsule);
        // The reason must not wait behind the link's own stream, or be refused for its backlog.
        connection.set_send_window(u64::MAX);
        let mut stream = connection.send_stream(request);
        let prioritised = stream.set_priority(1).is_ok();
        let written = stream.write(&frame) == Ok(frame.len());
        let finished = stream.finish().is_ok();
        // The link closes all the same, when its grace runs out.
        if !(prioritised && written && finished) {
            debug!(peer = %connection.remote_address(), "could not tell a browser why it is closed");
        }
    }
}

/// Reads the request stream of an established session in these pieces, until it ends the session.
#[cfg(feature = "fuzzing")]
pub(crate) fn read_pieces<'a>(mut pieces: impl Iterator<Item = &'a [u8]>) -> Result<(), String> {
    let mut session =
        Session { request: None, established: true, frames: Vec::new(), capsules: Vec::new() };
    pieces.try_for_each(|piece| {
        session.frames.extend_from_slice(piece);
        session.read_capsules().map_err(|ending| ending.reason)
    })
}

fn malformed(reason: impl Into<String>) -> Ending {
    Ending::new(Cause::Malformed, reason)
}

/// Splits off the first frame, if it is whole.
fn take_frame<'a>(bytes: &mut &'a [u8]) -> Option<(Frame, &'a [u8])> {
    let mut rest = *bytes;
    let kind = Frame::decode(&mut rest).ok()?;
    let length = VarInt::decode(&mut rest).ok()?.into_inner().try_into().ok()?;
    let (payload, after) = rest.split_at_checked(length)?;
    *bytes = after;
    Some((kind, payload))
}

#[cfg(test)]
mod tests {
    use revenant_sim::Rng;

    use super::*;

    fn established() -> Session {
        Session { request: None, established: true, frames: Vec::new(), capsules: Vec::new() }
    }

    #[test]
    fn a_close_is_found_across_frames_and_after_unknown_capsules() {
        let first = [0x00, 6, 0x3f, 1, 0xff, 0x68, 0x43, 7];
        let ignored = [0x21, 1, 0xff];
        let second = [0x00, 7, 0, 0, 0, 0, b'b', b'y', b'e'];
        let mut session = established();
        let mut outcomes = [&first[..], &ignored, &second].concat().into_iter().map(|byte| {
            session.frames.push(byte);
            session.read_capsules().map_err(|ending| ending.reason)
        });
        assert_eq!(outcomes.find(Result::is_err), Some(Err("bye".into())));
    }

    #[test]
    fn damaged_requests_and_capsules_do_not_panic() {
        let mut request = Vec::new();
        let url: url::Url = "https://127.0.0.1:4433/".parse().unwrap();
        ConnectRequest::new(url).encode(&mut request).unwrap();
        let close = vec![0x00, 10, 0x68, 0x43, 7, 0, 0, 0, 0, b'b', b'y', b'e'];
        let mut rng = Rng::new(1);
        for _ in 0..50_000 {
            let mut bytes = if rng.chance(0.5) { request.clone() } else { close.clone() };
            for _ in 0..1 + rng.index(12) {
                let (index, byte) = (rng.index(bytes.len()), rng.next_u64() as u8);
                bytes[index] = if rng.chance(0.5) { 0xff } else { byte };
            }
            _ = ConnectRequest::decode(&mut &bytes[..]);
            _ = Session { frames: bytes, ..established() }.read_capsules();
        }
    }
}
