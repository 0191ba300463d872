//! The tasks that turn a browser's promises into an inbox. Each ends when the session does.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use js_sys::Uint8Array;
use revenant::Cause;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::backoff::{self, Attempt};
use super::bindings::{self, Duplex, Reader, WebTransport, Writer, sleep};
use crate::ending::Ending;
use crate::inbox::Inbox;
use crate::protocol::{GREETING, TIMEOUT_SECONDS, no_answer, tidy_reason};

/// Chromium's default is one datagram each way, which loses most of a frame's.
const INCOMING_DATAGRAMS_MAX: u32 = 256;
pub(super) const OUTGOING_DATAGRAMS_MAX: usize = 16;
const DATAGRAM_AGE_MS_MAX: u32 = 50;
/// How often a full inbox is checked for room.
const FULL_INBOX_POLL_MS: u32 = 10;

pub(super) struct Session {
    transport: WebTransport,
    pub(super) state: RefCell<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) inbox: Inbox,
    /// Present while the link is open.
    pub(super) writers: Option<Writers>,
    /// Written, and not yet taken by the browser's network stack.
    pub(super) unsent_datagrams: usize,
    pub(super) unsent_stream_bytes: usize,
    ended: bool,
}

pub(super) struct Writers {
    pub(super) datagrams: Writer,
    pub(super) stream: Writer,
}

impl Session {
    pub(super) fn start(transport: WebTransport, server: String) -> Rc<Self> {
        let session = Rc::new(Self { transport, state: RefCell::default() });
        spawn_local(Rc::clone(&session).watch(server.clone()));
        spawn_local(Rc::clone(&session).limit_opening(server, backoff::delay_max()));
        let attempt = Attempt::begin();
        let opening = Rc::clone(&session);
        // Whatever stops this also ends the session, and `watch` reports that.
        spawn_local(async move { _ = opening.open_and_read(attempt).await });
        session
    }

    pub(super) fn has_ended(&self) -> bool {
        self.state.borrow().ended
    }

    pub(super) fn is_opening(&self) -> bool {
        !self.has_ended() && self.state.borrow().writers.is_none()
    }

    /// Closes from this end. The user hears nothing more.
    pub(super) fn close(&self, ending: &Ending) {
        *self.state.borrow_mut() = State { ended: true, ..State::default() };
        _ = self.transport.close(&bindings::object([
            ("closeCode", ending.code().into()),
            ("reason", tidy_reason(&ending.reason).into()),
        ]));
    }

    fn report_end(&self, ending: Ending) {
        let mut state = self.state.borrow_mut();
        if !state.ended {
            (state.ended, state.writers) = (true, None);
            state.inbox.close(Ending { reason: tidy_reason(&ending.reason), ..ending });
        }
    }

    async fn watch(self: Rc<Self>, server: String) {
        let ending = match JsFuture::from(self.transport.closed()).await {
            Ok(info) => {
                let code = bindings::get(&info, "closeCode").as_f64().unwrap_or_default();
                let reason = bindings::get(&info, "reason").as_string().unwrap_or_default();
                Ending::from_code(code as u64, reason)
            }
            Err(error) if self.state.borrow().writers.is_some() => Ending::new(
                Cause::Closed,
                format!("the connection to {server} failed: {}", bindings::message(&error)),
            ),
            // A page is not told which of these it is.
            Err(_) => Ending::new(
                Cause::Unreachable,
                format!(
                    "cannot connect to {server}: check that the server is running and has room, \
                     and that the join URL is current"
                ),
            ),
        };
        self.report_end(ending);
    }

    /// The time for which the browser may hold the handshake back does not count against the server.
    async fn limit_opening(self: Rc<Self>, server: String, held_back: Duration) {
        sleep(TIMEOUT_SECONDS * 1000 + held_back.as_millis() as u32).await;
        if self.is_opening() {
            self.report_end(Ending::new(Cause::Unreachable, no_answer(&server)));
            _ = self.transport.close(&bindings::object([]));
        }
    }

    async fn open_and_read(self: Rc<Self>, attempt: Attempt) -> Option<()> {
        JsFuture::from(self.transport.ready()).await.ok()?;
        attempt.succeed();
        let datagrams = self.transport.datagrams();
        // The standard has renamed the two limits, and browsers know one name or the other.
        for (name, value) in [
            ("incomingHighWaterMark", INCOMING_DATAGRAMS_MAX),
            ("incomingMaxBufferedDatagrams", INCOMING_DATAGRAMS_MAX),
            ("outgoingHighWaterMark", OUTGOING_DATAGRAMS_MAX as u32),
            ("outgoingMaxBufferedDatagrams", OUTGOING_DATAGRAMS_MAX as u32),
            ("outgoingMaxAge", DATAGRAM_AGE_MS_MAX),
        ] {
            bindings::set(&datagrams, name, &value.into());
        }
        let stream: Duplex =
            next(&self.transport.incoming_streams().reader()).await?.unchecked_into();
        let reader = stream.readable().reader();
        let first = next_bytes(&reader).await?;
        let rest = first.strip_prefix(&[GREETING])?;
        let writers = Writers {
            datagrams: datagrams.writable().or_else(|| datagrams.create_writable().ok())?.writer(),
            stream: stream.writable()?.writer(),
        };
        self.deliver(|state| {
            state.writers = Some(writers);
            state.inbox.open();
            state.inbox.push_stream(rest);
        })?;

        let session = Rc::clone(&self);
        spawn_local(async move { _ = session.read_datagrams(datagrams.readable().reader()).await });
        loop {
            while self.deliver(|state| state.inbox.stream_room())? == 0 {
                sleep(FULL_INBOX_POLL_MS).await;
            }
            let bytes = next_bytes(&reader).await?;
            self.deliver(|state| state.inbox.push_stream(&bytes))?;
        }
    }

    async fn read_datagrams(&self, reader: Reader) -> Option<()> {
        loop {
            let datagram = next_bytes(&reader).await?;
            self.deliver(|state| state.inbox.push_datagram(datagram.into()))?;
        }
    }

    /// Runs `change`, unless the link has ended.
    pub(super) fn deliver<T>(&self, change: impl FnOnce(&mut State) -> T) -> Option<T> {
        let mut state = self.state.borrow_mut();
        (!state.ended).then(|| change(&mut state))
    }
}

/// The next value of a readable stream, unless it has ended or failed.
async fn next(reader: &Reader) -> Option<JsValue> {
    let result = JsFuture::from(reader.read()).await.ok()?;
    Some(bindings::get(&result, "value")).filter(|value| !value.is_undefined())
}

async fn next_bytes(reader: &Reader) -> Option<Vec<u8>> {
    Some(next(reader).await?.dyn_into::<Uint8Array>().ok()?.to_vec())
}
