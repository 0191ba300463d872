//! Types that are described at run time, whose values are packed bytes.
//!
//! A packed value that the library keeps has been checked, so nothing that reads one can fail.

mod coding;
mod input;
mod lanes;
mod layout;
mod leaf;
mod walk;

use std::{any::TypeId, fmt, sync::Arc};

pub(crate) use input::InputType;
pub use input::RuntimeInput;
use lanes::Lanes;
pub(super) use layout::Layout;
use smallvec::SmallVec;

use super::{
    DecodeError, Decoder, Hints, Net, Precision, Shape, ShapeError, ValueError, building::intern,
    codec::encode_parts_into, derived::LANES_MAX,
};
use crate::{
    bits::hash::{OFFSET_BASIS, hash},
    id::Entity,
};

/// One packed value. Most stay off the heap.
pub(crate) type Packed = SmallVec<[u8; 64]>;

/// The greatest `every`, as in the derive.
const EVERY_MAX: u32 = 16;

/// What makes two descriptions one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeKey {
    Derived(TypeId),
    /// A hash of all that was said of it.
    Built(u64),
}

#[derive(Debug)]
struct Description {
    name: &'static str,
    key: TypeKey,
    shape: Shape,
    layout: Layout,
    lanes: Option<Lanes>,
    is_frequent: bool,
    every: u32,
}

/// A type that is described at run time, for a binding to another language or an engine's reflection.
///
/// It is sent exactly as a derived type with the same name, fields and attributes is, so a program
/// with either can join a match of the other. Two that are described alike are one type.
///
/// Its values are *packed*: their fields in order, little-endian, with no padding.
///
/// | Field | Packed as |
/// |---|---|
/// | an integer of up to 64 bits, a float, a vector, a quaternion | itself |
/// | `bool`, `char` | one byte that is 0 or 1; a `u32` |
/// | [`Entity`], `Option<Entity>` | the `u64` of [`Entity::to_bits`], which is zero for none |
/// | [`Button`](super::Button) | two `bool`s: held, pressed |
/// | an enum without fields | the variant's position, as a `u32` |
/// | `String`, `Vec` | a `u32` count, and then the UTF-8 bytes or the elements |
/// | an array, a tuple, a struct | its parts |
///
/// Register one with the calls that begin with `runtime_`, such as `World::runtime_component`. Pass its values to
/// the calls that end in `_packed`, and reach them with `World::packed` and `World::packed_mut`. For the input, use
/// `RuntimeInput`. Such a type cannot be local or ownable, or be placed by an attachment.
///
/// ```
/// use revenant::schema::{Hints, Net, Shape};
/// use revenant::{Replicated, RuntimeType, World};
///
/// let metres = f32::shape(Hints::NONE.precision(0.01).lerp());
/// let shape = Shape::record("Position", [("x", metres.clone()), ("y", metres)]);
/// let position = RuntimeType::new(shape)?.frequent()?;
///
/// let mut world = World::new();
/// world.runtime_component(&position)?.add::<Replicated>()?;
/// let packed = [3.0_f32.to_le_bytes(), 4.0_f32.to_le_bytes()].concat();
/// let ship = world.spawn_packed(&[(&position, &packed)])?;
/// assert_eq!(world.to_json(ship).unwrap()["Position"]["y"], 4.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct RuntimeType(Arc<Description>);

impl fmt::Debug for RuntimeType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RuntimeType").field(&self.name()).finish()
    }
}

impl PartialEq for RuntimeType {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for RuntimeType {}

impl RuntimeType {
    /// Checks a shape. It may nest 32 deep, and have 16,384 fields in all.
    pub fn new(shape: Shape) -> Result<Self, ShapeError> {
        Self::describe(shape, None, false, 1)
    }

    /// The packed form of a Rust type. It reaches the values of `T` in a world where `T` is registered
    /// as usual, such as those of [`ControlledBy`](crate::ControlledBy).
    pub fn of<T: Net>() -> Result<Self, ShapeError> {
        Self::describe(T::shape(Hints::NONE), Some(TypeId::of::<T>()), false, 1)
    }

    /// The same with `#[net(frequent)]`.
    pub fn frequent(self) -> Result<Self, ShapeError> {
        let snapshots = self.0.every;
        self.every(snapshots)
    }

    /// The same with `#[net(frequent, every = snapshots)]`.
    pub fn every(self, snapshots: u32) -> Result<Self, ShapeError> {
        if self.0.lanes.as_ref().is_none_or(|lanes| lanes.count() == 0) {
            let problem = format!(
                "a frequent type has 1 to {LANES_MAX} numbers, and no references, strings or lists"
            );
            return Err(ShapeError::new(self.name(), problem));
        }
        if !(1..=EVERY_MAX).contains(&snapshots) {
            let problem = format!("`every` must be from 1 to {EVERY_MAX}");
            return Err(ShapeError::new(self.name(), problem));
        }
        Self::describe(self.0.shape.clone(), None, true, snapshots)
    }

    fn describe(
        shape: Shape,
        derived: Option<TypeId>,
        is_frequent: bool,
        every: u32,
    ) -> Result<Self, ShapeError> {
        let layout = Layout::of(&shape)?;
        let name = intern(&shape.name());
        if name.is_empty() {
            return Err(ShapeError::new(name, "a type needs a name"));
        }
        let key = derived.map(TypeKey::Derived).unwrap_or_else(|| {
            let said = format!("{:?}", (name, shape.describe(), &layout, is_frequent, every));
            TypeKey::Built(hash(OFFSET_BASIS, said.as_bytes()))
        });
        let lanes = Lanes::of(&layout);
        Ok(Self(Arc::new(Description { name, key, shape, layout, lanes, is_frequent, every })))
    }

    /// The name that both sides know it by.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// Its fields and their attributes.
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// The size of every packed value, unless it has a string or a list.
    #[inline]
    pub fn size(&self) -> Option<usize> {
        self.0.layout.is_fixed.then_some(self.0.layout.size_min)
    }

    /// How many `f32`s each packed value starts with, as a position does.
    pub fn leading_floats(&self) -> usize {
        self.0.layout.leading_float_bytes() / size_of::<f32>()
    }

    /// What it adds to the `kind` of [`Step::spawn_now`](crate::Step::spawn_now), which is the wrapping
    /// sum of these over a new entity's components.
    pub fn kind(&self) -> u16 {
        let name = self.name().split('<').next().unwrap_or_default();
        // As in the derive: 32-bit FNV-1a, with its halves folded together.
        let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = name.bytes().fold(0x811c_9dc5, mix);
        (hash >> 16 ^ hash) as u16
    }

    /// Fails unless the bytes are one packed value, within its limits.
    #[inline]
    pub fn check(&self, packed: &[u8]) -> Result<(), ValueError> {
        if self.0.lanes.as_ref().is_some_and(|lanes| lanes.is_valid(packed)) {
            return Ok(());
        }
        self.encode(packed, Precision::Exact, &mut Vec::new(), &mut Vec::new())
    }

    pub(crate) fn key(&self) -> TypeKey {
        self.0.key
    }

    /// Whether all bytes of its size are a value.
    pub(crate) fn takes_any_bytes(&self) -> bool {
        self.0.lanes.as_ref().is_some_and(Lanes::take_any_bytes)
    }

    pub(crate) fn is_frequent(&self) -> bool {
        self.0.is_frequent
    }

    pub(crate) fn snapshots_per_send(&self) -> u32 {
        self.0.every
    }

    /// The value of zeroes, `false`s, default variants and empty lists.
    pub(crate) fn idle(&self) -> Packed {
        let mut packed = Packed::new();
        self.0.layout.append_idle(&mut packed);
        packed
    }

    /// See [`encode_into`](super::encode_into).
    pub(crate) fn encode(
        &self,
        packed: &[u8],
        precision: Precision,
        bytes: &mut Vec<u8>,
        references: &mut Vec<u32>,
    ) -> Result<(), ValueError> {
        encode_parts_into(precision, bytes, references, |out| {
            self.0.layout.encode_whole(packed, out)
        })
        .map_err(|error| error.within(self.name()))
    }

    /// Reads a value that takes up all of `bytes`.
    pub(crate) fn decode(&self, bytes: &[u8], precision: Precision) -> Result<Packed, DecodeError> {
        let mut input = Decoder::new(bytes, precision)?;
        let mut packed = Packed::new();
        self.0.layout.decode(&mut input, &mut packed)?;
        input.reader.finish()?;
        Ok(packed)
    }

    /// See [`Net::LANES`].
    #[inline]
    pub(crate) fn lanes(&self) -> Option<usize> {
        self.0.lanes.as_ref().map(Lanes::count)
    }

    pub(crate) fn lane_bits(&self) -> Option<Vec<u8>> {
        self.0.lanes.as_ref().map(Lanes::bits)
    }

    /// Writes the lanes of each value at every `stride`th place of `lanes`. A value may have bytes to spare.
    #[inline(always)]
    pub(crate) fn quantise<'a>(
        &self,
        values: impl Iterator<Item = &'a [u8]> + Clone,
        lanes: &mut [i32],
        stride: usize,
    ) {
        if let Some(own) = &self.0.lanes {
            own.quantise(values, lanes, stride);
        }
    }

    /// Fills a value of the type's size from its lanes.
    #[inline(always)]
    pub(crate) fn dequantise(&self, lanes: &[i32], packed: &mut [u8]) -> Option<()> {
        self.0.lanes.as_ref()?.dequantise(lanes, packed)
    }

    /// See [`Net::nudge`].
    pub(crate) fn nudge(&self, packed: &mut [u8], from: &[u8], to: &[u8], amount: f32) {
        self.0.layout.nudge(packed, from, to, amount);
    }

    /// See [`Net::visit_references`].
    pub(crate) fn visit_references(&self, packed: &mut [u8], visit: &mut dyn FnMut(&mut Entity)) {
        if self.0.lanes.is_none() {
            self.0.layout.visit_references(packed, visit);
        }
    }
}
