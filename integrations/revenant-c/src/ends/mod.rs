//! The two ends of a match, with their settings and what they report.

// Each module imports only those above it.
pub(crate) mod settings;

pub(crate) mod notices;

pub(crate) mod authority;

pub(crate) mod interest;

pub(crate) mod saving;

pub(crate) mod owner;

pub(crate) mod view;
