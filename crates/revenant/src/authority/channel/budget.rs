//! How many bytes one Owner may be sent, and how they are shared out.
//!
//! A bucket fills at each send. Lifecycle messages take what they need, the group comes next, the
//! stream has a share of the rest, and Echoes have what is left.

use std::time::Duration;

use super::turns::{SweepPosition, Turns};
use crate::wire::{
    SnapshotNumber,
    limits::{DATAGRAM_BYTES_MAX, DATAGRAM_BYTES_MIN},
};

/// The most spawn bytes in one send, so that a big join does not hold up a frame.
const STREAM_BYTES_MAX: usize = 256 << 10;
/// The stream's share of what the group leaves, when Echoes fit and when they do not.
const STREAM_SHARE: f64 = 0.75;
const STREAM_SHARE_CONGESTED: f64 = 0.5;
/// Its share of the budget when nothing is left, so that a join ends however tight things are.
const STREAM_SHARE_MIN: f64 = 0.125;
/// The deepest debt that is paid back, in sends, so that a burst does not stop the world for long.
const DEBT_SENDS_MAX: f64 = 60.0;
/// An Owner gets a datagram this often however small its budget, to keep its clock and its link.
const SILENCE_MAX: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub(crate) struct Budget {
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
    datagram_bytes_max: usize,
    turns: Turns,
    last_snapshot_at: Duration,
    /// The bytes of all datagrams so far.
    datagram_bytes: u64,
}

impl Budget {
    pub(crate) fn new(bytes_per_send: Option<f64>) -> Self {
        Self {
            bytes_per_send,
            balance: 0.0,
            stream_debt: 0.0,
            group_bytes: 0,
            room: 0,
            datagram_bytes_max: DATAGRAM_BYTES_MIN,
            turns: Turns::default(),
            last_snapshot_at: Duration::ZERO,
            datagram_bytes: 0,
        }
    }

    pub(crate) fn set_rate(&mut self, bytes_per_send: Option<f64>) {
        self.bytes_per_send = bytes_per_send;
    }

    /// Begins a send. No more than one send's bytes are saved up.
    pub(crate) fn refill(&mut self, datagram_bytes_max: usize, room: usize) {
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
    pub(crate) fn spend_on_lifecycle(&mut self, bytes: usize) {
        self.balance -= bytes as f64;
    }

    /// An unreliable message is dropped sooner than it takes the last half of a send's bytes.
    pub(crate) fn allows_message(&self) -> bool {
        self.balance > self.bytes_per_send.unwrap_or(0.0) / 2.0 && self.room > 0
    }

    pub(crate) fn spend_on_message(&mut self, bytes: usize) {
        self.room = self.room.saturating_sub(bytes);
        self.spend(bytes);
    }

    fn stream_share(&self) -> f64 {
        let share = if self.is_congested() { STREAM_SHARE_CONGESTED } else { STREAM_SHARE };
        let least = self.bytes_per_send.unwrap_or(0.0) * STREAM_SHARE_MIN;
        ((self.balance - self.group_bytes as f64) * share).max(least)
    }

    /// What spawns, large values and reliable messages may take in this send.
    pub(crate) fn for_stream(&self) -> usize {
        ((self.stream_share() - self.stream_debt).ceil() as usize).min(STREAM_BYTES_MAX)
    }

    /// Pays for those, once a send.
    pub(crate) fn spend_on_stream(&mut self, bytes: usize) {
        let owed = self.stream_debt + bytes as f64;
        let paid = owed.min(self.stream_share());
        self.balance -= paid;
        self.stream_debt = owed - paid;
    }

    /// Whether this Owner gets the snapshot that is taken at `now`.
    pub(crate) fn allows_snapshot(&self, now: Duration) -> bool {
        (self.balance > 0.0 && self.room > 0) || now - self.last_snapshot_at >= SILENCE_MAX
    }

    #[inline]
    pub(crate) fn datagram_bytes_max(&self) -> usize {
        self.datagram_bytes_max
    }

    /// Whether the last send left values out.
    pub(crate) fn is_congested(&self) -> bool {
        self.turns.stopped_at().is_some()
    }

    /// Where the sweep starts: where the last one stopped, so that nothing starves.
    pub(crate) fn sweep_start(&self) -> SweepPosition {
        self.turns.stopped_at().unwrap_or_default()
    }

    /// How many snapshots an Owner may have to wait for a change, or zero if all have been sent. A
    /// value that is lost waits for its next turn.
    pub(crate) fn turn(&self, now: SnapshotNumber, has_loss: bool) -> u8 {
        let round = self.turns.settled().map_or(0, |settled| now.since(settled));
        let rounds = if has_loss { 2 } else { 1 };
        round.saturating_mul(rounds).try_into().unwrap_or(u8::MAX)
    }

    /// What the transport takes in datagrams in this send.
    pub(crate) fn room(&self) -> usize {
        self.room
    }

    /// Whether the transport says how much it takes, or the budget how much to give it.
    pub(crate) fn is_room_known(&self) -> bool {
        self.room < usize::MAX / 2 || self.bytes_per_send.is_some()
    }

    /// What the group and the Echoes may take together.
    pub(crate) fn for_datagrams(&self) -> usize {
        (self.balance as usize).min(self.room)
    }

    /// What Echoes may take. They keep a share however large the group is, or they would starve.
    pub(crate) fn after_group(&mut self, group_bytes: usize) -> usize {
        self.group_bytes = group_bytes;
        let allowance = self.for_datagrams();
        allowance.saturating_sub(group_bytes).max(allowance.min(group_bytes) / 4)
    }

    /// Pays for the datagrams of a snapshot, whose sweep may have stopped short.
    pub(crate) fn spend_on_snapshot(
        &mut self,
        bytes: usize,
        stopped_at: Option<SweepPosition>,
        snapshot: SnapshotNumber,
        now: Duration,
    ) {
        self.turns.note_send(snapshot, stopped_at);
        self.last_snapshot_at = now;
        self.spend(bytes);
    }

    pub(super) fn datagram_bytes(&self) -> u64 {
        self.datagram_bytes
    }

    fn spend(&mut self, bytes: usize) {
        self.balance -= bytes as f64;
        self.datagram_bytes += bytes as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overdraft_holds_snapshots_back_until_it_is_paid() {
        let mut budget = Budget::new(Some(100.0));
        budget.refill(1200, usize::MAX);
        budget.spend_on_snapshot(350, None, SnapshotNumber(1), Duration::ZERO);

        let allowed = [(); 3].map(|()| {
            budget.refill(1200, usize::MAX);
            budget.allows_snapshot(Duration::from_millis(50))
        });

        assert_eq!(allowed, [false, false, true]);
    }

    #[test]
    fn a_link_with_no_room_is_not_left_in_silence() {
        let mut budget = Budget::new(None);

        budget.refill(1200, 0);

        assert!(!budget.allows_snapshot(SILENCE_MAX / 2));
        assert!(budget.allows_snapshot(SILENCE_MAX));
    }

    #[test]
    fn echoes_keep_a_share_beside_a_group_that_takes_everything() {
        let mut budget = Budget::new(Some(1000.0));

        budget.refill(1200, usize::MAX);

        assert_eq!(budget.after_group(5000), 250);
    }
}
