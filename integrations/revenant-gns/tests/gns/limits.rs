//! Lanes, back-pressure and sizes, each at the point where the library's defaults would go wrong.

use std::{thread::sleep, time::Duration};

use revenant::transport::Transport;
use revenant_gns::{Client, Server, Settings};
use revenant_quic::Impairment;

use crate::harness::{End, LOOPBACK, open, pair, relay, until};

#[test]
fn a_datagram_overtakes_the_streams_backlog() {
    let (mut server, mut client) = pair(Settings::default().send_rate(16_000));
    let backlog = server.send_stream(&vec![1; 1 << 20]);
    assert!((250_000..=256 << 10).contains(&backlog));
    server.send_datagram(b"fresh");
    until(|| !client.poll().datagrams.is_empty());
    assert!(client.stream.len() < backlog / 2);
}

#[test]
fn datagrams_beyond_the_room_are_dropped_and_not_queued() {
    let (mut server, mut client) = pair(Settings::default().send_rate(40_000));
    let link = server.link.unwrap();
    let room = server.transport.datagram_room(link);
    assert_eq!(room, 2200);
    (0..400).for_each(|_| server.send_datagram(&[0; 1000]));

    until(|| server.poll().transport.datagram_room(link) == room);
    server.send_datagram(b"last");
    until(|| client.poll().datagrams.last().is_some_and(|datagram| datagram == b"last"));
    assert!((3..200).contains(&client.datagrams.len()), "{} arrived", client.datagrams.len());
}

#[test]
fn a_datagram_over_the_limit_is_dropped_and_not_made_reliable() {
    let (mut server, mut client) = pair(Settings::default());
    for length in [1101, 20_000, 1 << 20, 0, 1100] {
        server.send_datagram(&vec![7; length]);
    }
    until(|| !client.poll().datagrams.is_empty());
    assert_eq!(
        (client.datagrams, client.stream, client.closed),
        (vec![vec![7; 1100]], vec![], None)
    );
}

#[test]
fn a_stalled_reader_holds_the_sender_back_and_then_gets_everything() {
    for (write_bytes, total) in [(200, 300_000), (20_000, 600_000)] {
        let (mut server, mut client) = pair(Settings::default().send_rate(1 << 20));
        let bytes: Vec<_> = (0..total).map(|at| (at % 251) as u8).collect();
        let mut sent = 0;
        let mut write = |server: &mut End<Server>| {
            while let taken @ 1.. =
                server.send_stream(&bytes[sent..bytes.len().min(sent + write_bytes)])
            {
                sent += taken;
            }
            assert_eq!(server.poll().closed, None);
            sent
        };
        for _ in 0..60 {
            assert!(write(&mut server) < bytes.len().min(256 << 10));
            sleep(Duration::from_millis(5));
        }
        until(|| {
            write(&mut server) == client.poll().stream.len() && client.stream.len() == bytes.len()
        });
        assert!(client.stream == bytes);
    }
}

#[test]
fn a_write_that_meets_a_reader_full_of_datagrams_arrives_later() {
    let (mut server, mut client) = pair(Settings::default().send_rate(1 << 20));
    let (link, mut sent) = (server.link.unwrap(), 0);
    let room = server.transport.datagram_room(link);
    until(|| {
        while sent < 1500 && server.transport.datagram_room(link) > 0 {
            server.send_datagram(&[0; 1024]);
            sent += 1;
        }
        server.poll().transport.datagram_room(link) == room && sent == 1500
    });
    assert_eq!(server.send_stream(b"the only write"), 14);
    sleep(Duration::from_millis(300));
    until(|| {
        assert_eq!(server.poll().closed, None);
        client.poll().stream == b"the only write"
    });
    assert!(client.datagrams.len() < sent, "the queue never overflowed");
}

#[test]
fn both_ends_can_move_between_threads() {
    fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<(Server, Client)>();
    let (server, mut client) = pair(Settings::default());
    std::thread::spawn(|| drop(server)).join().unwrap();
    assert_eq!(client.await_close(), "the server has shut down");
}

/// `--nocapture` prints the figures that the documentation of `Server` gives.
#[test]
fn datagrams_in_a_burst_span_packets_and_so_are_lost_more_often_than_those() {
    let [small, full] = [60, 1100].map(|bytes| {
        let server = Server::bind_with(LOOPBACK, Settings::default().send_rate(4 << 20)).unwrap();
        let (relay, address) = relay(&server, Impairment::default(), 1);
        let (mut server, mut client) = open(server, Client::connect(address).unwrap());
        relay.set(Impairment::default().loss(0.1));
        let link = server.link.unwrap();
        for _ in 0..600 {
            until(|| server.poll().transport.datagram_room(link) > 100_000);
            for _ in 0..5 {
                server.send_datagram(&vec![0; bytes]);
            }
            server.poll();
            sleep(Duration::from_millis(2));
            client.poll();
        }
        until(|| {
            server.send_datagram(b"end");
            server.poll();
            client.poll().datagrams.iter().any(|datagram| datagram == b"end")
        });
        1.0 - client.datagrams.iter().filter(|datagram| datagram.len() == bytes).count() as f64
            / 3000.0
    });

    println!(
        "at 10% loss of packets, {small:.3} of small datagrams are lost, and {full:.3} of full ones"
    );
    assert!((0.06..0.14).contains(&small) && (0.13..0.22).contains(&full), "{small} and {full}");
}
