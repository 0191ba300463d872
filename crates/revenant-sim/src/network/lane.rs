//! One direction of one link: the fault model.
//!
//! The fate of each packet is drawn when it is sent, from the lane's own generator, so traffic on
//! one lane never changes what happens on another.

use std::collections::VecDeque;
use std::time::Duration;

use revenant::transport::LinkId;

use super::arrivals::{Arrival, Arrivals};
use super::{Conditions, Sent, Traffic};
use crate::Rng;

/// How long a sender is invited to queue for a narrow link.
const QUEUE_OFFERED: Duration = Duration::from_millis(50);
/// What a retransmission costs beyond a round trip.
const LOSS_DETECTION: Duration = Duration::from_millis(25);
/// Keeps the stream moving, slowly, even at total loss.
const RETRANSMISSIONS_MAX: usize = 8;
/// Bounds the memory of an end that is never read.
const UNREAD_DATAGRAMS_MAX: usize = 4096;

pub(super) struct Lane {
    link: LinkId,
    rng: Rng,
    pub(super) conditions: Conditions,
    pub(super) controls: Controls,
    pub(super) traffic: Traffic,
    /// The reader has closed the link or has been told that it is closed.
    pub(super) ended: bool,
    /// A close that arrived during a partition.
    pub(super) withheld_close: Option<String>,
    pub(super) unread_datagrams: usize,
    burst_left: u32,
    /// When a narrow link has sent the datagrams and the stream bytes it was given.
    datagrams_sent_at: Duration,
    stream_sent_at: Duration,
    /// Sent and not yet read. The first `stream_arrived` bytes have reached the reader.
    stream: VecDeque<u8>,
    pub(super) stream_arrived: usize,
    /// When the last piece arrives. No later piece may overtake it.
    stream_due: Duration,
}

/// What a test has switched on.
#[derive(Default)]
pub(super) struct Controls {
    pub(super) partitioned: bool,
    pub(super) stalled: bool,
    pub(super) dropping: bool,
    pub(super) drop_next: usize,
    pub(super) holding: bool,
    pub(super) held: Vec<Vec<u8>>,
    pub(super) recording: bool,
    pub(super) recorded: Vec<Sent>,
}

impl Lane {
    pub(super) fn new(link: LinkId, conditions: Conditions, rng: Rng) -> Self {
        Self {
            link,
            rng,
            conditions,
            controls: Controls::default(),
            traffic: Traffic::default(),
            ended: false,
            withheld_close: None,
            unread_datagrams: 0,
            burst_left: 0,
            datagrams_sent_at: Duration::ZERO,
            stream_sent_at: Duration::ZERO,
            stream: VecDeque::new(),
            stream_arrived: 0,
            stream_due: Duration::ZERO,
        }
    }

    pub(super) fn send_datagram(&mut self, now: Duration, bytes: &[u8], to: &mut Arrivals) {
        self.traffic.datagrams += 1;
        self.traffic.datagram_bytes += bytes.len() as u64;
        if self.controls.recording {
            self.controls.recorded.push(Sent::Datagram(bytes.to_vec()));
        }
        let wait = self.datagrams_sent_at.saturating_sub(now);
        if self.intercept(bytes) || wait > self.conditions.datagram_wait_max {
            return;
        }
        let sending = self.sending_time(bytes.len());
        enqueue(now, sending, &mut self.datagrams_sent_at, &mut self.stream_sent_at);
        if self.loses_packet() {
            return;
        }
        for _ in 0..1 + usize::from(self.rng.chance(self.conditions.duplication)) {
            let mut due = self.datagrams_sent_at + self.flight_time();
            if self.rng.chance(self.conditions.reordering) {
                due += self.rng.duration(self.conditions.reordering_delay);
            }
            if self.unread_datagrams < UNREAD_DATAGRAMS_MAX {
                self.deliver_datagram(due, bytes, to);
            }
        }
    }

    /// Applies the test's controls, and says whether the datagram goes no further.
    fn intercept(&mut self, bytes: &[u8]) -> bool {
        let controls = &mut self.controls;
        if controls.drop_next > 0 {
            controls.drop_next -= 1;
            return true;
        }
        let too_large = bytes.len() > self.conditions.datagram_bytes_max;
        if too_large || controls.dropping || controls.partitioned {
            return true;
        }
        if controls.holding {
            controls.held.push(bytes.to_vec());
        }
        controls.holding
    }

    pub(super) fn deliver_datagram(&mut self, due: Duration, bytes: &[u8], to: &mut Arrivals) {
        self.unread_datagrams += 1;
        to.push_datagram(due, self.link, bytes);
    }

    pub(super) fn datagram_room(&self, now: Duration) -> usize {
        self.room(now, self.datagrams_sent_at)
    }

    pub(super) fn send_stream(&mut self, now: Duration, bytes: &[u8], to: &mut Arrivals) -> usize {
        let unread_room = self.conditions.stream_room.saturating_sub(self.stream.len());
        let mut taken = bytes.len().min(unread_room).min(self.room(now, self.stream_sent_at));
        if self.rng.chance(self.conditions.stream_full) {
            taken = if self.rng.chance(0.5) { 0 } else { self.rng.index(taken) };
        }
        self.traffic.stream_bytes += taken as u64;
        if self.controls.recording && taken > 0 {
            self.controls.recorded.push(Sent::Stream(bytes[..taken].to_vec()));
        }
        let mut rest = &bytes[..taken];
        while !rest.is_empty() {
            let longest = rest.len().min(self.conditions.datagram_bytes_max);
            let length = if self.rng.chance(0.5) { longest } else { 1 + self.rng.index(longest) };
            self.send_piece(now, &rest[..length], to);
            rest = &rest[length..];
        }
        taken
    }

    fn send_piece(&mut self, now: Duration, piece: &[u8], to: &mut Arrivals) {
        let sending = self.sending_time(piece.len());
        enqueue(now, sending, &mut self.stream_sent_at, &mut self.datagrams_sent_at);
        let mut due = self.stream_sent_at + self.flight_time();
        for _ in 0..RETRANSMISSIONS_MAX {
            if !self.loses_packet() {
                break;
            }
            due += self.conditions.rtt + LOSS_DETECTION;
        }
        self.deliver_stream(due, piece, to);
    }

    pub(super) fn deliver_stream(&mut self, due: Duration, bytes: &[u8], to: &mut Arrivals) {
        self.stream.extend(bytes);
        self.stream_due = self.stream_due.max(due);
        to.push(self.stream_due, self.link, Arrival::Stream(bytes.len()));
    }

    /// Moves the stream bytes that have arrived into `bytes`, unless there are none to be had.
    pub(super) fn read_stream(&mut self, bytes: &mut Vec<u8>) -> bool {
        if self.stream_arrived == 0 || self.controls.stalled || self.controls.partitioned {
            return false;
        }
        bytes.clear();
        bytes.extend(self.stream.drain(..self.stream_arrived));
        self.stream_arrived = 0;
        true
    }

    /// Offers the reader again what a stall or a partition held up.
    pub(super) fn resume(&mut self, now: Duration, to: &mut Arrivals) {
        to.push(now, self.link, Arrival::Stream(0));
        if let Some(reason) = self.withheld_close.take() {
            to.push(now, self.link, Arrival::Closed(reason));
        }
    }

    pub(super) fn flight_time(&mut self) -> Duration {
        self.conditions.rtt / 2 + self.rng.duration(self.conditions.jitter)
    }

    fn loses_packet(&mut self) -> bool {
        if self.burst_left == 0 && self.rng.chance(self.conditions.burst_start) {
            self.burst_left = self.conditions.burst_packets;
        }
        let in_burst = self.burst_left > 0;
        self.burst_left = self.burst_left.saturating_sub(1);
        in_burst || self.rng.chance(self.conditions.loss)
    }

    fn sending_time(&self, bytes: usize) -> Duration {
        let Some(rate) = self.conditions.bytes_per_second else { return Duration::ZERO };
        Duration::from_nanos(bytes as u64 * 1_000_000_000 / rate)
    }

    /// How many bytes fit in a queue that is empty at `sent_at`.
    fn room(&self, now: Duration, sent_at: Duration) -> usize {
        let Some(rate) = self.conditions.bytes_per_second else { return usize::MAX };
        let free = QUEUE_OFFERED.saturating_sub(sent_at.saturating_sub(now));
        let room = (free.as_secs_f64() * rate as f64) as usize;
        // However narrow the link, it takes one whole datagram when it is idle.
        if sent_at <= now { room.max(self.conditions.datagram_bytes_max) } else { room }
    }
}

/// Adds a packet to the queue that is empty at `own`, beside one that is empty at `other`. The packet
/// would take `sending` alone. While both queues have bytes each gets half of the link, so each is
/// delayed by what the other sends in that time, and by no more.
fn enqueue(now: Duration, sending: Duration, own: &mut Duration, other: &mut Duration) {
    let start = now.max(*own);
    let shared = sending.min(other.saturating_sub(start));
    *own = start + sending + shared;
    *other += shared;
}
