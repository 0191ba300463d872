//! What native ends and browsers agree on, above QUIC.
//!
//! The server opens the link's one stream and writes [`GREETING`], since a peer sees a stream only
//! after its first byte. A client's link is open once that byte arrives.

/// The first byte of the server's stream.
pub(crate) const GREETING: u8 = 1;
/// Fits QUIC's smallest packet with WebTransport's prefix, so it never depends on the path.
pub(crate) const DATAGRAM_BYTES_MAX: usize = 1100;
/// How much of the stream an end takes from its user before `send_stream` has no room.
pub(crate) const UNSENT_STREAM_BYTES_MAX: usize = 128 << 10;
/// How long a link may be silent, and how long a server may take to answer or to open it.
pub(crate) const TIMEOUT_SECONDS: u32 = 5;
/// The reason that a dropped client gives.
pub(crate) const CLIENT_LEFT: &str = "the client has left";
#[cfg(not(target_family = "wasm"))]
pub(crate) const SERVER_FULL: &str = "the server is full";
#[cfg(not(target_family = "wasm"))]
pub(crate) const SERVER_SHUT_DOWN: &str = "the server has shut down";
/// Fits one packet, and WebTransport's limit of 1,024.
const REASON_BYTES_MAX: usize = 1000;

/// A reason as it is sent or reported: never empty, short, and safe to print on a terminal.
pub(crate) fn tidy_reason(reason: &str) -> String {
    if reason.is_empty() {
        return "the other end closed the link".into();
    }
    reason[..reason.floor_char_boundary(REASON_BYTES_MAX)].replace(char::is_control, " ")
}

/// The reason when a link does not open in time.
pub(crate) fn no_answer(server: &str) -> String {
    format!(
        "no server answered at {server} within {TIMEOUT_SECONDS} seconds: check that it is \
         running and that UDP reaches it"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_cut_between_characters_and_loses_its_escapes() {
        assert_eq!(tidy_reason(&"€".repeat(400)), "€".repeat(333));
        assert_eq!(tidy_reason("a\x1b[2Jb"), "a [2Jb");
    }
}
