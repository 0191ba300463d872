//! The links of one socket, for a server and a client alike.
//!
//! The library reports changes of state and messages apart. A poll merges them, so that `Opened`
//! comes before a link's data and `Closed` after it.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    net::SocketAddr,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use gns::{
    GnsConnection, GnsConnectionInfo, GnsGlobal, GnsNetworkMessage, GnsResult, GnsSocket, IsReady,
    ToReceive, sys::ESteamNetworkingConnectionState::*,
};
use revenant::transport::{Cause, Incoming, LinkId, Transport};

use crate::{
    Settings,
    lanes::{self, DATAGRAM_BYTES_MAX, Lane, MESSAGE_BYTES_MAX},
    message::{self, Outgoing},
    reasons::{self, Ending},
    window::{WINDOW_BYTES, Window},
};

const BATCH: usize = 64;
/// How long a closed link's connection stays for its reason to arrive.
const FAREWELL_TIME: Duration = Duration::from_secs(2);

/// The library runs the callbacks of every socket on whichever thread asks. One at a time keeps
/// them in order.
static CALLBACKS: Mutex<()> = Mutex::new(());

/// Takes a client's connection, on a socket that listens.
pub(crate) type Accept<S> = fn(&GnsSocket<S>, GnsConnection) -> GnsResult<()>;

enum Event {
    Opened,
    Datagram(Vec<u8>),
    Stream(Vec<u8>),
    Closed(Ending),
}

struct Link {
    id: LinkId,
    is_open: bool,
    window: Window,
}

pub(crate) struct Node<S: IsReady> {
    library: &'static GnsGlobal,
    socket: GnsSocket<S>,
    settings: Settings,
    accept: Option<Accept<S>>,
    /// What the other ends are told when this one is dropped.
    last_words: &'static str,
    links: BTreeMap<GnsConnection, Link>,
    connections: BTreeMap<LinkId, GnsConnection>,
    links_made: u64,
    /// Closed links whose reason is on its way, each with its deadline.
    parting: BTreeMap<GnsConnection, (Instant, Ending)>,
    unflushed: BTreeSet<GnsConnection>,
    /// The links that have been written to since their last nudge.
    unnudged: BTreeSet<LinkId>,
    inbox: VecDeque<(LinkId, Event)>,
    /// What `receive` has lent out.
    lent: Event,
    /// The link whose `Closed` was lent last, and its cause.
    last_closed: Option<(LinkId, Option<Cause>)>,
    /// One poll serves each run of `receive` calls, so that a flood cannot make the run endless.
    has_polled: bool,
}

impl<S: IsReady> Node<S> {
    pub(crate) fn new(
        library: &'static GnsGlobal,
        socket: GnsSocket<S>,
        settings: Settings,
        accept: Option<Accept<S>>,
    ) -> Self {
        Self {
            library,
            socket,
            settings,
            accept,
            last_words: if accept.is_some() { reasons::SERVER_GONE } else { reasons::CLIENT_GONE },
            links: BTreeMap::new(),
            connections: BTreeMap::new(),
            links_made: 0,
            parting: BTreeMap::new(),
            unflushed: BTreeSet::new(),
            unnudged: BTreeSet::new(),
            inbox: VecDeque::new(),
            lent: Event::Opened,
            last_closed: None,
            has_polled: false,
        }
    }

    /// Makes a link of a connection that is opening.
    pub(crate) fn add(&mut self, connection: GnsConnection) -> GnsResult<()> {
        self.socket.configure_connection_lanes(connection, &Lane::ALL.map(Lane::share))?;
        let id = LinkId::new(self.links_made);
        self.links_made += 1;
        self.links.insert(connection, Link { id, is_open: false, window: Window::default() });
        self.connections.insert(id, connection);
        Ok(())
    }

    fn poll(&mut self) {
        {
            let _turn = CALLBACKS.lock().unwrap_or_else(PoisonError::into_inner);
            self.library.poll_callbacks();
        }
        let mut ended = Vec::new();
        for event in self.socket.receive_events().collect::<Vec<_>>() {
            let connection = event.connection();
            match event.info().state() {
                k_ESteamNetworkingConnectionState_Connecting => self.admit(connection),
                k_ESteamNetworkingConnectionState_Connected => _ = self.open(connection),
                k_ESteamNetworkingConnectionState_ClosedByPeer
                | k_ESteamNetworkingConnectionState_ProblemDetectedLocally => ended.push(event),
                _ => {}
            }
        }
        for _ in 0..=self.links.len() * lanes::UNREAD_MESSAGES_MAX / BATCH {
            let Ok(batch) = self.socket.receive_messages::<BATCH>() else { break };
            let is_last = batch.len() < BATCH;
            batch.for_each(|message| self.deliver(message));
            if is_last {
                break;
            }
        }
        ended.iter().for_each(|event| self.ended(event.connection(), &event.info()));

        let now = Instant::now();
        let overdue: Vec<_> = self.parting.extract_if(.., |_, (due, _)| *due <= now).collect();
        overdue.iter().for_each(|(connection, (_, ending))| self.hang_up(*connection, ending));
    }

    fn admit(&mut self, connection: GnsConnection) {
        let Some(accept) = self.accept else { return };
        if self.links.len() + self.parting.len() >= self.settings.connections_max {
            self.hang_up(connection, &reasons::full());
        } else if let Err(error) =
            accept(&self.socket, connection).and_then(|()| self.add(connection))
        {
            self.hang_up(connection, &Ending::new(Cause::Closed, error.to_string()));
        }
    }

    /// Reports `Opened`, once. A message can be seen before the change of state is.
    fn open(&mut self, connection: GnsConnection) -> Option<LinkId> {
        let link = self.links.get_mut(&connection)?;
        if !mem::replace(&mut link.is_open, true) {
            self.inbox.push_back((link.id, Event::Opened));
        }
        Some(link.id)
    }

    fn deliver(&mut self, message: GnsNetworkMessage<ToReceive>) {
        let (connection, lane) = (message.connection(), Lane::of(message.lane(), message.flags()));
        let Some(link) = self.open(connection) else { return };
        let bytes = message::into_bytes(message);
        match lane {
            Some(Lane::Datagrams) if !(1..=DATAGRAM_BYTES_MAX).contains(&bytes.len()) => {}
            Some(Lane::Datagrams) => self.inbox.push_back((link, Event::Datagram(bytes))),
            Some(Lane::Stream) => {
                if let Some(credit) = self.window(connection).note_taken(bytes.len()) {
                    self.send(connection, Lane::Credit, &credit.to_le_bytes());
                }
                if !bytes.is_empty() {
                    self.inbox.push_back((link, Event::Stream(bytes)));
                }
            }
            Some(Lane::Credit) => match bytes.try_into() {
                Ok(credit) => self.window(connection).note_credit(u32::from_le_bytes(credit)),
                Err(_) => self.report_closed(connection, reasons::foreign()),
            },
            Some(Lane::Farewell) => {
                self.report_closed(connection, Ending::by_user(&String::from_utf8_lossy(&bytes)));
            }
            None => self.report_closed(connection, reasons::foreign()),
        }
    }

    fn window(&mut self, connection: GnsConnection) -> &mut Window {
        &mut self.links.get_mut(&connection).expect("the caller has found the link").window
    }

    fn ended(&mut self, connection: GnsConnection, info: &GnsConnectionInfo) {
        self.parting.remove(&connection);
        let was_open = self.links.get(&connection).is_some_and(|link| link.is_open);
        self.report_closed(connection, reasons::of(info, was_open));
    }

    fn report_closed(&mut self, connection: GnsConnection, ending: Ending) {
        self.hang_up(connection, &ending);
        if let Some(link) = self.links.remove(&connection) {
            self.connections.remove(&link.id);
            self.inbox.push_back((link.id, Event::Closed(ending)));
        }
    }

    /// Frees a connection. It fails only for one that is free already.
    fn hang_up(&self, connection: GnsConnection, ending: &Ending) {
        let reason = reasons::short(&ending.reason);
        _ = self.socket.close_connection(connection, ending.code(), Some(&reason), false);
    }

    /// An open link's connection, and how many more bytes may wait in one of its lanes.
    fn room(&self, link: LinkId, lane: Lane) -> Option<(GnsConnection, usize)> {
        let connection = *self.connections.get(&link)?;
        let (status, _) = self.socket.get_connection_real_time_status(connection, 0).ok()?;
        let (limit, used) = if lane == Lane::Datagrams {
            (
                lanes::datagram_queue_bytes(self.settings.send_rate),
                status.pending_bytes_unreliable(),
            )
        } else {
            (WINDOW_BYTES, status.pending_bytes_reliable() + status.bytes_sent_unacked_reliable())
        };
        let is_open = status.state() == k_ESteamNetworkingConnectionState_Connected;
        is_open.then_some((connection, limit.saturating_sub(used as usize)))
    }

    /// Follows a stream that is all acknowledged with an empty message.
    ///
    /// When datagrams fill a reader's queue, the library can be left with messages that it has
    /// acknowledged, but delivers only once another arrives. It acknowledges that other one only
    /// when all are delivered.
    fn nudge(&mut self) {
        for link in mem::take(&mut self.unnudged) {
            match self.room(link, Lane::Stream) {
                Some((connection, WINDOW_BYTES)) => _ = self.write(connection, &[]),
                Some(_) => _ = self.unnudged.insert(link),
                None => {}
            }
        }
    }

    fn write(&mut self, connection: GnsConnection, bytes: &[u8]) -> bool {
        let is_queued = self.send(connection, Lane::Stream, bytes);
        if is_queued {
            self.window(connection).note_sent(bytes.len());
        }
        is_queued
    }

    /// Queues a message, which leaves at the next `flush`, or within 5 ms without one.
    fn send(&mut self, connection: GnsConnection, lane: Lane, bytes: &[u8]) -> bool {
        let message =
            self.library.utils().allocate_message(connection, lane.flags(), Outgoing::new(bytes));
        self.unflushed.insert(connection);
        self.socket.send_message(message.set_lane(lane as u16)).is_ok()
    }
}

impl<S: IsReady> Transport for Node<S> {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        if self.inbox.is_empty() && !mem::replace(&mut self.has_polled, true) {
            self.poll();
        }
        let Some((link, event)) = self.inbox.pop_front() else {
            self.has_polled = false;
            return None;
        };
        self.lent = event;
        let incoming = match &self.lent {
            Event::Opened => Incoming::Opened,
            Event::Datagram(bytes) => Incoming::Datagram(bytes),
            Event::Stream(bytes) => Incoming::Stream(bytes),
            Event::Closed(ending) => {
                self.last_closed = Some((link, ending.cause));
                Incoming::Closed(&ending.reason)
            }
        };
        Some((link, incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        // The last datagram may overshoot the room, so that a sender that rounds up loses none.
        if let Some((connection, 1..)) = self.room(link, Lane::Datagrams)
            && (1..=DATAGRAM_BYTES_MAX).contains(&bytes.len())
        {
            self.send(connection, Lane::Datagrams, bytes);
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        let Some((connection, room)) = self.room(link, Lane::Stream) else { return 0 };
        let (bytes, mut taken) = (&bytes[..room.min(bytes.len())], 0);
        loop {
            let length =
                self.window(connection).room().min(MESSAGE_BYTES_MAX).min(bytes.len() - taken);
            if length == 0 || !self.write(connection, &bytes[taken..][..length]) {
                return taken;
            }
            self.unnudged.insert(link);
            taken += length;
        }
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.inbox.retain(|(from, _)| *from != link);
        let Some(connection) = self.connections.remove(&link) else { return };
        let was_open = self.links.remove(&connection).is_some_and(|link| link.is_open);
        let ending = Ending::by_user(reason);
        if was_open && self.send(connection, Lane::Farewell, ending.reason.as_bytes()) {
            self.parting.insert(connection, (Instant::now() + FAREWELL_TIME, ending));
        } else {
            self.hang_up(connection, &ending);
        }
    }

    fn datagram_bytes_max(&self, _: LinkId) -> usize {
        DATAGRAM_BYTES_MAX
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.room(link, Lane::Datagrams).map_or(0, |(_, room)| room)
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        let (closed, cause) = self.last_closed?;
        cause.filter(|_| closed == link)
    }

    fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        let info = self.socket.get_connection_info(*self.connections.get(&link)?)?;
        Some(SocketAddr::new(info.remote_address().to_canonical(), info.remote_port()))
    }

    fn flush(&mut self) {
        self.nudge();
        for connection in mem::take(&mut self.unflushed) {
            // It fails only for a connection that has ended, which a poll reports.
            _ = self.socket.flush_messages_on_connection(connection);
        }
    }
}

impl<S: IsReady> Drop for Node<S> {
    fn drop(&mut self) {
        let last_words = Ending::new(Cause::Closed, self.last_words);
        self.links.keys().for_each(|&connection| self.hang_up(connection, &last_words));
        self.parting.iter().for_each(|(&connection, (_, ending))| self.hang_up(connection, ending));
    }
}

/// Makes a transport of a type whose `node` field is a [`Node`].
macro_rules! transport_by_node {
    ($name:ty) => {
        impl Transport for $name {
            fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
                self.node.receive()
            }

            fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
                self.node.send_datagram(link, bytes);
            }

            fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
                self.node.send_stream(link, bytes)
            }

            fn close(&mut self, link: LinkId, reason: &str) {
                self.node.close(link, reason);
            }

            fn datagram_bytes_max(&self, link: LinkId) -> usize {
                self.node.datagram_bytes_max(link)
            }

            fn datagram_room(&self, link: LinkId) -> usize {
                self.node.datagram_room(link)
            }

            fn close_cause(&self, link: LinkId) -> Option<Cause> {
                self.node.close_cause(link)
            }

            fn peer_address(&self, link: LinkId) -> Option<std::net::SocketAddr> {
                self.node.peer_address(link)
            }

            fn flush(&mut self) {
                self.node.flush();
            }
        }
    };
}
pub(crate) use transport_by_node;
