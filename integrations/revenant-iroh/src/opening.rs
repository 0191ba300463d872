//! From a first packet to an open [`Link`], on the network thread.
//!
//! The host opens the link's first stream and writes [`GREETING`], since a peer sees a stream only after its first byte.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use iroh::{
    Endpoint, EndpointAddr, Watcher,
    endpoint::{ConnectError, ConnectingError, Incoming, ReadError, ReadExactError},
};
use revenant::Cause;
use tokio::{
    sync::{Semaphore, mpsc::UnboundedSender},
    time::timeout,
};
use tracing::debug;

use crate::{ending::Ending, link::Link, stream::Stream};

pub(crate) const PROTOCOL: &[u8] = b"revenant/1";
const GREETING: u8 = 1;
const OPENING_TIME: Duration = Duration::from_secs(10);
const HANDSHAKES_MAX: usize = 64;

/// Where a new link goes, or the news that an attempt has failed.
pub(crate) type Opened = UnboundedSender<Result<Link, Ending>>;

/// The way to a node's `Server`, while it has one.
#[derive(Debug, Default)]
pub(crate) struct Door(Mutex<Option<Opened>>);

impl Door {
    fn lock(&self) -> MutexGuard<'_, Option<Opened>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn server(&self) -> Option<Opened> {
        self.lock().clone().filter(|server| !server.is_closed())
    }

    /// Returns false if there is a server already.
    pub(crate) fn lead_to(&self, server: Opened) -> bool {
        let mut current = self.lock();
        let is_free = current.as_ref().is_none_or(Opened::is_closed);
        if is_free {
            *current = Some(server);
        }
        is_free
    }
}

/// Answers everyone who connects, until the endpoint closes.
pub(crate) async fn answer(endpoint: Endpoint, door: Arc<Door>, connections_max: usize) {
    let handshakes = Arc::new(Semaphore::new(HANDSHAKES_MAX));
    let places = Arc::new(Semaphore::new(connections_max.min(Semaphore::MAX_PERMITS)));
    while let Some(incoming) = endpoint.accept().await {
        let (Some(server), Ok(handshake)) =
            (door.server(), Arc::clone(&handshakes).try_acquire_owned())
        else {
            debug!("refused a connection: the node is not listening, or too many are opening");
            incoming.refuse();
            continue;
        };
        // So that packets with forged senders cannot hold every handshake.
        if handshakes.available_permits() < HANDSHAKES_MAX / 2 && !incoming.remote_addr_validated()
        {
            incoming.retry().ok();
            continue;
        }
        let places = Arc::clone(&places);
        tokio::spawn(async move {
            match timeout(OPENING_TIME, admit(incoming, places)).await {
                Ok(Ok(link)) => _ = server.send(Ok(link)),
                Ok(Err(reason)) => debug!(reason, "a connection did not open"),
                Err(_) => debug!("a connection did not open in time"),
            }
            drop(handshake);
        });
    }
}

async fn admit(incoming: Incoming, places: Arc<Semaphore>) -> Result<Link, String> {
    let connection = incoming.await.map_err(|error| error.to_string())?;
    let Ok(place) = places.try_acquire_owned() else {
        let full = Ending::new(Cause::Full, "the host has no room for another connection");
        full.tell(&connection);
        return Err(full.reason);
    };
    let mut streams = connection.open_bi().await.map_err(|error| error.to_string())?;
    streams.0.write_all(&[GREETING]).await.map_err(|error| error.to_string())?;
    Ok(Link::new(connection, Stream::new(streams), Some(place)))
}

/// Connects to a host.
pub(crate) async fn dial(endpoint: Endpoint, host: EndpointAddr) -> Result<Link, Ending> {
    match timeout(OPENING_TIME, greet(&endpoint, host.clone())).await {
        Ok(Err(ending)) if ending.cause == Some(Cause::TimedOut) => {
            Err(no_answer(&endpoint, &host))
        }
        Ok(outcome) => outcome,
        Err(_) => Err(no_answer(&endpoint, &host)),
    }
}

pub(crate) fn has_reached_a_relay(endpoint: &Endpoint) -> bool {
    endpoint.home_relay_status().get().iter().any(|relay| relay.is_connected())
}

fn no_answer(endpoint: &Endpoint, host: &EndpointAddr) -> Ending {
    let reason = match host.relay_urls().next() {
        Some(relay) if !has_reached_a_relay(endpoint) => format!(
            "the relay {relay} cannot be reached: check this machine's network, and that the relay \
             is running with a certificate that this program trusts"
        ),
        _ => "the host did not answer: check that it is running, and that the ticket is its newest"
            .to_owned(),
    };
    Ending::new(Cause::Unreachable, reason)
}

async fn greet(endpoint: &Endpoint, host: EndpointAddr) -> Result<Link, Ending> {
    let connection = endpoint.connect(host, PROTOCOL).await.map_err(why_not)?;
    let mut streams = connection.accept_bi().await?;
    let mut greeting: [u8; 1] = [0];
    let stream = match streams.1.read_exact(&mut greeting).await {
        Ok(()) if greeting == [GREETING] => Stream::new(streams),
        // The host has already moved on to its next stream.
        Err(ReadExactError::ReadError(ReadError::Reset(_))) => Stream::default(),
        _ => {
            let other =
                Ending::new(Cause::WrongVersion, "the host is not a Revenant game of this version");
            return Err(connection.close_reason().map_or(other, Ending::from));
        }
    };
    Ok(Link::new(connection, stream, None))
}

fn why_not(error: ConnectError) -> Ending {
    match error {
        ConnectError::Connection { source, .. }
        | ConnectError::Connecting {
            source: ConnectingError::ConnectionError { source, .. },
            ..
        } => source.into(),
        other => Ending::new(Cause::Unreachable, format!("cannot connect to the host: {other}")),
    }
}
