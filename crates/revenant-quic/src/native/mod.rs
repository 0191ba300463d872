//! The native server and client, on quinn's state machines.
//!
//! The user's loop holds a `Port`, and a network thread holds a `Node`: the socket and a `Link` for
//! each connection. They meet only in each link's `Mailbox`, so the loop never waits for
//! encryption or a system call, and links stay alive while the loop is busy.

mod allowance;
mod certificates;
mod client;
mod congestion;
mod delay;
mod door;
mod driver;
mod link;
mod mailbox;
mod node;
mod outflow;
mod port;
mod rate;
mod reasons;
mod server;
mod settings;
mod socket;
mod streams;
mod trust;
pub(crate) mod webtransport;

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use client::{Client, ClientBuilder};
pub use server::{Server, ServerBuilder};

/// Nothing under these locks is left half changed by a panic, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One address for a name. IPv4 comes first, so that both ends mean the same by `localhost`.
fn resolve(name: impl ToSocketAddrs) -> io::Result<SocketAddr> {
    let best = name.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    best.ok_or_else(|| io::Error::other("the name has no address"))
}
