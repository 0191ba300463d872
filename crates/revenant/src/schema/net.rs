//! The two traits that the derives implement.

use super::hints::Accepts;
use super::{DecodeError, Decoder, Encoder, Hints, Shape, ValueError};
use crate::id::Entity;

/// A type that can cross the network. Derive it; an implementation by hand delegates to another.
///
/// Every method takes the [`Hints`] of the field that holds the value, or [`Hints::NONE`] for a
/// whole value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent: it does not implement `Net`",
    label = "not a `Net` type",
    note = "derive `Net` for it, or mark the field `#[net(skip)]` or `#[net(serde)]`",
    note = "a component that stays on one machine can be marked `#[net(local)]`"
)]
pub trait Net: Sized + Send + Sync + 'static {
    /// How many 32-bit integer lanes hold a value, if its size is fixed and it has no references.
    const LANES: Option<usize> = None;

    /// Whether the type is encoded as exactly one [`Entity`]. An `Option` of it then needs no tag:
    /// `None` is written as [`Entity::NONE`], which is read as `None`.
    const NULLABLE: bool = false;

    /// The attributes that mean something on a field of this type.
    #[doc(hidden)]
    const ACCEPTS: Accepts = Accepts::NOTHING;

    /// False if the type is known to hold no references, which spares rebuilding a map keyed by it.
    #[doc(hidden)]
    const MAY_REFER: bool = Self::LANES.is_none();

    /// Fails to evaluate if an attribute is misused in a way that depends on a generic argument.
    #[doc(hidden)]
    const CHECKED: () = ();

    /// Describes the type at run time.
    fn shape(hints: Hints) -> Shape;

    /// Writes the binary form.
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError>;

    /// Reads the binary form from bytes that are not trusted.
    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError>;

    /// Writes the width of each lane: 32 for a signed lane, or 1 to 31 for one that wraps and holds
    /// `0..2^bits`. Panics if `bits` is shorter than [`LANES`](Self::LANES).
    #[inline]
    fn lane_bits(_hints: Hints, _bits: &mut [u8]) {}

    /// Writes every lane. Panics if `lanes` is shorter than [`LANES`](Self::LANES).
    #[inline]
    fn quantise(&self, _hints: Hints, _lanes: &mut [i32]) {}

    /// Rebuilds a value from lanes that hold anything at all. It is `None` only if the type has no
    /// lanes or `lanes` is too short.
    #[inline]
    fn dequantise(_hints: Hints, _lanes: &[i32]) -> Option<Self> {
        None
    }

    /// Adds `(to - from) * amount` to each `lerp` field, so a copy of `from` is interpolated.
    ///
    /// Rotations take the shortest path. A field is left alone if its jump is longer than its
    /// `teleport` distance or is not finite.
    #[inline]
    fn nudge(&mut self, _hints: Hints, _from: &Self, _to: &Self, _amount: f32) {}

    /// Lets `visit` read or replace each reference. An `Option<Entity>` that is left as
    /// [`Entity::NONE`] becomes `None`.
    #[inline]
    fn visit_references(&mut self, _visit: &mut dyn FnMut(&mut Entity)) {}

    /// Keeps the presses of an earlier input that no frame has consumed, and adds its sums.
    #[inline]
    fn latch(&mut self, _earlier: &Self) {}

    /// Clears presses and sums, and keeps what is held.
    #[inline]
    fn release(&mut self) {}

    /// Takes each `sum` field of `other` away from this one's.
    #[doc(hidden)]
    #[inline]
    fn subtract_sums(&mut self, _other: &Self) {}
}

/// A type that entities can hold. Derive it: the trait has further items, which only the derive
/// supplies and which may change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component, Clone)]` to it"
)]
pub trait Component: Net {
    /// Whether it changes in most frames, and so is sent as delta-coded lanes: `#[net(frequent)]`.
    const FREQUENT: bool = false;

    /// A frequent component is sent in one snapshot out of this many: `#[net(every = 3)]`.
    const EVERY: u32 = 1;

    /// Whether it is neither sent nor rolled back: `#[net(local)]`.
    const LOCAL: bool = false;

    /// Whether it rolls back and has no wire form: `#[net(unsent)]`.
    const UNSENT: bool = false;

    /// False if it can only be replaced by inserting another: `#[net(immutable)]`.
    #[doc(hidden)]
    const MUTABLE: bool = true;

    /// A hash of the type's name without generic arguments, the same on every platform.
    #[doc(hidden)]
    const NAME_HASH: u16;

    /// A clone, or `None` if the component is local.
    #[doc(hidden)]
    fn duplicate(&self) -> Option<Self>;

    /// Clones a page of values, which for a `Copy` type the derive turns into one `memcpy`.
    #[doc(hidden)]
    fn duplicate_all(from: &[Option<Self>], to: &mut [Option<Self>]) {
        for (to, from) in to.iter_mut().zip(from) {
            *to = from.as_ref().and_then(Self::duplicate);
        }
    }
}

/// How many lanes `T` takes up among its siblings.
#[inline(always)]
pub(super) const fn width<T: Net>() -> usize {
    super::derived::width(T::LANES)
}
