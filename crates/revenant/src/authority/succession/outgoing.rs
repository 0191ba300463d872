//! The messages that wait for a standby's stream. A keyframe's pieces are large, and are not copied again.

use std::collections::VecDeque;

use crate::{
    transport::{LinkId, Transport},
    wire::standby::{self, ToStandby},
};

#[derive(Debug, Default)]
pub(super) struct Outgoing {
    parts: VecDeque<Vec<u8>>,
    /// How much of the first the transport has taken.
    taken: usize,
    waiting_bytes: usize,
    sent_bytes: u64,
}

impl Outgoing {
    pub(super) fn push(&mut self, head: &ToStandby, tail: Vec<u8>) {
        /// A shorter tail joins its head, so that the transport gets a frame's record in one call.
        const APART_BYTES: usize = 4 << 10;
        let mut start = standby::write(head, tail.len());
        self.waiting_bytes += start.len() + tail.len();
        if tail.len() < APART_BYTES {
            start.extend(tail);
            self.parts.push_back(start);
        } else {
            self.parts.extend([start, tail]);
        }
    }

    pub(super) fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    pub(super) fn sent_bytes(&self) -> u64 {
        self.sent_bytes
    }

    /// Hands the transport what it takes.
    pub(super) fn flush(&mut self, transport: &mut dyn Transport, link: LinkId) {
        while let Some(part) = self.parts.front() {
            let offered = &part[self.taken..];
            let taken = transport.send_stream(link, offered).min(offered.len());
            self.waiting_bytes -= taken;
            self.sent_bytes += taken as u64;
            if taken < offered.len() {
                self.taken += taken;
                return;
            }
            self.taken = 0;
            self.parts.pop_front();
        }
    }
}
