//! Where the user's loop and the network thread meet. Locks here are held only to move bytes.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use bytes::Bytes;
use quinn_proto::ConnectionHandle;
use revenant::transport::LinkId;

use super::allowance::Allowance;
use super::lock;
use super::rate::RATE_INITIAL;
use crate::inbox::Inbox;

/// One link's queues, both ways.
pub(super) struct Mailbox {
    pub(super) link: LinkId,
    pub(super) handle: ConnectionHandle,
    /// What each datagram starts with on the wire.
    pub(super) prefix: &'static [u8],
    mail: Mutex<Mail>,
}

pub(super) struct Mail {
    pub(super) inbox: Inbox,
    /// The mailbox is among the news, and need not be added again.
    pub(super) announced: bool,
    pub(super) datagrams: Vec<Bytes>,
    pub(super) stream: VecDeque<u8>,
    /// The user's reason for closing.
    pub(super) close: Option<String>,
    /// The network thread is due to look, and need not be asked again.
    pub(super) scheduled: bool,
    pub(super) allowance: Allowance,
    /// quinn has datagrams that it cannot send yet, so there is no room for more.
    pub(super) blocked: bool,
    /// Nothing more goes either way.
    pub(super) ended: bool,
}

impl Mailbox {
    pub(super) fn new(link: LinkId, handle: ConnectionHandle, prefix: &'static [u8]) -> Arc<Self> {
        let mail = Mail {
            inbox: Inbox::default(),
            announced: false,
            datagrams: Vec::new(),
            stream: VecDeque::new(),
            close: None,
            scheduled: false,
            allowance: Allowance::new(Instant::now(), RATE_INITIAL),
            blocked: false,
            ended: false,
        };
        Arc::new(Self { link, handle, prefix, mail: Mutex::new(mail) })
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Mail> {
        lock(&self.mail)
    }
}

/// The mailboxes of one server or client that have something for its user.
#[derive(Default)]
pub(super) struct News {
    pub(super) mailboxes: Mutex<VecDeque<Arc<Mailbox>>>,
    /// The user has dropped the server or client.
    pub(super) abandoned: AtomicBool,
}

impl News {
    /// Lets `deliver` add to an inbox, and tells the user if it then holds anything.
    pub(super) fn post(&self, mailbox: &Arc<Mailbox>, deliver: impl FnOnce(&mut Inbox)) {
        let mut mail = mailbox.lock();
        if mail.ended {
            return;
        }
        deliver(&mut mail.inbox);
        mail.ended = mail.inbox.closed.is_some();
        if !mail.inbox.is_empty() && !mem::replace(&mut mail.announced, true) {
            drop(mail);
            lock(&self.mailboxes).push_back(Arc::clone(mailbox));
        }
    }

    /// Tells a client's user that its link never opened.
    pub(super) fn post_failure(&self, reason: String) {
        let mailbox = Mailbox::new(LinkId::new(0), ConnectionHandle(0), &[]);
        self.post(&mailbox, |inbox| inbox.closed = Some(reason));
    }
}
