//! When the transport ends a link, a program can match why.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use revenant::transport::{Cause, Incoming, LinkId, Transport};
use revenant_quic::{Client, Impairment, Relay, Server};
use rustls::pki_types::PrivateKeyDer;
use web_transport_quinn::quinn;

use crate::harness::{LOOPBACK, Tap, assert_says, ending, join};

/// A client of whatever listens at `address`, with a hash that no certificate has.
fn client_of(address: SocketAddr) -> Client {
    Client::connect(&format!("https://{address}/#sha256={}", "0".repeat(64))).unwrap()
}

#[test]
fn an_absent_server_is_unreachable() {
    let silent = UdpSocket::bind(LOOPBACK).unwrap();

    assert_eq!(ending(&mut client_of(silent.local_addr().unwrap())).0, Some(Cause::Unreachable));
}

#[test]
fn a_wrong_certificate_is_untrusted() {
    let server = Server::bind(LOOPBACK).unwrap();

    assert_eq!(ending(&mut client_of(server.local_addr())).0, Some(Cause::Untrusted));
}

#[test]
fn a_server_with_no_place_is_full() {
    let server = Server::builder().connections_max(0).bind(LOOPBACK).unwrap();

    assert_eq!(ending(&mut Client::connect(&server.url()).unwrap()).0, Some(Cause::Full));
}

#[test]
fn a_client_that_loses_the_last_place_while_it_opens_is_told_full() {
    let mut server = Server::builder().connections_max(1).bind(LOOPBACK).unwrap();
    let url = server.url();
    let (tap, mut slow) = Tap::new(&server);
    tap.pass_until_answered();

    let _quick = join(&mut server, &url);

    assert_eq!(tap.pass_while(|| ending(&mut slow)).0, Some(Cause::Full));
}

#[test]
fn a_server_that_asks_for_proof_of_address_and_says_no_more_is_busy() {
    let server = Server::builder().handshakes_max(1).bind(LOOPBACK).unwrap();
    let (tap, mut client) = Tap::new(&server);

    tap.pass_until_answered();

    let (cause, reason) = ending(&mut client);
    assert_eq!(cause, Some(Cause::Busy));
    assert_says(reason, "is busy");
}

#[test]
fn a_handshake_that_is_answered_and_never_finished_times_out() {
    let server = Server::bind(LOOPBACK).unwrap();
    let (tap, mut client) = Tap::new(&server);

    tap.pass_until_answered();

    let (cause, reason) = ending(&mut client);
    assert_eq!(cause, Some(Cause::TimedOut));
    assert_says(reason, "answered, but the link did not open");
}

#[test]
fn a_dead_path_times_out_at_both_ends() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let relay = Relay::start(&server.url(), Impairment::default(), 1).unwrap();
    let (mut client, _) = join(&mut server, &relay.url());

    relay.set(Impairment::default().loss(1.0));

    assert_eq!(ending(&mut client).0, Some(Cause::TimedOut));
    assert_eq!(ending(&mut server).0, Some(Cause::TimedOut));
}

#[tokio::test]
async fn a_server_of_another_protocol_is_the_wrong_version() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "it is the provider that the client uses")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ServerConfig::builder_with_provider(crypto);
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let mut tls = builder.with_single_cert(vec![made.cert.der().clone()], key).unwrap();
    tls.alpn_protocols = vec![b"revenant/999".into()];
    let tls = quinn::crypto::rustls::QuicServerConfig::try_from(tls).unwrap();
    let config = quinn::ServerConfig::with_crypto(Arc::new(tls));
    let other = quinn::Endpoint::server(config, LOOPBACK.parse().unwrap()).unwrap();
    let mut client = client_of(other.local_addr().unwrap());

    other.accept().await.unwrap().await.unwrap_err();

    let (cause, _) = tokio::task::spawn_blocking(move || ending(&mut client)).await.unwrap();
    assert_eq!(cause, Some(Cause::WrongVersion));
}

#[test]
fn an_end_that_is_dropped_has_closed() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let url = server.url();
    let (mut stays, _) = join(&mut server, &url);

    drop(join(&mut server, &url));
    assert_eq!(ending(&mut server).0, Some(Cause::Closed));

    drop(server);
    assert_eq!(ending(&mut stays).0, Some(Cause::Closed));
}

#[test]
fn a_users_close_has_no_cause_and_keeps_the_start_of_its_reason() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let url = server.url();
    let long = format!("#7 {}", "x".repeat(5000));
    for reason in ["the server is full", &long] {
        let told = (None, reason[..reason.len().min(1000)].to_owned());
        let (mut client, link) = join(&mut server, &url);
        server.close(link, reason);
        assert_eq!(ending(&mut client), told);

        let (mut client, _) = join(&mut server, &url);
        client.close(LinkId::new(0), reason);
        assert_eq!(ending(&mut server), told);
    }
}

#[test]
fn each_of_two_links_that_end_together_has_its_own_cause() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let url = server.url();
    let (dropped, dropped_link) = join(&mut server, &url);
    let (mut closes, closes_link) = join(&mut server, &url);

    closes.close(LinkId::new(0), "bye");
    drop(dropped);

    let start = Instant::now();
    let mut causes = Vec::new();
    while causes.len() < 2 && start.elapsed() < Duration::from_secs(60) {
        match server.receive() {
            Some((link, Incoming::Closed(_))) => causes.push((link, server.close_cause(link))),
            _ => sleep(Duration::from_millis(2)),
        }
        assert_eq!(server.close_cause(closes_link), None);
    }
    causes.sort_by_key(|&(link, _)| link);
    assert_eq!(causes, [(dropped_link, Some(Cause::Closed)), (closes_link, None)]);
}
