//! The network thread. It sleeps until a packet, a timer or a flush, and serves those links.
//!
//! A server has a thread of its own, and all the clients of a process share one. A thread ends when
//! its last user is dropped.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use mio::{Events, Poll, Token, Waker};
use quinn_proto::ConnectionHandle;

use super::lock;
use super::node::Node;
use super::socket::Buffers;

const WAKER: Token = Token(0);

pub(super) enum Command {
    Add(Token, Box<Node>),
    /// Look at this link's mailbox.
    Serve(Token, ConnectionHandle),
    /// Close every link, then the socket, then the channel.
    Remove(Token, Sender<()>),
    Stop,
}

/// The handle of a network thread.
pub(super) struct Driver {
    commands: Arc<Mutex<Vec<Command>>>,
    waker: Waker,
    tokens_made: AtomicUsize,
}

impl Driver {
    pub(super) fn spawn(name: &str) -> io::Result<Arc<Self>> {
        let poll = Poll::new()?;
        let waker = Waker::new(poll.registry(), WAKER)?;
        let commands = Arc::default();
        let worker = Worker {
            poll,
            commands: Arc::clone(&commands),
            nodes: HashMap::new(),
            timers: BinaryHeap::new(),
            buffers: Buffers::new(),
            due: Vec::new(),
        };
        thread::Builder::new().name(name.into()).spawn(|| worker.run())?;
        Ok(Arc::new(Self { commands, waker, tokens_made: AtomicUsize::new(1) }))
    }

    pub(super) fn for_clients() -> io::Result<Arc<Self>> {
        static SHARED: Mutex<Weak<Driver>> = Mutex::new(Weak::new());
        let mut shared = lock(&SHARED);
        let driver = shared.upgrade().map_or_else(|| Self::spawn("revenant-clients"), Ok)?;
        *shared = Arc::downgrade(&driver);
        Ok(driver)
    }

    pub(super) fn new_token(&self) -> Token {
        Token(self.tokens_made.fetch_add(1, Relaxed))
    }

    pub(super) fn send(&self, more: impl IntoIterator<Item = Command>) {
        let mut commands = lock(&self.commands);
        let already_woken = !commands.is_empty();
        commands.extend(more);
        drop(commands);
        if !already_woken {
            // If this fails, the next packet or timer wakes the thread.
            _ = self.waker.wake();
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.send([Command::Stop]);
    }
}

struct Worker {
    poll: Poll,
    commands: Arc<Mutex<Vec<Command>>>,
    nodes: HashMap<Token, Box<Node>>,
    /// An entry may be out of date. Serving a link that needs nothing is harmless.
    timers: BinaryHeap<Reverse<(Instant, Token, ConnectionHandle)>>,
    buffers: Buffers,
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
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return,
                _ => readable.extend(events.iter().map(|event| event.token())),
            }
            readable.sort_unstable();
            readable.dedup();
            readable.retain(|&token| self.read(token));

            mem::swap(&mut commands, &mut lock(&self.commands));
            for command in commands.drain(..) {
                match command {
                    Command::Add(token, node) => self.add(token, node),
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
        let Some(node) = self.nodes.get_mut(&token) else { return false };
        node.read(&mut self.buffers, |handle| self.due.push((token, handle)))
    }

    fn add(&mut self, token: Token, mut node: Box<Node>) {
        // A client may be dropped while its server's name is still being looked up.
        if node.news().abandoned.load(SeqCst) {
            return;
        }
        match node.register(self.poll.registry(), token) {
            Ok(()) => {
                self.due.extend(node.handles().map(|handle| (token, handle)));
                self.nodes.insert(token, node);
            }
            Err(error) => node.news().post_failure(format!("cannot watch the socket: {error}")),
        }
    }

    fn remove(&mut self, token: Token, gone: Sender<()>) {
        let Some(node) = self.nodes.get_mut(&token) else { return };
        node.shut_down(gone);
        self.due.extend(node.handles().map(|handle| (token, handle)));
        if node.is_finished() {
            self.nodes.remove(&token);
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
            let Some(node) = self.nodes.get_mut(&token) else { continue };
            if let Some(at) = node.serve(handle, &mut self.buffers.outgoing) {
                self.timers.push(Reverse((at, token, handle)));
            }
            if node.is_finished() {
                self.nodes.remove(&token);
            }
        }
    }
}
