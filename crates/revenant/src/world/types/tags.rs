//! Registering types, and the tags that say who gets a component.

use std::{marker::PhantomData, sync::Arc};

use super::registry::{Audience, ColumnId, ComponentInfo, PayloadClass};
use crate::{
    id::{Entity, RangeId},
    schema::{Component, Net},
    world::{World, WorldError, storage::journal::HistoryMode},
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

fn tag_name(audience: Audience) -> &'static str {
    match audience {
        Audience::NoOne => "untagged",
        Audience::Everyone => "Replicated",
        Audience::Controller => "ControllerOnly",
        Audience::Local => "Local",
    }
}

/// A registered component type, which is an entity that can be tagged.
#[derive(Debug)]
pub struct ComponentEntry<'w, T> {
    world: &'w mut World,
    column: ColumnId,
    component: PhantomData<T>,
}

impl<T: Component> ComponentEntry<'_, T> {
    /// The entity that stands for the type. It differs between machines.
    pub fn entity(&self) -> Entity {
        self.world.registry.info(self.column).entity
    }

    /// Whether the type has the tag.
    pub fn has<G: Tag>(&self) -> bool {
        self.world.registry.info(self.column).audience == AUDIENCES[G::KIND]
    }

    /// Adds a tag. A type has at most one, and it is fixed once an Authority or Owner exists.
    pub fn add<G: Tag>(self) -> Result<Self, WorldError> {
        let (info, wanted) = (self.world.registry.info(self.column), AUDIENCES[G::KIND]);
        if info.audience != wanted {
            if info.audience != Audience::NoOne {
                let (has, wanted) = (tag_name(info.audience), tag_name(wanted));
                return Err(WorldError::TagClash { name: info.name.clone(), has, wanted });
            }
            self.world.check_unsealed(&info.name)?;
            self.check_unused::<G>("Local")?;
            self.world.set_audience::<G>(self.column, wanted);
        }
        Ok(self)
    }

    /// Takes a tag off again, which is an error once an Authority or Owner exists.
    pub fn remove<G: Tag>(self) -> Result<Self, WorldError> {
        if self.has::<G>() {
            let name = &self.world.registry.info(self.column).name;
            if T::LOCAL {
                let (name, has, wanted) = (name.clone(), "declared `#[net(local)]`", "otherwise");
                return Err(WorldError::TagClash { name, has, wanted });
            }
            self.world.check_unsealed(name)?;
            self.check_unused::<G>("otherwise")?;
            self.world.set_audience::<G>(self.column, Audience::NoOne);
        }
        Ok(self)
    }

    /// `Local` values are kept in another way, so that tag cannot change under them.
    fn check_unused<G: Tag>(&self, wanted: &'static str) -> Result<(), WorldError> {
        let in_use = self.world.column::<T>().is_some_and(|column| column.iter().next().is_some());
        if in_use && AUDIENCES[G::KIND] == Audience::Local {
            let name = self.world.registry.info(self.column).name.clone();
            return Err(WorldError::TagClash { name, has: "on an entity already", wanted });
        }
        Ok(())
    }
}

impl World {
    /// Registers a component type, if it is new, and returns it for tagging.
    ///
    /// # Panics
    /// If the world already has 1,023 component types.
    pub fn component<T: Component>(&mut self) -> ComponentEntry<'_, T> {
        let column = self.registry.column_of::<T>().unwrap_or_else(|| self.add_column::<T>());
        ComponentEntry { world: self, column, component: PhantomData }
    }

    /// Registers a type that `step` may [emit](crate::Step::emit).
    pub fn event<T: Net>(&mut self) -> Result<(), WorldError> {
        self.add_payload::<T>(PayloadClass::Event)
    }

    /// Registers a type that an Owner may send as a [command](crate::Owner::command).
    pub fn command<T: Net>(&mut self) -> Result<(), WorldError> {
        self.add_payload::<T>(PayloadClass::Command)
    }

    /// Registers a type that either side may send as a message.
    pub fn message<T: Net>(&mut self) -> Result<(), WorldError> {
        self.add_payload::<T>(PayloadClass::Message)
    }

    /// The name of the component type that `component` stands for.
    pub fn component_name(&self, component: Entity) -> Option<&str> {
        let info = self.registry.components.iter().find(|info| info.entity == component)?;
        Some(&info.name)
    }

    fn add_payload<T: Net>(&mut self, class: PayloadClass) -> Result<(), WorldError> {
        if self.registry.payload_of::<T>(class).is_err() {
            self.check_unsealed(std::any::type_name::<T>())?;
            Arc::make_mut(&mut self.registry).add_payload::<T>(class);
        }
        Ok(())
    }

    pub(in crate::world) fn check_unsealed(&self, name: &str) -> Result<(), WorldError> {
        if self.sealed { Err(WorldError::Sealed(name.to_owned())) } else { Ok(()) }
    }

    fn add_column<T: Component>(&mut self) -> ColumnId {
        let column = self.unrecorded(|world| {
            let entity = world.ids.lock().take(RangeId::COMPONENTS);
            let entity = entity.expect("a world holds at most 1,023 component types");
            world.begin_life(entity, 0);
            world.columns.add::<T>();
            Arc::make_mut(&mut world.registry).add_component(ComponentInfo::of::<T>(entity))
        });
        if T::LOCAL {
            self.set_audience::<Local>(column, Audience::Local);
        }
        column
    }

    fn set_audience<G: Tag>(&mut self, column: ColumnId, audience: Audience) {
        self.unrecorded(|world| {
            let info = &mut Arc::make_mut(&mut world.registry).components[column.0 as usize];
            info.audience = audience;
            world.has_locals |= audience == Audience::Local;
            let index = info.entity.index();
            match world.column_mut::<G>() {
                Some(tags) if audience == Audience::NoOne => drop(tags.remove(index)),
                Some(tags) => tags.put(index, G::default()),
                None => {}
            }
        });
    }

    /// Registration is no part of any frame, so a rollback must not undo it.
    fn unrecorded<R>(&mut self, change: impl FnOnce(&mut Self) -> R) -> R {
        let (epoch, recording) = (self.epoch, self.recording);
        self.begin(epoch, HistoryMode::Off);
        let result = change(self);
        self.begin(epoch, recording);
        result
    }
}
