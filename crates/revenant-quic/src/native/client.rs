//! An Owner's end: finding the server and starting to connect.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{fmt, thread};

use quinn_proto::crypto::rustls::QuicClientConfig;
use revenant::transport::{Cause, Incoming, LinkId, Transport};

use super::network::{Endpoint, NetworkThread};
use super::socket::{Socket, resolve_all};
use super::sync::lock;
use super::tls::Trust;
use super::transport::QueuedTransport;
use crate::Error;
use crate::ending::Ending;
use crate::join_url::JoinUrl;
use crate::race::{Race, Way, delegate_to_race};

type Attempt = Box<dyn Transport + Send + Sync>;

/// An Owner's transport: one link to a [`Server`](crate::Server).
///
/// All the clients of a process share one thread. Dropping a client tells the server.
pub struct Client {
    race: AssertUnwindSafe<Race<Attempt>>,
    /// Present while another thread looks up the server's name. That thread leaves the race here.
    lookup: Option<Arc<Mutex<Option<Race<Attempt>>>>>,
    start: Instant,
}

impl Client {
    /// Starts connecting to a server's join URL, and returns at once.
    ///
    /// It tries each address of the server's name, and with the `websocket` feature then the WebSocket
    /// that the URL names. `receive` reports `Opened`, or `Closed` with the cause: five seconds after the
    /// last try began if no server answers, and fifteen if one does. The server's certificate must match
    /// the URL's hash, or, if the URL has none, chain to one of the platform's roots.
    ///
    /// It tries up to eight addresses of a name, 250 ms apart, and keeps the first that answers.
    pub fn connect(url: &str) -> Result<Self, Error> {
        Self::builder().connect(url)
    }

    /// A client with settings of its own.
    pub fn builder() -> ClientBuilder {
        ClientBuilder { roots: None, has_udp: true }
    }

    /// Whether the link has opened over WebSocket, and not over QUIC.
    #[cfg(feature = "websocket")]
    pub fn is_over_websocket(&self) -> bool {
        self.race.winner() == Some(Way::WebSocket)
    }
}

impl Transport for Client {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        if self.race.has_ended() {
            // A client that is closed during the look-up stays closed.
            self.lookup = None;
        }
        if let Some(lookup) = &self.lookup {
            self.race.0 = lock(lookup).take()?;
            self.lookup = None;
        }
        self.race.receive(|| self.start.elapsed())
    }

    delegate_to_race!();
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}

/// The settings of a [`Client`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientBuilder {
    roots: Option<PathBuf>,
    has_udp: bool,
}

impl ClientBuilder {
    /// Trusts the certificates in this file instead of the platform's, for a URL with no hash.
    pub fn roots_pem_file(self, path: impl Into<PathBuf>) -> Self {
        Self { roots: Some(path.into()), ..self }
    }

    /// Goes straight to the URL's WebSocket, as on a network that blocks UDP.
    #[cfg(feature = "websocket")]
    pub fn without_udp(self) -> Self {
        Self { has_udp: false, ..self }
    }

    /// Starts connecting, as [`Client::connect`] does.
    pub fn connect(self, url: &str) -> Result<Client, Error> {
        let parsed = JoinUrl::parse(url)?;
        if !self.has_udp && parsed.tcp_port.is_none() && parsed.websocket.is_none() {
            let problem = "it names no WebSocket, so its server can be reached only over UDP";
            return Err(Error::Url { url: url.into(), problem });
        }
        let needs_roots = parsed.hashes.is_empty() || parsed.websocket.is_some();
        let roots = match &self.roots {
            Some(path) if needs_roots => Trust::from_pem_file(path)?,
            _ => Trust::Platform,
        };
        let trust = if parsed.hashes.is_empty() {
            roots.clone()
        } else {
            Trust::Hashes(parsed.hashes.clone())
        };
        let may_block = parsed.host.parse::<IpAddr>().is_err() || matches!(trust, Trust::Platform);
        let thread = NetworkThread::for_clients().map_err(Error::system)?;

        let start = Instant::now();
        let begin = move || {
            let mut race: Race<Attempt> = Race::new();
            if self.has_udp {
                add_quic(&mut race, &parsed, trust.clone(), &thread);
            }
            #[cfg(feature = "websocket")]
            if let Some(dial) = super::websocket::Dial::of(&parsed, trust, roots) {
                race.add(Way::WebSocket, || Ok(Box::new(dial.start()?)));
            }
            race.start_due(start.elapsed());
            race
        };
        if !may_block {
            return Ok(Client { race: AssertUnwindSafe(begin()), lookup: None, start });
        }
        let lookup: Arc<Mutex<Option<Race<Attempt>>>> = Arc::default();
        let result = Arc::clone(&lookup);
        let look_up = move || {
            let race = begin();
            *lock(&result) = Some(race);
        };
        thread::Builder::new()
            .name("revenant-lookup".into())
            .spawn(look_up)
            .map_err(Error::system)?;
        Ok(Client { race: AssertUnwindSafe(Race::new()), lookup: Some(lookup), start })
    }
}

fn unreachable(url: &JoinUrl, error: impl fmt::Display) -> Ending {
    Ending::new(Cause::Unreachable, format!("cannot connect to {}: {error}", url.authority()))
}

/// Adds an attempt for each address of the server's name. This may block.
fn add_quic(race: &mut Race<Attempt>, url: &JoinUrl, trust: Trust, thread: &Arc<NetworkThread>) {
    let addresses =
        resolve_all((url.host.as_str(), url.port)).map_err(|error| unreachable(url, error));
    let tls = trust.into_quic_tls().map_err(|error| unreachable(url, error));
    match addresses.and_then(|addresses| Ok((addresses, tls?))) {
        Ok((addresses, tls)) => {
            for server in addresses {
                let (url, tls, thread) = (url.clone(), Arc::clone(&tls), Arc::clone(thread));
                race.add(Way::Quic, move || {
                    dial(&url, server, tls, thread).map_err(|error| unreachable(&url, error))
                });
            }
        }
        Err(ending) => race.add(Way::Quic, || Err(ending)),
    }
}

fn dial(
    url: &JoinUrl,
    server: SocketAddr,
    tls: Arc<QuicClientConfig>,
    thread: Arc<NetworkThread>,
) -> Result<Attempt, Box<dyn std::error::Error>> {
    let local: IpAddr = match (server, server.ip().is_loopback()) {
        (SocketAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (SocketAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (SocketAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (SocketAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = Socket::bind((local, 0).into())?;
    let transport = QueuedTransport::new(thread);
    transport.start(Endpoint::client(socket, tls, server, url, transport.ready())?);
    Ok(Box::new(transport))
}
