//! The simulated network does what its conditions and controls say, and repeats from its seed.

use std::time::Duration;

use revenant::transport::{Incoming, LinkId, Transport};
use revenant_sim::Direction::{Down, Up};
use revenant_sim::{Conditions, Endpoint, Network, Sent};

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

struct Rig {
    network: Network,
    listener: Endpoint,
    client: Endpoint,
    link: LinkId,
}

#[derive(Debug, Default, PartialEq)]
struct Heard {
    datagrams: Vec<Vec<u8>>,
    stream: Vec<u8>,
    pieces: usize,
    closed: Option<String>,
}

impl Rig {
    fn new(seed: u64, conditions: Conditions) -> Self {
        let network = Network::new(seed);
        let client = network.connect(conditions);
        Self { listener: network.listener(), link: client.link(), client, network }
    }

    fn send_numbered(&mut self, count: u16) {
        (0..count).for_each(|number| self.listener.send_datagram(self.link, &number.to_be_bytes()));
    }

    /// What reaches the client up to this time.
    fn heard_by(&mut self, milliseconds: u64) -> Heard {
        self.network.advance_to(ms(milliseconds));
        let mut heard = Heard::default();
        while let Some((_, incoming)) = self.client.receive() {
            match incoming {
                Incoming::Opened => {}
                Incoming::Datagram(bytes) => heard.datagrams.push(bytes.to_vec()),
                Incoming::Stream(bytes) => {
                    heard.stream.extend_from_slice(bytes);
                    heard.pieces += 1;
                }
                Incoming::Closed(reason) => heard.closed = Some(reason.into()),
            }
        }
        heard
    }
}

#[test]
fn a_seed_repeats_to_the_byte_whatever_another_link_sends() {
    let run = |seed, noisy| {
        let conditions = Conditions::default().rtt(ms(80)).jitter(ms(40)).loss(0.2);
        let mut rig = Rig::new(seed, conditions.duplication(0.1));
        let other = rig.network.connect(conditions);
        let frame = |frame: u64| {
            if noisy {
                rig.listener.send_datagram(other.link(), b"noise");
            }
            rig.send_numbered(5);
            rig.listener.send_stream(rig.link, &[frame as u8; 50]);
            rig.heard_by(frame * 16)
        };
        (0..50).map(frame).collect::<Vec<_>>()
    };
    assert_eq!(run(1, false), run(1, true));
    assert_ne!(run(1, false), run(2, false));
}

#[test]
fn loss_and_duplication_happen_at_their_rates() {
    let arrived = |conditions| {
        let mut rig = Rig::new(3, conditions);
        rig.send_numbered(2000);
        rig.heard_by(0).datagrams.len()
    };
    assert_eq!(arrived(Conditions::default()), 2000);
    assert!((1440..1560).contains(&arrived(Conditions::default().loss(0.25))));
    assert!((2440..2560).contains(&arrived(Conditions::default().duplication(0.25))));
}

#[test]
fn a_burst_loses_datagrams_in_a_row() {
    let mut rig = Rig::new(4, Conditions::default().burst_loss(0.01, 7));
    rig.send_numbered(2000);
    let heard = rig.heard_by(0).datagrams;
    let numbers: Vec<_> = heard.iter().map(|b| u16::from_be_bytes([b[0], b[1]])).collect();

    assert!(numbers.len() < 2000);
    assert!(numbers.windows(2).all(|pair| (pair[1] - pair[0] - 1) % 7 == 0));
}

#[test]
fn reordering_loses_nothing() {
    let mut rig = Rig::new(5, Conditions::default().reordering(0.2, ms(50)));
    rig.send_numbered(100);
    let heard = rig.heard_by(50).datagrams;

    assert!(heard.len() == 100 && !heard.is_sorted());
}

#[test]
fn loss_delays_the_stream_but_keeps_it_whole() {
    let mut rig = Rig::new(6, Conditions::default().rtt(ms(100)).loss(0.3));
    let bytes: Vec<u8> = (0..20_000).map(|index| (index % 251) as u8).collect();
    rig.listener.send_stream(rig.link, &bytes);
    let (on_time, late) = (rig.heard_by(50), rig.heard_by(2000));

    assert!(late.pieces > 1);
    assert_eq!([on_time.stream, late.stream].concat(), bytes);
}

#[test]
fn a_sender_that_keeps_to_its_room_gets_the_bandwidth_with_a_short_queue() {
    let mut rig = Rig::new(7, Conditions::default().bandwidth(32_000));
    let mut arrived = 0;
    for frame in 1..=100 {
        while rig.listener.datagram_room(rig.link) >= 500 {
            rig.listener.send_datagram(rig.link, &[0; 500]);
        }
        arrived += rig.heard_by(frame * 10).datagrams.len() as u64;
    }

    assert_eq!(arrived * 500, 32_000);
    arrived += rig.heard_by(1050).datagrams.len() as u64;
    assert_eq!(rig.network.traffic(rig.link, Down).datagrams, arrived);
}

#[test]
fn a_burst_loses_the_datagrams_that_would_wait_too_long() {
    let narrow = Conditions::default().bandwidth(100_000);
    for (conditions, kept) in [(narrow, 26), (narrow.datagram_wait_max(ms(50)), 6)] {
        let mut rig = Rig::new(7, conditions);

        (0..40).for_each(|_| rig.listener.send_datagram(rig.link, &[0; 1000]));

        assert_eq!(rig.heard_by(1000).datagrams.len(), kept);
    }
}

/// The bytes that arrive in a second, in datagrams and on the stream, when the stream takes all
/// that it can and each 10 ms has up to this many datagrams of 100 bytes.
fn shares_of_100_kilobytes(datagrams_max: usize) -> (usize, usize) {
    let mut rig = Rig::new(7, Conditions::default().bandwidth(100_000));
    let (mut datagram_bytes, mut stream_bytes) = (0, 0);
    for frame in 1..=100 {
        for _ in 0..datagrams_max.min(rig.listener.datagram_room(rig.link) / 100) {
            rig.listener.send_datagram(rig.link, &[0; 100]);
        }
        rig.listener.send_stream(rig.link, &[0; 10_000]);
        let heard = rig.heard_by(frame * 10);
        datagram_bytes += heard.datagrams.len() * 100;
        stream_bytes += heard.stream.len();
    }
    (datagram_bytes, stream_bytes)
}

#[test]
fn the_stream_gets_the_bandwidth_that_datagrams_leave() {
    let (datagrams, stream) = shares_of_100_kilobytes(1);

    assert_eq!(datagrams, 10_000);
    assert!((88_000..=92_000).contains(&stream), "{stream}");
}

#[test]
fn datagrams_and_the_stream_get_half_each_when_both_want_all() {
    let (datagrams, stream) = shares_of_100_kilobytes(usize::MAX);

    assert!((47_000..=53_000).contains(&datagrams), "{datagrams}");
    assert!((47_000..=53_000).contains(&stream), "{stream}");
}

#[test]
fn a_stalled_stream_fills_while_datagrams_pass() {
    let mut rig = Rig::new(8, Conditions::default().stream_room(4));
    rig.network.stall_stream(rig.link, Down, true);
    assert_eq!(rig.listener.send_stream(rig.link, b"abcdef"), 4);
    rig.send_numbered(1);
    let heard = rig.heard_by(10);
    assert_eq!((heard.datagrams.len(), heard.stream.len()), (1, 0));
    assert_eq!(rig.listener.send_stream(rig.link, b"ef"), 0);

    rig.network.stall_stream(rig.link, Down, false);
    assert_eq!(rig.heard_by(10).stream, b"abcd");
    assert_eq!(rig.listener.send_stream(rig.link, b"ef"), 2);
}

#[test]
fn held_datagrams_arrive_only_when_injected() {
    let mut rig = Rig::new(9, Conditions::default());
    rig.network.hold_datagrams(rig.link, Down, true);
    rig.send_numbered(2);
    assert_eq!(rig.heard_by(10), Heard::default());

    for datagram in rig.network.take_held(rig.link, Down).iter().rev() {
        rig.network.inject_datagram(rig.link, Down, datagram);
    }
    assert_eq!(rig.heard_by(10).datagrams, [[0, 1], [0, 0]]);
}

#[test]
fn dropped_datagrams_are_still_recorded_and_counted() {
    let mut rig = Rig::new(10, Conditions::default());
    rig.network.record(rig.link, Down, true);
    rig.network.drop_next(rig.link, Down, 1);
    rig.send_numbered(2);
    rig.network.drop_datagrams(rig.link, Down, true);
    rig.send_numbered(1);
    rig.listener.send_stream(rig.link, b"abc");
    rig.network.inject_stream(rig.link, Down, b"d");

    let heard = rig.heard_by(0);
    assert_eq!((heard.datagrams, heard.stream), (vec![vec![0, 1]], b"abcd".to_vec()));
    let recorded = rig.network.take_recorded(rig.link, Down);
    assert_eq!(recorded[2..], [Sent::Datagram(vec![0, 0]), Sent::Stream(b"abc".into())]);
    assert_eq!(rig.network.traffic(rig.link, Down).bytes(), 9);
    assert_eq!(rig.network.traffic(rig.link, Up).bytes(), 0);
}

#[test]
fn a_partition_loses_datagrams_and_holds_up_the_stream_and_the_close() {
    let mut rig = Rig::new(11, Conditions::default().rtt(ms(20)));
    rig.send_numbered(1);
    rig.network.partition(rig.link, true);
    rig.listener.send_stream(rig.link, b"a");
    rig.listener.close(rig.link, "bye");
    assert_eq!(rig.heard_by(100), Heard::default());

    rig.network.partition(rig.link, false);
    let expected =
        Heard { datagrams: vec![], stream: b"a".into(), pieces: 1, closed: Some("bye".into()) };
    assert_eq!(rig.heard_by(100), expected);
}

#[test]
fn a_cut_closes_both_ends_even_in_a_partition() {
    let mut rig = Rig::new(12, Conditions::default().rtt(ms(20)));
    rig.network.partition(rig.link, true);
    rig.network.cut(rig.link);

    assert!(rig.heard_by(0).closed.is_some());
    assert_eq!(rig.listener.receive(), Some((rig.link, Incoming::Opened)));
    assert!(matches!(rig.listener.receive(), Some((_, Incoming::Closed(_)))));
}

#[test]
fn handles_can_move_between_threads() {
    fn sendable<T: Send + Clone>() {}
    sendable::<Network>();
    sendable::<Endpoint>();
}
