//! Everything that a world holds, the dead among it, for tools that know none of its types.

use serde_json::{Map, Value};

use super::World;
use crate::{
    bits::{bit_of, page_of},
    id::{COMPONENTS, Entity, is_construct},
    schema::Component,
};

/// An entity or Construct whose values a world holds: it is alive, or dead and not yet released.
///
/// This is for inspectors. What is held depends on the horizon, so `step` is shown nothing.
#[derive(Clone, Copy, Debug)]
pub struct Resident<'a> {
    world: &'a World,
    id: Entity,
}

impl<'a> Resident<'a> {
    /// Its id.
    pub fn id(self) -> Entity {
        self.id
    }

    /// Whether it is alive. If it is not, its values are those that it died with.
    pub fn is_alive(self) -> bool {
        self.world.lives.is_alive(self.id)
    }

    /// Whether it is a Construct and no entity.
    pub fn is_construct(self) -> bool {
        is_construct(self.id.index())
    }

    /// One of its components.
    pub fn get<T: Component>(self) -> Option<&'a T> {
        self.world.column::<T>()?.get(self.id.index())
    }

    /// The names of its components. `Local` ones are left out.
    pub fn component_names(self) -> impl Iterator<Item = &'a str> {
        let world = self.world;
        let index = self.id.index();
        let columns = world.rolled_back_columns().filter(move |(column, _)| {
            world.any_column(*column).present(page_of(index)) & bit_of(index) != 0
        });
        columns.map(|(_, info)| info.name.as_str())
    }

    /// Its components as JSON, by name. `Local` ones are left out.
    pub fn to_json(self) -> Map<String, Value> {
        self.world.json_at(self.id.index(), None)
    }
}

impl World {
    /// The living entities and Constructs in id order, and then the dead that are still held.
    pub fn residents(&self) -> impl Iterator<Item = Resident<'_>> {
        let shown = |id: &Entity| !COMPONENTS.contains(&id.index()) && !self.position.in_step();
        self.lives.holders().filter(shown).map(|id| Resident { world: self, id })
    }

    /// The entity or Construct with this id, if its values are held.
    pub fn resident(&self, id: Entity) -> Option<Resident<'_>> {
        let held = self.lives.holder(id.index()) == Some(id) && !self.position.in_step();
        held.then_some(Resident { world: self, id })
    }
}
