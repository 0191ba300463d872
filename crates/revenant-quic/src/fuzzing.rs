//! This crate's parsers, for the fuzz targets. Nothing here opens a socket or resolves a name.

use web_transport_proto::ConnectRequest;

use crate::{join_url::JoinUrl, native};

/// Reads a join URL. One that is accepted must read back as it is written.
pub fn join_url(bytes: &[u8]) {
    if let Ok(url) = JoinUrl::parse(&String::from_utf8_lossy(bytes)) {
        assert_eq!(JoinUrl::parse(&url.to_string()).ok(), Some(url));
    }
}

/// Reads a browser's request for a session.
pub fn request(mut bytes: &[u8]) {
    _ = ConnectRequest::decode(&mut bytes);
}

/// Reads what follows the request, in pieces whose length the first byte gives.
pub fn capsules(bytes: &[u8]) {
    let Some((&length, stream)) = bytes.split_first() else { return };
    if let Err(reason) = native::read_pieces(stream.chunks(usize::from(length) + 1)) {
        assert!(!reason.is_empty() && !reason.contains(char::is_control), "{reason:?}");
    }
}

/// Reads the records of a WebSocket link, in messages whose length the first byte gives. It answers as a server would.
#[cfg(feature = "websocket")]
pub fn websocket(bytes: &[u8]) {
    let Some((&length, messages)) = bytes.split_first() else { return };
    let mut session = crate::websocket::Session::new();
    session.greet();
    for (tick, message) in (0..).zip(messages.chunks(usize::from(length) + 1)) {
        let now = std::time::Duration::from_millis(40) * tick;
        session.receive(message, now);
        session.send_datagram(&[0; 900]);
        session.send_stream(&[0; 900]);
        session.flush(now);
    }
}
