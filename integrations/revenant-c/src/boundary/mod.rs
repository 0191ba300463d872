//! What every exported function relies on: errors, pointers, handles and ids.

// Each module imports only those above it.
pub(crate) mod failure;

pub(crate) mod pointers;

pub(crate) mod handles;

pub(crate) mod ids;

pub(crate) mod lent;
