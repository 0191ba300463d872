//! The inspector, as its page sees it over HTTP.

mod access;
mod looking;
mod rig;
