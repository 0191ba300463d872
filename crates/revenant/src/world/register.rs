//! Registering types and tagging them. No rollback undoes either.

use std::{any::type_name, marker::PhantomData, sync::Arc};

use super::{
    World,
    error::WorldError,
    picture::Drawn,
    storage::Derived,
    types::{
        AttachedTo, Audience, ChildOf, ColumnId, ControlledBy, ControllerOnly, Hidden, InRooms,
        Local, PayloadClass, PredictedByAll, Replicated, Tag, VisibleTo, Warning, audience_of,
        is_always_sent, tag_name,
    },
};
use crate::{
    id::{Entity, RangeId},
    schema::{Component, Hints, Net, RuntimeType},
};

/// A registered component type, which is an entity that can be tagged.
#[derive(Debug)]
pub struct ComponentEntry<'w, T> {
    world: &'w mut World,
    pub(super) column: ColumnId,
    /// Whether the type is declared `#[net(local)]`.
    is_always_local: bool,
    component: PhantomData<T>,
}

impl<'w> ComponentEntry<'w, RuntimeType> {
    pub(super) fn described(world: &'w mut World, column: ColumnId) -> Self {
        // Whether a Rust type may stop being `Local` is not known here.
        let is_always_local = world.components.is_local(column);
        Self { world, column, is_always_local, component: PhantomData }
    }
}

impl<T> ComponentEntry<'_, T> {
    /// The entity that stands for the type. It differs between machines.
    pub fn entity(&self) -> Entity {
        self.world.registry.info(self.column).entity
    }

    /// Whether the type has the tag.
    pub fn has<G: Tag>(&self) -> bool {
        self.world.registry.info(self.column).audience == audience_of::<G>()
    }

    /// Adds a tag. A type has at most one, and it is fixed once an Authority or Owner exists.
    pub fn add<G: Tag>(self) -> Result<Self, WorldError> {
        let info = self.world.registry.info(self.column);
        let wanted = audience_of::<G>();
        if info.audience != wanted {
            if info.audience != Audience::NoOne {
                return Err(WorldError::TagClash {
                    name: info.name.clone(),
                    has: tag_name(info.audience),
                    wanted: tag_name(wanted),
                });
            }
            if info.is_packed() && wanted == Audience::Local {
                let has = "described at run time";
                return Err(WorldError::TagClash { name: info.name.clone(), has, wanted: "Local" });
            }
            if info.is_unsent && wanted != Audience::Local {
                let has = "declared `#[net(unsent)]`";
                return Err(WorldError::TagClash {
                    name: info.name.clone(),
                    has,
                    wanted: tag_name(wanted),
                });
            }
            self.world.management.check_unsealed(&info.name)?;
            self.check_unused::<G>("Local")?;
            self.world.set_audience::<G>(self.column, wanted);
        }
        Ok(self)
    }

    /// Takes a tag off again, which is an error once an Authority or Owner exists.
    pub fn remove<G: Tag>(self) -> Result<Self, WorldError> {
        if self.has::<G>() {
            let name = &self.world.registry.info(self.column).name;
            if self.world.registry.info(self.column).viewers.is_some() {
                return Err(WorldError::TagClash {
                    name: name.clone(),
                    has: "restricted",
                    wanted: "otherwise",
                });
            }
            if self.is_always_local {
                return Err(WorldError::TagClash {
                    name: name.clone(),
                    has: "declared `#[net(local)]`",
                    wanted: "otherwise",
                });
            }
            self.world.management.check_unsealed(name)?;
            self.check_unused::<G>("otherwise")?;
            self.world.set_audience::<G>(self.column, Audience::NoOne);
        }
        Ok(self)
    }

    /// `Local` values are kept in another way, so that tag cannot change under them.
    fn check_unused<G: Tag>(&self, wanted: &'static str) -> Result<(), WorldError> {
        let in_use = self.world.any_column(self.column).next_present(0).is_some();
        if in_use && audience_of::<G>() == Audience::Local {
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
        ComponentEntry { world: self, column, is_always_local: T::LOCAL, component: PhantomData }
    }

    /// Registers `T` as the value of a Construct. It is replicated, and no entity can have it.
    pub fn construct<T: Component>(&mut self) -> Result<(), WorldError> {
        let known = self.registry.column_of::<T>();
        if !known.is_some_and(|column| self.registry.info(column).construct) {
            self.management.check_unsealed(type_name::<T>())?;
            let column = self.component::<T>().add::<Replicated>()?.column;
            self.make_construct(column)?;
        }
        Ok(())
    }

    pub(super) fn make_construct(&mut self, column: ColumnId) -> Result<(), WorldError> {
        let info = self.registry.info(column);
        if info.viewers.is_some() {
            return Err(WorldError::TagClash {
                name: info.name.clone(),
                has: "restricted",
                wanted: "as a Construct",
            });
        }
        Arc::make_mut(&mut self.registry).set_construct(column);
        Ok(())
    }

    /// Registers `T` as a component that is sent only to some of those who see its entity: to whom the
    /// entity's [`VisibleTo<T>`] names, or without one to its controller.
    ///
    /// No one else is sent anything of it, not even when it changes. The Authority encodes it once for each viewer,
    /// where it encodes a public value once for all.
    pub fn restrict<T: Component>(&mut self) -> Result<(), WorldError> {
        if self.column_of::<T>().is_some_and(|column| self.registry.info(column).viewers.is_some())
        {
            return Ok(());
        }
        self.management.check_unsealed(type_name::<T>())?;
        let column = self.component::<T>().add::<Replicated>()?.column;
        self.check_restrictable(column)?;
        let viewers = self.component::<VisibleTo<T>>().column;
        Arc::make_mut(&mut self.registry).set_viewers(column, viewers);
        Ok(())
    }

    pub(super) fn check_restrictable(&self, column: ColumnId) -> Result<(), WorldError> {
        let info = self.registry.info(column);
        if info.construct {
            return Err(WorldError::TagClash {
                name: info.name.clone(),
                has: "a Construct",
                wanted: "as restricted",
            });
        }
        Ok(())
    }

    /// The warnings that have come since the last call. An Authority or Owner takes them itself, and
    /// reports them as notices.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        self.registry.warnings.take()
    }

    /// Says where the `T` of an entity that is [`AttachedTo`] another is drawn.
    ///
    /// `place` gets the rider and its vehicle, each as it is drawn, and returns what to draw in
    /// place of the rider's own `T`. With `None`, or a vehicle that is not shown, that is left as it
    /// is. [`Step::seen`](crate::Step::seen) calls it too, so it must be deterministic.
    ///
    /// ```
    /// # use revenant::{AttachedTo, Component, Replicated, World};
    /// #[derive(Component, Clone)]
    /// struct Position(#[net(lerp)] f32);
    /// #[derive(Component, Clone)]
    /// struct SeatOffset(f32);
    ///
    /// # let mut world = World::new();
    /// world.component::<Position>().add::<Replicated>()?;
    /// world.component::<SeatOffset>().add::<Replicated>()?;
    /// world.attachment(|rider, vehicle| {
    ///     Some(Position(vehicle.get::<Position>()?.0 + rider.get::<SeatOffset>()?.0))
    /// })?;
    ///
    /// let car = world.spawn(Position(0.0))?;
    /// let gunner = world.spawn((Position(-1.0), SeatOffset(-1.0), AttachedTo(car)))?;
    /// # Ok::<(), revenant::WorldError>(())
    /// ```
    pub fn attachment<T: Component>(
        &mut self,
        place: fn(Drawn<'_>, Drawn<'_>) -> Option<T>,
    ) -> Result<(), WorldError> {
        self.management.check_unsealed(type_name::<T>())?;
        self.component::<AttachedTo>();
        let column = self.component::<T>().column;
        self.drawing.set_placement(column, place);
        Ok(())
    }

    /// Registers a type that `step` may [emit](crate::Step::emit).
    pub fn event<T: Net>(&mut self) -> Result<(), WorldError> {
        self.add_payload::<T>(PayloadClass::Event)
    }

    /// Registers a type that an Owner may send as a [command](crate::Owner::command).
    pub fn command<T: Net>(&mut self) -> Result<(), WorldError> {
        self.add_payload::<T>(PayloadClass::Command)
    }

    /// Registers a type that the server loop may give as a [command](crate::Authority::command).
    ///
    /// It is never sent, so no Owner can give one, and Owners need not have registered it.
    pub fn authority_command<T: Net>(&mut self) -> Result<(), WorldError> {
        // A recording tells these types apart by name.
        let name = T::shape(Hints::NONE).name();
        if self.registry.authority_commands().any(|(_, info)| info.name == name && !info.is::<T>())
        {
            return Err(WorldError::NameClash(name));
        }
        self.add_payload::<T>(PayloadClass::AuthorityCommand)
    }

    /// Registers a type that either side may send as a message.
    pub fn message<T: Net>(&mut self) -> Result<(), WorldError> {
        self.add_payload::<T>(PayloadClass::Message)
    }

    /// The name of the component type that `component` stands for.
    pub fn component_name(&self, component: Entity) -> Option<&str> {
        let (_, info) = self.registry.columns().find(|(_, info)| info.entity == component)?;
        Some(&info.name)
    }

    pub(super) fn add_payload<T: Net>(&mut self, class: PayloadClass) -> Result<(), WorldError> {
        if self.registry.payload_of::<T>(class).is_err() {
            self.management.check_unsealed(type_name::<T>())?;
            Arc::make_mut(&mut self.registry).add_payload::<T>(class);
        }
        Ok(())
    }

    pub(super) fn add_built_ins(&mut self) -> Result<(), WorldError> {
        self.component::<Replicated>();
        self.component::<ControllerOnly>();
        self.component::<Local>();
        self.component::<Hidden>();
        self.component::<InRooms>();
        self.component::<ControlledBy>().add::<Replicated>()?;
        self.component::<PredictedByAll>().add::<Replicated>()?;
        self.component::<ChildOf>().add::<Replicated>()?;
        if let Some(parents) = self.column_mut::<ChildOf>() {
            parents.keep_links(|parent| parent.0);
        }
        Ok(())
    }

    fn add_column<T: Component>(&mut self) -> ColumnId {
        let column = self.without_history(|world| {
            let entity = world.ids.lock().take(RangeId::COMPONENTS);
            let entity = entity.expect("a world holds at most 1,023 component types");
            world.begin_life(entity, 0, None);
            let stored = world.components.add::<T>();
            let column = Arc::make_mut(&mut world.registry).add_component::<T>(entity);
            debug_assert_eq!(stored, column, "the registry and the storage number columns alike");
            column
        });
        self.drawing.add_column(Derived::<T>::CODEC);
        if T::LOCAL {
            self.set_audience::<Local>(column, Audience::Local);
        } else if is_always_sent::<T>() && !self.management.is_sealed() {
            self.set_audience::<Replicated>(column, Audience::Everyone);
        }
        column
    }

    fn set_audience<G: Tag>(&mut self, column: ColumnId, audience: Audience) {
        self.without_history(|world| {
            Arc::make_mut(&mut world.registry).set_audience(column, audience);
            world.components.set_local(column, audience == Audience::Local);
            // The type's entity carries the tag as a component, so that a query can find it.
            let index = world.registry.info(column).entity.index();
            let Some(tags) = world.column_mut::<G>() else { return };
            if audience == Audience::NoOne {
                tags.remove(index);
            } else {
                tags.put(index, G::default());
            }
        });
    }
}
