//! The transport of a game that nobody joins.

use super::{Incoming, LinkId, Transport};

/// A transport with no links, for running an Authority alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Offline;

impl Transport for Offline {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        None
    }

    fn send_datagram(&mut self, _: LinkId, _: &[u8]) {}

    fn send_stream(&mut self, _: LinkId, _: &[u8]) -> usize {
        0
    }

    fn close(&mut self, _: LinkId, _: &str) {}

    fn datagram_room(&self, _: LinkId) -> usize {
        0
    }
}
