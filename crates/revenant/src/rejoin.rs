//! A transport that finds the match again when its server has gone.

use std::{fmt, net::SocketAddr, time::Duration};

use crate::{
    game::Game,
    health::SteadyTime,
    owner::{Owner, Status},
    transport::{Cause, Incoming, LinkId, Transport},
    wire::{
        closing::Closing,
        stream::{Inbox, Kind, Outbox},
    },
};

/// How late a snapshot must be for the search to begin. It costs the link that is there nothing.
const OVERDUE_MIN: Duration = Duration::from_millis(300);
/// The wait after an attempt that failed. After the first seconds of a search it is ten times as long.
const RETRY_AFTER: Duration = Duration::from_millis(100);
const EAGER_FOR: Duration = Duration::from_secs(5);
/// A transport waits ever longer for an address that does not answer, so the attempt is begun again.
const ATTEMPT_MAX: Duration = Duration::from_secs(2);
const ANSWER_BYTES_MAX: usize = 64;

type Dial<T> = Box<dyn FnMut(&str) -> Option<T> + Send + Sync>;

/// An Owner's transport that comes back after a lost link or a restart, and follows the match to its standby.
///
/// While the Authority is silent or gone, it tries that address and the [standby's](Owner::standby_address). It gives
/// up the link that it has only for one on which an Authority has answered. It never stops trying, unless the Owner was
/// refused or sent away.
///
/// ```no_run
/// # use revenant::{transport::Offline, *};
/// # struct Client;
/// # impl Client { fn connect(_: &str) -> Result<Offline, Error> { Ok(Offline) } }
/// # fn play<G: Game>(mut owner: Owner<G>, url: &str, start: std::time::Instant) -> Result<(), Error> {
/// let mut transport = Rejoin::new(url, |url| Client::connect(url))?;
/// loop {
///     transport.follow(start.elapsed(), &owner);
///     match owner.update(start.elapsed(), &mut transport, G::Input::default()) {
///         Err(Error::Disconnected(_)) if owner.has_lost_its_server() => {}
///         other => other?,
///     }
/// }
/// # }
/// ```
pub struct Rejoin<T> {
    dial: Dial<T>,
    address: String,
    transport: T,
    /// The link as `transport` names it.
    inner_link: Option<LinkId>,
    /// How many transports came before, which is the link's name to the Owner.
    moves: u64,
    /// Whether the Owner has yet to hear that the link has opened.
    is_opening: bool,
    time: SteadyTime,
    searching_since: Option<Duration>,
    searches: Vec<Search<T>>,
}

/// The attempts on one address.
struct Search<T> {
    address: String,
    attempt: Option<Attempt<T>>,
    /// When the attempt began, or the last one failed.
    since: Option<Duration>,
}

struct Attempt<T> {
    transport: T,
    link: Option<LinkId>,
    inbox: Inbox,
    outbox: Outbox,
}

impl<T: Transport> Attempt<T> {
    /// The term of the Authority, once one has answered. An error means that none will.
    fn poll(&mut self) -> Result<Option<u64>, ()> {
        while let Some((link, incoming)) = self.transport.receive() {
            match incoming {
                Incoming::Opened => {
                    self.link = Some(link);
                    self.outbox.push(Kind::Probe, &[]);
                }
                Incoming::Stream(bytes) => self.inbox.push(bytes),
                Incoming::Datagram(_) | Incoming::Closed(_) => return Err(()),
            }
            if let Some(answer) = self.inbox.pop(ANSWER_BYTES_MAX).map_err(drop)? {
                let Ok((Kind::Probe, mut body)) = Kind::split(answer) else { return Err(()) };
                return body.varint().map(Some).map_err(drop);
            }
        }
        if let Some(link) = self.link {
            self.outbox.flush(&mut self.transport, link);
        }
        self.transport.flush();
        Ok(None)
    }
}

impl<T: Transport> Search<T> {
    /// A transport with an open link to an Authority of at least this term, if one has been found.
    fn advance(
        &mut self,
        now: Duration,
        wait: Duration,
        term: u64,
        dial: &mut Dial<T>,
    ) -> Option<Attempt<T>> {
        let age = self.since.map_or(Duration::MAX, |since| now - since);
        match self.attempt.as_mut().map(Attempt::poll) {
            Some(Ok(Some(found))) if found >= term => return self.attempt.take(),
            Some(Ok(None)) if age < ATTEMPT_MAX => return None,
            Some(Ok(Some(found))) => {
                tracing::warn!(
                    self.address,
                    found,
                    term,
                    "a server of a lower term is passed over"
                );
                self.attempt = None;
            }
            Some(_) => self.attempt = None,
            None if age < wait => return None,
            None => {
                let (inbox, outbox) = Default::default();
                self.attempt = dial(&self.address).map(|transport| Attempt {
                    transport,
                    link: None,
                    inbox,
                    outbox,
                });
            }
        }
        self.since = Some(now);
        None
    }
}

impl<T: Transport> Rejoin<T> {
    /// Connects to `address` with `dial`, which is called again for each later attempt.
    pub fn new<E: fmt::Display>(
        address: &str,
        mut dial: impl FnMut(&str) -> Result<T, E> + Send + Sync + 'static,
    ) -> Result<Self, E> {
        let transport = dial(address)?;
        let dial = move |address: &str| {
            dial(address)
                .inspect_err(|error| tracing::warn!(%error, address, "cannot try to rejoin"))
                .ok()
        };
        Ok(Self {
            dial: Box::new(dial),
            address: address.to_owned(),
            transport,
            inner_link: None,
            moves: 0,
            is_opening: false,
            time: SteadyTime::default(),
            searching_since: None,
            searches: Vec::new(),
        })
    }

    /// The transport that it is using now.
    pub fn transport(&self) -> &T {
        &self.transport
    }

    /// The address of the Authority that it is connected to, or last was.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Looks for the match if the Owner has lost it. Call this before each of its updates.
    pub fn follow<G: Game>(&mut self, now: Duration, owner: &Owner<G>) {
        let now = self.time.read(now);
        if self.is_opening || !owner.has_lost_its_server() {
            self.searches.clear();
            self.searching_since = None;
            return;
        }
        let is_eager = now - *self.searching_since.get_or_insert(now) < EAGER_FOR;
        let wait = if is_eager { RETRY_AFTER } else { RETRY_AFTER * 10 };
        for address in owner.standby_address().into_iter().chain([&*self.address]) {
            if self.searches.iter().all(|search| search.address != address) {
                self.searches.push(Search {
                    address: address.to_owned(),
                    attempt: None,
                    since: None,
                });
            }
        }
        let term = owner.term().unwrap_or(0);
        let found = self.searches.iter_mut().find_map(|search| {
            Some((search.advance(now, wait, term, &mut self.dial)?, search.address.clone()))
        });
        if let Some((attempt, address)) = found {
            self.move_to(attempt, address);
        }
    }

    fn move_to(&mut self, attempt: Attempt<T>, address: String) {
        tracing::info!(address, "the match has been found again");
        let reason = Closing::new(Cause::Replaced, "the Owner has found the match on another link");
        self.close(LinkId::new(self.moves), &reason.write());
        self.transport.flush();
        self.transport = attempt.transport;
        self.inner_link = attempt.link;
        self.address = address;
        self.moves += 1;
        self.is_opening = true;
    }

    fn inner(&self, link: LinkId) -> Option<LinkId> {
        self.inner_link.filter(|_| link.number() == self.moves)
    }
}

impl<G: Game> Owner<G> {
    /// Whether this Owner has had a seat, and its Authority is silent, or gone without having sent it away. A
    /// [`Rejoin`] looks for the match while this holds.
    pub fn has_lost_its_server(&self) -> bool {
        use Cause::{Busy, Closed, Stalled, Superseded, TimedOut, Unreachable};
        match self.status() {
            Status::Disconnected => {
                let may_return = matches!(
                    self.cause(),
                    Some(Busy | Closed | Stalled | Superseded | TimedOut | Unreachable)
                );
                may_return && self.id().is_some()
            }
            _ => self.overdue().is_some_and(|overdue| overdue > OVERDUE_MIN),
        }
    }
}

impl<T> fmt::Debug for Rejoin<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rejoin").field("address", &self.address).finish_non_exhaustive()
    }
}

impl<T: Transport> Transport for Rejoin<T> {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let link = LinkId::new(self.moves);
        if std::mem::take(&mut self.is_opening) {
            return Some((link, Incoming::Opened));
        }
        let (inner, incoming) = self.transport.receive()?;
        self.inner_link = Some(inner);
        Some((link, incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        if let Some(link) = self.inner(link) {
            self.transport.send_datagram(link, bytes);
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.inner(link).map_or(0, |link| self.transport.send_stream(link, bytes))
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        if let Some(link) = self.inner(link) {
            self.transport.close(link, reason);
        }
    }

    fn datagram_bytes_max(&self, link: LinkId) -> usize {
        self.transport.datagram_bytes_max(self.inner(link).unwrap_or(link))
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.inner(link).map_or(0, |link| self.transport.datagram_room(link))
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        self.transport.close_cause(self.inner(link)?)
    }

    fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        self.transport.peer_address(self.inner(link)?)
    }

    fn flush(&mut self) {
        self.transport.flush();
    }
}
