//! Messages on the reliable stream: each is a length, a kind and a body.

use crate::{
    bits::{DecodeError, Put, Reader},
    transport::{LinkId, Transport},
    wire::limits::OUTBOX_BYTES_MAX,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Hello,
    Welcome,
    Command,
    Message,
    EntitySpawn,
    ConstructSpawn,
    LastValues,
    EntityDestroy,
    ConstructDestroy,
    Events,
    Loaded,
    /// A piece of a long message. Others may pass between its pieces.
    Chunk,
    LargeValue,
    /// Only in protocol 1.
    Group,
    Model,
    LargeEdit,
    /// Before the welcome: the Authority's types, for an Owner whose own differ.
    Catalog,
    Successor,
    /// Before the hello: asks whether an Authority serves here, and is answered with its term.
    Probe,
    /// All that a standby and its Authority say to each other.
    Standby,
}

impl Kind {
    const ALL: [Self; 20] = [
        Self::Hello,
        Self::Welcome,
        Self::Command,
        Self::Message,
        Self::EntitySpawn,
        Self::ConstructSpawn,
        Self::LastValues,
        Self::EntityDestroy,
        Self::ConstructDestroy,
        Self::Events,
        Self::Loaded,
        Self::Chunk,
        Self::LargeValue,
        Self::Group,
        Self::Model,
        Self::LargeEdit,
        Self::Catalog,
        Self::Successor,
        Self::Probe,
        Self::Standby,
    ];

    /// Splits a message into its kind and its body.
    pub(crate) fn split(message: &[u8]) -> Result<(Self, Reader<'_>), DecodeError> {
        let mut reader = Reader::new(message);
        let kind = Self::ALL.get(usize::from(reader.u8()?));
        Ok((*kind.ok_or(DecodeError::Invalid("kind of message"))?, reader))
    }
}

/// Stream bytes that have arrived, until they make whole messages.
#[derive(Debug, Default)]
pub(crate) struct Inbox {
    bytes: Vec<u8>,
    read: usize,
}

impl Inbox {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.read));
        self.bytes.put(bytes);
    }

    /// How many bytes have arrived of a message that is not whole yet.
    pub(crate) fn partial_bytes(&self) -> usize {
        self.bytes.len() - self.read
    }

    /// The next whole message. One that is longer than `bytes_max` fails as soon as it begins.
    pub(crate) fn pop(&mut self, bytes_max: usize) -> Result<Option<&[u8]>, DecodeError> {
        let mut reader = Reader::new(&self.bytes[self.read..]);
        let message = reader.varint().and_then(|length| match usize::try_from(length) {
            Ok(length) if length <= bytes_max => reader.take(length),
            _ => Err(DecodeError::Invalid("length, which is over the limit")),
        });
        match message {
            Ok(message) => {
                self.read = self.bytes.len() - reader.rest().len();
                Ok(Some(message))
            }
            Err(DecodeError::Truncated) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Less than this may wait in an outbox, so that small messages reach the transport together.
const GATHER_BYTES: usize = 4 << 10;

/// Messages in order, until the transport has room for them.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    bytes: Vec<u8>,
    written: usize,
    pushed_messages: u64,
    pushed_bytes: u64,
}

impl Outbox {
    pub(crate) fn pushed_messages(&self) -> u64 {
        self.pushed_messages
    }

    pub(crate) fn pushed_bytes(&self) -> u64 {
        self.pushed_bytes
    }

    /// Appends a message whose body is the parts, one after another.
    pub(crate) fn push(&mut self, kind: Kind, parts: &[&[u8]]) {
        let before = self.bytes.len();
        self.bytes.put_varint(1 + parts.iter().map(|part| part.len() as u64).sum::<u64>());
        self.bytes.push(kind as u8);
        for part in parts {
            self.bytes.put(part);
        }
        self.pushed_messages += 1;
        self.pushed_bytes += (self.bytes.len() - before) as u64;
    }

    pub(crate) fn waiting_bytes(&self) -> usize {
        self.bytes.len() - self.written
    }

    pub(crate) fn is_overfull(&self) -> bool {
        self.waiting_bytes() > OUTBOX_BYTES_MAX
    }

    /// Flushes if enough has gathered, and returns whether there is room to push more.
    pub(crate) fn flush_if_long(&mut self, transport: &mut dyn Transport, link: LinkId) -> bool {
        if self.waiting_bytes() >= GATHER_BYTES {
            self.flush(transport, link);
        }
        self.waiting_bytes() < GATHER_BYTES
    }

    /// Hands the transport what it takes.
    pub(crate) fn flush(&mut self, transport: &mut dyn Transport, link: LinkId) {
        self.flush_up_to(usize::MAX, transport, link);
    }

    /// Offers the transport at most `bytes_max`, and returns how many it took.
    pub(crate) fn flush_up_to(
        &mut self,
        bytes_max: usize,
        transport: &mut dyn Transport,
        link: LinkId,
    ) -> usize {
        let offered = &self.bytes[self.written..][..self.waiting_bytes().min(bytes_max)];
        let taken = if offered.is_empty() {
            0
        } else {
            transport.send_stream(link, offered).min(offered.len())
        };
        self.written += taken;
        if self.written >= self.waiting_bytes() {
            self.bytes.drain(..std::mem::take(&mut self.written));
        }
        taken
    }
}
