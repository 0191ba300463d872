//! The inspector, as its page sees it over HTTP.

mod access;
mod links;
mod looking;
mod naming;
mod rig;
mod scrubbing;
