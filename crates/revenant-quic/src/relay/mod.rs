//! A bad network on loopback, for real traffic.

mod forwarder;
mod impairment;
mod lane;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::{fmt, io, mem};

use mio::net::UdpSocket;
use mio::{Poll, Waker};

use crate::Error;
use crate::join_url::JoinUrl;
use crate::native::lock;
use forwarder::Forwarder;
pub use impairment::{Impairment, RelayStats};

/// A UDP relay that delays, loses and throttles the packets between clients and a server on this
/// machine. QUIC itself meets the impairment, as it would on the internet.
///
/// Each client has its own bottleneck and its own random sequence. The seed decides which of its
/// packets are lost, but real timing still varies from run to run.
///
/// ```
/// use std::time::Duration;
/// use revenant_quic::{Client, Impairment, Relay, Server};
///
/// let server = Server::bind("127.0.0.1:0")?;
/// let mobile = Impairment::default().rtt(Duration::from_millis(100)).loss(0.02);
/// let relay = Relay::start(&server.url(), mobile, 7)?;
/// let client = Client::connect(&relay.url())?;
///
/// relay.set(mobile.rtt(Duration::from_millis(400))); // a lag spike
/// # Ok::<(), revenant_quic::Error>(())
/// ```
pub struct Relay {
    url: JoinUrl,
    controls: Arc<Mutex<Controls>>,
    waker: Waker,
    thread: Option<JoinHandle<()>>,
}

/// What a relay shares with its thread.
#[derive(Default)]
struct Controls {
    impairment: Impairment,
    stats: RelayStats,
    stopped: bool,
}

impl Relay {
    /// Starts a relay, on a thread of its own, to the server with this join URL.
    pub fn start(server_url: &str, impairment: Impairment, seed: u64) -> Result<Self, Error> {
        let url = JoinUrl::parse(server_url)?;
        let ip = match url.host.parse::<IpAddr>() {
            Ok(ip) if ip.is_loopback() => ip,
            _ if url.host == "localhost" => Ipv4Addr::LOCALHOST.into(),
            _ => return Err(Error::NotLoopback(url.host)),
        };
        Self::spawn((ip, url.port).into(), url, impairment, seed).map_err(Error::system)
    }

    fn spawn(
        server: SocketAddr,
        url: JoinUrl,
        impairment: Impairment,
        seed: u64,
    ) -> io::Result<Self> {
        let front = UdpSocket::bind((server.ip(), 0).into())?;
        let url =
            JoinUrl { hashes: url.hashes, ..JoinUrl::new(&url.host, front.local_addr()?.port()) };
        let poll = Poll::new()?;
        let waker = Waker::new(poll.registry(), forwarder::WAKER)?;
        let controls = Arc::new(Mutex::new(Controls { impairment, ..Controls::default() }));
        let forwarder = Forwarder::new(poll, front, server, seed, Arc::clone(&controls))?;
        let thread =
            thread::Builder::new().name("revenant-relay".into()).spawn(|| forwarder.run())?;
        Ok(Self { url, controls, waker, thread: Some(thread) })
    }

    /// The join URL that leads to the server through this relay.
    pub fn url(&self) -> String {
        self.url.to_string()
    }

    /// Changes the impairment for the packets that come from now on.
    pub fn set(&self, impairment: Impairment) {
        lock(&self.controls).impairment = impairment;
    }

    /// The counts since the start, or since the last call.
    pub fn take_stats(&self) -> RelayStats {
        mem::take(&mut lock(&self.controls).stats)
    }
}

impl Drop for Relay {
    /// Packets still held are lost.
    fn drop(&mut self) {
        lock(&self.controls).stopped = true;
        if self.waker.wake().is_ok() {
            _ = self.thread.take().map(JoinHandle::join);
        }
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Relay").field("url", &self.url()).finish_non_exhaustive()
    }
}
