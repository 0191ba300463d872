//! What each end of a WebSocket does and says when the other end, or a proxy, is at fault.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::Duration;

use revenant::transport::{Cause, Incoming, LinkId, Transport};
use revenant_quic::{Client, Server, WebSocketSettings};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::NamedTempFile;

use crate::harness::{LOOPBACK, assert_says, ending, outcome};
use crate::websocket::without_udp;

const BINARY: u8 = 0x02;
const LAST_FRAGMENT: u8 = 0x80;

/// A server, and a bare socket whose link to it has opened with these further headers.
fn open_by_hand(headers: &str) -> (Server, TcpStream, LinkId) {
    let settings = WebSocketSettings::behind_proxy(LOOPBACK, "ws://127.0.0.1/");
    let mut server = Server::builder().websocket(settings).bind(LOOPBACK).unwrap();
    let mut socket = TcpStream::connect(server.websocket_addr().unwrap()).unwrap();
    let request = format!(
        "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\
         Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n{headers}\r\n"
    );
    socket.write_all(request.as_bytes()).unwrap();
    let link = outcome(&mut server).unwrap();
    (server, socket, link)
}

/// A client's frame of under 126 bytes, with a mask of zeros.
fn frame(head: u8, body: &[u8]) -> Vec<u8> {
    [&[head, 0x80 | body.len() as u8, 0, 0, 0, 0], body].concat()
}

#[test]
fn a_flood_of_empty_fragments_is_read_over_many_updates() {
    let (mut server, mut socket, _) = open_by_hand("");
    let datagram = [2, 1, 0, 7];
    let flood =
        [frame(BINARY, &[]), frame(0, &[]).repeat(1 << 20), frame(LAST_FRAGMENT, &datagram)];
    let flood = flood.concat();
    let updates_min = flood.len() / (512 << 10);
    let sender = thread::spawn(move || socket.write_all(&flood).map(|()| socket));

    let mut updates = 1;
    loop {
        if let Some((_, incoming)) = server.receive() {
            assert_eq!(incoming, Incoming::Datagram(&[7]));
            break;
        }
        updates += 1;
        sleep(Duration::from_millis(50));
    }

    assert!(updates >= updates_min, "{updates}");
    sender.join().unwrap().unwrap();
}

#[test]
fn an_end_that_breaks_websocket_is_malformed_and_is_told_why() {
    let unmasked = vec![LAST_FRAGMENT | BINARY, 0];
    let text = frame(LAST_FRAGMENT | 0x01, b"hello");
    let too_large = vec![LAST_FRAGMENT | BINARY, 0x80 | 126, 0xff, 0xff, 0, 0, 0, 0];
    for (bytes, problem) in [(unmasked, "does not allow"), (text, "text"), (too_large, "too large")]
    {
        let (mut server, mut socket, _) = open_by_hand("");

        socket.write_all(&bytes).unwrap();

        let (cause, reason) = ending(&mut server);
        assert_eq!(cause, Some(Cause::Malformed), "{reason}");
        assert_says(reason, problem);
        drop(server);
        let mut told = Vec::new();
        std::io::copy(&mut socket, &mut told).unwrap();
        assert_says(String::from_utf8_lossy(&told), problem);
    }
}

#[test]
fn a_connection_that_is_cut_is_explained_in_plain_words() {
    let (mut server, socket, _) = open_by_hand("");

    socket.shutdown(Shutdown::Both).unwrap();

    let (cause, reason) = ending(&mut server);
    assert_eq!(cause, Some(Cause::Closed));
    assert_says(reason, "the other end has stopped");
}

#[test]
fn a_forwarded_address_may_have_a_port() {
    for (forwarded, ip) in
        [("198.51.100.7:5000", "198.51.100.7"), ("[2001:db8::7]:5000", "2001:db8::7")]
    {
        let (server, _socket, link) = open_by_hand(&format!("X-Forwarded-For: {forwarded}\r\n"));

        assert_eq!(server.peer_address(link).unwrap().ip().to_string(), ip);
    }
}

/// Starts a proxy that has only TLS 1.2 and answers one request with 502. Returns a join URL that leads
/// to it, and its certificate.
fn proxy_without_a_server() -> (String, NamedTempFile) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let mut roots = NamedTempFile::new().unwrap();
    roots.write_all(made.cert.pem().as_bytes()).unwrap();
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "the crate itself uses ring")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ServerConfig::builder_with_provider(crypto)
        .with_protocol_versions(&[&rustls::version::TLS12])
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key)
        .unwrap();
    let listener = TcpListener::bind(LOOPBACK).unwrap();
    let url = format!("https://127.0.0.1/#ws=wss://{}/match", listener.local_addr().unwrap());
    thread::spawn(move || -> std::io::Result<()> {
        let connection = ServerConnection::new(Arc::new(tls)).unwrap();
        let mut stream = StreamOwned::new(connection, listener.accept()?.0);
        for line in BufReader::new(&mut stream).lines() {
            if line?.is_empty() {
                break;
            }
        }
        stream.write_all(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")?;
        stream.flush()
    });
    (url, roots)
}

#[test]
fn a_proxy_with_only_tls_1_2_is_reached_and_its_refusal_is_explained() {
    let (url, roots) = proxy_without_a_server();
    let builder = Client::builder().without_udp().roots_pem_file(roots.path());

    let (cause, reason) = ending(&mut builder.connect(&url).unwrap());

    assert_eq!(cause, Some(Cause::Unreachable));
    assert_says(reason, "answered 502 Bad Gateway: check");
}

#[test]
fn a_proxy_that_is_not_trusted_is_not_blamed_on_the_join_url() {
    let (url, _) = proxy_without_a_server();

    let (cause, reason) = ending(&mut without_udp(&url));

    assert_eq!(cause, Some(Cause::Untrusted));
    assert_says(reason, "under a root that this client has");
}

#[test]
fn a_server_that_is_not_being_updated_is_told_from_an_absent_one() {
    let settings = WebSocketSettings::new(LOOPBACK);
    let server = Server::builder().websocket(settings).bind(LOOPBACK).unwrap();

    let (cause, reason) = ending(&mut without_udp(&server.url()));

    assert_eq!(cause, Some(Cause::TimedOut));
    assert_says(reason, "its loop may not be updating");
}
