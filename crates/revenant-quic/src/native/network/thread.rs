//! The network thread. It sleeps until a packet, a timer or a flush, and serves those links.
//!
//! A server has a thread of its own, and all the clients of a process share one. A thread ends when
//! its last user is dropped.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use mio::{Events, Poll, Token, Waker};
use quinn_proto::ConnectionHandle;
use revenant::Cause;
use tracing::{error, warn};

use super::endpoint::Endpoint;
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
    waker: Waker,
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
            endpoints: HashMap::new(),
            timers: BinaryHeap::new(),
            incoming: ReadBuffer::new(),
            outgoing: Vec::new(),
            due: Vec::new(),
        };
        thread::Builder::new().name(name.into()).spawn(|| worker.run())?;
        Ok(Arc::new(Self { commands, waker, tokens_made: AtomicUsize::new(1) }))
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
        // If this fails, the next packet or timer wakes the thread.
        if !already_woken && let Err(error) = self.waker.wake() {
            warn!(%error, "could not wake the network thread");
        }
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
    endpoints: HashMap<Token, Box<Endpoint>>,
    /// An entry may be out of date. Serving a link that needs nothing is harmless.
    timers: BinaryHeap<Reverse<(Instant, Token, ConnectionHandle)>>,
    incoming: ReadBuffer,
    /// Space for the packets of one send.
    outgoing: Vec<u8>,
    /// The links to serve in this turn.
    due: Vec<(Token, ConnectionHandle)>,
}

impl Worker {
    fn run(mut self) {
        let mut events = Events::with_capacity(1024);
        let mut commands = Vec::new();
        // Readiness is reported once, so a socket stays here until it is read dry.
        let mut readable: Vec<Token> = Vec::new();
        loop {
            let next_timer = self.timers.peek().map(|Reverse((at, ..))| *at - Instant::now());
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
                    Command::Serve(token, handle) => self.due.push((token, handle)),
                    Command::Remove(token, gone) => self.remove(token, gone),
                    Command::Stop => return,
                }
            }
            self.expire_timers();
            self.serve_due();
        }
    }

    /// Reads a bounded batch, and says whether more may be waiting.
    fn read(&mut self, token: Token) -> bool {
        let Some(endpoint) = self.endpoints.get_mut(&token) else { return false };
        endpoint
            .read(&mut self.incoming, &mut self.outgoing, |handle| self.due.push((token, handle)))
    }

    fn add(&mut self, token: Token, mut endpoint: Box<Endpoint>) {
        // A client may be dropped while its server's name is still being looked up.
        if endpoint.ready().is_abandoned() {
            return;
        }
        match endpoint.register(self.poll.registry(), token) {
            Ok(()) => {
                self.due.extend(endpoint.handles().map(|handle| (token, handle)));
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
        self.due.extend(endpoint.handles().map(|handle| (token, handle)));
        if endpoint.is_finished() {
            self.endpoints.remove(&token);
        }
    }

    fn expire_timers(&mut self) {
        let now = Instant::now();
        while let Some(&Reverse((at, token, handle))) = self.timers.peek()
            && at <= now
        {
            self.timers.pop();
            self.due.push((token, handle));
        }
    }

    fn serve_due(&mut self) {
        self.due.sort_unstable();
        self.due.dedup();
        for (token, handle) in self.due.drain(..) {
            let Some(endpoint) = self.endpoints.get_mut(&token) else { continue };
            if let Some(at) = endpoint.serve(handle, &mut self.outgoing) {
                self.timers.push(Reverse((at, token, handle)));
            }
            if endpoint.is_finished() {
                self.endpoints.remove(&token);
            }
        }
    }
}
