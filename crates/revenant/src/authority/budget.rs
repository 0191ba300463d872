//! How many bytes one Owner may be sent, and how they are shared out.
//!
//! A bucket fills at each send. Lifecycle messages take what they need, the group comes next, the
//! stream has a share of the rest, and Echoes have what is left.

use crate::wire::limits::{DATAGRAM_BYTES_MAX, DATAGRAM_BYTES_MIN};

/// The most spawn bytes in one send, so that a big join does not hold up a frame.
const STREAM_BYTES_MAX: usize = 256 << 10;
/// The stream's share of what the group leaves, when Echoes fit and when they do not.
const STREAM_SHARE: f64 = 0.75;
const STREAM_SHARE_CONGESTED: f64 = 0.5;
/// Its share of the budget when nothing is left, so that a join ends however tight things are.
const STREAM_SHARE_MIN: f64 = 0.125;
/// The deepest debt that is paid back, in sends, so that a burst does not stop the world for long.
const DEBT_SENDS_MAX: f64 = 60.0;

#[derive(Debug)]
pub(super) struct Budget {
    bytes_per_send: Option<f64>,
    /// Below zero, datagrams wait.
    balance: f64,
    /// What the stream has taken beyond its share, since it cannot cut a spawn or a chunk. It pays
    /// this back from its later shares, so that it never holds up the group.
    stream_debt: f64,
    /// The size of the last group, which is kept back for the next.
    group_bytes: usize,
    /// What the transport takes in datagrams in this send.
    room: usize,
    pub(super) datagram_bytes_max: usize,
    /// Whether the last send left values out.
    pub(super) congested: bool,
    /// The bytes of all datagrams so far.
    pub(super) datagram_bytes: u64,
}

impl Budget {
    pub(super) fn new(bytes_per_send: Option<f64>) -> Self {
        Self {
            bytes_per_send,
            balance: 0.0,
            stream_debt: 0.0,
            group_bytes: 0,
            room: 0,
            datagram_bytes_max: DATAGRAM_BYTES_MIN,
            congested: false,
            datagram_bytes: 0,
        }
    }

    pub(super) fn set_rate(&mut self, bytes_per_send: Option<f64>) {
        self.bytes_per_send = bytes_per_send;
    }

    /// Begins a send. No more than one send's bytes are saved up.
    pub(super) fn refill(&mut self, datagram_bytes_max: usize, room: usize) {
        self.datagram_bytes_max = datagram_bytes_max.clamp(DATAGRAM_BYTES_MIN, DATAGRAM_BYTES_MAX);
        self.room = room;
        self.balance = self.bytes_per_send.map_or(f64::INFINITY, |bytes| {
            let deepest = (bytes * DEBT_SENDS_MAX).max(self.largest_send());
            self.balance.clamp(-deepest, bytes) + bytes
        });
    }

    /// About the most by which one send's datagrams can overdraw the budget.
    fn largest_send(&self) -> f64 {
        (2 * self.group_bytes + self.datagram_bytes_max) as f64
    }

    /// Pays for what goes out whatever the budget.
    pub(super) fn spend_on_lifecycle(&mut self, bytes: usize) {
        self.balance -= bytes as f64;
    }

    /// An unreliable message is dropped sooner than it takes the last half of a send's bytes.
    pub(super) fn allows_message(&self) -> bool {
        self.balance > self.bytes_per_send.unwrap_or(0.0) / 2.0 && self.room > 0
    }

    pub(super) fn spend_on_message(&mut self, bytes: usize) {
        self.room = self.room.saturating_sub(bytes);
        self.spend(bytes);
    }

    fn stream_share(&self) -> f64 {
        let share = if self.congested { STREAM_SHARE_CONGESTED } else { STREAM_SHARE };
        let least = self.bytes_per_send.unwrap_or(0.0) * STREAM_SHARE_MIN;
        ((self.balance - self.group_bytes as f64) * share).max(least)
    }

    /// What spawns, large values and reliable messages may take in this send.
    pub(super) fn for_stream(&self) -> usize {
        ((self.stream_share() - self.stream_debt).ceil() as usize).min(STREAM_BYTES_MAX)
    }

    /// Pays for those, once a send.
    pub(super) fn spend_on_stream(&mut self, bytes: usize) {
        let owed = self.stream_debt + bytes as f64;
        let paid = owed.min(self.stream_share());
        (self.balance, self.stream_debt) = (self.balance - paid, owed - paid);
    }

    pub(super) fn allows_datagrams(&self) -> bool {
        self.balance > 0.0 && self.room > 0
    }

    /// What Echoes may take. They keep a share however large the group is, or they would starve.
    pub(super) fn after_group(&mut self, group_bytes: usize) -> usize {
        self.group_bytes = group_bytes;
        let allowance = (self.balance as usize).min(self.room);
        allowance.saturating_sub(group_bytes).max(allowance.min(group_bytes) / 4)
    }

    /// Pays for datagrams.
    pub(super) fn spend(&mut self, bytes: usize) {
        self.balance -= bytes as f64;
        self.datagram_bytes += bytes as u64;
    }
}
