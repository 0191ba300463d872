//! Unwrapping what arrives, and the trait through which it leaves the connection.

use std::time::Duration;

use super::session::Session;
use crate::{
    bits::{DecodeError, Reader},
    id::{Frame, OwnerId},
    wire::{
        Catalog, SnapshotNumber,
        closing::Closing,
        handshake::Welcome,
        limits::{DATAGRAM_BYTES_MAX, DOWNSTREAM_BYTES_MAX},
        snapshot::{Datagram, SnapshotPart},
        stream::Kind,
    },
};

const TOO_LONG: DecodeError = DecodeError::Invalid("length, which is over the limit");

/// Takes what the Authority sends. A method that fails has changed nothing.
pub(crate) trait Receiver {
    /// A session begins. `earlier` is the seat of the session before. An error ends the link.
    fn welcome(
        &mut self,
        session: &Session,
        earlier: Option<OwnerId>,
        catalog: &Catalog,
    ) -> Result<(), Closing>;

    /// A stream message that came in one piece.
    fn message(&mut self, kind: Kind, body: Reader<'_>) -> Result<(), DecodeError>;

    /// A stream message that came in chunks.
    fn chunked_message(&mut self, kind: Kind, body: Reader<'_>) -> Result<(), DecodeError>;

    /// A message of the user's that came in a datagram.
    fn unreliable_message(&mut self, body: Reader<'_>) -> Result<(), DecodeError>;

    /// One datagram of a snapshot.
    fn snapshot(&mut self, part: SnapshotPart<'_>, welcome: &Welcome) -> Result<(), DecodeError>;

    /// The newest snapshot so far. A datagram carries only the low bits of these two numbers.
    fn newest_snapshot(&self) -> Option<(SnapshotNumber, Frame)>;
}

pub(super) enum Arrived {
    New,
    Duplicate,
}

/// Hands a datagram to the receiver once, and acknowledges it only if all of it was stored. The
/// Authority codes against what is acknowledged.
pub(super) fn read_datagram(
    bytes: &[u8],
    now: Duration,
    session: &mut Session,
    receiver: &mut impl Receiver,
) -> Result<Arrived, DecodeError> {
    if bytes.len() > DATAGRAM_BYTES_MAX {
        return Err(TOO_LONG);
    }
    let welcome = session.welcome();
    let (snapshot, frame) = receiver.newest_snapshot().unwrap_or((welcome.snapshot, welcome.frame));
    let datagram = Datagram::read(bytes, welcome.session, snapshot, frame)?;
    let sequence = datagram.sequence();
    if !session.is_new_datagram(sequence) {
        return Ok(Arrived::Duplicate);
    }
    match datagram {
        Datagram::Message { payload, .. } => receiver.unreliable_message(payload)?,
        Datagram::Snapshot(part) => {
            let head = part.head;
            receiver.snapshot(part, welcome)?;
            session.note_head(&head, now);
        }
    }
    session.acknowledge(sequence);
    Ok(Arrived::New)
}

/// A long stream message, while its chunks arrive.
#[derive(Debug, Default)]
pub(super) struct Chunks {
    bytes: Vec<u8>,
}

impl Chunks {
    /// Takes a chunk, and returns the whole message if it was the last.
    pub(super) fn add(&mut self, mut chunk: Reader<'_>) -> Result<Option<Vec<u8>>, DecodeError> {
        let is_last = chunk.u8()? != 0;
        if self.bytes.len() + chunk.rest().len() > DOWNSTREAM_BYTES_MAX {
            return Err(TOO_LONG);
        }
        self.bytes.extend(chunk.rest());
        Ok(is_last.then(|| std::mem::take(&mut self.bytes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_join_into_one_message_and_the_next_starts_empty() {
        let mut chunks = Chunks::default();

        assert_eq!(chunks.add(Reader::new(&[0, 1, 2])), Ok(None));
        assert_eq!(chunks.add(Reader::new(&[1, 3])), Ok(Some(vec![1, 2, 3])));
        assert_eq!(chunks.add(Reader::new(&[1, 4])), Ok(Some(vec![4])));
    }

    #[test]
    fn a_message_that_never_ends_is_refused_at_the_limit() {
        let mut chunks = Chunks::default();
        let chunk = vec![0; DOWNSTREAM_BYTES_MAX / 2 + 1];

        assert_eq!(chunks.add(Reader::new(&chunk)), Ok(None));
        assert_eq!(chunks.add(Reader::new(&chunk)), Ok(None));
        assert_eq!(chunks.add(Reader::new(&[0, 0])), Err(TOO_LONG));
    }
}
