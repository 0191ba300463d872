//! The two ends of a match.

/// The end of a match that a world and its timeline run for. A replayed recording is an Authority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Authority,
    Owner,
}
