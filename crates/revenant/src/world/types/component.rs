//! What is known of one component type.

use std::any::TypeId;

use crate::{
    id::Entity,
    schema::{Component, Hints, RuntimeType, Shape},
};

/// A component type's place among a world's columns. It differs between machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ColumnId(pub(crate) u32);

impl ColumnId {
    /// That of a component which only a newer Authority has.
    pub(crate) const NONE: Self = Self(u32::MAX);
}

/// Who gets a component, as its tag says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    NoOne,
    Everyone,
    Controller,
    Local,
}

#[derive(Clone, Debug)]
pub(crate) struct ComponentInfo {
    /// That of [`RuntimeType`] for each type whose values are kept packed.
    pub(crate) type_id: TypeId,
    /// The entity that stands for the type, and carries its tag.
    pub(crate) entity: Entity,
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) audience: Audience,
    /// For a restricted component, the column that says who sees each value.
    pub(crate) viewers: Option<ColumnId>,
    /// Whether this is the `VisibleTo` of a component that is not restricted, and so would hide nothing.
    pub(in crate::world) hides_nothing: bool,
    /// Whether this is the value of a Construct, and no component of entities.
    pub(crate) construct: bool,
    /// Whether it rolls back and has no encoding.
    pub(in crate::world) is_unsent: bool,
    /// For frequent data, the width of each lane.
    pub(crate) lane_bits: Option<Vec<u8>>,
    pub(crate) quads: usize,
    /// Frequent data is sent in one snapshot out of this many.
    pub(crate) every: u32,
    /// Whether it has a `lerp` field.
    pub(crate) interpolates: bool,
    /// Whether it is frequent or holds only floats, as a position does. Such a value often differs
    /// in a replay, and says little about which entity has it.
    pub(in crate::world) is_measure: bool,
}

impl ComponentInfo {
    pub(super) fn of<T: Component>(entity: Entity) -> Self {
        let shape = T::shape(Hints::NONE);
        let lane_bits = T::LANES.filter(|_| T::FREQUENT).map(|lanes| {
            let mut bits: Vec<u8> = vec![32; lanes];
            T::lane_bits(Hints::NONE, &mut bits);
            bits
        });
        Self {
            type_id: TypeId::of::<T>(),
            entity,
            name: shape.name(),
            is_measure: T::FREQUENT || shape.holds_only_floats(),
            interpolates: shape.interpolates(),
            shape,
            audience: Audience::NoOne,
            viewers: None,
            hides_nothing: super::viewers::subject_of(std::any::type_name::<T>()).is_some(),
            construct: false,
            is_unsent: T::UNSENT,
            lane_bits,
            quads: quads_of(T::LANES),
            every: T::EVERY,
        }
    }

    pub(super) fn described(described: &RuntimeType, entity: Entity) -> Self {
        let shape = described.shape().clone();
        Self {
            type_id: TypeId::of::<RuntimeType>(),
            entity,
            name: shape.name(),
            is_measure: described.is_frequent() || shape.holds_only_floats(),
            interpolates: shape.interpolates(),
            shape,
            audience: Audience::NoOne,
            viewers: None,
            hides_nothing: false,
            construct: false,
            is_unsent: false,
            lane_bits: described.lane_bits().filter(|_| described.is_frequent()),
            quads: quads_of(described.lanes()),
            every: described.snapshots_per_send(),
        }
    }

    /// Whether its values are kept packed.
    #[inline]
    pub(crate) fn is_packed(&self) -> bool {
        self.type_id == TypeId::of::<RuntimeType>()
    }

    pub(crate) fn is_sent(&self) -> bool {
        matches!(self.audience, Audience::Everyone | Audience::Controller)
    }
}

/// How many quads hold one value. A type without lanes still takes one, to keep strides above zero.
#[inline(always)]
pub(in crate::world) const fn quads_of(lanes: Option<usize>) -> usize {
    match lanes {
        Some(lanes @ 1..) => lanes.div_ceil(4),
        _ => 1,
    }
}
