//! The causes and sentences that a link closes with.

use std::{ffi::CString, net::SocketAddr};

use gns::{GnsConnectionInfo, sys::ESteamNetConnectionEnd as End};
use revenant::Cause;

/// The most that the library's own close carries.
const SHORT_BYTES_MAX: usize = 127;
const BYTES_MAX: usize = 1000;

pub(crate) const SERVER_GONE: &str = "the server has shut down";
pub(crate) const CLIENT_GONE: &str = "the client has left";

/// The code of a close by the transport's user. The library leaves 1000 to 1999 to applications.
const BY_USER: u32 = End::k_ESteamNetConnectionEnd_App_Generic as u32;
/// The causes that one end tells the other, by code.
const CODES: [(u32, Cause); 3] =
    [(1001, Cause::Closed), (1002, Cause::Full), (1003, Cause::Malformed)];

/// How a link ended.
pub(crate) struct Ending {
    /// Absent when a user called `Transport::close`, and so only the reason says why.
    pub(crate) cause: Option<Cause>,
    pub(crate) reason: String,
}

impl Ending {
    /// The transport itself ends the link.
    pub(crate) fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause: Some(cause), reason: reason.into() }
    }

    pub(crate) fn by_user(reason: &str) -> Self {
        Self { cause: None, reason: tidy(reason) }
    }

    /// The code that tells the other end. A cause with none of its own goes as `Closed`.
    pub(crate) fn code(&self) -> u32 {
        let Some(cause) = self.cause else { return BY_USER };
        let (code, _) = CODES.iter().find(|&&(_, known)| known == cause).unwrap_or(&CODES[0]);
        *code
    }
}

pub(crate) fn full() -> Ending {
    Ending::new(Cause::Full, "the server is full")
}

pub(crate) fn foreign() -> Ending {
    Ending::new(Cause::Malformed, "a message broke revenant-gns's layout of lanes")
}

/// A reason that is safe to print, and of bounded length.
fn tidy(reason: &str) -> String {
    reason[..reason.floor_char_boundary(BYTES_MAX)].replace(char::is_control, " ")
}

/// The start of a reason, for the library's own close.
pub(crate) fn short(reason: &str) -> CString {
    let reason = tidy(&reason[..reason.floor_char_boundary(SHORT_BYTES_MAX)]);
    CString::new(reason).expect("`tidy` removes NUL")
}

/// Why a connection has ended.
pub(crate) fn of(info: &GnsConnectionInfo, was_open: bool) -> Ending {
    let code = info.end_reason();
    let timeouts =
        [End::k_ESteamNetConnectionEnd_Misc_Timeout, End::k_ESteamNetConnectionEnd_Remote_Timeout];
    if !timeouts.iter().any(|&timeout| timeout as u32 == code) {
        let reason = match info.end_debug() {
            "" => format!("the connection ended with code {code}"),
            reason => tidy(reason),
        };
        return Ending { cause: cause_of(code), reason };
    }
    let address = SocketAddr::new(info.remote_address(), info.remote_port());
    if was_open {
        Ending::new(Cause::TimedOut, format!("{address} has stopped answering"))
    } else {
        let reason =
            format!("no server answered at {address}; is it running, and is that UDP port open?");
        Ending::new(Cause::Unreachable, reason)
    }
}

/// The cause for any code but a timeout's.
fn cause_of(code: u32) -> Option<Cause> {
    if code == BY_USER {
        return None;
    }
    let of_the_library = [
        (End::k_ESteamNetConnectionEnd_Remote_BadProtocolVersion as u32, Cause::WrongVersion),
        (End::k_ESteamNetConnectionEnd_Remote_BadCert as u32, Cause::Untrusted),
        (End::k_ESteamNetConnectionEnd_Remote_BadCrypt as u32, Cause::Malformed),
    ];
    let known = CODES.into_iter().chain(of_the_library).find(|&(known, _)| known == code);
    Some(known.map_or(Cause::Closed, |(_, cause)| cause))
}
