//! What the handles of one network share: the clock, the links, and what is in flight.
//!
//! A link is forgotten once both ends are done with it and its Owner's end is dropped, so endless
//! joining and leaving keeps memory flat.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use revenant::transport::{Incoming, LinkId};

use super::arrivals::{Arrival, Arrivals};
use super::lane::Lane;
use super::{Conditions, Direction};
use crate::Rng;

pub(super) struct State {
    pub(super) now: Duration,
    rng: Rng,
    links: BTreeMap<LinkId, Link>,
    links_made: u64,
    to_listener: Arrivals,
}

struct Link {
    up: Lane,
    down: Lane,
    to_client: Arrivals,
    client_dropped: bool,
    /// Nothing more can be sent, though one end may not know yet.
    cut: bool,
}

/// What an `Incoming` borrows.
#[derive(Clone, Default)]
pub(super) struct Scratch {
    bytes: Vec<u8>,
    reason: String,
}

impl State {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            now: Duration::ZERO,
            rng: Rng::new(seed),
            links: BTreeMap::new(),
            links_made: 0,
            to_listener: Arrivals::default(),
        }
    }

    pub(super) fn connect(&mut self, conditions: Conditions) -> LinkId {
        let id = LinkId::new(self.links_made);
        self.links_made += 1;
        let mut link = Link {
            up: Lane::new(id, conditions, self.rng.fork()),
            down: Lane::new(id, conditions, self.rng.fork()),
            to_client: Arrivals::default(),
            client_dropped: false,
            cut: false,
        };
        self.to_listener.push(self.now, id, Arrival::Opened);
        link.to_client.push(self.now, id, Arrival::Opened);
        self.links.insert(id, link);
        id
    }

    /// A lane, and the queue of the end that it leads to.
    pub(super) fn lane(
        &mut self,
        id: LinkId,
        direction: Direction,
    ) -> Option<(&mut Lane, &mut Arrivals)> {
        let link = self.links.get_mut(&id)?;
        Some(match direction {
            Direction::Up => (&mut link.up, &mut self.to_listener),
            Direction::Down => (&mut link.down, &mut link.to_client),
        })
    }

    /// Whether the end that sends in this direction still may.
    pub(super) fn can_send(&self, id: LinkId, direction: Direction) -> bool {
        self.links.get(&id).is_some_and(|link| {
            let inward = if direction == Direction::Up { &link.down } else { &link.up };
            !link.cut && !inward.ended
        })
    }

    /// The next event for a client, or for the listener if `own` is `None`.
    pub(super) fn receive<'a>(
        &mut self,
        own: Option<LinkId>,
        scratch: &'a mut Scratch,
    ) -> Option<(LinkId, Incoming<'a>)> {
        let direction = if own.is_some() { Direction::Down } else { Direction::Up };
        loop {
            let (id, arrival) = match own {
                Some(own) => self.links.get_mut(&own)?.to_client.pop(self.now)?,
                None => self.to_listener.pop(self.now)?,
            };
            let Some((lane, arrivals)) = self.lane(id, direction) else { continue };
            scratch.reason = match arrival {
                _ if lane.ended => continue,
                Arrival::Opened => return Some((id, Incoming::Opened)),
                Arrival::Datagram(bytes) => {
                    lane.unread_datagrams -= 1;
                    arrivals.recycle(mem::replace(&mut scratch.bytes, bytes));
                    if lane.controls.partitioned {
                        continue;
                    }
                    return Some((id, Incoming::Datagram(&scratch.bytes)));
                }
                Arrival::Stream(length) => {
                    lane.stream_arrived += length;
                    if !lane.read_stream(&mut scratch.bytes) {
                        continue;
                    }
                    return Some((id, Incoming::Stream(&scratch.bytes)));
                }
                Arrival::Closed(reason) if lane.controls.partitioned => {
                    lane.withheld_close = Some(reason);
                    continue;
                }
                Arrival::Closed(reason) => reason,
                Arrival::Cut => "the link was cut".into(),
            };
            lane.ended = true;
            self.forget_if_done(id);
            return Some((id, Incoming::Closed(&scratch.reason)));
        }
    }

    /// Closes the link from the end that sends in `direction`.
    pub(super) fn close(&mut self, id: LinkId, direction: Direction, reason: &str) {
        let now = self.now;
        if self.can_send(id, direction)
            && let Some((lane, arrivals)) = self.lane(id, direction)
        {
            arrivals.push(now + lane.flight_time(), id, Arrival::Closed(reason.into()));
        }
        if let Some((inward, _)) = self.lane(id, direction.reversed()) {
            inward.ended = true;
        }
        self.forget_if_done(id);
    }

    pub(super) fn cut(&mut self, id: LinkId) {
        if let Some(link) = self.links.get_mut(&id) {
            link.cut = true;
            link.to_client.push(self.now, id, Arrival::Cut);
            self.to_listener.push(self.now, id, Arrival::Cut);
        }
    }

    pub(super) fn drop_client(&mut self, id: LinkId) {
        if let Some(link) = self.links.get_mut(&id) {
            link.client_dropped = true;
        }
        self.close(id, Direction::Up, "the other end was dropped");
    }

    fn forget_if_done(&mut self, id: LinkId) {
        if self.links.get(&id).is_some_and(|link| link.client_dropped && link.up.ended) {
            self.links.remove(&id);
        }
    }
}
