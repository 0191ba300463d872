//! The entity id, which is the same value in every world.

use std::fmt;

use super::COMPONENTS;

/// The id of an entity: a 32-bit index and a 16-bit version. The top 16 bits are reserved.
///
/// An index is reused with a higher version, so an id that is kept past its entity's death never
/// names another entity. Ids sort by index, which is the order that queries run in.
///
/// ```
/// # use revenant::Entity;
/// let ship = Entity::new(5000, 1);
/// assert_eq!(ship.to_string(), "#5000v1");
/// assert_eq!(Entity::from_bits(ship.to_bits()), Some(ship));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Entity(u64);

impl Entity {
    /// The id of no entity. A reference that an Owner may not follow arrives as this.
    pub const NONE: Self = Self(0);

    /// The id with these two halves.
    pub const fn new(index: u32, version: u16) -> Self {
        Self(index as u64 | (version as u64) << 32)
    }

    /// The half that says where the entity is stored and who spawned it.
    pub const fn index(self) -> u32 {
        self.0 as u32
    }

    /// The half that tells apart the entities that have held one index.
    pub const fn version(self) -> u16 {
        (self.0 >> 32) as u16
    }

    /// Whether this is [`Entity::NONE`].
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    /// Whether this is the [id of a Construct](crate::Construct::id), as it may be in a notice.
    pub const fn is_construct(self) -> bool {
        super::is_construct(self.index())
    }

    /// The id as a number, with the version above the index.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The reverse of [`Entity::to_bits`], or `None` if a reserved bit is set.
    pub const fn from_bits(bits: u64) -> Option<Self> {
        if bits >> 48 == 0 { Some(Self(bits)) } else { None }
    }

    /// An id that names a birth which a replay has undone. It is a later version of a component
    /// type's index, so it is never alive. They repeat after 67 million.
    pub(crate) const fn stand_in(number: u32) -> Self {
        let indexes = *COMPONENTS.end();
        Self::new(1 + number % indexes, 1 + (number / indexes % u16::MAX as u32) as u16)
    }

    pub(crate) const fn is_stand_in(self) -> bool {
        self.version() > 0 && self.index() > 0 && self.index() <= *COMPONENTS.end()
    }
}

impl Ord for Entity {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.rotate_left(32).cmp(&other.0.rotate_left(32))
    }
}

impl PartialOrd for Entity {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_none() {
            return f.write_str("none");
        }
        write!(f, "#{}v{}", self.index(), self.version())
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
