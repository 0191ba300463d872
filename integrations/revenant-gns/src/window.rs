//! Flow control for the stream: a sender stays within a window of what the reader has taken.
//!
//! The library has none. Once a reader's queue is full it refuses packets, and the sender keeps
//! repeating them.

/// With the datagrams' queue, this stays under the library's send buffer of 512 KiB.
pub(crate) const WINDOW_BYTES: usize = 256 << 10;
/// A message counts as this much more than its bytes, so that the window bounds their number too.
pub(crate) const MESSAGE_COST: usize = 64;

/// Both directions of one link's stream.
#[derive(Default)]
pub(crate) struct Window {
    /// Sent, and not yet credited by the other end.
    unread: usize,
    /// Taken by this end, and not yet credited.
    owed: usize,
}

impl Window {
    /// The longest message that may be sent now.
    pub(crate) fn room(&self) -> usize {
        WINDOW_BYTES.saturating_sub(self.unread + MESSAGE_COST)
    }

    pub(crate) fn note_sent(&mut self, bytes: usize) {
        self.unread += bytes + MESSAGE_COST;
    }

    pub(crate) fn note_credit(&mut self, credit: u32) {
        self.unread = self.unread.saturating_sub(credit as usize);
    }

    /// Returns the credit to send, once a quarter of the window is owed.
    pub(crate) fn note_taken(&mut self, bytes: usize) -> Option<u32> {
        self.owed += bytes + MESSAGE_COST;
        (self.owed >= WINDOW_BYTES / 4).then(|| std::mem::take(&mut self.owed) as u32)
    }
}
