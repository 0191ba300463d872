//! Checks that a [`Transport`] keeps the trait's promises.
//!
//! The checks allow what the trait allows: datagrams may be lost, duplicated and reordered, and the
//! stream may be slow and cut anywhere. They give up on a step after 30 seconds of the time that
//! `wait` lets pass, which may be real or virtual.
//!
//! ```
//! use revenant::transport::Memory;
//! use revenant_sim::conformance;
//!
//! conformance::check(Memory::pair, |_duration| {})?;
//!
//! let listener = Memory::new();
//! let clients = vec![listener.connect(), listener.connect(), listener.connect()];
//! conformance::check_listener(listener, clients, |_duration| {})?;
//! # Ok::<(), revenant_sim::Violation>(())
//! ```

mod claims;
mod rig;

use std::time::Duration;

use revenant::transport::Transport;

use crate::Violation;
use rig::{End, Rig};

/// Checks everything about a single link, and stops at the first broken promise.
///
/// `connect` makes a fresh listener and a client that is connected or connecting to it, with no
/// event taken from either. `wait` lets a few milliseconds pass.
pub fn check<L: Transport, C: Transport>(
    mut connect: impl FnMut() -> (L, C),
    mut wait: impl FnMut(Duration),
) -> Result<(), Violation> {
    for &(claim, test) in claims::ONE_LINK {
        let (listener, client) = connect();
        Rig::open(End::new("listener", listener), vec![End::new("client", client)], &mut wait)
            .and_then(|mut rig| test(&mut rig))
            .map_err(|detail| Violation { claim, detail })?;
    }
    Ok(())
}

/// Checks that a listener keeps the links of several clients apart. The clients are connected or
/// connecting to it, with no event taken from any end.
pub fn check_listener<C: Transport>(
    listener: impl Transport,
    clients: Vec<C>,
    mut wait: impl FnMut(Duration),
) -> Result<(), Violation> {
    let clients = clients.into_iter().map(|client| End::new("client", client)).collect();
    Rig::open(End::new("listener", listener), clients, &mut wait)
        .and_then(|mut rig| claims::links_are_separate(&mut rig))
        .map_err(|detail| Violation { claim: "links are separate", detail })
}
