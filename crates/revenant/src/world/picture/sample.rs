//! A component at a time between two of its values, and the trait of whatever remembers those.

use std::borrow::Borrow;

use crate::{
    bits::Quad,
    id::{Entity, Epoch},
    schema::{Component, Packed, Precision, ValueMap},
    world::{
        World,
        storage::{Codec, Derived, Described, Stored},
        types::ColumnId,
    },
};

/// A type that can be drawn: its codec, and the way to its values in a world.
pub(crate) trait Drawable: Codec {
    /// The value at an index, now or as `at` began.
    fn in_world(
        &self,
        world: &World,
        index: u32,
        at: Option<Epoch>,
    ) -> Option<impl Borrow<Self::Value>>;
}

impl<T: Component> Drawable for Derived<T> {
    #[inline(always)]
    fn in_world(&self, world: &World, index: u32, at: Option<Epoch>) -> Option<impl Borrow<T>> {
        world.column::<T>()?.get_maybe_at(index, at)
    }
}

/// For a type whose values are kept packed.
impl Drawable for Described<Packed> {
    fn in_world(
        &self,
        world: &World,
        index: u32,
        at: Option<Epoch>,
    ) -> Option<impl Borrow<Packed>> {
        let column = world.registry.column_of_described(self.described())?;
        world.any_column(column).packed(index, at).map(Packed::from_slice)
    }
}

/// One value of a component, wherever it is kept.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Lanes(&'a [Quad]),
    /// At the declared precision.
    Bytes(&'a [u8]),
    /// The world's, now or as an epoch began. The world may lack it.
    InWorld(Option<Epoch>),
}

impl Value<'_> {
    #[inline(always)]
    fn read<D: Drawable>(self, codec: &D, world: &World, index: u32) -> Option<D::Value> {
        match self {
            Self::Lanes(quads) => codec.dequantise(quads),
            Self::Bytes(bytes) => codec
                .decode(bytes, Precision::Declared)
                .inspect_err(|error| tracing::error!(%error, index, "a kept value is damaged"))
                .ok(),
            Self::InWorld(at) => D::Value::copied(codec.in_world(world, index, at)?.borrow()),
        }
    }

    /// Reads a value that is in the form of a newer schema.
    #[cold]
    fn read_mapped<D: Drawable>(
        self,
        codec: &D,
        map: &ValueMap,
        world: &World,
        index: u32,
    ) -> Option<D::Value> {
        match self {
            Self::Lanes(quads) => codec.dequantise(&map.lanes.as_ref()?.apply(quads)),
            Self::Bytes(bytes) => Value::Bytes(&map.bytes.apply(bytes, Precision::Declared).ok()?)
                .read(codec, world, index),
            Self::InWorld(_) => self.read(codec, world, index),
        }
    }
}

/// A value, and how far a time lies from it towards the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample<'a> {
    pub(crate) from: Value<'a>,
    /// `None` if the value stands still.
    pub(crate) to: Option<Value<'a>>,
    /// Above one, the value is extrapolated.
    pub(crate) amount: f32,
    /// How many frames apart the two values are.
    pub(crate) frames: f32,
    /// Present if the values are in the form of a newer schema.
    pub(crate) map: Option<&'a ValueMap>,
}

impl<'a> Sample<'a> {
    /// What the world has now.
    pub(crate) const PRESENT: Self = Self::still(Value::InWorld(None));

    #[inline]
    pub(crate) const fn still(value: Value<'a>) -> Self {
        Self { from: value, to: None, amount: 0.0, frames: 0.0, map: None }
    }

    /// At a time from one value's towards or past another's.
    #[inline]
    pub(crate) fn between(
        (start, from): (f64, Value<'a>),
        (end, to): (f64, Value<'a>),
        time: f64,
    ) -> Self {
        if end <= start {
            return Self::still(to);
        }
        let amount = ((time - start) / (end - start)).max(0.0) as f32;
        Self { from, to: Some(to), amount, frames: (end - start) as f32, map: None }
    }

    /// Whether it lies between two frequent values that differ.
    pub(super) fn is_moving(self) -> bool {
        matches!((self.from, self.to), (Value::Lanes(from), Some(Value::Lanes(to))) if from != to)
    }

    /// The same for an entity that moves once in `stride` frames, and did so to its second value. One
    /// of its moves says nothing of the next frame, so it is not extrapolated.
    pub(super) fn in_strides(self, stride: f32) -> Self {
        let moves = |frames: f32| (frames / stride - 0.001).ceil();
        let to_come = moves(self.frames * (1.0 - self.amount).max(0.0));
        Self { amount: 1.0 - to_come / moves(self.frames).max(1.0), ..self }
    }

    #[inline(always)]
    pub(crate) fn read<T: Component>(self, world: &World, index: u32) -> Option<T> {
        self.read_with(&Derived::CODEC, world, index)
    }

    #[inline(always)]
    pub(crate) fn read_with<D: Drawable>(
        self,
        codec: &D,
        world: &World,
        index: u32,
    ) -> Option<D::Value> {
        let from = self.read_one(codec, self.from, world, index)?;
        match self.to.and_then(|to| self.read_one(codec, to, world, index)) {
            Some(to) => blend(codec, &from, &to, self.amount),
            None => Some(from),
        }
    }

    #[inline(always)]
    fn read_one<D: Drawable>(
        self,
        codec: &D,
        value: Value<'_>,
        world: &World,
        index: u32,
    ) -> Option<D::Value> {
        match self.map {
            None => value.read(codec, world, index),
            Some(map) => value.read_mapped(codec, map, world, index),
        }
    }
}

#[inline(always)]
pub(super) fn blend<C: Codec>(
    codec: &C,
    from: &C::Value,
    to: &C::Value,
    amount: f32,
) -> Option<C::Value> {
    // Past the second value, the fields that do not interpolate have reached it too.
    let (mut value, amount) = match amount {
        1.0.. => (to.copied()?, amount - 1.0),
        _ => (from.copied()?, amount),
    };
    codec.nudge(&mut value, from, to, amount);
    Some(value)
}

/// The recent values of entities as Echoes get them. A whole time is the state after that frame.
pub(crate) trait Past {
    /// The nearest time to `time` that is in the entity's life, and not after its newest values.
    fn clamp_to_known(&self, entity: Entity, time: f64) -> f64;

    /// Whether the entity's last values are known, since it has died or gone out of view.
    fn has_ended(&self, entity: Entity) -> bool;

    /// Whether the entity has a `Replicated` component at a time.
    fn has(&self, entity: Entity, column: ColumnId, time: f64) -> bool;

    /// A component at a time, if the entity has it then. Before its life it has its first values.
    fn sample(&self, entity: Entity, column: ColumnId, time: f64) -> Option<Sample<'_>>;

    /// Whether the entity jumps or changes parents after `from`, and no later than `to`. Values from
    /// either side of such a *cut* are never blended.
    fn is_cut(&self, entity: Entity, from: f64, to: f64) -> bool;
}
