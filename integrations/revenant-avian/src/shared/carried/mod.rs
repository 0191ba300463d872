//! All that one frame leaves to the next. `sent` has what the Authority sends, and the others what only rolls back
//! and is saved.

pub(super) mod clocks;
pub(super) mod last_contacts;
pub(super) mod machinery;
pub(super) mod sent;

use super::{avian, bodies, keys, space};
