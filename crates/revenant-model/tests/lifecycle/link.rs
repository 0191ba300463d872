//! A network in which every packet's fate is a choice.
//!
//! | Packet | Faults |
//! |---|---|
//! | Snapshot | Lost; lost with the next two; 2 or 5 frames late; repeated 4 frames later |
//! | Stream bytes to the Owner | Stalled for 1 or 5 frames |
//! | Inputs and acknowledgements | Lost with the next two; 2 frames late; repeated 4 frames later |

use std::collections::VecDeque;

use revenant::transport::{Incoming, LinkId, Transport};

/// Faults happen in this many frames. Some of them last longer.
const FAULTY_FRAMES: i64 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Way {
    Snapshot,
    Stream,
    Report,
}

/// Each number is of frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fault {
    /// This datagram is lost, and the others of so many frames.
    Lose(i64),
    /// Later datagrams overtake it. On the stream, later bytes wait behind it.
    Delay(i64),
    /// It arrives on time, and again later.
    Repeat(i64),
}

impl Way {
    fn faults(self) -> &'static [Fault] {
        use Fault::{Delay, Lose, Repeat};
        match self {
            Self::Snapshot => &[Lose(1), Lose(3), Delay(2), Delay(5), Repeat(4)],
            Self::Stream => &[Delay(1), Delay(5)],
            Self::Report => &[Lose(3), Delay(2), Repeat(4)],
        }
    }
}

/// A fault on one packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Choice {
    /// Counts the packets that could have had a fault.
    packet: usize,
    frame: i64,
    way: Way,
    fault: Fault,
}

/// Puts the chosen faults on their packets, and lists those that could follow the last.
pub(crate) struct Schedule<'a> {
    chosen: &'a [Choice],
    packets: usize,
    pub(crate) further: Vec<Choice>,
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(chosen: &'a [Choice]) -> Self {
        Self { chosen, packets: 0, further: Vec::new() }
    }

    fn fault(&mut self, way: Way, frame: i64) -> Option<Fault> {
        if !(0..FAULTY_FRAMES).contains(&frame) {
            return None;
        }
        self.packets += 1;
        let packet = self.packets;
        if self.chosen.is_empty() {
            self.further.extend(way.faults().iter().map(|&fault| Choice {
                packet,
                frame,
                way,
                fault,
            }));
        }
        let choice = self.chosen.first().filter(|choice| choice.packet == packet)?;
        assert_eq!((choice.way, choice.frame), (way, frame), "a replay went another way");
        self.chosen = &self.chosen[1..];
        Some(choice.fault)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Packet {
    pub(crate) link: u64,
    pub(crate) is_stream: bool,
    pub(crate) bytes: Vec<u8>,
    /// The frame it was sent in.
    pub(crate) sent: i64,
}

/// The packets on their way in one direction of one link.
#[derive(Default)]
pub(crate) struct Lane {
    /// Each with the frame it is due in.
    flying: Vec<(i64, Packet)>,
    pub(crate) losing: std::ops::Range<i64>,
    stalled_until: Option<i64>,
}

impl Lane {
    /// `way` is `None` for a packet that has no faults.
    pub(crate) fn send(&mut self, packet: Packet, way: Option<Way>, schedule: &mut Schedule<'_>) {
        let now = packet.sent;
        if !packet.is_stream && self.losing.contains(&now) {
            return;
        }
        let mut due = self.stalled_until.filter(|_| packet.is_stream).unwrap_or(now).max(now);
        match way.and_then(|way| schedule.fault(way, now)) {
            Some(Fault::Lose(frames)) => return self.losing = now..now + frames,
            Some(Fault::Delay(frames)) => due += frames,
            Some(Fault::Repeat(frames)) => self.flying.push((now + frames, packet.clone())),
            None => {}
        }
        if packet.is_stream {
            self.stalled_until = Some(due);
        }
        self.flying.push((due, packet));
    }

    /// Those that are due. A late datagram comes behind the rest.
    pub(crate) fn take_due(&mut self, now: i64) -> Vec<Packet> {
        let due = self.flying.extract_if(.., |(due, _)| *due <= now);
        let mut due: Vec<Packet> = due.map(|(_, packet)| packet).collect();
        due.sort_by_key(|packet| !packet.is_stream && packet.sent < now);
        due
    }

    /// The stream bytes that are still on their way.
    pub(crate) fn stalled(&self) -> impl Iterator<Item = &Packet> {
        self.flying.iter().map(|(_, packet)| packet).filter(|packet| packet.is_stream)
    }
}

/// One end's transport.
#[derive(Default)]
pub(crate) struct Port {
    pub(crate) opened: VecDeque<u64>,
    pub(crate) incoming: VecDeque<Packet>,
    pub(crate) outgoing: Vec<Packet>,
    lent: Packet,
}

impl Transport for Port {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        if let Some(link) = self.opened.pop_front() {
            return Some((LinkId::new(link), Incoming::Opened));
        }
        self.lent = self.incoming.pop_front()?;
        let Packet { link, is_stream, bytes, .. } = &self.lent;
        let incoming = if *is_stream { Incoming::Stream(bytes) } else { Incoming::Datagram(bytes) };
        Some((LinkId::new(*link), incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        let link = link.number();
        self.outgoing.push(Packet { link, is_stream: false, bytes: bytes.into(), sent: 0 });
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        let link = link.number();
        self.outgoing.push(Packet { link, is_stream: true, bytes: bytes.into(), sent: 0 });
        bytes.len()
    }

    /// The end that closes reports it, and the judge hears of it there.
    fn close(&mut self, _: LinkId, _: &str) {}
}
