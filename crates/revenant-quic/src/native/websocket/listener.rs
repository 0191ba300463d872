//! A server's TCP port and its links. They count towards the same limit as those over QUIC.

use std::collections::{BTreeMap, VecDeque};
use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, Instant};

use revenant::transport::{Cause, Incoming, LinkId, Transport};
use tracing::debug;

use super::connection::Connection;
use super::handshake::{Door, Handshake, Progress};
use super::settings::{Access, WebSocketSettings};
use crate::Error;
use crate::ending::Ending;
use crate::inbox::Lent;
use crate::join_url::JoinUrl;
use crate::native::admission::Places;
use crate::native::socket::{listen_tcp, resolve};
use crate::native::tls::Certificates;
use crate::protocol::{SERVER_FULL, SERVER_SHUT_DOWN, TIMEOUT_SECONDS};

/// Links over QUIC are numbered from zero, and never come near this.
const FIRST_LINK: u64 = 1 << 48;
const OPENING_TIME_MAX: Duration = Duration::from_secs(TIMEOUT_SECONDS as u64);
/// How long the other end has to read the reason of a close.
const CLOSING_TIME_MAX: Duration = Duration::from_secs(1);
/// A TLS handshake takes the user's loop a fraction of a millisecond, so a crowd is let in over some frames.
const ACCEPTS_PER_PASS_MAX: usize = 8;

pub(crate) struct Listener {
    tcp: TcpListener,
    address: SocketAddr,
    door: Door,
    places: Arc<Places>,
    /// The most connections that are opening or closing. Further ones wait in the system's queue.
    handshakes_max: usize,
    /// Each with the time at which it is given up.
    opening: Vec<(Instant, Handshake)>,
    closing: Vec<(Instant, Box<Connection>)>,
    links: BTreeMap<LinkId, Box<Connection>>,
    next_link: u64,
    /// The links to read before `receive` next returns `None`.
    pass: Option<VecDeque<LinkId>>,
    lent: Lent,
    last_closed: Option<LinkId>,
}

impl Listener {
    /// Listens, and adds to `url` the ways that lead here.
    pub(crate) fn bind(
        settings: &WebSocketSettings,
        certificates: Arc<Certificates>,
        places: Arc<Places>,
        handshakes_max: usize,
        url: &mut JoinUrl,
    ) -> Result<Self, Error> {
        let door = match settings.access {
            Access::Direct { allows_plain, .. } => {
                let tls = Some(Arc::new(certificates.into_tls(&[b"http/1.1"])?));
                Door { tls, allows_plain, is_behind_proxy: false }
            }
            Access::BehindProxy { .. } => {
                Door { tls: None, allows_plain: true, is_behind_proxy: true }
            }
        };
        let wanted = resolve(settings.address.as_str()).map_err(Error::Address)?;
        let tcp = listen_tcp(wanted).map_err(|cause| Error::bind(wanted, cause))?;
        let address = tcp.local_addr().map_err(Error::system)?;
        settings.announce(address.port(), url)?;
        Ok(Self {
            tcp,
            address,
            door,
            places,
            handshakes_max,
            opening: Vec::new(),
            closing: Vec::new(),
            links: BTreeMap::new(),
            next_link: FIRST_LINK,
            pass: None,
            lent: Lent::default(),
            last_closed: None,
        })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(crate) fn numbers(link: LinkId) -> bool {
        link.number() >= FIRST_LINK
    }

    fn accept(&mut self, now: Instant) {
        let room = self.handshakes_max.saturating_sub(self.opening.len() + self.closing.len());
        for _ in 0..room.min(ACCEPTS_PER_PASS_MAX) {
            match self.tcp.accept().and_then(|(tcp, peer)| Handshake::new(tcp, peer)) {
                Ok(handshake) => self.opening.push((now + OPENING_TIME_MAX, handshake)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) => debug!(%error, "could not accept a connection"),
            }
        }
    }

    fn go_on_opening(&mut self, now: Instant) {
        for (deadline, handshake) in std::mem::take(&mut self.opening) {
            match handshake.go_on(&self.door) {
                Ok(Progress::Done(connection)) => self.admit(connection),
                Ok(Progress::Waiting(handshake)) if now < deadline => {
                    self.opening.push((deadline, handshake))
                }
                Ok(Progress::Waiting(_)) => {
                    debug!("gave up a WebSocket handshake that took too long")
                }
                Err(error) => debug!(%error, "refused a WebSocket handshake"),
            }
        }
    }

    fn admit(&mut self, mut connection: Box<Connection>) {
        if !self.places.take() {
            return self.wind_up(connection, &Ending::new(Cause::Full, SERVER_FULL));
        }
        connection.session.greet();
        connection.flush();
        self.links.insert(LinkId::new(self.next_link), connection);
        self.next_link += 1;
    }

    fn wind_up(&mut self, mut connection: Box<Connection>, ending: &Ending) {
        connection.close(ending);
        if !connection.is_broken() {
            self.closing.push((Instant::now() + CLOSING_TIME_MAX, connection));
        }
    }

    fn remove(&mut self, link: LinkId, ending: &Ending) {
        if let Some(connection) = self.links.remove(&link) {
            self.places.give_back();
            self.wind_up(connection, ending);
        }
    }

    /// Works every socket once, and lists the links that have something for the user.
    fn begin_pass(&mut self) -> VecDeque<LinkId> {
        let now = Instant::now();
        self.closing.retain_mut(|(deadline, connection)| {
            connection.flush();
            connection.read();
            !connection.is_broken() && now < *deadline
        });
        self.accept(now);
        self.go_on_opening(now);
        self.links.values_mut().for_each(|connection| connection.read());
        let ready =
            self.links.iter().filter(|(_, connection)| !connection.session.inbox.is_empty());
        ready.map(|(&link, _)| link).collect()
    }

    fn next_ready(&mut self) -> Option<LinkId> {
        let mut pass = self.pass.take().unwrap_or_else(|| self.begin_pass());
        let is_done = |link: &mut LinkId| {
            self.links.get(link).is_none_or(|connection| connection.session.inbox.is_empty())
        };
        while pass.pop_front_if(is_done).is_some() {}
        let link = *pass.front()?;
        self.pass = Some(pass);
        Some(link)
    }
}

impl Transport for Listener {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let link = self.next_ready()?;
        let inbox = &mut self.links.get_mut(&link)?.session.inbox;
        if !inbox.has_only_its_close() {
            return Some((link, inbox.pop(&mut self.lent)?));
        }
        let mut inbox = std::mem::take(inbox);
        // The session has ended, so this reason goes nowhere.
        self.remove(link, &Ending::default());
        self.last_closed = Some(link);
        Some((link, inbox.pop(&mut self.lent)?))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        if let Some(connection) = self.links.get_mut(&link) {
            connection.session.send_datagram(bytes);
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.links.get_mut(&link).map_or(0, |connection| connection.session.send_stream(bytes))
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.remove(link, &Ending::by_user(reason));
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.links.get(&link).map_or(0, |connection| connection.session.datagram_room())
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        self.lent.close_cause().filter(|_| self.last_closed == Some(link))
    }

    fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        self.links.get(&link)?.peer
    }

    fn flush(&mut self) {
        self.links.values_mut().for_each(|connection| connection.flush());
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let ending = Ending::new(Cause::Closed, SERVER_SHUT_DOWN);
        self.links.values_mut().for_each(|connection| connection.close(&ending));
    }
}
