//! The two ends as a [`Transport`]. A client is a server's set of links with room for one.

use std::{collections::BTreeMap, net::SocketAddr, sync::Arc};

use iroh::EndpointAddr;
use revenant::transport::{Cause, Incoming, LinkId, Transport};
use tokio::{
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
    task::AbortHandle,
};

use crate::{
    Error,
    ending::Ending,
    link::{Arrival, DATAGRAM_BYTES_MAX, Link},
    network::Network,
    opening,
};

/// How many arrivals one link may give before the next has its turn.
const TURN_ARRIVALS: u32 = 64;

#[derive(Debug)]
struct Links {
    open: BTreeMap<LinkId, Link>,
    /// Bounded by the node's places for connections.
    opened: UnboundedReceiver<Result<Link, Ending>>,
    links_made: u64,
    turn: LinkId,
    arrivals_in_turn: u32,
    /// What the last `Incoming` borrows.
    lent: Option<Arrival>,
    /// It comes last, so that the links are closed before the network stops.
    network: Arc<Network>,
}

impl Links {
    fn new(network: Arc<Network>) -> (Self, opening::Opened) {
        let (sender, opened) = unbounded_channel();
        let links = Self {
            open: BTreeMap::new(),
            opened,
            links_made: 0,
            turn: LinkId::new(0),
            arrivals_in_turn: 0,
            lent: None,
            network,
        };
        (links, sender)
    }

    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let (id, arrival) = match self.opened.try_recv() {
            Ok(Ok(link)) => {
                let id = self.new_id();
                self.open.insert(id, link);
                return Some((id, Incoming::Opened));
            }
            Ok(Err(ending)) => (self.new_id(), Arrival::End(ending)),
            Err(_) => self.next_arrival()?,
        };
        let incoming = match self.lent.insert(arrival) {
            Arrival::Datagram(bytes) => Incoming::Datagram(bytes),
            Arrival::Stream(bytes) => Incoming::Stream(bytes),
            Arrival::End(ending) => {
                self.open.remove(&id);
                Incoming::Closed(&ending.reason)
            }
        };
        Some((id, incoming))
    }

    fn new_id(&mut self) -> LinkId {
        self.links_made += 1;
        LinkId::new(self.links_made)
    }

    /// Asks each link once, starting at the one whose turn it is.
    fn next_arrival(&mut self) -> Option<(LinkId, Arrival)> {
        let ask = |(&id, link): (&LinkId, &mut Link)| Some((id, link.receive()?));
        let (id, arrival) = match self.open.range_mut(self.turn..).find_map(ask) {
            Some(found) => found,
            None => self.open.range_mut(..self.turn).find_map(ask)?,
        };
        self.arrivals_in_turn = if id == self.turn { self.arrivals_in_turn + 1 } else { 1 };
        let has_had_its_turn = self.arrivals_in_turn >= TURN_ARRIVALS;
        self.turn = LinkId::new(id.number() + u64::from(has_had_its_turn));
        Some((id, arrival))
    }
}

/// A host's end: a link for each player who connects with the node's ticket. [`Node::listen`](crate::Node::listen) makes it.
#[derive(Debug)]
pub struct Server {
    links: Links,
}

impl Server {
    pub(crate) fn new(network: Arc<Network>) -> Result<Self, Error> {
        let (links, opened) = Links::new(network);
        if !links.network.door().lead_to(opened) {
            return Err(Error::AlreadyListening);
        }
        Ok(Self { links })
    }
}

/// A player's end: one link to a host. [`Node::connect`](crate::Node::connect) makes it.
#[derive(Debug)]
pub struct Client {
    links: Links,
    dialling: AbortHandle,
}

impl Client {
    pub(crate) fn new(network: Arc<Network>, host: EndpointAddr) -> Self {
        let (links, opened) = Links::new(network);
        let attempt = opening::dial(links.network.endpoint().clone(), host);
        let dialling = links.network.spawn(async move { _ = opened.send(attempt.await) });
        Self { links, dialling }
    }

    /// Whether the link is open and needs no relay now. That can change either way during a match.
    pub fn is_direct(&self) -> bool {
        self.links.open.values().any(|link| link.direct_address().is_some())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.dialling.abort();
    }
}

macro_rules! transport {
    ($($end:ty),*) => {$(
        impl Transport for $end {
            fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
                self.links.receive()
            }

            fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
                if let Some(link) = self.links.open.get_mut(&link) {
                    link.send_datagram(bytes);
                }
            }

            fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
                self.links.open.get_mut(&link).map_or(0, |link| link.send_stream(bytes))
            }

            fn close(&mut self, link: LinkId, reason: &str) {
                if let Some(link) = self.links.open.remove(&link) {
                    link.close(&Ending { cause: None, reason: reason.to_owned() });
                }
            }

            fn datagram_bytes_max(&self, _: LinkId) -> usize {
                DATAGRAM_BYTES_MAX
            }

            fn datagram_room(&self, link: LinkId) -> usize {
                self.links.open.get(&link).map_or(0, Link::datagram_room)
            }

            fn close_cause(&self, _: LinkId) -> Option<Cause> {
                match &self.links.lent {
                    Some(Arrival::End(ending)) => ending.cause,
                    _ => None,
                }
            }

            /// A link that goes through a relay has none.
            fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
                self.links.open.get(&link)?.direct_address()
            }

            fn flush(&mut self) {
                for link in self.links.open.values_mut() {
                    link.follow_path();
                }
            }
        }
    )*};
}

transport!(Server, Client);
