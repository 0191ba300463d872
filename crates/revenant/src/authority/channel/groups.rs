//! The groups that one Owner has been sent, and the last that it has acknowledged.

use std::collections::VecDeque;

use crate::wire::{
    SnapshotNumber,
    group::{GROUPS_KEPT, Group},
    limits::GROUP_BYTES_MAX,
};

#[derive(Debug, Default)]
pub(crate) struct SentGroups {
    baseline: Group,
    sent: VecDeque<Group>,
    spare: Vec<Group>,
    /// How many stream messages the Owner needs before it can use the next group.
    gate: u64,
    /// Whether the last one went on the stream. No other follows until it is acknowledged.
    is_on_stream: bool,
    is_too_large: bool,
}

impl SentGroups {
    /// Has every later group wait for the stream's first `messages` messages.
    pub(crate) fn wait_for(&mut self, messages: u64) {
        self.gate = messages;
    }

    /// A group to fill for this snapshot, unless the last one must arrive first.
    pub(crate) fn begin(&mut self, snapshot: SnapshotNumber) -> Option<Group> {
        if self.is_on_stream {
            return None;
        }
        let reused =
            if self.sent.len() == GROUPS_KEPT { self.sent.pop_front() } else { self.spare.pop() };
        let mut group = reused.unwrap_or_default();
        group.snapshot = snapshot;
        group.gate = self.gate;
        group.clear_records();
        Some(group)
    }

    /// Writes a group as its difference from the last acknowledged one, and keeps it.
    pub(crate) fn finish(&mut self, group: Group, out: &mut Vec<u8>) {
        self.is_too_large = group.size_bytes() > GROUP_BYTES_MAX;
        group.write(&self.baseline, out);
        self.sent.push_back(group);
    }

    /// Notes that the last group has gone on the stream.
    pub(crate) fn note_on_stream(&mut self) {
        self.is_on_stream = true;
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.is_too_large
    }

    pub(super) fn acknowledge(&mut self, snapshot: SnapshotNumber) {
        if let Some(position) = self.sent.iter().position(|group| group.snapshot == snapshot) {
            std::mem::swap(&mut self.baseline, &mut self.sent[position]);
            self.spare.extend(self.sent.drain(..=position));
            self.is_on_stream &= !self.sent.is_empty();
        }
    }
}
