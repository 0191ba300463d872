//! The client in a browser, over its WebTransport or else its WebSocket.

mod bindings;

mod backoff;

mod session;

mod spare;

#[cfg(feature = "websocket")]
mod websocket;
mod webtransport;

use std::fmt;

use revenant::transport::{Cause, Incoming, LinkId, Transport};

use crate::Error;
use crate::ending::Ending;
use crate::join_url::JoinUrl;
use crate::race::{Race, Way, delegate_to_race};

/// An Owner's transport: one link to a server, over the browser's WebTransport. With the `websocket`
/// feature it falls back on the WebSocket that the join URL names.
///
/// Data moves only while the page's event loop runs, so drive it from a timer or an animation
/// frame. Dropping a client tells the server.
///
/// Over WebTransport, the browser's own congestion control governs what is sent, and at most 16 datagrams wait to
/// leave.
pub struct Client {
    race: Race<Box<dyn Transport>>,
}

impl Client {
    /// Starts connecting to a server's join URL, and returns at once.
    ///
    /// `receive` then reports `Opened`, or `Closed` with the cause: within five seconds of the last try if
    /// no server answers. The server's certificate must match the URL's hash, or, if the URL has
    /// none, be one that the browser trusts.
    ///
    /// After many failed attempts a browser holds the next one back, for up to 90 seconds. The client
    /// waits that much longer.
    ///
    /// In Chromium, each failure in the last five minutes doubles that wait, which is about 5 seconds after ten
    /// failures. If you drop a client that is still connecting, and connect to the same URL within 3 seconds, the new
    /// one carries on with that attempt. Starting again early therefore does not count as a failure.
    pub fn connect(url: &str) -> Result<Self, Error> {
        let url = JoinUrl::parse(url)?;
        let mut race: Race<Box<dyn Transport>> = Race::new();
        #[cfg(feature = "websocket")]
        let fallback = websocket::url_in(&url);
        #[cfg(not(feature = "websocket"))]
        let fallback: Option<String> = None;
        match webtransport::Link::connect(&url) {
            Ok(link) => race.add_started(Way::Quic, Box::new(link), bindings::now()),
            Err(error) if fallback.is_none() => return Err(error),
            Err(error) => {
                race.add(Way::Quic, move || Err(Ending::new(Cause::Unreachable, error.to_string())))
            }
        }
        #[cfg(feature = "websocket")]
        if let Some(url) = fallback {
            race.add(Way::WebSocket, || Ok(Box::new(websocket::Link::connect(url)?)));
        }
        race.start_due(bindings::now());
        Ok(Self { race })
    }

    /// Whether the link has opened over WebSocket, and not over WebTransport.
    #[cfg(feature = "websocket")]
    pub fn is_over_websocket(&self) -> bool {
        self.race.winner() == Some(Way::WebSocket)
    }
}

impl Transport for Client {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        self.race.receive(bindings::now)
    }

    delegate_to_race!();
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}
