//! The ends of a simulated network, which are what an Authority and its Owners hold.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use revenant::transport::{Incoming, LinkId, Transport};

use super::arrivals::Arrivals;
use super::lane::Lane;
use super::state::Scratch;
use super::{Direction, Network};

/// One end of a [`Network`]. A clone is the same end.
///
/// Dropping the last clone of an Owner's end closes its link. The Authority's end lasts as long
/// as the network.
#[derive(Clone)]
pub struct Endpoint {
    network: Network,
    client: Option<Arc<Client>>,
    scratch: Scratch,
}

struct Client {
    network: Network,
    link: LinkId,
}

impl Drop for Client {
    fn drop(&mut self) {
        self.network.state().drop_client(self.link);
    }
}

impl Endpoint {
    pub(super) fn new(network: &Network, own: Option<LinkId>) -> Self {
        let client = own.map(|link| Arc::new(Client { network: network.clone(), link }));
        Self { network: network.clone(), client, scratch: Scratch::default() }
    }

    /// The link of an Owner's end, which has the same name at the Authority's.
    ///
    /// # Panics
    ///
    /// On the Authority's end, which has many.
    pub fn link(&self) -> LinkId {
        self.own().expect("the listener has many links: ask an Owner's endpoint for its own")
    }

    fn own(&self) -> Option<LinkId> {
        self.client.as_ref().map(|client| client.link)
    }

    /// The direction in which this end sends on `link`, unless it is another Owner's.
    fn outward(&self, link: LinkId) -> Option<Direction> {
        match self.own() {
            None => Some(Direction::Down),
            Some(own) => (own == link).then_some(Direction::Up),
        }
    }

    fn with_open_lane<T>(
        &self,
        link: LinkId,
        action: impl FnOnce(&mut Lane, Duration, &mut Arrivals) -> T,
    ) -> Option<T> {
        let mut state = self.network.state();
        let direction = self.outward(link).filter(|&outward| state.can_send(link, outward))?;
        let now = state.now;
        state.lane(link, direction).map(|(lane, to)| action(lane, now, to))
    }
}

impl Transport for Endpoint {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        self.network.state().receive(self.own(), &mut self.scratch)
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        self.with_open_lane(link, |lane, now, to| lane.send_datagram(now, bytes, to));
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.with_open_lane(link, |lane, now, to| lane.send_stream(now, bytes, to)).unwrap_or(0)
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        if let Some(direction) = self.outward(link) {
            self.network.state().close(link, direction, reason);
        }
    }

    fn datagram_bytes_max(&self, link: LinkId) -> usize {
        self.with_open_lane(link, |lane, _, _| lane.conditions.datagram_bytes_max).unwrap_or(1100)
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.with_open_lane(link, |lane, now, _| lane.datagram_room(now)).unwrap_or(0)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Endpoint").field("link", &self.own()).finish_non_exhaustive()
    }
}
