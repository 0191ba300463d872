//! The tags that say who gets a component. A type has at most one.

use std::any::TypeId;

use super::component::Audience;
use crate::{
    schema::{Component, Hints},
    world::error::WorldError,
};

/// A tag for a component: it goes to every Owner that sees the entity.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Replicated;

/// A tag for a component: it goes only to the Owner that the entity is
/// [`ControlledBy`](crate::world::ControlledBy).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ControllerOnly;

/// A tag for a component: it is never sent or rolled back, and `step` does not see it.
///
/// It outlasts its entity's death until that death is final, so a revived entity still has it.
/// `#[net(local)]` on the type adds this tag, and frees the type from needing `Clone`.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Local;

/// [`Replicated`], [`ControllerOnly`] or [`Local`].
pub trait Tag: Component + Default + sealed::Tag {}

mod sealed {
    pub trait Tag {
        const KIND: usize;
    }
}

const AUDIENCES: [Audience; 3] = [Audience::Everyone, Audience::Controller, Audience::Local];

macro_rules! tags {
    ($($tag:ident = $kind:literal),*) => {$(
        impl Tag for $tag {}
        impl sealed::Tag for $tag {
            const KIND: usize = $kind;
        }
    )*};
}
tags!(Replicated = 0, ControllerOnly = 1, Local = 2);

/// Who gets a component with the tag `G`.
pub(in crate::world) fn audience_of<G: Tag>() -> Audience {
    AUDIENCES[G::KIND]
}

pub(in crate::world) fn tag_name(audience: Audience) -> &'static str {
    match audience {
        Audience::NoOne => "untagged",
        Audience::Everyone => "Replicated",
        Audience::Controller => "ControllerOnly",
        Audience::Local => "Local",
    }
}

/// A tag mirrors what the registry says of a type, so only the registry writes it.
#[inline]
pub(in crate::world) fn refuse_tag<T: Component>() -> Result<(), WorldError> {
    if is_tag(TypeId::of::<T>()) {
        return Err(WorldError::TagAsComponent(T::shape(Hints::NONE).name()));
    }
    Ok(())
}

#[inline]
pub(in crate::world) fn is_tag(id: TypeId) -> bool {
    [TypeId::of::<Replicated>(), TypeId::of::<ControllerOnly>(), TypeId::of::<Local>()]
        .contains(&id)
}
