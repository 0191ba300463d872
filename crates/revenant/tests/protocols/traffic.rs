//! What crosses one end's transport, and the file that holds it.
//!
//! An entry in the file is a tick (`u16`), a link (`u8`), a kind (`u8`), a length (`u16`) and that
//! many bytes. Numbers are little-endian.

use std::{collections::VecDeque, ops::Range};

use revenant::transport::{Incoming, LinkId, Transport};

/// Where a seat key's secret is in the stream to an Owner: after the welcome's length and kind, the
/// seat and its generation.
const SECRET: Range<usize> = 6..22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Opened,
    DatagramIn,
    StreamIn,
    ClosedThere,
    DatagramOut,
    StreamOut,
    ClosedHere,
}

const KINDS: [Kind; 7] = [
    Kind::Opened,
    Kind::DatagramIn,
    Kind::StreamIn,
    Kind::ClosedThere,
    Kind::DatagramOut,
    Kind::StreamOut,
    Kind::ClosedHere,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) tick: u16,
    pub(crate) link: u8,
    pub(crate) kind: Kind,
    pub(crate) bytes: Vec<u8>,
}

impl Entry {
    /// What the end receives, unless this is something that it sent.
    pub(crate) fn incoming(&self) -> Option<Incoming<'_>> {
        match self.kind {
            Kind::Opened => Some(Incoming::Opened),
            Kind::DatagramIn => Some(Incoming::Datagram(&self.bytes)),
            Kind::StreamIn => Some(Incoming::Stream(&self.bytes)),
            Kind::ClosedThere => Some(Incoming::Closed(str::from_utf8(&self.bytes).unwrap())),
            Kind::DatagramOut | Kind::StreamOut | Kind::ClosedHere => None,
        }
    }
}

pub(crate) fn to_file(entries: &[Entry]) -> Vec<u8> {
    let mut file = Vec::new();
    for Entry { tick, link, kind, bytes } in entries {
        file.extend(tick.to_le_bytes());
        file.extend([*link, *kind as u8]);
        file.extend(u16::try_from(bytes.len()).unwrap().to_le_bytes());
        file.extend(bytes);
    }
    file
}

pub(crate) fn from_file(mut file: &[u8]) -> Vec<Entry> {
    let mut entries = Vec::new();
    while let Some((head, rest)) = file.split_first_chunk::<6>() {
        let (bytes, rest) = rest.split_at(u16::from_le_bytes([head[4], head[5]]).into());
        entries.push(Entry {
            tick: u16::from_le_bytes([head[0], head[1]]),
            link: head[2],
            kind: KINDS[usize::from(head[3])],
            bytes: bytes.to_vec(),
        });
        file = rest;
    }
    entries
}

/// A transport, with a log of all that crosses it.
pub(crate) struct Logged<T> {
    inner: T,
    log: Log,
}

#[derive(Default)]
struct Log {
    tick: u16,
    entries: Vec<Entry>,
}

impl Log {
    fn add(&mut self, link: LinkId, kind: Kind, bytes: &[u8]) {
        let link = link.number().try_into().unwrap();
        self.entries.push(Entry { tick: self.tick, link, kind, bytes: bytes.to_vec() });
    }
}

impl<T> Logged<T> {
    pub(crate) fn new(inner: T) -> Self {
        Self { inner, log: Log::default() }
    }

    /// Starts a tick, and gives the transport to be made ready for it.
    pub(crate) fn begin(&mut self, tick: u16) -> &mut T {
        self.log.tick = tick;
        &mut self.inner
    }

    /// The log, with zeros for the secrets of the seat keys, which are random.
    pub(crate) fn into_entries(self) -> Vec<Entry> {
        let mut entries = self.log.entries;
        let mut stream_lengths = [0; 256];
        for entry in entries.iter_mut().filter(|entry| entry.kind == Kind::StreamOut) {
            let length = &mut stream_lengths[usize::from(entry.link)];
            for byte in &mut entry.bytes {
                if SECRET.contains(length) {
                    *byte = 0;
                }
                *length += 1;
            }
        }
        entries
    }
}

impl<T: Transport> Transport for Logged<T> {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let (link, incoming) = self.inner.receive()?;
        match incoming {
            Incoming::Opened => self.log.add(link, Kind::Opened, &[]),
            Incoming::Datagram(bytes) => self.log.add(link, Kind::DatagramIn, bytes),
            Incoming::Stream(bytes) => self.log.add(link, Kind::StreamIn, bytes),
            Incoming::Closed(reason) => self.log.add(link, Kind::ClosedThere, reason.as_bytes()),
        }
        Some((link, incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        self.log.add(link, Kind::DatagramOut, bytes);
        self.inner.send_datagram(link, bytes);
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        let taken = self.inner.send_stream(link, bytes);
        if taken > 0 {
            self.log.add(link, Kind::StreamOut, &bytes[..taken]);
        }
        taken
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.log.add(link, Kind::ClosedHere, reason.as_bytes());
        self.inner.close(link, reason);
    }
}

/// Delivers what was received, each in its tick, and takes whatever it is given.
pub(crate) struct Playback {
    pub(crate) tick: u16,
    waiting: VecDeque<Entry>,
    delivered: Option<Entry>,
}

impl Playback {
    pub(crate) fn new(entries: Vec<Entry>) -> Self {
        let waiting = entries.into_iter().filter(|entry| entry.incoming().is_some()).collect();
        Self { tick: 0, waiting, delivered: None }
    }
}

impl Transport for Playback {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let entry = self.waiting.pop_front_if(|entry| entry.tick <= self.tick)?;
        let entry = self.delivered.insert(entry);
        Some((LinkId::new(entry.link.into()), entry.incoming()?))
    }

    fn send_datagram(&mut self, _: LinkId, _: &[u8]) {}

    fn send_stream(&mut self, _: LinkId, bytes: &[u8]) -> usize {
        bytes.len()
    }

    fn close(&mut self, _: LinkId, _: &str) {}
}
