//! Why a link ended, as one sentence for a player or an operator.

use quinn_proto::{ConnectionError, Side, TransportErrorCode};
use rustls::AlertDescription;

use crate::join_url::JoinUrl;
use crate::protocol::{CLIENT_LEFT, TIMEOUT_SECONDS, no_answer, tidy_reason};

pub(super) const FULL: &str = "the server is full";

pub(super) fn shut_down(side: Side) -> &'static str {
    if side.is_server() { "the server has shut down" } else { CLIENT_LEFT }
}

/// `joining` is the server that a client was still connecting to.
pub(super) fn silence(joining: Option<&JoinUrl>) -> String {
    match joining {
        Some(url) => no_answer(&url.authority()),
        None => format!(
            "the other end has been silent for {TIMEOUT_SECONDS} seconds: it has stopped or the \
             network is down"
        ),
    }
}

pub(super) fn explain(error: &ConnectionError, joining: Option<&JoinUrl>) -> String {
    let alert = |alert: AlertDescription| TransportErrorCode::crypto(alert.into());
    let sentence = match (error, joining) {
        (ConnectionError::ApplicationClosed(close), _) => {
            String::from_utf8_lossy(&close.reason).into_owned()
        }
        (ConnectionError::TimedOut, _) => silence(joining),
        (ConnectionError::Reset, _) => "the other end no longer knows this link".into(),
        (ConnectionError::ConnectionClosed(close), _)
            if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
        {
            FULL.into()
        }
        // QUIC withholds the reason until the handshake is confirmed.
        (ConnectionError::ConnectionClosed(close), _)
            if close.error_code == TransportErrorCode::APPLICATION_ERROR =>
        {
            "the other end closed the link while it was opening".into()
        }
        (ConnectionError::ConnectionClosed(close), Some(url))
            if close.error_code == alert(AlertDescription::NoApplicationProtocol) =>
        {
            format!("{} is not a Revenant server of this version", url.authority())
        }
        (ConnectionError::TransportError(error), Some(url))
            if error.reason.starts_with("invalid peer certificate") =>
        {
            untrusted(url, &error.reason)
        }
        (error, Some(url)) => format!("cannot connect to {}: {error}", url.authority()),
        (error, None) => format!("the connection failed: {error}"),
    };
    tidy_reason(&sentence)
}

fn untrusted(url: &JoinUrl, detail: &str) -> String {
    let server = url.authority();
    if url.hashes.is_empty() {
        format!(
            "the certificate of {server} is not trusted ({detail}): if its join URL has a \
             #sha256= part, copy that too"
        )
    } else {
        format!(
            "the certificate of {server} does not match the hash in the join URL: ask for the \
             current URL, which changes when the server restarts"
        )
    }
}
