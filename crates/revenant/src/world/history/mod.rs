//! Rolling a whole world back, and making the changes from outside `step` again.

// Each module imports only those above it.
mod rollback;

mod recorded;

mod edits;

pub(crate) use edits::Edits;
