//! How a link ended: a sentence for people, and a cause for programs. The cause crosses as the code of QUIC's close.

use iroh::endpoint::{Connection, ConnectionError, TransportErrorCode, VarInt};
use revenant::Cause;

/// A close by the transport's user, of which only the reason says why.
const BY_USER: u32 = 0;
const CODES: [(u32, Cause); 3] = [(1, Cause::Closed), (2, Cause::Full), (3, Cause::Malformed)];
/// QUIC's code for TLS's alert that the two ends share no application protocol.
const NO_COMMON_PROTOCOL: u64 = 0x100 + 120;

#[derive(Debug, Default)]
pub(crate) struct Ending {
    pub(crate) cause: Option<Cause>,
    pub(crate) reason: String,
}

impl Ending {
    pub(crate) fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause: Some(cause), reason: reason.into() }
    }

    /// Closes a connection, and tells the other end this.
    pub(crate) fn tell(&self, connection: &Connection) {
        let known = CODES.iter().find(|&&(_, cause)| Some(cause) == self.cause);
        let code = known.map_or(BY_USER, |&(code, _)| code);
        connection.close(code.into(), self.reason.as_bytes());
    }

    fn as_told(code: VarInt, reason: &[u8]) -> Self {
        let known = CODES.iter().find(|&&(known, _)| code == known.into());
        match String::from_utf8_lossy(reason).replace(char::is_control, " ") {
            reason if reason.is_empty() => {
                Self::new(Cause::Closed, "the other end closed the link")
            }
            reason => Self { cause: known.map(|&(_, cause)| cause), reason },
        }
    }
}

impl From<ConnectionError> for Ending {
    fn from(error: ConnectionError) -> Self {
        match error {
            ConnectionError::ApplicationClosed(close) => {
                Self::as_told(close.error_code, &close.reason)
            }
            ConnectionError::TimedOut => Self::new(
                Cause::TimedOut,
                "the other end has fallen silent: it or its network is gone",
            ),
            ConnectionError::ConnectionClosed(close)
                if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
            {
                Self::new(Cause::Busy, "the host is not taking connections now")
            }
            ConnectionError::ConnectionClosed(close)
                if u64::from(close.error_code) == NO_COMMON_PROTOCOL =>
            {
                Self::new(Cause::WrongVersion, "the host is not a Revenant game of this version")
            }
            other => Self::new(Cause::Closed, other.to_string().replace(char::is_control, " ")),
        }
    }
}
