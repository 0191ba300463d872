//! The links of one server or client that have something for its user. Each is listed once.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use quinn_proto::ConnectionHandle;
use revenant::transport::LinkId;
use tracing::debug;

use super::link_queues::LinkQueues;
use super::rhythm::Rhythm;
use crate::ending::Ending;
use crate::inbox::Inbox;
use crate::native::sync::lock;

#[derive(Default)]
pub(crate) struct ReadyLinks {
    links: Mutex<VecDeque<Arc<LinkQueues>>>,
    rhythm: Mutex<Rhythm>,
}

impl ReadyLinks {
    /// Lets `fill` add to a link's inbox, and lists the link if that then holds anything.
    pub(crate) fn deliver(&self, queues: &Arc<LinkQueues>, fill: impl FnOnce(&mut Inbox)) {
        if queues.fill_inbox(fill) {
            lock(&self.links).push_back(Arc::clone(queues));
        }
    }

    /// Tells the user that a link never opened.
    pub(crate) fn report_failure(&self, ending: Ending) {
        debug!(reason = ending.reason, "could not open a link");
        let queues = LinkQueues::new(LinkId::new(0), ConnectionHandle(0), None, &[]);
        self.deliver(&queues, |inbox| inbox.close(ending));
    }

    /// Swaps an emptied list for this one.
    pub(crate) fn swap(&self, emptied: &mut VecDeque<Arc<LinkQueues>>) {
        debug_assert!(emptied.is_empty(), "links are read in the order of their listing");
        mem::swap(emptied, &mut lock(&self.links));
        lock(&self.rhythm).note_read(Instant::now());
    }

    /// The earliest that the user is likely to look at the list again.
    pub(crate) fn next_read(&self) -> Option<Instant> {
        lock(&self.rhythm).next_read()
    }

    pub(crate) fn count(&self) -> usize {
        lock(&self.links).len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_listed_once_and_only_when_it_has_something() {
        let ready = ReadyLinks::default();
        let queues = LinkQueues::new(LinkId::new(0), ConnectionHandle(0), None, &[]);

        ready.deliver(&queues, |_| {});
        assert_eq!(ready.count(), 0);

        ready.deliver(&queues, Inbox::open);
        ready.deliver(&queues, |inbox| inbox.push_stream(b"hello"));
        assert_eq!(ready.count(), 1);
    }
}
