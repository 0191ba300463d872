//! How a Bevy component and a Revenant one stand for each other.

use std::marker::PhantomData;

use bevy_ecs::{
    component::{Immutable, Mutable},
    prelude::*,
};

use crate::{
    ControlledBy, Hidden, InRooms, Mirrored, NetId, Remote,
    reference::{to_entities, to_ids},
    step::{
        AttachedTo, Jumps, MovesEvery, OwnedBy, PredictedBy, PredictedByAll, RelayedInputs,
        SentEvery, VisibleTo,
    },
};

/// A Bevy component that can be replicated, which is any that has `PartialEq`. A client compares
/// before it writes, so that Bevy's change detection sees only real changes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be replicated",
    note = "derive Bevy's `Component` and `PartialEq` for it"
)]
pub trait Replicable: Component<Mutability: Overwrite<Self>> + PartialEq + Sized {}

impl<B: Component<Mutability: Overwrite<B>> + PartialEq> Replicable for B {}

/// What a component's mutability allows.
pub trait Overwrite<B> {
    /// What finds the mirrored entities whose value can be written in place.
    type Tables: Send + Sync;

    fn tables(world: &mut World) -> Self::Tables;

    /// Goes through those entities in the order of Bevy's tables, and writes each `new` value that differs.
    fn overwrite_each(
        tables: &mut Self::Tables,
        world: &mut World,
        new: impl FnMut(Entity, NetId) -> Option<B>,
    ) where
        B: PartialEq;

    /// Writes the value in place, or gives it back if it has to be inserted.
    fn overwrite(world: &mut World, entity: Entity, value: B) -> Option<B>;
}

impl<B: Component<Mutability = Self>> Overwrite<B> for Mutable {
    type Tables = QueryState<(Entity, &'static Remote, &'static mut B)>;

    fn tables(world: &mut World) -> Self::Tables {
        world.query()
    }

    #[inline]
    fn overwrite_each(
        tables: &mut Self::Tables,
        world: &mut World,
        mut new: impl FnMut(Entity, NetId) -> Option<B>,
    ) where
        B: PartialEq,
    {
        tables.iter_mut(world).for_each(|(entity, remote, mut current)| {
            if let Some(value) = new(entity, remote.id()) {
                current.set_if_neq(value);
            }
        });
    }

    fn overwrite(world: &mut World, entity: Entity, value: B) -> Option<B> {
        let Some(mut current) = world.get_mut::<B>(entity) else { return Some(value) };
        *current = value;
        None
    }
}

impl<B> Overwrite<B> for Immutable {
    type Tables = ();

    fn tables(_: &mut World) {}

    fn overwrite_each((): &mut (), _: &mut World, _: impl FnMut(Entity, NetId) -> Option<B>) {}

    fn overwrite(_: &mut World, _: Entity, value: B) -> Option<B> {
        Some(value)
    }
}

/// The conversions each way. `None` means that the other side goes without the component.
pub(crate) trait Pairing: 'static {
    type Bevy: Replicable;
    type Net: revenant::Component + Clone;

    fn publish(value: &Self::Bevy, id_of: impl FnMut(Entity) -> Option<NetId>)
    -> Option<Self::Net>;

    fn mirror(
        value: Self::Net,
        entity_of: impl FnMut(NetId) -> Option<Entity>,
    ) -> Option<Self::Bevy>;
}

/// One type on both sides.
pub(crate) struct Same<T>(PhantomData<T>);

impl<T: Replicable + revenant::Component + Clone> Pairing for Same<T> {
    type Bevy = T;
    type Net = T;

    #[inline]
    fn publish(value: &T, id_of: impl FnMut(Entity) -> Option<NetId>) -> Option<T> {
        let mut value = value.clone();
        to_ids(&mut value, id_of);
        Some(value)
    }

    #[inline]
    fn mirror(mut value: T, entity_of: impl FnMut(NetId) -> Option<Entity>) -> Option<T> {
        to_entities(&mut value, entity_of);
        Some(value)
    }
}

/// Two types that convert into each other.
pub(crate) struct Converted<B, N>(PhantomData<(B, N)>);

impl<B, N> Pairing for Converted<B, N>
where
    B: Replicable + TryFrom<N>,
    N: revenant::Component + Clone + for<'a> From<&'a B>,
{
    type Bevy = B;
    type Net = N;

    #[inline]
    fn publish(value: &B, id_of: impl FnMut(Entity) -> Option<NetId>) -> Option<N> {
        let mut value = N::from(value);
        to_ids(&mut value, id_of);
        Some(value)
    }

    #[inline]
    fn mirror(mut value: N, entity_of: impl FnMut(NetId) -> Option<Entity>) -> Option<B> {
        to_entities(&mut value, entity_of);
        B::try_from(value).ok()
    }
}

/// A Revenant component inside [`Mirrored`].
pub(crate) struct Wrapped<T>(PhantomData<T>);

impl<T: revenant::Component + Clone + PartialEq> Pairing for Wrapped<T> {
    type Bevy = Mirrored<T>;
    type Net = T;

    fn publish(value: &Mirrored<T>, id_of: impl FnMut(Entity) -> Option<NetId>) -> Option<T> {
        let mut value = value.0.clone();
        to_ids(&mut value, id_of);
        Some(value)
    }

    #[inline]
    fn mirror(mut value: T, entity_of: impl FnMut(NetId) -> Option<Entity>) -> Option<Mirrored<T>> {
        to_entities(&mut value, entity_of);
        Some(Mirrored(value))
    }
}

/// A child whose parent the other side lacks is a root there.
impl Pairing for ChildOf {
    type Bevy = Self;
    type Net = revenant::ChildOf;

    fn publish(value: &Self, mut id_of: impl FnMut(Entity) -> Option<NetId>) -> Option<Self::Net> {
        id_of(value.parent()).map(revenant::ChildOf)
    }

    fn mirror(
        value: Self::Net,
        mut entity_of: impl FnMut(NetId) -> Option<Entity>,
    ) -> Option<Self> {
        entity_of(value.0).map(Self)
    }
}

/// A rider whose vehicle the other side lacks is on foot there.
impl Pairing for AttachedTo {
    type Bevy = Self;
    type Net = revenant::AttachedTo;

    fn publish(value: &Self, mut id_of: impl FnMut(Entity) -> Option<NetId>) -> Option<Self::Net> {
        id_of(value.0).map(revenant::AttachedTo)
    }

    fn mirror(
        value: Self::Net,
        mut entity_of: impl FnMut(NetId) -> Option<Entity>,
    ) -> Option<Self> {
        entity_of(value.0).map(Self)
    }
}

impl<T: revenant::Component> Pairing for VisibleTo<T> {
    type Bevy = Self;
    type Net = revenant::VisibleTo<T>;

    fn publish(value: &Self, _: impl FnMut(Entity) -> Option<NetId>) -> Option<Self::Net> {
        Some(value.0.clone())
    }

    fn mirror(value: Self::Net, _: impl FnMut(NetId) -> Option<Entity>) -> Option<Self> {
        Some(Self(value))
    }
}

/// Pairs a component of this crate with Revenant's of the same name and fields.
macro_rules! namesakes {
    ($($name:ident $(($field:ident))?),*) => {$(
        impl Pairing for $name {
            type Bevy = Self;
            type Net = revenant::$name;

            fn publish(value: &Self, _: impl FnMut(Entity) -> Option<NetId>) -> Option<Self::Net> {
                let $name $(($field))? = Clone::clone(value);
                Some(revenant::$name $(($field))?)
            }

            fn mirror(value: Self::Net, _: impl FnMut(NetId) -> Option<Entity>) -> Option<Self> {
                let revenant::$name $(($field))? = value;
                Some($name $(($field))?)
            }
        }
    )*};
}
namesakes!(
    ControlledBy(owner),
    Hidden,
    InRooms(rooms),
    Jumps(count),
    MovesEvery(frames),
    SentEvery(frames),
    OwnedBy(owner),
    PredictedByAll,
    PredictedBy(owners),
    RelayedInputs(owners)
);
