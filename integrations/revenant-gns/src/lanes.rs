//! How a link is laid over a connection's lanes, and how much may wait in each.
//!
//! On a single lane a datagram would wait behind the whole of the stream's backlog.
//!
//! So lane 0 carries datagrams as unreliable messages, and lane 1 the stream as reliable ones. Each gets half the
//! rate, and what the other leaves. Lane 2 carries the stream's credits and lane 3 the reason for a close, and those
//! two go first.

use gns::{GnsLane, SendFlags};

use crate::window::{MESSAGE_COST, WINDOW_BYTES};

/// The library makes no message of this size reliable. It does fill each packet, so in a burst it cuts most datagrams in
/// two, and either packet's loss loses the whole.
pub(crate) const DATAGRAM_BYTES_MAX: usize = 1100;
/// The stream is cut into messages of at most this, since each is delivered only when whole.
pub(crate) const MESSAGE_BYTES_MAX: usize = 4096;
/// A whole window of the smallest messages, and as many datagrams.
pub(crate) const UNREAD_MESSAGES_MAX: usize = 2 * WINDOW_BYTES / MESSAGE_COST;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    Datagrams,
    Stream,
    /// How much more of the stream has been read, as a little-endian `u32`.
    Credit,
    /// One message, which ends the link: the reason. The library's own close is short, and sent once.
    Farewell,
}

impl Lane {
    pub(crate) const ALL: [Self; 4] = [Self::Datagrams, Self::Stream, Self::Credit, Self::Farewell];

    /// Datagrams and the stream each get half when both want more. A lower number goes first.
    pub(crate) fn share(self) -> GnsLane {
        GnsLane::new(if matches!(self, Self::Datagrams | Self::Stream) { 1 } else { 0 }, 1)
    }

    pub(crate) fn flags(self) -> SendFlags {
        if self == Self::Datagrams { SendFlags::UNRELIABLE } else { SendFlags::RELIABLE }
    }

    /// The lane of a received message, unless it breaks the layout.
    pub(crate) fn of(number: u16, flags: SendFlags) -> Option<Self> {
        let lane = *Self::ALL.get(usize::from(number))?;
        (flags & SendFlags::RELIABLE == lane.flags()).then_some(lane)
    }
}

/// What leaves in 50 ms at the datagrams' half of the rate, and always room for two.
pub(crate) fn datagram_queue_bytes(send_rate: u32) -> usize {
    (send_rate as usize / 40).clamp(2 * DATAGRAM_BYTES_MAX, 128 << 10)
}
