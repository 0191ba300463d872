//! Waiting for events. The patience only ends a test that has already failed.

use std::thread::sleep;
use std::time::{Duration, Instant};

use revenant::transport::{Incoming, LinkId, Transport};
use revenant_quic::{Client, Server};

pub(crate) const LOOPBACK: &str = "127.0.0.1:0";

/// Receives until `pick` returns something.
pub(crate) fn wait_for<T>(
    transport: &mut impl Transport,
    mut pick: impl FnMut(LinkId, Incoming<'_>) -> Option<T>,
) -> T {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(60) {
        transport.flush();
        while let Some((link, incoming)) = transport.receive() {
            if let Some(picked) = pick(link, incoming) {
                return picked;
            }
        }
        sleep(Duration::from_millis(2));
    }
    panic!("the awaited event never came");
}

/// The link that opens next, or why the attempt failed.
pub(crate) fn outcome(transport: &mut impl Transport) -> Result<LinkId, String> {
    wait_for(transport, |link, incoming| match incoming {
        Incoming::Opened => Some(Ok(link)),
        Incoming::Closed(reason) => Some(Err(reason.into())),
        _ => None,
    })
}

pub(crate) fn closed(transport: &mut impl Transport) -> String {
    wait_for(transport, |_, incoming| match incoming {
        Incoming::Closed(reason) => Some(reason.into()),
        _ => None,
    })
}

/// A client that has joined by `url`, and the server's name for its link.
pub(crate) fn join(server: &mut Server, url: &str) -> (Client, LinkId) {
    let mut client = Client::connect(url).unwrap();
    outcome(&mut client).unwrap();
    (client, outcome(server).unwrap())
}

#[track_caller]
pub(crate) fn assert_says(sentence: impl ToString, part: &str) {
    let sentence = sentence.to_string();
    assert!(sentence.contains(part), "{sentence:?} does not say {part:?}");
}
