//! One link over the browser's WebTransport.

use std::rc::Rc;

use js_sys::{Array, Promise, Uint8Array};
use revenant::transport::{Cause, Incoming, LinkId, Transport};
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::bindings::{self, WebTransport};
use super::session::{OUTGOING_DATAGRAMS_MAX, Session, State};
use super::spare;
use crate::Error;
use crate::ending::Ending;
use crate::inbox::Lent;
use crate::join_url::JoinUrl;
use crate::protocol::{CLIENT_LEFT, DATAGRAM_BYTES_MAX, UNSENT_STREAM_BYTES_MAX};
use crate::race::LINK;

pub(super) struct Link {
    url: JoinUrl,
    session: Rc<Session>,
    lent: Lent,
}

impl Link {
    pub(super) fn connect(url: &JoinUrl) -> Result<Self, Error> {
        let session = match spare::take(url) {
            Some(session) => session,
            None => Self::start(url)?,
        };
        Ok(Self { url: url.clone(), session, lent: Lent::default() })
    }

    fn start(url: &JoinUrl) -> Result<Rc<Session>, Error> {
        let options = bindings::object([("congestionControl", "low-latency".into())]);
        if !url.hashes.is_empty() {
            let hashes = url.hashes.iter().map(|hash| {
                let value = Uint8Array::from(&hash[..]);
                bindings::object([("algorithm", "sha-256".into()), ("value", value.into())])
            });
            bindings::set(&options, "serverCertificateHashes", &hashes.collect::<Array>());
        }
        let server = url.authority();
        let transport =
            WebTransport::new(&format!("https://{server}/"), &options).map_err(|error| {
                Error::system(format!(
                    "it needs a browser with WebTransport and a page on https or loopback ({})",
                    bindings::message(&error)
                ))
            })?;
        Ok(Session::start(transport, server))
    }

    /// Gives back the room that a write held, once the browser has taken it.
    fn when_taken(&self, write: Promise, release: impl FnOnce(&mut State) + 'static) {
        let session = Rc::clone(&self.session);
        spawn_local(async move {
            _ = JsFuture::from(write).await;
            session.deliver(release);
        });
    }
}

impl Transport for Link {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        Some((LINK, self.session.state.borrow_mut().inbox.pop(&mut self.lent)?))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        let fits = bytes.len() <= DATAGRAM_BYTES_MAX && self.datagram_room(link) > 0;
        let state = &mut *self.session.state.borrow_mut();
        if let Some(writers) = state.writers.as_ref().filter(|_| fits) {
            state.unsent_datagrams += 1;
            let write = writers.datagrams.write(&bytes.into());
            self.when_taken(write, |state| state.unsent_datagrams -= 1);
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        let state = &mut *self.session.state.borrow_mut();
        let taken = bytes.len().min(UNSENT_STREAM_BYTES_MAX - state.unsent_stream_bytes);
        let Some(writers) = state.writers.as_ref().filter(|_| link == LINK && taken > 0) else {
            return 0;
        };
        state.unsent_stream_bytes += taken;
        let write = writers.stream.write(&bytes[..taken].into());
        self.when_taken(write, move |state| state.unsent_stream_bytes -= taken);
        taken
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        if link == LINK {
            self.session.close(&Ending::by_user(reason));
        }
    }

    fn datagram_bytes_max(&self, _: LinkId) -> usize {
        DATAGRAM_BYTES_MAX
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        let state = self.session.state.borrow();
        if link != LINK || state.writers.is_none() {
            return 0;
        }
        (OUTGOING_DATAGRAMS_MAX - state.unsent_datagrams) * DATAGRAM_BYTES_MAX
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        self.lent.close_cause().filter(|_| link == LINK)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.session.is_opening() {
            spare::keep(self.url.clone(), Rc::clone(&self.session));
        } else {
            self.session.close(&Ending::new(Cause::Closed, CLIENT_LEFT));
        }
    }
}
