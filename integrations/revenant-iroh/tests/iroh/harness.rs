use std::{
    net::Ipv4Addr,
    thread::sleep,
    time::{Duration, Instant},
};

use iroh_relay::server::{RelayConfig, Server, ServerConfig};
use revenant::transport::{Cause, Incoming, Transport};
use revenant_iroh::{Node, NodeBuilder};
use tokio::runtime::Runtime;

pub(crate) struct Relay {
    server: Server,
    _runtime: Runtime,
}

impl Relay {
    pub(crate) fn start() -> Self {
        let runtime = Runtime::new().unwrap();
        let mut config = ServerConfig::default();
        config.relay = Some(RelayConfig::new((Ipv4Addr::LOCALHOST, 0)));
        Self { server: runtime.block_on(Server::spawn(config)).unwrap(), _runtime: runtime }
    }

    pub(crate) fn builder(&self) -> NodeBuilder {
        let url = format!("http://{}", self.server.http_addr().unwrap());
        Node::builder().relay(url).bind((Ipv4Addr::LOCALHOST, 0).into())
    }
}

/// Calls `attempt` about twice a frame, until it gives something.
pub(crate) fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        sleep(Duration::from_millis(8));
    }
}

pub(crate) fn ticket(node: &Node) -> String {
    until(|| node.ticket())
}

/// How an attempt to connect comes out.
pub(crate) fn outcome(client: &mut impl Transport) -> Result<(), (Option<Cause>, String)> {
    let (link, reason) = until(|| match client.receive()? {
        (link, Incoming::Closed(reason)) => Some((link, Some(reason.to_owned()))),
        (link, _) => Some((link, None)),
    });
    reason.map_or(Ok(()), |reason| Err((client.close_cause(link), reason)))
}
