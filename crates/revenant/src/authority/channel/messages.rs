//! The game's messages to one Owner, until a send takes them.

use std::collections::VecDeque;

use crate::{
    id::{Entity, Frame},
    world::Payload,
};

/// What a reliable message counts for beside its value, so that empty ones are bounded too.
pub(super) const MESSAGE_OVERHEAD_BYTES: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct MessageQueue {
    /// Each with the horizon that commits whatever it refers to.
    reliable: VecDeque<(Frame, Payload)>,
    reliable_bytes: usize,
    unreliable: Vec<Payload>,
    dropped: u64,
}

impl MessageQueue {
    /// Queues a message that waits, with all that follow it, for the horizon to reach `ready`.
    pub(crate) fn push_reliable(&mut self, message: Payload, ready: Frame) {
        self.reliable_bytes += message.value.bytes.len() + MESSAGE_OVERHEAD_BYTES;
        self.reliable.push_back((ready, message));
    }

    pub(crate) fn push_unreliable(&mut self, message: Payload) {
        self.unreliable.push(message);
    }

    /// Every message that has not been sent, to change the references in it.
    pub(crate) fn waiting_mut(&mut self) -> impl Iterator<Item = &mut Payload> {
        self.reliable.iter_mut().map(|(_, message)| message).chain(&mut self.unreliable)
    }

    /// The next reliable message, unless it names an entity that is still on its way in a group.
    pub(crate) fn pop_reliable(
        &mut self,
        horizon: Frame,
        is_on_its_way: impl Fn(Entity) -> bool,
    ) -> Option<Payload> {
        let (_, message) = self.reliable.pop_front_if(|(ready, message)| {
            *ready <= horizon && !message.value.targets().any(&is_on_its_way)
        })?;
        self.reliable_bytes -= message.value.bytes.len() + MESSAGE_OVERHEAD_BYTES;
        Some(message)
    }

    /// Offers each unreliable message to `send`, and counts those that it has no room for.
    pub(crate) fn drain_unreliable(&mut self, mut send: impl FnMut(&Payload) -> bool) {
        for message in self.unreliable.drain(..) {
            if !send(&message) {
                self.dropped += 1;
            }
        }
    }

    pub(super) fn reliable_bytes(&self) -> usize {
        self.reliable_bytes
    }

    pub(super) fn dropped(&self) -> u64 {
        self.dropped
    }
}
