//! What the game's two forms in `bin/` have in common: the window, the keys and the yard.

pub mod keys;
pub mod looks;
pub mod yard;
