//! What the library needs from a network, and a network in memory.
//!
//! A transport has links. Each link offers one reliable ordered stream of bytes and unreliable
//! datagrams, and nothing orders one against the other. An Authority's transport has a link for
//! each Owner, and an Owner's has one.

mod both;
mod cause;
mod memory;
mod offline;

use std::net::SocketAddr;

pub use both::Both;
pub use cause::Cause;
pub use memory::Memory;
pub use offline::Offline;

/// The name of one connection. A transport never gives the same name to two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(u64);

impl LinkId {
    /// The link with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// This link's number.
    pub const fn number(self) -> u64 {
        self.0
    }
}

/// Something that happened on a link. `Opened` comes first and `Closed` last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incoming<'a> {
    /// The link can carry data.
    Opened,
    /// One whole datagram. Datagrams may be lost, duplicated and reordered, but not altered.
    Datagram(&'a [u8]),
    /// The next bytes of the stream, cut anywhere.
    Stream(&'a [u8]),
    /// The link has ended, with the reason the other end gave or a sentence about the failure.
    /// An attempt to connect that fails reports this without an `Opened`.
    Closed(&'a str),
}

/// A network, driven from a plain loop. No method may block, and a call that names a closed or
/// unknown link does nothing.
///
/// ```
/// use revenant::transport::{Incoming, Transport};
///
/// /// Sends everything back to where it came from.
/// fn echo(transport: &mut impl Transport) {
///     while let Some((link, incoming)) = transport.receive() {
///         if let Incoming::Datagram(bytes) = incoming {
///             let bytes = bytes.to_vec();
///             transport.send_datagram(link, &bytes);
///         }
///     }
///     transport.flush();
/// }
/// ```
pub trait Transport {
    /// Takes the next thing that has happened, if there is one.
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)>;

    /// Sends one datagram of at most [`Transport::datagram_bytes_max`] bytes, or loses it.
    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]);

    /// Appends as much of `bytes` to the stream as there is room for, and returns how much.
    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize;

    /// Ends the link at once. The other end is told `reason` if it can be reached; stream bytes
    /// still on their way may be lost. This end gets no further event for the link.
    fn close(&mut self, link: LinkId, reason: &str);

    /// The largest datagram that the link carries. It must be at least 1,000 bytes.
    fn datagram_bytes_max(&self, link: LinkId) -> usize {
        let _ = link;
        1100
    }

    /// How many bytes of datagrams the link takes now without letting them grow old in a queue.
    fn datagram_room(&self, link: LinkId) -> usize {
        let _ = link;
        usize::MAX
    }

    /// Why the transport itself ended a link, if it knows: a timeout, say, or no server to be found.
    /// It is asked straight after [`Incoming::Closed`], and only about that link.
    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        let _ = link;
        None
    }

    /// The address that the other end of an open link connected from, if the transport has one.
    fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        let _ = link;
        None
    }

    /// Called once at the end of each update, for a transport that gathers what it sends.
    fn flush(&mut self) {}
}

/// A transport behind a pointer is one too, so that it can be chosen at run time or lent out.
macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<T: Transport + ?Sized> Transport for $pointer {
            fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
                (**self).receive()
            }

            fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
                (**self).send_datagram(link, bytes);
            }

            fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
                (**self).send_stream(link, bytes)
            }

            fn close(&mut self, link: LinkId, reason: &str) {
                (**self).close(link, reason);
            }

            fn datagram_bytes_max(&self, link: LinkId) -> usize {
                (**self).datagram_bytes_max(link)
            }

            fn datagram_room(&self, link: LinkId) -> usize {
                (**self).datagram_room(link)
            }

            fn close_cause(&self, link: LinkId) -> Option<Cause> {
                (**self).close_cause(link)
            }

            fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
                (**self).peer_address(link)
            }

            fn flush(&mut self) {
                (**self).flush();
            }
        }
    )*};
}
forward!(&mut T, Box<T>);
