//! Rolling a whole world back, and making changes from outside `step` again.

pub(super) mod edits;
pub(super) mod rollback;
