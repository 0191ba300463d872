//! The name of a player.

use std::fmt;

/// An Owner: a seat, and a generation that tells apart the Owners who have sat in it.
///
/// A seat is given again only when the leave has committed and the entities of the seat's range are gone or let go,
/// since the range's ids tell who spawned them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnerId {
    seat: u16,
    generation: u16,
}

impl OwnerId {
    /// The id with these two halves.
    pub const fn new(seat: u16, generation: u16) -> Self {
        Self { seat, generation }
    }

    /// The seat, counted from zero. No two present Owners share one.
    pub const fn seat(self) -> u16 {
        self.seat
    }

    /// How many Owners had this seat before.
    pub const fn generation(self) -> u16 {
        self.generation
    }
}

impl fmt::Display for OwnerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "owner {}.{}", self.seat, self.generation)
    }
}

impl fmt::Debug for OwnerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
