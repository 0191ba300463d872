//! Types that are described from C, and their values.

// Each module imports only those above it.
pub(crate) mod native;

pub(crate) mod types;

pub(crate) mod describing;

pub(crate) mod built_in;
