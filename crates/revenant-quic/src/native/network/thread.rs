//! The network thread. It sleeps until a packet, a timer or a flush, and serves those links.
//!
//! Waking costs more than a packet does. So a server with many links lets packets gather between the
//! user's reads, and no thread wakes for a timer that has been put off.
//!
//! Packets gather for up to 4 ms, on a server with eight links or more, except on Windows. The thread learns when the
//! user's loop reads, and takes each packet as it comes for the last 0.7 ms before that. So a steady loop gets its
//! inputs no later.
//!
//! A server has a thread of its own, and all the clients of a process share one. A thread ends when
//! its last user is dropped.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use mio::{Events, Poll, Token, Waker};
use quinn_proto::ConnectionHandle;
use revenant::Cause;
use rustc_hash::FxHashMap;
use tracing::{error, warn};

use super::endpoint::Endpoint;
use super::router::Occasion;
use crate::ending::Ending;
use crate::native::socket::ReadBuffer;
use crate::native::sync::lock;

const WAKER: Token = Token(0);

pub(crate) enum Command {
    Add(Token, Box<Endpoint>),
    /// Look at this link's queues.
    Serve(Token, ConnectionHandle),
    /// Close every link, then the socket, then the channel.
    Remove(Token, Sender<()>),
    Stop,
}

/// The handle of a network thread.
pub(crate) struct NetworkThread {
    commands: Arc<Mutex<Vec<Command>>>,
    /// Wakes the thread where it waits for its sockets, as `thread` does where it lets packets gather.
    waker: Waker,
    thread: thread::Thread,
    tokens_made: AtomicUsize,
}

impl NetworkThread {
    pub(crate) fn spawn(name: &str) -> io::Result<Arc<Self>> {
        let poll = Poll::new()?;
        let waker = Waker::new(poll.registry(), WAKER)?;
        let commands = Arc::default();
        let worker = Worker {
            poll,
            commands: Arc::clone(&commands),
            endpoints: FxHashMap::default(),
            timers: BinaryHeap::new(),
            incoming: ReadBuffer::new(),
            outgoing: Vec::new(),
            due: Vec::new(),
        };
        let thread = thread::Builder::new().name(name.into()).spawn(|| worker.run())?;
        let thread = thread.thread().clone();
        Ok(Arc::new(Self { commands, waker, thread, tokens_made: AtomicUsize::new(1) }))
    }

    pub(crate) fn for_clients() -> io::Result<Arc<Self>> {
        static SHARED: Mutex<Weak<NetworkThread>> = Mutex::new(Weak::new());
        let mut shared = lock(&SHARED);
        let thread = match shared.upgrade() {
            Some(thread) => thread,
            None => Self::spawn("revenant-clients")?,
        };
        *shared = Arc::downgrade(&thread);
        Ok(thread)
    }

    pub(crate) fn new_token(&self) -> Token {
        Token(self.tokens_made.fetch_add(1, Relaxed))
    }

    pub(crate) fn send(&self, more: impl IntoIterator<Item = Command>) {
        let mut commands = lock(&self.commands);
        let already_woken = !commands.is_empty();
        commands.extend(more);
        drop(commands);
        if already_woken {
            return;
        }
        // If this fails, the next packet or timer wakes the thread.
        if let Err(error) = self.waker.wake() {
            warn!(%error, "could not wake the network thread");
        }
        self.thread.unpark();
    }
}

impl Drop for NetworkThread {
    fn drop(&mut self) {
        self.send([Command::Stop]);
    }
}

struct Worker {
    poll: Poll,
    commands: Arc<Mutex<Vec<Command>>>,
    endpoints: FxHashMap<Token, Box<Endpoint>>,
    /// An entry counts only while its link has that very time.
    timers: BinaryHeap<Reverse<(Instant, Token, ConnectionHandle)>>,
    incoming: ReadBuffer,
    /// Space for the packets of one send.
    outgoing: Vec<u8>,
    /// The links to serve in this turn.
    due: Vec<(Token, ConnectionHandle, Occasion)>,
}

impl Worker {
    fn run(mut self) {
        let mut events = Events::with_capacity(1024);
        let mut commands = Vec::new();
        // Readiness is reported once, so a socket stays here until it is read dry.
        let mut readable: Vec<Token> = Vec::new();
        loop {
            let next_timer = self.next_timer().map(|at| at - Instant::now());
            let timeout = if readable.is_empty() { next_timer } else { Some(Duration::ZERO) };
            match self.poll.poll(&mut events, timeout) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                    error!(%error, "the network thread stops: it cannot wait for its sockets");
                    return;
                }
                _ => readable.extend(events.iter().map(|event| event.token())),
            }
            readable.sort_unstable();
            readable.dedup();
            readable.retain(|&token| self.read(token));

            mem::swap(&mut commands, &mut lock(&self.commands));
            for command in commands.drain(..) {
                match command {
                    Command::Add(token, endpoint) => self.add(token, endpoint),
                    Command::Serve(token, handle) => self.due.push((token, handle, Occasion::Send)),
                    Command::Remove(token, gone) => self.remove(token, gone),
                    Command::Stop => return,
                }
            }
            self.expire_timers();
            self.serve_due();
            if readable.is_empty() {
                self.let_packets_gather();
            }
        }
    }

    fn let_packets_gather(&mut self) {
        // Only a server has many links, and it has the thread to itself.
        let Some(endpoint) = self.endpoints.values().next() else { return };
        let now = Instant::now();
        if let Some(until) = endpoint.gathers_until(now) {
            let until = self.next_timer().map_or(until, |timer| timer.min(until));
            if until > now {
                thread::park_timeout(until - now);
            }
        }
    }

    /// Drops the earliest timers for as long as they are out of date.
    fn next_timer(&mut self) -> Option<Instant> {
        loop {
            let &Reverse((at, token, handle)) = self.timers.peek()?;
            if self.endpoints.get(&token).and_then(|endpoint| endpoint.timer_of(handle)) == Some(at)
            {
                return Some(at);
            }
            self.timers.pop();
        }
    }

    /// Reads a bounded batch, and says whether more may be waiting.
    fn read(&mut self, token: Token) -> bool {
        let Some(endpoint) = self.endpoints.get_mut(&token) else { return false };
        let note = |handle: ConnectionHandle| self.due.push((token, handle, Occasion::Arrival));
        endpoint.read(&mut self.incoming, &mut self.outgoing, note)
    }

    fn add(&mut self, token: Token, mut endpoint: Box<Endpoint>) {
        match endpoint.register(self.poll.registry(), token) {
            Ok(()) => {
                self.due.extend(endpoint.handles().map(|handle| (token, handle, Occasion::Send)));
                let replaced = self.endpoints.insert(token, endpoint);
                debug_assert!(replaced.is_none(), "each endpoint has a token of its own");
            }
            Err(error) => {
                let reason = format!("cannot watch the socket: {error}");
                endpoint.ready().report_failure(Ending::new(Cause::Closed, reason));
            }
        }
    }

    fn remove(&mut self, token: Token, gone: Sender<()>) {
        let Some(endpoint) = self.endpoints.get_mut(&token) else { return };
        endpoint.shut_down(gone);
        self.due.extend(endpoint.handles().map(|handle| (token, handle, Occasion::Send)));
        if endpoint.is_finished() {
            self.endpoints.remove(&token);
        }
    }

    fn expire_timers(&mut self) {
        let now = Instant::now();
        while self.next_timer().is_some_and(|at| at <= now)
            && let Some(Reverse((_, token, handle))) = self.timers.pop()
        {
            self.due.push((token, handle, Occasion::Send));
        }
    }

    fn serve_due(&mut self) {
        self.due.sort_unstable();
        self.due.dedup_by_key(|&mut (token, handle, _)| (token, handle));
        for (token, handle, occasion) in self.due.drain(..) {
            let Some(endpoint) = self.endpoints.get_mut(&token) else { continue };
            if let Some(at) = endpoint.serve(handle, occasion, &mut self.outgoing) {
                self.timers.push(Reverse((at, token, handle)));
            }
            if endpoint.is_finished() {
                self.endpoints.remove(&token);
            }
        }
    }
}
