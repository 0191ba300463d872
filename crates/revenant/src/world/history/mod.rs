//! Rolling a whole world back, and making the changes from outside `step` again.

// Each module imports only those above it.
mod rollback;

mod births;

mod recorded;

mod edits;

pub(crate) use births::{BirthChange, Births, LostBirths};
pub(crate) use edits::Edits;
