//! One component or a tuple of them, as `spawn` and `insert` take them.

use std::any::{TypeId, type_name};

use crate::{
    id::Entity,
    schema::{Component, Hints, Precision, encode_into},
    world::{
        ControllerOnly, Local, Replicated, World, WorldError,
        storage::encoded::Encoded,
        types::registry::{Audience, Registry},
    },
};

/// A component, or a tuple of up to twelve bundles.
pub trait Bundle: Send + Sync + 'static + sealed::Bundle {}

pub(crate) mod sealed {
    use super::{Checker, Entity, World, WorldError};

    pub trait Bundle {
        /// A hash of the component types.
        const KIND: u16;
        fn check(&self, checker: &mut Checker<'_>) -> Result<(), WorldError>;
        /// Whether every type in it is tagged `Local`.
        fn is_local(&self, world: &World) -> bool;
        fn put(self, world: &mut World, entity: Entity);
    }
}

/// Decides whether values may go into a world, before any of them does.
pub struct Checker<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) scratch: &'a mut Encoded,
    pub(crate) in_step: bool,
    pub(crate) construct: bool,
}

/// A tag mirrors what the registry says of a type, so only the registry writes it.
#[inline]
pub(in crate::world) fn refuse_tag<T: Component>() -> Result<(), WorldError> {
    let tags = [TypeId::of::<Replicated>(), TypeId::of::<ControllerOnly>(), TypeId::of::<Local>()];
    if tags.contains(&TypeId::of::<T>()) {
        return Err(WorldError::TagAsComponent(T::shape(Hints::NONE).name()));
    }
    Ok(())
}

impl<T: Component> Bundle for T {}

impl<T: Component> sealed::Bundle for T {
    const KIND: u16 = T::NAME_HASH;

    fn check(&self, checker: &mut Checker<'_>) -> Result<(), WorldError> {
        let call = if checker.construct { "construct" } else { "component" };
        let info = checker.registry.info(checker.registry.require::<T>(call)?);
        refuse_tag::<T>()?;
        if info.construct != checker.construct {
            return Err(WorldError::Unregistered { name: type_name::<T>(), call });
        }
        if checker.in_step && info.audience == Audience::Local {
            return Err(WorldError::LocalInStep(info.name.clone()));
        }
        // A type with lanes has a fixed size, so it is within every limit.
        if T::LANES.is_none() && info.is_sent() {
            checker.scratch.clear();
            let Encoded { bytes, references } = checker.scratch;
            encode_into(self, Precision::Exact, bytes, references)?;
        }
        Ok(())
    }

    fn is_local(&self, world: &World) -> bool {
        world.column_of::<T>().is_some_and(|column| world.is_local(column))
    }

    fn put(self, world: &mut World, entity: Entity) {
        world.put(entity, self);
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
        }
    };
}
tuples!(A B C D E F G H I J K L);
