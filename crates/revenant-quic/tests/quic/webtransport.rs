//! The port that serves native clients also serves an independent WebTransport client.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use revenant::transport::{Cause, Incoming, Transport};
use revenant_quic::Server;
use web_transport_quinn::{Client, Session, quinn};

use crate::harness::{LOOPBACK, ending, outcome, wait_for};

/// A server, and a session with it on a socket bound to loopback.
async fn session() -> (Server, Session) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let directory = tempfile::TempDir::new().unwrap();
    let (chain, key) = (directory.path().join("chain.pem"), directory.path().join("key.pem"));
    std::fs::write(&chain, made.cert.pem()).unwrap();
    std::fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let server = Server::builder().certificate_pem_files(chain, key).bind(LOOPBACK).unwrap();

    let mut roots = rustls::RootCertStore::empty();
    roots.add(made.cert.der().clone()).unwrap();
    #[allow(deprecated, reason = "it is the provider that the server uses")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(crypto);
    let builder = builder.with_safe_default_protocol_versions().unwrap();
    let mut tls = builder.with_root_certificates(roots).with_no_client_auth();
    tls.alpn_protocols = vec![b"h3".into()];
    let tls = quinn::crypto::rustls::QuicClientConfig::try_from(tls).unwrap();
    let endpoint = quinn::Endpoint::client(LOOPBACK.parse().unwrap()).unwrap();
    let client = Client::new(endpoint, quinn::ClientConfig::new(Arc::new(tls)));
    let session = client.connect(server.url().parse::<url::Url>().unwrap()).await.unwrap();
    (server, session)
}

#[tokio::test]
async fn a_session_carries_the_stream_datagrams_and_the_servers_reason() {
    let (mut server, session) = session().await;
    let serving = thread::spawn(move || {
        let link = outcome(&mut server).unwrap();
        wait_for(&mut server, |_, incoming| (incoming == Incoming::Stream(b"?")).then_some(()));
        server.send_stream(link, b"!");
        server.send_datagram(link, &[7; 1100]);
        wait_for(&mut server, |_, incoming| (incoming == Incoming::Datagram(b"up")).then_some(()));
        server.close(link, "the match is over");
    });

    let (mut writer, mut reader) = session.accept_bi().await.unwrap();
    writer.write_all(b"?").await.unwrap();
    let mut greeting_and_answer = [0; 2];
    reader.read_exact(&mut greeting_and_answer).await.unwrap();
    assert_eq!(&greeting_and_answer, b"\x01!");
    assert_eq!(session.read_datagram().await.unwrap()[..], [7; 1100]);
    session.send_datagram(b"up"[..].into()).unwrap();

    let reason = session.closed().await.to_string();
    assert!(reason.contains("the match is over"), "{reason}");
    tokio::task::spawn_blocking(|| serving.join().unwrap()).await.unwrap();
}

#[tokio::test]
async fn a_sessions_reason_reaches_the_server() {
    let (mut server, session) = session().await;
    let _stream = tokio::time::timeout(Duration::from_secs(60), session.accept_bi()).await;
    session.close(0, b"tab closed");

    let ending = tokio::task::spawn_blocking(move || ending(&mut server)).await.unwrap();
    assert_eq!(ending, (None, "tab closed".into()));
}

#[tokio::test]
async fn a_sessions_code_reaches_the_server_as_a_cause() {
    let (mut server, session) = session().await;
    let _stream = tokio::time::timeout(Duration::from_secs(60), session.accept_bi()).await;
    session.close(1, b"the client has left");

    let (cause, _) = tokio::task::spawn_blocking(move || ending(&mut server)).await.unwrap();
    assert_eq!(cause, Some(Cause::Closed));
}
