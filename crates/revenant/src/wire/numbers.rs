//! The wire's own names for things.

use std::{fmt, ops};

use crate::{
    bits::{DecodeError, page_of},
    id::{Entity, is_construct},
};

/// The name of a slot on the wire. It has no version, and means nothing outside one match.
/// Entities and Constructs each have a space of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetHandle(pub(crate) u32);

impl NetHandle {
    /// This handle's number.
    pub const fn number(self) -> u32 {
        self.0
    }
}

impl fmt::Display for NetHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "slot {}", self.0)
    }
}

/// A space of handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Entities,
    Constructs,
}

impl Space {
    /// How many handles a space has.
    pub(crate) const SIZE: u32 = 1 << 30;

    pub(crate) fn of(entity: Entity) -> Self {
        if is_construct(entity.index()) { Self::Constructs } else { Self::Entities }
    }

    #[inline]
    pub(crate) const fn first(self) -> Slot {
        Slot(self as u32 * Self::SIZE)
    }

    #[inline]
    pub(crate) const fn end(self) -> Slot {
        Slot(self.first().0 + Self::SIZE)
    }

    #[inline]
    pub(crate) fn slot(self, handle: u64) -> Result<Slot, DecodeError> {
        if handle >= Self::SIZE.into() {
            return Err(DecodeError::Invalid("handle"));
        }
        Ok(Slot(self.first().0 | handle as u32))
    }
}

/// A handle together with its space, so that one set can hold both kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(pub(crate) u32);

impl Slot {
    #[inline]
    pub(crate) const fn handle(self) -> NetHandle {
        NetHandle(self.0 & (Space::SIZE - 1))
    }

    /// The place of this slot in an array for its space.
    #[inline]
    pub(crate) const fn place(self) -> usize {
        self.handle().0 as usize
    }

    #[inline]
    pub(crate) const fn space(self) -> Space {
        if self.0 < Space::SIZE { Space::Entities } else { Space::Constructs }
    }

    #[inline]
    pub(crate) const fn page(self) -> u32 {
        page_of(self.0)
    }
}

/// Counts the Authority's sends. A frame can be simulated twice, but a snapshot is taken once, so
/// this is what names a baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SnapshotNumber(pub(crate) u32);

impl SnapshotNumber {
    /// Before every snapshot.
    pub(crate) const NONE: Self = Self(0);
    /// After every snapshot.
    pub(crate) const NEWEST: Self = Self(u32::MAX);

    #[inline]
    pub(crate) const fn since(self, earlier: Self) -> u32 {
        self.0.saturating_sub(earlier.0)
    }
}

impl ops::Add<u32> for SnapshotNumber {
    type Output = Self;

    #[inline]
    fn add(self, count: u32) -> Self {
        Self(self.0.saturating_add(count))
    }
}

impl ops::Sub<u32> for SnapshotNumber {
    type Output = Self;

    #[inline]
    fn sub(self, count: u32) -> Self {
        Self(self.0.saturating_sub(count))
    }
}

/// The number nearest to `near` whose low 16 bits are `short`.
pub(crate) fn widen(short: u16, near: u64) -> Result<u64, DecodeError> {
    let offset = short.wrapping_sub(near as u16) as i16;
    near.checked_add_signed(offset.into()).ok_or(DecodeError::Invalid("counter"))
}
