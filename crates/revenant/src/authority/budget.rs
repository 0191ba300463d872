//! How many bytes one Owner may be sent, and which entities go first when that is too few.

use super::slot_set::SlotSet;
use crate::wire::{
    Slot,
    limits::{DATAGRAM_BYTES_MAX, DATAGRAM_BYTES_MIN},
};

/// The most spawn bytes in one send, so that a big join does not hold up a frame.
const STREAM_BYTES_MAX: usize = 256 << 10;

/// A bucket that fills at each send. What must go out may overdraw it, and later sends then wait.
#[derive(Debug)]
pub(super) struct Budget {
    pub(super) bytes_per_send: Option<f64>,
    balance: f64,
    /// What the transport takes in datagrams in this send.
    room: usize,
    pub(super) datagram_bytes_max: usize,
    /// Whether the last send left values out.
    pub(super) congested: bool,
    pub(super) spent: u64,
}

impl Budget {
    pub(super) fn new(bytes_per_send: Option<f64>) -> Self {
        let datagram_bytes_max = DATAGRAM_BYTES_MIN;
        Self {
            bytes_per_send,
            balance: 0.0,
            room: 0,
            datagram_bytes_max,
            congested: false,
            spent: 0,
        }
    }

    pub(super) fn refill(&mut self, datagram_bytes_max: usize, room: usize) {
        self.datagram_bytes_max = datagram_bytes_max.clamp(DATAGRAM_BYTES_MIN, DATAGRAM_BYTES_MAX);
        self.room = room;
        self.balance =
            self.bytes_per_send.map_or(f64::INFINITY, |bytes| self.balance.min(bytes) + bytes);
    }

    pub(super) fn spend(&mut self, bytes: usize) {
        self.balance -= bytes as f64;
        self.spent += bytes as u64;
    }

    /// What spawns, large values and messages may take. The rest is kept for changes.
    pub(super) fn for_stream(&self) -> usize {
        ((self.balance * if self.congested { 0.5 } else { 0.75 }).ceil() as usize)
            .min(STREAM_BYTES_MAX)
    }

    pub(super) fn allows_datagrams(&self) -> bool {
        self.balance > 0.0 && self.room > 0
    }

    /// What Echoes may take. They keep a share however large the group is, or they would starve.
    pub(super) fn after_group(&self, group_bytes: usize) -> usize {
        let allowance = (self.balance as usize).min(self.room);
        allowance.saturating_sub(group_bytes).max(allowance.min(group_bytes) / 4)
    }
}

#[derive(Clone, Copy, Debug)]
struct Priority {
    slot: Slot,
    weight: f32,
    /// Grows by the weight at each send, until the entity is chosen.
    claim: f32,
}

/// The entities that are sent ahead of their turn in the sweep.
#[derive(Debug, Default)]
pub(super) struct Priorities {
    entries: Vec<Priority>,
    chosen: SlotSet,
    bytes_each: f32,
}

impl Priorities {
    pub(super) fn set(&mut self, slot: Slot, weight: f32) {
        self.entries.retain(|entry| entry.slot != slot);
        self.entries.extend((weight > 0.0).then_some(Priority { slot, weight, claim: 0.0 }));
    }

    /// The entities with the greatest claims, as many as fill most of the allowance.
    pub(super) fn choose(
        &mut self,
        congested: bool,
        allowance: usize,
        held: &SlotSet,
    ) -> Option<&SlotSet> {
        if !congested || self.entries.is_empty() {
            return None;
        }
        self.entries.iter_mut().for_each(|entry| entry.claim += entry.weight);
        self.entries.sort_unstable_by(|a, b| b.claim.total_cmp(&a.claim).then(a.slot.cmp(&b.slot)));
        let count = (allowance as f32 * 0.75 / self.bytes_each.max(4.0)) as usize;
        self.chosen.clear();
        for entry in
            self.entries.iter_mut().filter(|entry| held.contains(entry.slot)).take(count.max(1))
        {
            entry.claim = 0.0;
            self.chosen.insert(entry.slot);
        }
        Some(&self.chosen)
    }

    pub(super) fn note_cost(&mut self, bytes: usize) {
        let each = bytes as f32 / self.chosen.len().max(1) as f32;
        self.bytes_each = each.max(self.bytes_each * 0.875);
    }
}
