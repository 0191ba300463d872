//! What differs between versions of Bevy.

/// An observer's first parameter, which Bevy 0.20 spells in another way.
#[cfg(not(bevy_0_20))]
macro_rules! On {
    ($event:ident, $bundle:ty) => { On<$event, $bundle> };
}
#[cfg(bevy_0_20)]
macro_rules! On {
    ($event:ident, $bundle:ty) => { On<$event<$bundle>> };
}
