//! Each way of failing has a cause, and a sentence that names it.

use std::{net::UdpSocket, time::Duration};

use gns::{GnsGlobal, GnsSocket, SendFlags};
use revenant::transport::{Cause, Transport};
use revenant_gns::{Client, Error, Server, Settings};
use revenant_quic::Impairment;

use crate::harness::{End, LOOPBACK, open, pair, relay, until};

#[test]
fn a_port_in_use_and_a_malformed_address_are_errors() {
    let taken = UdpSocket::bind(LOOPBACK).unwrap();
    let address = taken.local_addr().unwrap();
    let error = Server::bind(address).unwrap_err();
    assert!(error.to_string().starts_with(&format!("cannot listen on UDP {address}")), "{error}");
    assert!(matches!(Server::bind("no port"), Err(Error::Address(_))));
    assert!(matches!(Client::connect(LOOPBACK), Err(Error::Address(_))));
}

#[test]
fn a_server_that_does_not_answer_is_named() {
    let silent = UdpSocket::bind(LOOPBACK).unwrap();
    let address = silent.local_addr().unwrap();
    let settings = Settings::default().timeout(Duration::from_millis(300));
    let mut client = End::new(Client::connect_with(address, settings).unwrap());
    let reason = client.await_close();
    assert!(reason.starts_with(&format!("no server answered at {address}")), "{reason}");
    assert_eq!(client.link, None);
    assert_eq!(client.cause, Some(Cause::Unreachable));
}

#[test]
fn a_path_that_dies_closes_the_link() {
    let server = Server::bind_with(LOOPBACK, Settings::default().timeout(Duration::from_secs(2)));
    let server = server.unwrap();
    let (relay, address) = relay(&server, Impairment::default(), 0);
    let (mut server, _client) = open(server, Client::connect(address).unwrap());
    relay.set(Impairment::default().loss(1.0));
    server.send_stream(b"anyone?");
    let reason = server.await_close();
    assert!(reason.ends_with("has stopped answering"), "{reason}");
    assert_eq!(server.cause, Some(Cause::TimedOut));
}

#[test]
fn a_full_server_says_so_and_has_room_once_a_client_leaves() {
    let (mut server, first) = pair(Settings::default().connections_max(1));
    let address = server.transport.local_addr();
    let mut second = End::new(Client::connect(address).unwrap());
    until(|| server.poll().link.is_some() && second.poll().closed.is_some());
    assert_eq!((second.link, second.closed.as_deref()), (None, Some("the server is full")));
    assert_eq!(second.cause, Some(Cause::Full));

    drop(first);
    assert_eq!(server.await_close(), "the client has left");
    assert_eq!(server.cause, Some(Cause::Closed));
    let (again, _) = open(server.transport, Client::connect(address).unwrap());
    assert_ne!(again.link, server.link);
}

#[test]
fn a_reason_arrives_up_to_1000_bytes_and_without_control_characters() {
    let cases = [("a\0b\nc".into(), "a b c".into()), ("é".repeat(64), "é".repeat(64))];
    for (given, told) in cases.into_iter().chain([("€".repeat(400), "€".repeat(333))]) {
        let (mut server, mut client) = pair(Settings::default());
        server.transport.close(server.link.unwrap(), &given);
        assert_eq!(client.await_close(), told);
        assert_eq!(client.cause, None);
        assert_eq!(server.poll().closed, None);
    }
}

#[test]
fn another_programs_messages_are_dropped_or_end_its_link() {
    let mut server = End::new(Server::bind(LOOPBACK).unwrap());
    let (library, address) = (GnsGlobal::get().unwrap(), server.transport.local_addr());
    let other = GnsSocket::new(library).connect(address.ip(), address.port()).unwrap();
    until(|| server.poll().link.is_some());
    static BYTES: [u8; 2000] = [1; 2000];
    let send = |flags, length: usize| {
        let message = library.utils().allocate_message(other.connection(), flags, &BYTES[..length]);
        other.send_message(message).unwrap();
    };

    [0, 2000, 3].into_iter().for_each(|length| send(SendFlags::UNRELIABLE, length));
    until(|| !server.poll().datagrams.is_empty());
    assert_eq!(server.datagrams, [[1; 3]]);

    send(SendFlags::RELIABLE, 3);
    assert_eq!(server.await_close(), "a message broke revenant-gns's layout of lanes");
    assert_eq!(server.cause, Some(Cause::Malformed));
    assert!(server.stream.is_empty());
}
