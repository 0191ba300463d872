//! The sentences that a link closes with.

use std::{ffi::CString, net::SocketAddr};

use gns::{GnsConnectionInfo, sys::ESteamNetConnectionEnd as End};

/// The most that the library's own close carries.
const SHORT_BYTES_MAX: usize = 127;
const BYTES_MAX: usize = 1000;

pub(crate) const FULL: &str = "the server is full";
pub(crate) const SERVER_GONE: &str = "the server has shut down";
pub(crate) const CLIENT_GONE: &str = "the client has left";
pub(crate) const FOREIGN: &str = "a message broke revenant-gns's layout of lanes";

/// A reason that is safe to print, and of bounded length.
pub(crate) fn tidy(reason: &str) -> String {
    reason[..reason.floor_char_boundary(BYTES_MAX)].replace(char::is_control, " ")
}

/// The start of a reason, for the library's own close.
pub(crate) fn short(reason: &str) -> CString {
    let reason = tidy(&reason[..reason.floor_char_boundary(SHORT_BYTES_MAX)]);
    CString::new(reason).expect("`tidy` removes NUL")
}

/// Why a connection has ended.
pub(crate) fn of(info: &GnsConnectionInfo, was_open: bool) -> String {
    let timeouts =
        [End::k_ESteamNetConnectionEnd_Misc_Timeout, End::k_ESteamNetConnectionEnd_Remote_Timeout];
    if !timeouts.iter().any(|&timeout| timeout as u32 == info.end_reason()) {
        return match info.end_debug() {
            "" => format!("the connection ended with code {}", info.end_reason()),
            reason => tidy(reason),
        };
    }
    let address = SocketAddr::new(info.remote_address(), info.remote_port());
    if was_open {
        format!("{address} has stopped answering")
    } else {
        format!("no server answered at {address}; is it running, and is that UDP port open?")
    }
}
