//! A seeded network in virtual time, and the controls a test has over it.
//!
//! The same seed and the same calls give the same bytes at the same times, on every machine.

mod arrivals;
mod conditions;
mod endpoint;
mod lane;
mod state;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, mem};

use revenant::transport::LinkId;

use arrivals::Arrivals;
pub use conditions::Conditions;
pub use endpoint::Endpoint;
use lane::Lane;
use state::State;

/// One way along a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From an Owner to the Authority.
    Up,
    /// From the Authority to an Owner.
    Down,
}

impl Direction {
    fn reversed(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
        }
    }
}

/// An entry in the log that [`Network::record`] keeps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sent {
    /// A datagram, whether or not it arrived.
    Datagram(Vec<u8>),
    /// What one call to `send_stream` took.
    Stream(Vec<u8>),
}

/// What one end has handed to the network, before any loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// How many datagrams.
    pub datagrams: u64,
    /// The bytes in those datagrams.
    pub datagram_bytes: u64,
    /// The bytes that the stream took.
    pub stream_bytes: u64,
}

impl Traffic {
    /// Datagram and stream bytes together.
    pub fn bytes(&self) -> u64 {
        self.datagram_bytes + self.stream_bytes
    }
}

/// A faulty network between one Authority and its Owners. A clone is the same network.
///
/// Links never time out: use [`cut`](Self::cut) for that. A control that names an unknown link
/// does nothing.
///
/// ```
/// use std::time::Duration;
/// use revenant::transport::{Incoming, Transport};
/// use revenant_sim::{Conditions, Network};
///
/// let network = Network::new(7);
/// let mut listener = network.listener();
/// let mut client = network.connect(Conditions::default().rtt(Duration::from_millis(100)));
/// let link = client.link();
/// assert_eq!(listener.receive(), Some((link, Incoming::Opened)));
///
/// client.send_datagram(link, b"hello");
/// assert_eq!(listener.receive(), None);
/// network.advance_to(Duration::from_millis(50));
/// assert_eq!(listener.receive(), Some((link, Incoming::Datagram(b"hello"))));
/// ```
#[derive(Clone)]
pub struct Network(Arc<Mutex<State>>);

impl Network {
    /// A network with no links, at time zero.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(State::new(seed))))
    }

    /// The Authority's end.
    pub fn listener(&self) -> Endpoint {
        Endpoint::new(self, None)
    }

    /// A new Owner's end, with these conditions both ways. Its link opens at once at both ends.
    pub fn connect(&self, conditions: Conditions) -> Endpoint {
        let link = self.state().connect(conditions);
        Endpoint::new(self, Some(link))
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.state().now
    }

    /// Moves the virtual time forward to `now`. It never moves back.
    pub fn advance_to(&self, now: Duration) {
        let mut state = self.state();
        state.now = state.now.max(now);
    }

    /// Changes the conditions for what is sent from now on. Of the round trip, this direction
    /// takes half.
    pub fn set_conditions(&self, link: LinkId, direction: Direction, conditions: Conditions) {
        self.control(link, direction, |lane, _, _| lane.conditions = conditions);
    }

    /// While on, no stream bytes are delivered, not even those already on their way.
    pub fn stall_stream(&self, link: LinkId, direction: Direction, on: bool) {
        self.control(link, direction, |lane, now, to| {
            if mem::replace(&mut lane.controls.stalled, on) && !on {
                lane.resume(now, to);
            }
        });
    }

    /// While on, every datagram sent is lost.
    pub fn drop_datagrams(&self, link: LinkId, direction: Direction, on: bool) {
        self.control(link, direction, |lane, _, _| lane.controls.dropping = on);
    }

    /// Loses the next `count` datagrams sent.
    pub fn drop_next(&self, link: LinkId, direction: Direction, count: usize) {
        self.control(link, direction, |lane, _, _| lane.controls.drop_next = count);
    }

    /// While on, datagrams sent are set aside for [`take_held`](Self::take_held). Turning it off
    /// does not deliver them: [`inject_datagram`](Self::inject_datagram) does, in any order.
    pub fn hold_datagrams(&self, link: LinkId, direction: Direction, on: bool) {
        self.control(link, direction, |lane, _, _| lane.controls.holding = on);
    }

    /// Takes the datagrams set aside so far, oldest first.
    pub fn take_held(&self, link: LinkId, direction: Direction) -> Vec<Vec<u8>> {
        self.control(link, direction, |lane, _, _| mem::take(&mut lane.controls.held))
    }

    /// Delivers a datagram now, past every fault but a partition.
    pub fn inject_datagram(&self, link: LinkId, direction: Direction, bytes: &[u8]) {
        self.control(link, direction, |lane, now, to| lane.deliver_datagram(now, bytes, to));
    }

    /// Appends to the stream, whatever its room. The bytes arrive as soon as all before them have.
    pub fn inject_stream(&self, link: LinkId, direction: Direction, bytes: &[u8]) {
        self.control(link, direction, |lane, now, to| lane.deliver_stream(now, bytes, to));
    }

    /// While on, nothing crosses either way: datagrams are lost, and the stream and a close wait.
    pub fn partition(&self, link: LinkId, on: bool) {
        for direction in [Direction::Up, Direction::Down] {
            self.control(link, direction, |lane, now, to| {
                if mem::replace(&mut lane.controls.partitioned, on) && !on {
                    lane.resume(now, to);
                }
            });
        }
    }

    /// Ends the link now. Both ends get `Closed`, and what is still on its way is lost.
    pub fn cut(&self, link: LinkId) {
        self.state().cut(link);
    }

    /// While on, what is sent is logged for [`take_recorded`](Self::take_recorded).
    pub fn record(&self, link: LinkId, direction: Direction, on: bool) {
        self.control(link, direction, |lane, _, _| lane.controls.recording = on);
    }

    /// Takes the log so far, oldest first.
    pub fn take_recorded(&self, link: LinkId, direction: Direction) -> Vec<Sent> {
        self.control(link, direction, |lane, _, _| mem::take(&mut lane.controls.recorded))
    }

    /// What has been sent so far. A closed link keeps its count until its Owner's end is dropped.
    pub fn traffic(&self, link: LinkId, direction: Direction) -> Traffic {
        self.control(link, direction, |lane, _, _| lane.traffic)
    }

    fn control<T: Default>(
        &self,
        link: LinkId,
        direction: Direction,
        action: impl FnOnce(&mut Lane, Duration, &mut Arrivals) -> T,
    ) -> T {
        let mut state = self.state();
        let now = state.now;
        state.lane(link, direction).map(|(lane, to)| action(lane, now, to)).unwrap_or_default()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Network").field("now", &self.now()).finish_non_exhaustive()
    }
}
