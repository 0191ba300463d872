//! A [`Lease`](revenant::Lease) in etcd, which decides whether a server or its standby has the match.
//!
//! ```no_run
//! # use revenant::*;
//! use revenant_etcd::EtcdLease;
//!
//! # fn serve(mut authority: Authority<impl Game>, key: StandbyKey, url: &str) -> Result<(), Box<dyn std::error::Error>> {
//! // On the server:
//! authority.hold_lease(EtcdLease::connect("http://127.0.0.1:2379", "match-17")?)?;
//!
//! // On its standby:
//! let lease = EtcdLease::connect("http://127.0.0.1:2379", "match-17")?;
//! let settings = StandbySettings::new(key, url).lease(lease);
//! # Ok(()) }
//! ```
//!
//! It needs etcd 3.4 or later, and keeps two keys under `revenant/NAME/`. `holder` exists while someone
//! holds the lease. `record` names the last holder and its heir, and stays until you delete it.

// Each module imports only those above it.
mod error;

mod tls;

mod gateway;

mod claim;

mod worker;

mod lease;

pub use error::Error;
pub use lease::{EtcdLease, EtcdLeaseBuilder};
