//! Why a client's WebSocket did not open, as a cause and a sentence that says what to check.

use std::io;

use revenant::Cause;
use tungstenite::http::StatusCode;

use crate::ending::Ending;
use crate::join_url::WebSocketUrl;
use crate::native::tls::Trust;
use crate::protocol::{TIMEOUT_SECONDS, tidy_reason};

pub(super) enum Failure {
    /// No TCP connection was made.
    Connecting(io::Error),
    /// One was made, and then nothing came.
    Silence,
    /// A web server has answered, but not with a WebSocket.
    Status(StatusCode),
    Handshake(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => Self::Silence,
            _ => Self::Handshake(error),
        }
    }
}

impl Failure {
    pub(super) fn explain(&self, url: &WebSocketUrl, trust: &Trust) -> Ending {
        let (cause, reason) = match self {
            Self::Connecting(error) => (
                Cause::Unreachable,
                format!(
                    "cannot connect to {url} ({error}): check that the server is running and that \
                     TCP reaches it"
                ),
            ),
            Self::Silence => (
                Cause::TimedOut,
                format!(
                    "{url} took the connection, but did not answer within {TIMEOUT_SECONDS} \
                     seconds: the server may be busy, or its loop may not be updating"
                ),
            ),
            Self::Status(status) => (
                Cause::Unreachable,
                format!(
                    "{url} answered {status}: check the path, that the server behind the proxy is \
                     running, and that the proxy passes the Upgrade header on"
                ),
            ),
            Self::Handshake(error) if is_of_the_certificate(error) => {
                (Cause::Untrusted, untrusted(url, trust, error))
            }
            Self::Handshake(error) => (
                Cause::Unreachable,
                format!(
                    "the handshake with {url} failed ({error}): check that the port is the \
                     server's WebSocket, and whether it takes ws:// or wss://"
                ),
            ),
        };
        Ending::new(cause, tidy_reason(&reason))
    }
}

fn is_of_the_certificate(error: &io::Error) -> bool {
    let inner = error.get_ref().and_then(|inner| inner.downcast_ref());
    matches!(inner, Some(rustls::Error::InvalidCertificate(_)))
}

fn untrusted(url: &WebSocketUrl, trust: &Trust, error: &io::Error) -> String {
    match trust {
        Trust::Hashes(_) => format!(
            "the certificate of {url} does not match the hash in the join URL: ask for the \
             current URL"
        ),
        Trust::Roots(_) | Trust::Platform => format!(
            "the certificate of {url} is not trusted ({error}): it must be valid for that host, \
             under a root that this client has"
        ),
    }
}
