//! Why a link ended, as a cause and one sentence for a player or an operator.

use quinn_proto::{ConnectionError, ConnectionStats, Side, TransportErrorCode};
use revenant::Cause;
use rustls::AlertDescription;

use crate::ending::Ending;
use crate::join_url::JoinUrl;
use crate::protocol::{
    CLIENT_LEFT, SERVER_FULL, SERVER_SHUT_DOWN, TIMEOUT_SECONDS, no_answer, tidy_reason,
};

/// A client's attempt to connect, while its link has yet to open.
#[derive(Clone, Copy)]
pub(super) struct Joining<'a> {
    pub(super) server: &'a JoinUrl,
    pub(super) answer: Answer,
}

/// How much a client has heard from its server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Nothing,
    /// Packets with no part of the handshake, as when a busy server asks for proof of address.
    Retry,
    Handshake,
}

impl Answer {
    pub(super) fn of(stats: &ConnectionStats) -> Self {
        if stats.frame_rx.crypto > 0 {
            Self::Handshake
        } else if stats.udp_rx.datagrams > 0 {
            Self::Retry
        } else {
            Self::Nothing
        }
    }
}

pub(super) fn full() -> Ending {
    Ending::new(Cause::Full, SERVER_FULL)
}

pub(super) fn shut_down(side: Side) -> Ending {
    let reason = if side.is_server() { SERVER_SHUT_DOWN } else { CLIENT_LEFT };
    Ending::new(Cause::Closed, reason)
}

pub(super) fn silence(joining: Option<Joining<'_>>) -> Ending {
    let Some(joining) = joining else {
        let reason = format!(
            "the other end has been silent for {TIMEOUT_SECONDS} seconds: it has stopped or the \
             network is down"
        );
        return Ending::new(Cause::TimedOut, reason);
    };
    let server = joining.server.authority();
    match joining.answer {
        Answer::Nothing => Ending::new(Cause::Unreachable, no_answer(&server)),
        Answer::Retry => Ending::new(
            Cause::Busy,
            format!("the server at {server} is busy with others who are connecting: try again"),
        ),
        Answer::Handshake => Ending::new(
            Cause::TimedOut,
            format!(
                "the server at {server} answered, but the link did not open in time: the network \
                 may be losing most packets"
            ),
        ),
    }
}

pub(super) fn explain(error: &ConnectionError, joining: Option<Joining<'_>>) -> Ending {
    let alert = |alert: AlertDescription| TransportErrorCode::crypto(alert.into());
    let ending = match (error, joining.map(|joining| joining.server)) {
        (ConnectionError::ApplicationClosed(close), _) => {
            let reason = String::from_utf8_lossy(&close.reason).into_owned();
            Ending::from_code(close.error_code.into_inner(), reason)
        }
        (ConnectionError::TimedOut, _) => silence(joining),
        (ConnectionError::Reset, _) => {
            Ending::new(Cause::Closed, "the other end no longer knows this link")
        }
        (ConnectionError::ConnectionClosed(close), _)
            if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
        {
            full()
        }
        // QUIC withholds the reason until the handshake is confirmed.
        (ConnectionError::ConnectionClosed(close), _)
            if close.error_code == TransportErrorCode::APPLICATION_ERROR =>
        {
            Ending::new(Cause::Closed, "the other end closed the link while it was opening")
        }
        (ConnectionError::ConnectionClosed(close), Some(url))
            if close.error_code == alert(AlertDescription::NoApplicationProtocol) =>
        {
            let reason = format!("{} is not a Revenant server of this version", url.authority());
            Ending::new(Cause::WrongVersion, reason)
        }
        (ConnectionError::TransportError(error), Some(url))
            if error.reason.starts_with("invalid peer certificate") =>
        {
            Ending::new(Cause::Untrusted, untrusted(url, &error.reason))
        }
        (error, Some(url)) => {
            Ending::new(cause_of(error), format!("cannot connect to {}: {error}", url.authority()))
        }
        (error, None) => Ending::new(cause_of(error), format!("the connection failed: {error}")),
    };
    Ending { reason: tidy_reason(&ending.reason), ..ending }
}

/// The cause of an error that has no sentence of its own.
fn cause_of(error: &ConnectionError) -> Cause {
    match error {
        ConnectionError::VersionMismatch => Cause::WrongVersion,
        ConnectionError::TransportError(_) => Cause::Malformed,
        _ => Cause::Closed,
    }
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
             current URL, which changes every twelve days, and when the server restarts"
        )
    }
}
