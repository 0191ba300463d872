//! One link over the browser's WebSocket.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use js_sys::Uint8Array;
use revenant::transport::{Cause, Incoming, LinkId, Transport};
use wasm_bindgen::prelude::*;

use super::{backoff, bindings};
use crate::ending::Ending;
use crate::inbox::Lent;
use crate::join_url::{JoinUrl, WebSocketUrl};
use crate::protocol::{CLIENT_LEFT, TIMEOUT_SECONDS};
use crate::race::LINK;
use crate::websocket::{CONNECTION_LOST, Session};

const OPENING_TIME_MAX: Duration = Duration::from_secs(3 * TIMEOUT_SECONDS as u64);

#[wasm_bindgen]
extern "C" {
    type WebSocket;
    #[wasm_bindgen(constructor, catch)]
    fn new(url: &str) -> Result<WebSocket, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn send(this: &WebSocket, message: &Uint8Array) -> Result<(), JsValue>;
    #[wasm_bindgen(method)]
    fn close(this: &WebSocket);
}

/// The WebSocket of a join URL that a browser can use. It cannot check a certificate by its hash.
pub(super) fn url_in(url: &JoinUrl) -> Option<String> {
    let own = url
        .tcp_port
        .filter(|_| url.hashes.is_empty())
        .map(|port| WebSocketUrl::at(&url.host, port, true));
    own.or_else(|| url.websocket.clone()).map(|url| url.to_string())
}

type Handler = Closure<dyn FnMut(JsValue)>;

pub(super) struct Link {
    url: String,
    socket: WebSocket,
    session: Rc<RefCell<Session>>,
    /// What the socket calls, by the name of its property.
    handlers: [(&'static str, Handler); 2],
    give_up_at: Duration,
    lent: Lent,
}

impl Link {
    pub(super) fn connect(url: String) -> Result<Self, Ending> {
        let socket = WebSocket::new(&url).map_err(|error| {
            Ending::new(
                Cause::Unreachable,
                format!("cannot connect to {url}: {}", bindings::message(&error)),
            )
        })?;
        bindings::set(&socket, "binaryType", &"arraybuffer".into());
        let session = Rc::new(RefCell::new(Session::new()));

        let receiver = Rc::clone(&session);
        let on_message = Closure::new(move |event: JsValue| {
            if let Ok(data) = bindings::get(&event, "data").dyn_into::<js_sys::ArrayBuffer>() {
                receiver.borrow_mut().receive(&Uint8Array::new(&data).to_vec(), bindings::now());
            }
        });
        let closed = Rc::clone(&session);
        // A page is not told why a connection failed.
        let unreachable = Ending::new(
            Cause::Unreachable,
            format!(
                "cannot connect to {url}: check that the server is running, and that the browser \
                 trusts its certificate"
            ),
        );
        let on_close = Closure::new(move |_: JsValue| {
            let mut session = closed.borrow_mut();
            let was_open = session.is_open();
            session.report_end(if was_open {
                Ending::new(Cause::Closed, CONNECTION_LOST)
            } else {
                unreachable.clone()
            });
        });

        let handlers = [("onmessage", on_message), ("onclose", on_close)];
        for (name, handler) in &handlers {
            bindings::set(&socket, name, handler.as_ref());
        }
        let give_up_at = bindings::now() + OPENING_TIME_MAX + backoff::delay_max();
        Ok(Self { url, socket, session, handlers, give_up_at, lent: Lent::default() })
    }

    fn end(&mut self, ending: &Ending) {
        self.session.borrow_mut().close(ending);
        self.flush();
        self.socket.close();
    }
}

impl Transport for Link {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let mut session = self.session.borrow_mut();
        if !session.is_open() && !session.has_ended() && bindings::now() >= self.give_up_at {
            session.report_end(Ending::new(
                Cause::TimedOut,
                format!("the link to {} did not open in time", self.url),
            ));
        }
        Some((LINK, session.inbox.pop(&mut self.lent)?))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        if link == LINK {
            self.session.borrow_mut().send_datagram(bytes);
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        if link == LINK { self.session.borrow_mut().send_stream(bytes) } else { 0 }
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        if link == LINK {
            self.end(&Ending::by_user(reason));
        }
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        if link == LINK { self.session.borrow().datagram_room() } else { 0 }
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        self.lent.close_cause().filter(|_| link == LINK)
    }

    fn flush(&mut self) {
        for message in self.session.borrow_mut().flush(bindings::now()) {
            // This fails only before the socket has opened, when there is no one to tell.
            if let Err(error) = self.socket.send(&message[..].into()) {
                tracing::debug!(error = bindings::message(&error), "a message was not sent");
            }
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.end(&Ending::new(Cause::Closed, CLIENT_LEFT));
        for (name, _) in &self.handlers {
            bindings::set(&self.socket, name, &JsValue::NULL);
        }
    }
}
