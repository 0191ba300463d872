//! Registering types that are described at run time.

use std::{any::TypeId, sync::Arc};

use crate::{
    id::RangeId,
    schema::{Hints, InputType, Net, Packed, RuntimeInput, RuntimeType, Shape, TypeKey},
    world::{
        World,
        error::WorldError,
        register::ComponentEntry,
        storage::Described,
        types::{ColumnId, PayloadClass, Replicated, Viewers},
    },
};

/// Each of these does for a [`RuntimeType`] what the call without `runtime_` does for a Rust type.
impl World {
    /// See [`World::component`]. The type can have any tag but `Local`.
    pub fn runtime_component(
        &mut self,
        described: &RuntimeType,
    ) -> Result<ComponentEntry<'_, RuntimeType>, WorldError> {
        let column = match self.registry.column_of_described(described) {
            Some(column) => column,
            None => self.add_described_column(described)?,
        };
        Ok(ComponentEntry::described(self, column))
    }

    /// See [`World::construct`].
    pub fn runtime_construct(&mut self, described: &RuntimeType) -> Result<(), WorldError> {
        let known = self.registry.column_of_described(described);
        if known.is_some_and(|column| self.registry.info(column).construct) {
            return Ok(());
        }
        self.management.check_unsealed(described.name())?;
        let column = self.runtime_component(described)?.add::<Replicated>()?.column;
        self.make_construct(column)
    }

    /// See [`World::restrict`]. It returns the type that stands for [`VisibleTo<T>`](crate::VisibleTo).
    ///
    /// That packs three `bool`s for everyone, the controller and spectators, then a list of rooms, and
    /// then a list of Owners, each a `u16` seat and a `u16` generation.
    pub fn runtime_restrict(&mut self, described: &RuntimeType) -> Result<RuntimeType, WorldError> {
        let name = format!("revenant::VisibleTo<{}>", described.name());
        let shape = Shape::record(&name, [("viewers", Viewers::shape(Hints::NONE))]);
        let visible_to = RuntimeType::new(shape).expect("viewers have a packed form");
        let known = self.registry.column_of_described(described);
        if known.is_none_or(|column| self.registry.info(column).viewers.is_none()) {
            self.management.check_unsealed(described.name())?;
            let column = self.runtime_component(described)?.add::<Replicated>()?.column;
            self.check_restrictable(column)?;
            let viewers = self.runtime_component(&visible_to)?.column;
            Arc::make_mut(&mut self.registry).set_viewers(column, viewers);
        }
        Ok(visible_to)
    }

    /// See [`World::event`].
    pub fn runtime_event(&mut self, described: &RuntimeType) -> Result<(), WorldError> {
        self.add_described_payload(PayloadClass::Event, described)
    }

    /// See [`World::command`].
    pub fn runtime_command(&mut self, described: &RuntimeType) -> Result<(), WorldError> {
        self.add_described_payload(PayloadClass::Command, described)
    }

    /// See [`World::authority_command`].
    pub fn runtime_authority_command(&mut self, described: &RuntimeType) -> Result<(), WorldError> {
        let mut known = self.registry.authority_commands();
        if known.any(|(_, info)| info.name == described.name() && info.key() != described.key()) {
            return Err(WorldError::NameClash(described.name().to_owned()));
        }
        drop(known);
        self.add_described_payload(PayloadClass::AuthorityCommand, described)
    }

    /// See [`World::message`].
    pub fn runtime_message(&mut self, described: &RuntimeType) -> Result<(), WorldError> {
        self.add_described_payload(PayloadClass::Message, described)
    }

    /// Describes the input of a game whose [`Input`](crate::Game::Input) is a [`RuntimeInput`].
    pub fn runtime_input(&mut self, described: &RuntimeType) -> Result<(), WorldError> {
        self.management.check_unsealed(described.name())?;
        Arc::make_mut(&mut self.registry).input = InputType(Some(described.clone()));
        Ok(())
    }

    /// The shape of a game's input, once the game has registered its types.
    pub(crate) fn input_shape<I: Net>(&self) -> Result<Shape, WorldError> {
        if self.registry.input.0.is_some() && TypeId::of::<I>() != TypeId::of::<RuntimeInput>() {
            return Err(WorldError::NotRuntimeInput);
        }
        Ok(self.registry.input.shape::<I>())
    }

    fn add_described_payload(
        &mut self,
        class: PayloadClass,
        described: &RuntimeType,
    ) -> Result<(), WorldError> {
        if self.registry.described_payload(class, described).is_err() {
            self.management.check_unsealed(described.name())?;
            Arc::make_mut(&mut self.registry).add_described_payload(class, described);
        }
        Ok(())
    }

    fn add_described_column(&mut self, described: &RuntimeType) -> Result<ColumnId, WorldError> {
        let name = described.name();
        // The column of a Rust type is made by that type.
        let TypeKey::Built(hash) = described.key() else {
            return Err(WorldError::Unregistered { name, call: "component" });
        };
        if self.registry.columns().any(|(_, info)| info.name == name) {
            return Err(WorldError::NameClash(name.to_owned()));
        }
        let column = self.without_history(|world| {
            let entity = world.ids.lock().take(RangeId::COMPONENTS).ok()?;
            world.begin_life(entity, 0, None);
            world.components.add_described(described);
            Some(Arc::make_mut(&mut world.registry).add_described(described, hash, entity))
        });
        let column = column.ok_or(WorldError::TooManyTypes)?;
        self.drawing.add_column(Described::<Packed>::new(described));
        Ok(column)
    }
}
