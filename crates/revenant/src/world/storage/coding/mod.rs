//! A column's values as bytes: the codecs, and a page's history for a keyframe.

// Each module imports only those above it.
pub(super) mod codec;

pub(super) mod described;

pub(super) mod layers;
