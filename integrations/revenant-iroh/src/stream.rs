//! A link's reliable bytes, which move to a new QUIC stream whenever a path is given up.
//!
//! What was on its way over a dead path, iroh sends again only after three of that path's probe timeouts. One
//! acknowledgement that comes late, by way of the relay, makes those over three times as long as the outage was.
//! So the host opens another stream. On it, each end first says how many bytes it has read, and the other goes on from there.
//! iroh also gives up spare paths that work. That holds the stream up for a round trip.

use std::{
    collections::VecDeque,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
};

use bytes::Bytes;
use iroh::endpoint::{Connection, ReadError, RecvStream, SendStream};

/// QUIC takes no byte that is further than this past what the other end has read. So no more need be kept.
pub(crate) const WINDOW_BYTES: u32 = 256 << 10;
/// The stream in use, and earlier ones whose ends have not been acknowledged.
pub(crate) const STREAMS_MAX: u32 = 4;
const READ_BYTES_MAX: usize = 64 << 10;
const COUNT_BYTES: usize = size_of::<u64>();

/// The result of a future, if it is ready.
pub(crate) fn at_once<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    }
}

/// Why there is nothing to read.
#[derive(Debug, PartialEq)]
pub(crate) enum Lull {
    Waiting,
    /// The QUIC stream is over. Another follows, unless the connection has ended.
    Over,
    /// The other end has broken the protocol.
    Broken(&'static str),
}

/// One QUIC stream.
#[derive(Debug)]
struct Carrier {
    sending: SendStream,
    receiving: RecvStream,
    /// What is still to be written of this end's count.
    own_count: Vec<u8>,
    /// What has been read of the other end's count.
    other_count: Vec<u8>,
    /// How many bytes must be written again. It follows from the other end's count.
    repeat_bytes: Option<usize>,
}

impl Carrier {
    fn read(&mut self, bytes_max: usize) -> Result<Bytes, Lull> {
        match at_once(self.receiving.read_chunk(bytes_max)).ok_or(Lull::Waiting)? {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) => Err(Lull::Broken("the stream ended before the link did")),
            Err(ReadError::Reset(_) | ReadError::ConnectionLost(_)) => Err(Lull::Over),
            Err(_) => Err(Lull::Broken("the stream cannot be read")),
        }
    }

    fn read_count(&mut self) -> Result<u64, Lull> {
        loop {
            if let Ok(count) = self.other_count[..].try_into() {
                return Ok(u64::from_le_bytes(count));
            }
            let bytes = self.read(COUNT_BYTES - self.other_count.len())?;
            self.other_count.extend(bytes);
        }
    }
}

/// Without this, QUIC would wait to deliver the stream's bytes, and then end it in a way that reads as a broken protocol.
impl Drop for Carrier {
    fn drop(&mut self) {
        _ = self.sending.reset(0u32.into());
    }
}

/// Returns how many of the bytes were taken. An error means that the stream is over, which reading reports.
fn write(stream: &mut SendStream, bytes: &[u8]) -> usize {
    if bytes.is_empty() {
        return 0;
    }
    match Pin::new(stream).poll_write(&mut Context::from_waker(Waker::noop()), bytes) {
        Poll::Ready(Ok(taken)) => taken,
        _ => 0,
    }
}

/// The default waits for a QUIC stream, as it does between two.
#[derive(Debug, Default)]
pub(crate) struct Stream {
    carrier: Option<Carrier>,
    read_bytes: u64,
    written_bytes: u64,
    last_written: VecDeque<u8>,
}

impl Stream {
    pub(crate) fn new((sending, receiving): (SendStream, RecvStream)) -> Self {
        let (own_count, other_count) = (Vec::new(), Vec::new());
        let first = Carrier { sending, receiving, own_count, other_count, repeat_bytes: Some(0) };
        Self { carrier: Some(first), ..Self::default() }
    }

    pub(crate) fn read(&mut self) -> Result<Bytes, Lull> {
        let result = self.read_carrier();
        if result == Err(Lull::Over) {
            self.abandon();
        }
        result
    }

    fn read_carrier(&mut self) -> Result<Bytes, Lull> {
        let carrier = self.carrier.as_mut().ok_or(Lull::Over)?;
        if carrier.repeat_bytes.is_none() {
            let missed = self.written_bytes.checked_sub(carrier.read_count()?);
            let missed = missed.filter(|&missed| missed <= self.last_written.len() as u64);
            let missed = missed.ok_or(Lull::Broken("the stream cannot go on from that byte"))?;
            carrier.repeat_bytes = Some(missed as usize);
        }
        let bytes = carrier.read(READ_BYTES_MAX)?;
        self.read_bytes += bytes.len() as u64;
        Ok(bytes)
    }

    /// Returns how many of the bytes were taken.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> usize {
        let is_up_to_date = |carrier: &&mut Carrier| {
            carrier.own_count.is_empty() && carrier.repeat_bytes == Some(0)
        };
        let Some(carrier) = self.carrier.as_mut().filter(is_up_to_date) else { return 0 };
        let taken = write(&mut carrier.sending, bytes);
        let excess = (self.last_written.len() + taken).saturating_sub(WINDOW_BYTES as usize);
        self.last_written.drain(..excess.min(self.last_written.len()));
        self.last_written.extend(&bytes[..taken]);
        self.written_bytes += taken as u64;
        taken
    }

    /// Gives up the QUIC stream, with all that is on its way.
    pub(crate) fn abandon(&mut self) {
        self.carrier = None;
    }

    /// Moves to the next QUIC stream, and returns whether there was one.
    pub(crate) fn move_on(&mut self, connection: &Connection) -> bool {
        let next = match (connection.side().is_server(), &self.carrier) {
            (true, Some(_)) => None,
            (true, None) => at_once(connection.open_bi()),
            (false, _) => at_once(connection.accept_bi()),
        };
        let Some(Ok((sending, receiving))) = next else { return false };
        let (own_count, other_count) = (self.read_bytes.to_le_bytes().into(), Vec::new());
        self.carrier =
            Some(Carrier { sending, receiving, own_count, other_count, repeat_bytes: None });
        true
    }

    /// Writes what a new QUIC stream still lacks. Returns how many bytes it wrote again.
    pub(crate) fn catch_up(&mut self) -> usize {
        let Some(carrier) = &mut self.carrier else { return 0 };
        let said = write(&mut carrier.sending, &carrier.own_count);
        carrier.own_count.drain(..said);
        match &mut carrier.repeat_bytes {
            Some(missed @ 1..) if carrier.own_count.is_empty() => {
                let kept = self.last_written.make_contiguous();
                let repeated = write(&mut carrier.sending, &kept[kept.len() - *missed..]);
                *missed -= repeated;
                repeated
            }
            _ => 0,
        }
    }
}
