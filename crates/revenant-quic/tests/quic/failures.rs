//! Whatever goes wrong, the user gets one clear sentence.

use std::net::UdpSocket;
use std::thread::sleep;
use std::time::{Duration, Instant};

use revenant::transport::{Incoming, LinkId, Transport};
use revenant_quic::{Client, Error, Impairment, Relay, Server};
use revenant_sim::Rng;

use crate::harness::{LOOPBACK, assert_says, closed, join, outcome, wait_for};

#[test]
fn a_port_in_use_is_named_and_is_free_once_its_server_is_dropped() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let (address, url) = (server.local_addr(), server.url());
    let _client = join(&mut server, &url);

    assert_says(Server::bind(address).unwrap_err(), &format!("{address} is already in use"));
    drop(server);
    Server::bind(address).unwrap();
}

#[test]
fn wrong_addresses_and_urls_are_errors() {
    assert_says(Server::bind("4433").unwrap_err(), "write it like 127.0.0.1:4433");
    assert_says(Client::connect("127.0.0.1:4433").unwrap_err(), "must start with https://");
    let with_port = Server::builder().public_host("localhost:4433").bind(LOOPBACK);
    assert!(matches!(with_port, Err(Error::PublicHost(_))));
}

#[test]
fn an_absent_server_closes_without_opening() {
    let silent = UdpSocket::bind(LOOPBACK).unwrap();
    let address = silent.local_addr().unwrap();
    let url = format!("https://{address}/#sha256={}", "0".repeat(64));

    let reason = outcome(&mut Client::connect(&url).unwrap()).unwrap_err();
    assert_says(reason, &format!("no server answered at {address}"));
}

#[test]
fn dropping_either_end_tells_the_other() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let url = server.url();
    let (mut stays, _) = join(&mut server, &url);
    drop(join(&mut server, &url));
    assert_eq!(closed(&mut server), "the client has left");

    drop(server);
    assert_eq!(closed(&mut stays), "the server has shut down");
}

#[test]
fn a_reason_given_just_before_a_drop_is_the_one_delivered() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let url = server.url();
    let (mut client, link) = join(&mut server, &url);

    server.close(link, "you won");
    drop(server);
    assert_eq!(closed(&mut client), "you won");
}

#[test]
fn a_close_passes_a_full_congestion_window() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let relay = Relay::start(&server.url(), Impairment::default(), 1).unwrap();
    let (mut client, link) = join(&mut server, &relay.url());
    relay.set(Impairment::default().loss(1.0));
    for _ in 0..100 {
        server.send_datagram(link, &[0; 1100]);
        server.send_stream(link, &[0; 1100]);
        server.flush();
        sleep(Duration::from_millis(5));
    }

    relay.set(Impairment::default());
    server.close(link, "too slow");
    drop(server);
    assert_eq!(closed(&mut client), "too slow");
}

#[test]
fn a_busy_link_outlives_an_outage_that_fills_both_congestion_windows() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let far = Impairment::default().rtt(Duration::from_millis(40));
    let relay = Relay::start(&server.url(), far, 1).unwrap();
    let (mut client, link) = join(&mut server, &relay.url());
    let mut ends: [(&mut dyn Transport, LinkId); 2] =
        [(&mut server, link), (&mut client, LinkId::new(0))];
    let mut play = |impairment, seconds| {
        relay.set(impairment);
        let (start, mut arrived) = (Instant::now(), [0, 0]);
        while start.elapsed().as_secs_f64() < seconds {
            for ((end, link), arrived) in ends.iter_mut().zip(&mut arrived) {
                while let Some((_, incoming)) = end.receive() {
                    assert!(matches!(incoming, Incoming::Datagram(_)), "{incoming:?}");
                    *arrived += 1;
                }
                end.send_datagram(*link, &[0; 200]);
                end.flush();
            }
            sleep(Duration::from_millis(16));
        }
        arrived
    };

    play(far, 1.0);
    play(far.loss(1.0), 3.0);
    let arrived = play(far, 3.0);

    assert!(arrived.iter().all(|&count| count > 20), "{arrived:?}");
}

#[test]
fn a_dead_path_closes_both_ends_while_a_quiet_link_lives() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let url = server.url();
    let (mut quiet, quiet_link) = join(&mut server, &url);
    let relay = Relay::start(&url, Impairment::default(), 1).unwrap();
    let (mut cut_off, _) = join(&mut server, &relay.url());

    relay.set(Impairment::default().loss(1.0));
    assert_says(closed(&mut cut_off), "silent for 5 seconds");
    assert_says(closed(&mut server), "silent for 5 seconds");

    server.close(quiet_link, "still here");
    assert_eq!(closed(&mut quiet), "still here");
}

#[test]
fn stray_packets_disturb_no_link() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let url = server.url();
    let (mut client, link) = join(&mut server, &url);
    let (stray, mut rng) = (UdpSocket::bind(LOOPBACK).unwrap(), Rng::new(1));
    for length in 0..2000 {
        let mut packet: Vec<u8> = (0..length).map(|_| rng.next_u64() as u8).collect();
        if length > 6 && rng.chance(0.5) {
            // The start of a first packet, to get past the version check.
            packet[..6].copy_from_slice(&[0xc0, 0, 0, 0, 1, 8]);
        }
        stray.send_to(&packet, server.local_addr()).unwrap();
    }

    server.send_stream(link, b"!");
    server.flush();
    wait_for(&mut client, |_, incoming| (incoming == Incoming::Stream(b"!")).then_some(()));
    assert_eq!(server.receive(), None);
}

#[test]
fn a_client_that_is_closed_while_it_looks_up_its_server_stays_closed() {
    let server = Server::builder().public_host("localhost").bind(LOOPBACK).unwrap();
    let mut client = Client::connect(&server.url()).unwrap();

    client.close(LinkId::new(0), "never mind");

    for _ in 0..100 {
        assert_eq!(client.receive(), None);
        sleep(Duration::from_millis(5));
    }
}
