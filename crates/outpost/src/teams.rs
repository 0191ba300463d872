//! The two sides.

use glam::Vec3;
use revenant::{Component, OwnerId, Room};

/// The side that a soldier fights for.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    /// Its base is to the west.
    Red,
    /// Its base is to the east.
    Blue,
}

impl Team {
    /// Both of them.
    pub const ALL: [Self; 2] = [Self::Red, Self::Blue];

    /// Seats take turns.
    pub fn of(owner: OwnerId) -> Self {
        Self::ALL[usize::from(owner.seat() % 2)]
    }

    /// The room of those who may know this team's secrets.
    pub fn room(self) -> Room {
        Room(self as u32)
    }

    /// Where its soldiers start.
    pub fn base(self) -> Vec3 {
        match self {
            Self::Red => Vec3::new(-60.0, 0.0, 0.0),
            Self::Blue => Vec3::new(60.0, 0.0, 0.0),
        }
    }
}
