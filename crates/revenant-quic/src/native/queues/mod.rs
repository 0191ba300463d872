//! Where the user's loop and the network thread meet. Locks here are held only to move bytes.

mod outbox;

mod link_queues;

mod rhythm;

mod ready;

pub(super) use link_queues::LinkQueues;
pub(super) use outbox::Outbox;
pub(super) use ready::ReadyLinks;
