//! Trying each way to a server, one soon after another, until a link opens.
//!
//! The ways are the addresses of its name over QUIC, and then WebSocket. The first to open is the
//! client's link, and the rest are dropped. Each numbers its link zero.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use revenant::transport::{Cause, Incoming, LinkId, Transport};

use crate::ending::Ending;

pub(crate) const LINK: LinkId = LinkId::new(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Quic,
    #[cfg(feature = "websocket")]
    WebSocket,
}

impl Way {
    /// How long the attempt before it has to itself.
    fn head_start(self) -> Duration {
        match self {
            Self::Quic => Duration::from_millis(250),
            // A match stays on the way that it began on, and QUIC is much the better one under loss.
            #[cfg(feature = "websocket")]
            Self::WebSocket => Duration::from_millis(800),
        }
    }
}

type Start<T> = Box<dyn FnOnce() -> Result<T, Ending> + Send + Sync>;

enum State<T> {
    Racing,
    Won(Way, T),
    Ended,
}

pub(crate) struct Race<T> {
    state: State<T>,
    waiting: VecDeque<(Way, Start<T>)>,
    running: Vec<(Way, T)>,
    last_start: Duration,
    /// The first failure of each way.
    failures: Vec<(Way, Ending)>,
    /// What the user was told, if no link opened.
    ending: Ending,
}

impl<T: Transport> Race<T> {
    pub(crate) fn new() -> Self {
        Self {
            state: State::Racing,
            waiting: VecDeque::new(),
            running: Vec::new(),
            last_start: Duration::ZERO,
            failures: Vec::new(),
            ending: Ending::default(),
        }
    }

    pub(crate) fn add(
        &mut self,
        way: Way,
        start: impl FnOnce() -> Result<T, Ending> + Send + Sync + 'static,
    ) {
        self.waiting.push_back((way, Box::new(start)));
    }

    #[cfg(target_family = "wasm")]
    pub(crate) fn add_started(&mut self, way: Way, attempt: T, now: Duration) {
        self.running.push((way, attempt));
        self.last_start = now;
    }

    /// The way that the link has opened by.
    #[cfg(feature = "websocket")]
    pub(crate) fn winner(&self) -> Option<Way> {
        if let State::Won(way, _) = self.state { Some(way) } else { None }
    }

    /// Whether it has failed, or was closed before a link opened.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    /// Starts the next attempt, if none is running or the last has had its head start.
    pub(crate) fn start_due(&mut self, now: Duration) {
        while let Some((way, start)) = self.waiting.pop_front_if(|(way, _)| {
            self.running.is_empty() || now >= self.last_start + way.head_start()
        }) {
            match start() {
                Ok(attempt) => {
                    self.running.push((way, attempt));
                    self.last_start = now;
                }
                Err(ending) => self.note_failure(way, ending),
            }
        }
    }

    fn note_failure(&mut self, way: Way, ending: Ending) {
        let is_no_answer = matches!(ending.cause, Some(Cause::Unreachable | Cause::TimedOut));
        // A proxy may have a bad certificate, cut the connection or send a page of its own. None of
        // that says anything of the server.
        let is_of_a_proxy = way != Way::Quic
            && matches!(ending.cause, Some(Cause::Untrusted | Cause::Closed | Cause::Malformed));
        if !is_no_answer && !is_of_a_proxy {
            // The server has answered, and would say the same by any way.
            self.waiting.clear();
            self.running.clear();
            self.failures.clear();
        }
        if self.failures.iter().all(|(failed, _)| *failed != way) {
            self.failures.push((way, ending));
        }
    }

    /// Looks at each attempt. Returns the one that has opened, if any has.
    fn poll(&mut self) -> Option<(Way, T)> {
        let mut position: usize = 0;
        while let Some((_, attempt)) = self.running.get_mut(position) {
            match attempt.receive() {
                Some((_, Incoming::Opened)) => return Some(self.running.remove(position)),
                Some((link, Incoming::Closed(reason))) => {
                    let reason = reason.to_owned();
                    let ending = Ending { cause: attempt.close_cause(link), reason };
                    let (way, _) = self.running.remove(position);
                    self.note_failure(way, ending);
                }
                _ => position += 1,
            }
        }
        None
    }

    pub(crate) fn receive(
        &mut self,
        now: impl FnOnce() -> Duration,
    ) -> Option<(LinkId, Incoming<'_>)> {
        match self.state {
            State::Won(_, ref mut transport) => transport.receive(),
            State::Ended => None,
            State::Racing => {
                if let Some((way, transport)) = self.poll() {
                    self.finish(State::Won(way, transport));
                    return Some((LINK, Incoming::Opened));
                }
                self.start_due(now());
                if !self.running.is_empty() {
                    return None;
                }
                self.finish(State::Ended);
                let causes = self.failures.iter().filter_map(|(_, ending)| ending.cause);
                let cause = causes.min_by_key(|cause| *cause == Cause::Unreachable);
                let reasons = self.failures.iter().map(|(_, ending)| ending.reason.as_str());
                self.ending = Ending { cause, reason: Vec::from_iter(reasons).join("; ") };
                Some((LINK, Incoming::Closed(&self.ending.reason)))
            }
        }
    }

    fn finish(&mut self, state: State<T>) {
        self.state = state;
        self.waiting.clear();
        self.running.clear();
    }

    fn link(&self) -> Option<&T> {
        if let State::Won(_, transport) = &self.state { Some(transport) } else { None }
    }

    /// The open link's transport.
    pub(crate) fn link_mut(&mut self) -> Option<&mut T> {
        if let State::Won(_, transport) = &mut self.state { Some(transport) } else { None }
    }

    pub(crate) fn close(&mut self, link: LinkId, reason: &str) {
        match self.link_mut() {
            Some(transport) => transport.close(link, reason),
            None if link == LINK => self.finish(State::Ended),
            None => {}
        }
    }

    pub(crate) fn datagram_room(&self, link: LinkId) -> usize {
        self.link().map_or(0, |transport| transport.datagram_room(link))
    }

    pub(crate) fn close_cause(&self, link: LinkId) -> Option<Cause> {
        match self.link() {
            Some(transport) => transport.close_cause(link),
            None => self.ending.cause.filter(|_| link == LINK),
        }
    }

    pub(crate) fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        self.link()?.peer_address(link)
    }
}

/// The methods of `Transport` but `receive`, for a client with a `race` field.
macro_rules! delegate_to_race {
    () => {
        fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
            if let Some(transport) = self.race.link_mut() {
                transport.send_datagram(link, bytes);
            }
        }

        fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
            self.race.link_mut().map_or(0, |transport| transport.send_stream(link, bytes))
        }

        fn close(&mut self, link: LinkId, reason: &str) {
            self.race.close(link, reason);
        }

        fn datagram_bytes_max(&self, _: LinkId) -> usize {
            crate::protocol::DATAGRAM_BYTES_MAX
        }

        fn datagram_room(&self, link: LinkId) -> usize {
            self.race.datagram_room(link)
        }

        fn close_cause(&self, link: LinkId) -> Option<Cause> {
            self.race.close_cause(link)
        }

        fn peer_address(&self, link: LinkId) -> Option<std::net::SocketAddr> {
            self.race.peer_address(link)
        }

        fn flush(&mut self) {
            if let Some(transport) = self.race.link_mut() {
                transport.flush();
            }
        }
    };
}
pub(crate) use delegate_to_race;

#[cfg(test)]
mod tests {
    use revenant::transport::{Memory, Offline};

    use super::*;

    type Any = Box<dyn Transport>;

    fn silent() -> Result<Any, Ending> {
        Ok(Box::new(Offline))
    }

    #[test]
    fn the_next_address_is_tried_while_the_first_is_silent() {
        let (_server, client) = Memory::pair();
        let mut race = Race::<Any>::new();
        race.add(Way::Quic, silent);
        race.add(Way::Quic, || Ok(Box::new(client)));

        let opened_at = (0..1000).find(|&ms| {
            race.receive(|| Duration::from_millis(ms)) == Some((LINK, Incoming::Opened))
        });

        assert_eq!(opened_at, Some(251));
    }

    #[cfg(feature = "websocket")]
    #[test]
    fn a_proxy_that_misbehaves_does_not_end_a_slow_attempt_over_quic() {
        for cause in [Cause::Untrusted, Cause::Closed, Cause::Malformed] {
            let mut race = Race::<Any>::new();
            race.add(Way::Quic, silent);
            race.add(Way::WebSocket, move || Err(Ending::new(cause, "the proxy")));

            for second in 0..3 {
                assert_eq!(race.receive(|| Duration::from_secs(second)), None, "{cause}");
            }
        }
    }

    #[test]
    fn an_answer_ends_the_race_and_silence_does_not() {
        let mut race = Race::<Any>::new();
        race.add(Way::Quic, || Err(Ending::new(Cause::Unreachable, "no route")));
        race.add(Way::Quic, || Err(Ending::new(Cause::Full, "full")));
        race.add(Way::Quic, silent);

        assert_eq!(race.receive(Duration::default), Some((LINK, Incoming::Closed("full"))));
        assert_eq!(race.close_cause(LINK), Some(Cause::Full));
        assert_eq!(race.receive(Duration::default), None);
    }
}
