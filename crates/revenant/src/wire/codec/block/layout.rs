//! The kinds of block, and the bits of a block's head.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    /// Frequent values, with up to three baselines.
    Lanes = 0,
    /// Rare values.
    Bytes = 1,
    /// The entities lack the component.
    Removed = 2,
    /// In a spawn: the values are large, and follow on the stream.
    Awaited = 3,
}

/// Whether entries are sent ahead of their turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Favour {
    None,
    Ahead,
    /// They were in the snapshot before too, if they had changed. So none has waited.
    Prompt,
}

pub(super) const BASELINES_SHIFT: u8 = 2;
/// In place of the number of baselines: a byte follows with that number, the [`Favour`] and the width of
/// the ages. Protocol 1 lacks it.
pub(super) const EXTENDED: u8 = 3;
/// In that byte, in place of the number of baselines: there are none, and the values are chained.
pub(super) const CHAINED: u8 = 3;
pub(super) const FAVOURED: u8 = 1 << 2;
pub(super) const AGE_BITS_SHIFT: u8 = 3;
pub(super) const AGE_BITS_MASK: u8 = 15;
pub(super) const PROMPT: u8 = 1 << 7;
pub(super) const TAGGED: u8 = 1 << 4;
/// The highest three bits hold the table's number, unless it is this or more.
pub(super) const TABLE_ESCAPE: u16 = 7;

/// A baseline's byte has its age in these bits. Protocol 1 has nothing in the others.
pub(super) const AGE_MASK: u8 = 31;
/// In the newer baseline's byte: the values are range coded, with the model in the highest two bits.
pub(super) const MODELLED: u8 = 1 << 5;
pub(super) const MODEL_SHIFT: u8 = 6;
/// In the older baseline's byte.
pub(super) const HAS_THIRD: u8 = 1 << 5;
