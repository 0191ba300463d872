//! What an Authority and an Owner say to each other: a writer and a reader for each message.

// Each module imports only those above it.
mod delivery;

pub(crate) mod closing;

pub(crate) mod stream;

pub(crate) mod versions;

pub(crate) mod handshake;

pub(crate) mod feedback;

pub(crate) mod fragment;

pub(crate) mod snapshot;

pub(crate) mod command;

pub(crate) mod report;

pub(crate) mod writes;

pub(crate) mod relayed;

pub(crate) mod lifecycle;

pub(crate) mod model;

pub(crate) mod group;

pub use delivery::Delivery;
