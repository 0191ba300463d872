//! What one link has received and the user's loop has not taken yet. Every part is bounded.

use std::collections::VecDeque;
use std::mem;

use bytes::Bytes;
use revenant::transport::{Cause, Incoming};
use tracing::debug;

use crate::ending::Ending;

/// Each may pin the packet it came in, so this also bounds the memory, at about 1.5 MB.
const DATAGRAMS_MAX: usize = 1024;
const STREAM_BYTES_MAX: usize = 128 << 10;

#[derive(Default)]
pub(crate) struct Inbox {
    opened: bool,
    datagrams: VecDeque<Bytes>,
    stream: Vec<u8>,
    closed: Option<Ending>,
}

/// What the last `Incoming` borrows.
#[derive(Default)]
pub(crate) struct Lent {
    datagram: Bytes,
    stream: Vec<u8>,
    ending: Ending,
}

impl Lent {
    /// The cause that goes with the last `Closed`.
    pub(crate) fn close_cause(&self) -> Option<Cause> {
        self.ending.cause
    }
}

impl Inbox {
    pub(crate) fn open(&mut self) {
        self.opened = true;
    }

    pub(crate) fn close(&mut self, ending: Ending) {
        self.closed = Some(ending);
    }

    /// The caller waits for [`Inbox::stream_room`], since no byte of the stream may be dropped.
    pub(crate) fn push_stream(&mut self, bytes: &[u8]) {
        self.stream.extend_from_slice(bytes);
    }

    /// When full, the oldest datagram gives way: the newest state is worth the most.
    pub(crate) fn push_datagram(&mut self, datagram: Bytes) {
        if self.datagrams.len() == DATAGRAMS_MAX {
            debug!("dropped the oldest incoming datagram: {DATAGRAMS_MAX} are unread");
            self.datagrams.pop_front();
        }
        self.datagrams.push_back(datagram);
    }

    /// Without room the stream stays unread, and flow control stops the sender.
    pub(crate) fn stream_room(&self) -> usize {
        STREAM_BYTES_MAX.saturating_sub(self.stream.len())
    }

    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn is_empty(&self) -> bool {
        !self.opened && self.datagrams.is_empty() && self.stream.is_empty() && self.closed.is_none()
    }

    /// Whether `Closed` is the next to be taken.
    #[cfg(all(feature = "websocket", not(target_family = "wasm")))]
    pub(crate) fn has_only_its_close(&self) -> bool {
        !self.opened && self.datagrams.is_empty() && self.stream.is_empty() && self.closed.is_some()
    }

    /// Whether `Opened` is waiting to be taken.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn has_opened(&self) -> bool {
        self.opened
    }

    /// Whether `Closed` is waiting to be taken.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn has_closed(&self) -> bool {
        self.closed.is_some()
    }

    pub(crate) fn pop<'a>(&mut self, lent: &'a mut Lent) -> Option<Incoming<'a>> {
        if mem::take(&mut self.opened) {
            Some(Incoming::Opened)
        } else if !self.stream.is_empty() {
            lent.stream.clear();
            mem::swap(&mut lent.stream, &mut self.stream);
            Some(Incoming::Stream(&lent.stream))
        } else if let Some(datagram) = self.datagrams.pop_front() {
            lent.datagram = datagram;
            Some(Incoming::Datagram(&lent.datagram))
        } else {
            lent.ending = self.closed.take()?;
            Some(Incoming::Closed(&lent.ending.reason))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_opening_comes_first_and_the_close_last() {
        let mut inbox = Inbox::default();
        inbox.close(Ending::by_user("bye"));
        inbox.push_datagram(Bytes::from_static(b"datagram"));
        inbox.push_stream(b"stream");
        inbox.open();

        let mut lent = Lent::default();
        assert_eq!(inbox.pop(&mut lent), Some(Incoming::Opened));
        assert_eq!(inbox.pop(&mut lent), Some(Incoming::Stream(b"stream")));
        assert_eq!(inbox.pop(&mut lent), Some(Incoming::Datagram(b"datagram")));
        assert_eq!(inbox.pop(&mut lent), Some(Incoming::Closed("bye")));
        assert_eq!(inbox.pop(&mut lent), None);
    }

    #[test]
    fn a_flood_keeps_only_the_newest_datagrams() {
        let mut inbox = Inbox::default();
        for number in 0..=DATAGRAMS_MAX as u16 {
            inbox.push_datagram(Bytes::copy_from_slice(&number.to_be_bytes()));
        }
        assert_eq!(inbox.pop(&mut Lent::default()), Some(Incoming::Datagram(&[0, 1])));
    }
}
