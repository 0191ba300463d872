//! What crosses an Authority's transport, and the file that holds it.
//!
//! An entry in the file is a tick (`u16`), a link (`u8`), a kind (`u8`), a length (`u16`) and that
//! many bytes. Numbers are little-endian.

use std::ops::Range;

use revenant::transport::{Incoming, LinkId, Transport};

/// Where a seat key's secret is in the stream to an Owner: after the welcome's length and kind, the
/// seat and its generation.
const SECRET: Range<usize> = 6..22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Opened,
    DatagramUp,
    StreamUp,
    ClosedByOwner,
    DatagramDown,
    StreamDown,
    ClosedByAuthority,
}

const KINDS: [Kind; 7] = [
    Kind::Opened,
    Kind::DatagramUp,
    Kind::StreamUp,
    Kind::ClosedByOwner,
    Kind::DatagramDown,
    Kind::StreamDown,
    Kind::ClosedByAuthority,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) tick: u16,
    pub(crate) link: u8,
    pub(crate) kind: Kind,
    pub(crate) bytes: Vec<u8>,
}

impl Entry {
    /// What the Authority receives, unless this is something that it sent.
    pub(crate) fn incoming(&self) -> Option<Incoming<'_>> {
        match self.kind {
            Kind::Opened => Some(Incoming::Opened),
            Kind::DatagramUp => Some(Incoming::Datagram(&self.bytes)),
            Kind::StreamUp => Some(Incoming::Stream(&self.bytes)),
            Kind::ClosedByOwner => Some(Incoming::Closed(str::from_utf8(&self.bytes).unwrap())),
            Kind::DatagramDown | Kind::StreamDown | Kind::ClosedByAuthority => None,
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

/// An Authority's transport, with a log of all that crosses it.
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
        for entry in entries.iter_mut().filter(|entry| entry.kind == Kind::StreamDown) {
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
            Incoming::Datagram(bytes) => self.log.add(link, Kind::DatagramUp, bytes),
            Incoming::Stream(bytes) => self.log.add(link, Kind::StreamUp, bytes),
            Incoming::Closed(reason) => self.log.add(link, Kind::ClosedByOwner, reason.as_bytes()),
        }
        Some((link, incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        self.log.add(link, Kind::DatagramDown, bytes);
        self.inner.send_datagram(link, bytes);
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        let taken = self.inner.send_stream(link, bytes);
        if taken > 0 {
            self.log.add(link, Kind::StreamDown, &bytes[..taken]);
        }
        taken
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.log.add(link, Kind::ClosedByAuthority, reason.as_bytes());
        self.inner.close(link, reason);
    }
}
