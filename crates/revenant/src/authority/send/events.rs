//! Committed events, until the user and the Owners have had them.

use crate::game::Event;

#[derive(Debug, Default)]
pub(crate) struct CommittedEvents {
    events: Vec<Event>,
    /// Those before this have been sent.
    sent: usize,
    /// Those from this on committed in the last update.
    new_from: usize,
}

impl CommittedEvents {
    pub(crate) fn begin_update(&mut self) {
        self.events.drain(..self.sent);
        self.sent = 0;
        self.new_from = self.events.len();
    }

    pub(crate) fn append(&mut self, events: &mut Vec<Event>) {
        self.events.append(events);
    }

    /// Those that committed in the last update.
    pub(crate) fn newest(&self) -> &[Event] {
        &self.events[self.new_from..]
    }

    /// Those that have not been sent, which from now on count as sent.
    pub(super) fn take_unsent(&mut self) -> &[Event] {
        let first = std::mem::replace(&mut self.sent, self.events.len());
        &self.events[first..]
    }
}
