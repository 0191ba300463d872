//! Handshakes whose client was dropped, kept for a moment in case the page tries the same server again.
//!
//! Chromium counts a handshake that is given up as a failure, and holds the next one back for longer. A
//! caller that starts afresh every few seconds, as `Rejoin` does, would soon never get through. So its
//! next client takes over the handshake that is already waiting. A spare has never been seen open.

use std::cell::RefCell;
use std::rc::Rc;

use revenant::Cause;
use wasm_bindgen_futures::spawn_local;

use super::bindings;
use super::session::Session;
use crate::ending::Ending;
use crate::join_url::JoinUrl;
use crate::protocol::CLIENT_LEFT;

/// Longer than `Rejoin` waits between two attempts, also in a hidden tab.
const KEPT_MS: u32 = 3000;

struct Spare {
    url: JoinUrl,
    session: Rc<Session>,
}

thread_local! {
    /// Each is emptied by whoever comes first: a new client, or its timer.
    static SPARES: RefCell<Vec<Rc<RefCell<Option<Spare>>>>> = const { RefCell::new(Vec::new()) };
}

/// Keeps a session that is still opening, and closes it unless it is taken soon.
pub(super) fn keep(url: JoinUrl, session: Rc<Session>) {
    let slot = Rc::new(RefCell::new(Some(Spare { url, session })));
    SPARES.with_borrow_mut(|slots| slots.push(Rc::clone(&slot)));
    spawn_local(async move {
        bindings::sleep(KEPT_MS).await;
        SPARES.with_borrow_mut(|slots| slots.retain(|other| !Rc::ptr_eq(other, &slot)));
        if let Some(spare) = slot.take() {
            spare.session.close(&Ending::new(Cause::Closed, CLIENT_LEFT));
        }
    });
}

/// A session to this URL that has not failed, if one is being kept.
pub(super) fn take(url: &JoinUrl) -> Option<Rc<Session>> {
    let fits = |spare: &mut Spare| spare.url == *url && !spare.session.has_ended();
    let spare =
        SPARES.with_borrow(|slots| slots.iter().find_map(|slot| slot.borrow_mut().take_if(fits)));
    spare.map(|spare| spare.session)
}
