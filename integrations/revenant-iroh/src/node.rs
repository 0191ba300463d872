//! A program's place on the network, and the settings that say whom it may contact.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
};

use iroh::{
    Endpoint, NetReportConfig, RelayConfig, RelayMap, RelayMode, RelayUrl, SecretKey,
    dns::DnsResolver,
    endpoint::{Builder, presets::Minimal},
    tls::CaTlsConfig,
};
use rustls::RootCertStore;

use crate::{Client, Error, Server, network::Network, opening, ticket};

/// One program's identity, socket and network thread. It can host and join at once, as a standby must.
///
/// A clone is the same node. The node lasts until every clone, [`Server`] and [`Client`] of it is dropped, and the last
/// drop waits up to a second for its closes to be sent.
///
/// Beyond its relays, a node sends only to the system's name servers, and to the addresses that the other player
/// gives as its own, in a ticket or once connected. It publishes its address nowhere, and does not ask the router to
/// open a port.
///
/// # Limits
///
/// - A server has 64 open links, unless you set [`NodeBuilder::connections_max`]. A further client gets
///   `Cause::Full`.
/// - 64 links may be opening. A further client gets `Cause::Busy`, as it does when the node is not listening.
/// - A link has 10 s to open, and then ends with `Cause::Unreachable`.
/// - After 3 s of silence on a direct path, the link goes back to the relay. Nothing arrives in those 3 s.
/// - After 10 s of silence on every path, the link ends with `Cause::TimedOut`.
/// - The datagrams that wait to leave may take 50 ms of the link's rate, or 2,400 bytes. More are dropped.
/// - A link keeps 256 KiB of unread stream, and then the sender waits. The sender keeps its last 256 KiB, to send them
///   again if a path fails.
/// - A link keeps 1 MiB of unread datagrams, and then the oldest are dropped.
#[derive(Clone, Debug)]
pub struct Node {
    network: Arc<Network>,
    relays: Arc<[RelayUrl]>,
}

impl Node {
    /// The settings of a node that contacts no relay, and listens only on loopback.
    pub fn builder() -> NodeBuilder {
        NodeBuilder {
            relays: Vec::new(),
            uses_public_relays: false,
            relay_roots: Vec::new(),
            address: None,
            identity: None,
            connections_max: 64,
        }
    }

    /// What others [connect](Self::connect) with: 63 letters and digits, or more without a relay.
    ///
    /// It is `None` while the node has relays and has reached none. Ask again in each frame until it is there.
    ///
    /// A relay whose certificate is not trusted counts as not reached. Without a relay, a ticket lists up to four
    /// addresses.
    pub fn ticket(&self) -> Option<String> {
        let endpoint = self.network.endpoint();
        let is_reachable = self.relays.is_empty() || opening::has_reached_a_relay(endpoint);
        let address = endpoint.addr();
        let has_its_relay = self.relays.is_empty() || address.relay_urls().next().is_some();
        (is_reachable && has_its_relay).then(|| ticket::write(&address))
    }

    /// The node's secret key. A later node that is [given it](NodeBuilder::identity) has the same ticket, if it picks the same relay.
    pub fn identity(&self) -> [u8; 32] {
        self.network.endpoint().secret_key().to_bytes()
    }

    /// Takes connections from those who have the ticket, until the server is dropped.
    pub fn listen(&self) -> Result<Server, Error> {
        Server::new(Arc::clone(&self.network))
    }

    /// Begins to connect to a host. It returns at once, and the client reports `Opened` or `Closed` later.
    ///
    /// Capitals, spaces, quotes and line breaks in the ticket make no difference. One that is cut short or mistyped
    /// is refused at once.
    pub fn connect(&self, ticket: &str) -> Result<Client, Error> {
        let host = ticket::read(ticket, &self.relays)?;
        if host.id == self.network.endpoint().id() {
            return Err(Error::Ticket(
                "it is this node's own; a host plays through `revenant::Host`",
            ));
        }
        let is_on_loopback = |address: &SocketAddr| address.ip().is_loopback();
        if host.relay_urls().next().is_none()
            && !host.ip_addrs().any(is_on_loopback)
            && self.network.endpoint().bound_sockets().iter().all(is_on_loopback)
        {
            return Err(Error::OnlyLoopback);
        }
        Ok(Client::new(Arc::clone(&self.network), host))
    }
}

/// The settings of a [`Node`]. Everyone in a match needs the same relays.
#[derive(Clone)]
#[must_use]
pub struct NodeBuilder {
    relays: Vec<String>,
    uses_public_relays: bool,
    relay_roots: Vec<Vec<u8>>,
    address: Option<SocketAddr>,
    identity: Option<[u8; 32]>,
    connections_max: usize,
}

impl fmt::Debug for NodeBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NodeBuilder")
            .field("relays", &self.relays)
            .field("uses_public_relays", &self.uses_public_relays)
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}

impl NodeBuilder {
    /// Adds a relay of your own, such as `https://relay.example.com`. A host picks the nearest of its relays.
    ///
    /// A relay with an `http://` URL cannot tell players their public addresses, so use one only for tests.
    pub fn relay(mut self, url: impl Into<String>) -> Self {
        self.relays.push(url.into());
        self
    }

    /// Adds the public relays that iroh's makers run.
    pub fn public_relays(mut self) -> Self {
        self.uses_public_relays = true;
        self
    }

    /// Also trusts this certificate, in DER, for a relay that has none from a public authority.
    pub fn relay_root(mut self, certificate: impl Into<Vec<u8>>) -> Self {
        self.relay_roots.push(certificate.into());
        self
    }

    /// Uses only this UDP address. Without it, a node with a relay is on every network of the machine, and any other on loopback.
    pub fn bind(mut self, address: SocketAddr) -> Self {
        self.address = Some(address);
        self
    }

    /// Takes the [identity](Node::identity) of an earlier node, in place of a new one.
    pub fn identity(mut self, identity: [u8; 32]) -> Self {
        self.identity = Some(identity);
        self
    }

    /// The most links that the node's server has open. The default is 64.
    pub fn connections_max(mut self, count: usize) -> Self {
        self.connections_max = count;
        self
    }

    /// Opens the socket and starts the network thread. It does not wait for a relay.
    pub fn start(self) -> Result<Node, Error> {
        // iroh would skip such a root without a word, and the node would never reach its relay.
        for root in &self.relay_roots {
            RootCertStore::empty().add(root[..].into()).map_err(|_| Error::RelayRoot)?;
        }
        let relay_map = self.relay_map()?;
        let relays: Vec<RelayUrl> = relay_map.urls();
        let connections_max = self.connections_max;
        let network = Network::start(move || self.endpoint(relay_map), connections_max)?;
        Ok(Node { network: Arc::new(network), relays: relays.into() })
    }

    fn relay_map(&self) -> Result<RelayMap, Error> {
        let public = if self.uses_public_relays { RelayMode::Default } else { RelayMode::Disabled };
        let map = public.relay_map();
        for text in &self.relays {
            let invalid = || Error::RelayUrl(text.clone());
            let url: RelayUrl = text.parse().map_err(|_| invalid())?;
            let relay = match url.scheme() {
                "https" => RelayConfig::from(url.clone()),
                // Learning one's public address from a relay takes QUIC, and so a certificate.
                "http" => RelayConfig::new(url.clone(), None),
                _ => return Err(invalid()),
            };
            map.insert(url, Arc::new(relay));
        }
        Ok(map)
    }

    fn endpoint(self, relays: RelayMap) -> Result<Builder, Error> {
        let loopback = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let address = self.address.or(relays.is_empty().then_some(loopback));
        let roots = self.relay_roots.into_iter().map(Into::into);
        let mut probes = NetReportConfig::default();
        probes.captive_portal_check = false;
        let mut builder = Endpoint::builder(Minimal)
            .relay_mode(if relays.is_empty() {
                RelayMode::Disabled
            } else {
                RelayMode::Custom(relays)
            })
            .ca_tls_config(CaTlsConfig::default().with_extra_roots(roots))
            .net_report_config(probes)
            // iroh would fall back on public name servers.
            .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build());
        if let Some(identity) = self.identity {
            builder = builder.secret_key(SecretKey::from_bytes(&identity));
        }
        let Some(address) = address else { return Ok(builder) };
        builder
            .clear_ip_transports()
            .bind_addr(address)
            .map_err(|error| Error::Start(error.to_string()))
    }
}
