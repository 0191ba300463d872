//! No path fails on loopback, so these tests give up the QUIC stream themselves. `.ci/nat` has paths that fail.

use std::{
    net::Ipv4Addr,
    time::{Duration, Instant},
};

use iroh::{
    Endpoint,
    endpoint::{Connection, presets::Minimal},
};

use crate::{
    link::Arrival,
    network::quic_settings,
    opening::{PROTOCOL, dial},
    stream::{Lull, Stream},
};

struct End {
    connection: Connection,
    stream: Stream,
    written: usize,
    read: Vec<u8>,
    _endpoint: Endpoint,
}

impl End {
    fn write(&mut self, all: &[u8]) {
        self.written += self.stream.write(&all[self.written..]);
        self.stream.move_on(&self.connection);
        self.stream.catch_up();
    }

    fn read(&mut self) -> Lull {
        loop {
            match self.stream.read() {
                Ok(bytes) => self.read.extend(bytes),
                Err(lull) => return lull,
            }
        }
    }
}

async fn endpoint() -> Endpoint {
    let builder = Endpoint::builder(Minimal).alpns(vec![PROTOCOL.to_vec()]).clear_ip_transports();
    let builder = builder.transport_config(quic_settings()).bind_addr((Ipv4Addr::LOCALHOST, 0));
    builder.unwrap().bind().await.unwrap()
}

async fn host_and_guest() -> (End, End) {
    let (host, guest) = (endpoint().await, endpoint().await);
    let (accepted, dialled) =
        tokio::join!(async { host.accept().await.unwrap().await.unwrap() }, async {
            guest.connect(host.addr(), PROTOCOL).await.unwrap()
        },);
    let mut opened = accepted.open_bi().await.unwrap();
    opened.0.write_all(&[0]).await.unwrap();
    let mut answered = dialled.accept_bi().await.unwrap();
    answered.1.read_exact(&mut [0]).await.unwrap();
    let end = |_endpoint, connection, halves| End {
        connection,
        stream: Stream::new(halves),
        written: 0,
        read: Vec::new(),
        _endpoint,
    };
    (end(host, accepted, opened), end(guest, dialled, answered))
}

async fn let_the_network_run(since: Instant) {
    assert!(since.elapsed() < Duration::from_secs(120), "it never ended");
    tokio::time::sleep(Duration::from_millis(1)).await;
}

#[tokio::test]
async fn each_byte_arrives_once_and_in_order_however_often_the_quic_stream_is_replaced() {
    let ((mut host, mut guest), start) = (host_and_guest().await, Instant::now());
    let all: Vec<u8> = (0..400_000u32).flat_map(u32::to_le_bytes).collect();
    let (mut turn, mut next_at, mut replacements) = (0, 0, 0);

    while host.read.len() < all.len() || guest.read.len() < all.len() {
        turn += 1;
        // Each is followed by another, before the ends have agreed where to go on.
        if guest.read.len() >= next_at || replacements % 2 == 1 {
            host.stream.abandon();
            (next_at, replacements) = (guest.read.len() + 150_000, replacements + 1);
        }
        for end in [&mut host, &mut guest] {
            end.write(&all);
            // A slow reader leaves a whole window unread.
            if turn % 20 == 0 {
                assert!(!matches!(end.read(), Lull::Broken(_)));
            }
        }
        let_the_network_run(start).await;
    }

    assert!(replacements >= 8, "{replacements}");
    assert!(host.read == all && guest.read == all);
}

#[tokio::test]
async fn a_count_of_bytes_that_were_never_written_or_are_no_longer_kept_breaks_the_link() {
    for count in [0, 600_001, u64::MAX] {
        let ((mut host, mut guest), start) = (host_and_guest().await, Instant::now());
        let all = vec![7; 600_000];
        while guest.read.len() < all.len() {
            host.write(&all);
            guest.read();
            let_the_network_run(start).await;
        }

        host.stream.abandon();
        host.write(&all);
        let mut halves = guest.connection.accept_bi().await.unwrap();
        halves.0.write_all(&count.to_le_bytes()).await.unwrap();
        while host.read() == Lull::Waiting {
            let_the_network_run(start).await;
        }

        assert_eq!(host.read(), Lull::Broken("the stream cannot go on from that byte"));
    }
}

#[tokio::test]
async fn a_guest_joins_though_the_stream_with_its_greeting_is_replaced() {
    let (host, guest, start) = (endpoint().await, endpoint().await, Instant::now());
    let answer = async {
        let connection = host.accept().await.unwrap().await.unwrap();
        let mut stream = Stream::new(connection.open_bi().await.unwrap());
        stream.abandon();
        End { connection, stream, written: 0, read: Vec::new(), _endpoint: host.clone() }
    };

    let (mut host, link) = tokio::join!(answer, dial(guest.clone(), host.addr()));
    let mut link = link.unwrap();
    let arrival = loop {
        host.write(b"welcome");
        host.read();
        link.follow_path();
        match link.receive() {
            Some(arrival) => break arrival,
            None => let_the_network_run(start).await,
        }
    };

    assert!(matches!(&arrival, Arrival::Stream(bytes) if bytes == "welcome"), "{arrival:?}");
}
