//! A server admits no more than it was told to, and everyone else gets a turn or an answer.

use std::net::UdpSocket;
use std::time::Duration;

use revenant::transport::Transport;
use revenant_quic::{Client, Server};

use crate::harness::{LOOPBACK, closed, join, outcome};

#[test]
fn a_full_server_says_so_until_a_place_is_free() {
    let mut server = Server::builder().connections_max(1).bind(LOOPBACK).unwrap();
    let url = server.url();
    let (mut first, link) = join(&mut server, &url);

    assert_eq!(outcome(&mut Client::connect(&url).unwrap()).unwrap_err(), "the server is full");

    server.close(link, "make room");
    closed(&mut first);
    assert_ne!(join(&mut server, &url).1, link);
}

#[test]
fn clients_that_race_for_the_last_places_do_not_exceed_them() {
    let server = Server::builder().connections_max(3).bind(LOOPBACK).unwrap();
    let mut clients: Vec<_> = (0..12).map(|_| Client::connect(&server.url()).unwrap()).collect();

    assert_eq!(clients.iter_mut().filter_map(|client| outcome(client).ok()).count(), 3);
}

#[test]
fn a_crowd_gets_in_through_few_handshakes() {
    let server = Server::builder().handshakes_max(8).bind(LOOPBACK).unwrap();
    let mut clients: Vec<_> = (0..16).map(|_| Client::connect(&server.url()).unwrap()).collect();

    clients.iter_mut().for_each(|client| _ = outcome(client).unwrap());
}

#[test]
fn a_busy_server_answers_a_newcomer_with_a_retry() {
    let server = Server::builder().handshakes_max(1).bind(LOOPBACK).unwrap();
    let tap = UdpSocket::bind(LOOPBACK).unwrap();
    tap.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let (tapped, real) = (tap.local_addr().unwrap().to_string(), server.local_addr().to_string());
    let _client = Client::connect(&server.url().replace(&real, &tapped)).unwrap();

    let mut packet = [0; 1500];
    let length = tap.recv(&mut packet).unwrap();
    tap.send_to(&packet[..length], server.local_addr()).unwrap();
    while tap.recv_from(&mut packet).unwrap().1 != server.local_addr() {}

    assert_eq!(packet[0] & 0xb0, 0xb0, "a long header of type Retry");
}

#[test]
fn an_address_that_is_never_proved_gets_at_most_three_times_what_it_sends() {
    const COPIES: usize = 10;
    let server = Server::bind(LOOPBACK).unwrap();
    let tap = UdpSocket::bind(LOOPBACK).unwrap();
    tap.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let (tapped, real) = (tap.local_addr().unwrap().to_string(), server.local_addr().to_string());
    let _client = Client::connect(&server.url().replace(&real, &tapped)).unwrap();
    let mut packet = [0; 1500];
    let length = tap.recv(&mut packet).unwrap();

    let deaf = UdpSocket::bind(LOOPBACK).unwrap();
    for _ in 0..COPIES {
        deaf.send_to(&packet[..length], server.local_addr()).unwrap();
    }

    // The server gives up on the handshake within this time.
    deaf.set_read_timeout(Some(Duration::from_secs(6))).unwrap();
    let mut answered = 0;
    while let Ok(more) = deaf.recv(&mut packet) {
        answered += more;
    }
    // quinn finishes a datagram that it had any allowance for.
    let allowed = 3 * COPIES * length + 1200;
    assert!((allowed / 2..=allowed).contains(&answered), "{answered} of {allowed}");
}
