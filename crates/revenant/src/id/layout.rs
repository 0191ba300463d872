//! Which indexes belong to whom in a match.

use std::ops::RangeInclusive;

use super::{Entity, RangeError, Seat};

pub(crate) const COMPONENTS: RangeInclusive<u32> = 1..=1023;
/// Constructs sit above every entity, so that no range of entities can reach them.
pub(crate) const CONSTRUCTS: RangeInclusive<u32> = 0xFFF0_0000..=0xFFF7_FFFF;
pub(crate) const CONSTRUCTS_OUTSIDE: RangeInclusive<u32> = 0xFFF8_0000..=0xFFFF_FFFF;

#[inline]
pub(crate) const fn is_construct(index: u32) -> bool {
    index >= *CONSTRUCTS.start()
}

/// Who spawned an entity, as its id alone tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Spawner {
    /// The world, to stand for a component type.
    Component,
    /// The Authority, in its `step` or outside it.
    Authority,
    /// The input of the Owner in this seat.
    Seat(u16),
    /// This machine, for itself.
    Local,
}

/// The ranges of ids in a match. The Authority chooses them and tells each Owner.
///
/// The Authority has two. A replay may change how many ids `step` takes, while an id that was
/// handed to code outside `step` must never change, so the two cannot share a counter.
///
/// ```
/// # use {doc_game::*, revenant::*};
/// let eight_players = Layout::default().seats(8);
/// let authority = Authority::new(Shooter, Settings::default().layout(eight_players))?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) authority: RangeInclusive<u32>,
    pub(crate) outside: RangeInclusive<u32>,
    pub(crate) local: RangeInclusive<u32>,
    pub(crate) seats_first: u32,
    pub(crate) ids_per_seat: u32,
    pub(crate) seats: u16,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            authority: 0x1000..=0x3F_FFFF,
            outside: 0x40_0000..=0x7F_FFFF,
            local: 0x80_0000..=0xBF_FFFF,
            seats_first: 0xC0_0000,
            ids_per_seat: 4096,
            seats: 1024,
        }
    }
}

impl Layout {
    /// The ids that the Authority's `step` and `authority_step` spawn. Default: 4,096 to 2²² − 1.
    #[must_use]
    pub fn authority(self, ids: RangeInclusive<u32>) -> Self {
        Self { authority: ids, ..self }
    }

    /// The ids that the Authority spawns outside `step`. Default: the next 2²².
    #[must_use]
    pub fn outside(self, ids: RangeInclusive<u32>) -> Self {
        Self { outside: ids, ..self }
    }

    /// The ids of entities that are never sent. Default: the next 2²².
    #[must_use]
    pub fn local(self, ids: RangeInclusive<u32>) -> Self {
        Self { local: ids, ..self }
    }

    /// How many seats there are, which is the most Owners at a time. Default: 1,024.
    #[must_use]
    pub fn seats(self, seats: u16) -> Self {
        Self { seats, ..self }
    }

    /// Where the seats' ranges start, and the size of each. Default: 3 × 2²², and 4,096.
    #[must_use]
    pub fn seat_ids(self, first: u32, ids_per_seat: u32) -> Self {
        Self { seats_first: first, ids_per_seat, ..self }
    }

    /// Who spawned `entity`.
    pub fn spawner(&self, entity: Entity) -> Spawner {
        let index = entity.index();
        if index <= *COMPONENTS.end() {
            Spawner::Component
        } else if self.local.contains(&index) {
            Spawner::Local
        } else {
            self.seat_of(index).map_or(Spawner::Authority, |seat| Spawner::Seat(seat.0))
        }
    }

    pub(crate) fn replicates(&self, index: u32) -> bool {
        index > *COMPONENTS.end() && !self.local.contains(&index)
    }

    pub(crate) fn seat_of(&self, index: u32) -> Option<Seat> {
        let seat = index.checked_sub(self.seats_first)?.checked_div(self.ids_per_seat)?;
        u16::try_from(seat).ok().filter(|&seat| seat < self.seats).map(Seat)
    }

    /// The ids of one seat, in a layout for which [`Layout::all_seats`] succeeds.
    pub(crate) fn seat(&self, seat: Seat) -> RangeInclusive<u32> {
        let first = self.seats_first + u32::from(seat.0) * self.ids_per_seat;
        first..=first + (self.ids_per_seat - 1)
    }

    pub(crate) fn all_seats(&self) -> Result<RangeInclusive<u32>, RangeError> {
        let first = self.seats_first;
        match (u64::from(self.seats) * u64::from(self.ids_per_seat)).checked_sub(1) {
            None => Err(RangeError::Empty(first..=first.saturating_sub(1))),
            Some(more) => Ok(first..=u32::try_from(u64::from(first) + more).unwrap_or(u32::MAX)),
        }
    }
}
