//! One component or a tuple of them, as `spawn` and `insert` take them.

use super::checker::Checker;
use crate::{
    id::Entity,
    schema::Component,
    world::{World, error::WorldError},
};

/// A component, a tuple of up to twelve bundles, or a struct that derives
/// [`NetBundle`](macro@crate::NetBundle).
///
/// ```
/// # use revenant::{Component, NetBundle, World};
/// # #[derive(Component, Clone)] struct Position(f32);
/// # #[derive(Component, Clone)] struct Health(u8);
/// #[derive(NetBundle)]
/// struct Monster {
///     position: Position,
///     health: Health,
/// }
///
/// # let mut world = World::new();
/// # world.component::<Position>();
/// # world.component::<Health>();
/// let monster = world.spawn(Monster { position: Position(4.0), health: Health(30) })?;
/// assert!(world.has::<Health>(monster));
/// # Ok::<(), revenant::WorldError>(())
/// ```
pub trait Bundle: Send + Sync + 'static + sealed::Bundle {}

pub(crate) mod sealed {
    use super::{Checker, Entity, World, WorldError};

    /// What the world does with a bundle.
    #[doc(hidden)]
    pub trait Bundle {
        /// A hash of the component types.
        const KIND: u16;
        fn check(&self, checker: &mut Checker<'_>) -> Result<(), WorldError>;
        /// Whether every type in it is tagged `Local`.
        fn is_local(&self, world: &World) -> bool;
        fn put(self, world: &mut World, entity: Entity);
        fn remove_from(world: &mut World, entity: Entity);
    }
}

impl<T: Component> Bundle for T {}

impl<T: Component> sealed::Bundle for T {
    const KIND: u16 = T::NAME_HASH;

    fn check(&self, checker: &mut Checker<'_>) -> Result<(), WorldError> {
        checker.check(self)
    }

    fn is_local(&self, world: &World) -> bool {
        world.column_of::<T>().is_some_and(|column| world.components.is_local(column))
    }

    fn put(self, world: &mut World, entity: Entity) {
        world.put(entity, self);
    }

    fn remove_from(world: &mut World, entity: Entity) {
        world.remove::<T>(entity);
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($head:ident $($tail:ident)*) => { tuples!(@one $head $($tail)*); tuples!($($tail)*); };
    (@one $($part:ident)*) => {
        impl<$($part: Bundle),*> Bundle for ($($part,)*) {}

        #[allow(non_snake_case, unused_variables)]
        impl<$($part: Bundle),*> sealed::Bundle for ($($part,)*) {
            const KIND: u16 = 0u16 $(.wrapping_add($part::KIND))*;

            fn check(&self, checker: &mut Checker<'_>) -> Result<(), WorldError> {
                let ($($part,)*) = self;
                $($part.check(checker)?;)*
                Ok(())
            }

            fn is_local(&self, world: &World) -> bool {
                let ($($part,)*) = self;
                true $(&& $part.is_local(world))*
            }

            fn put(self, world: &mut World, entity: Entity) {
                let ($($part,)*) = self;
                $($part.put(world, entity);)*
            }

            fn remove_from(world: &mut World, entity: Entity) {
                $($part::remove_from(world, entity);)*
            }
        }
    };
}
tuples!(A B C D E F G H I J K L);
