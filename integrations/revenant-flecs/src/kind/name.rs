//! The names of entities, as a component.

use flecs_ecs::prelude::*;
use revenant::{
    Entity as Id, Net,
    schema::{Hints, Shape},
};

use super::{
    Kind, Unfinished, Writes,
    runtime::{Packing, Runtime},
};
use crate::{Error, names::rename};

pub(super) fn kind(name: EntityView<'_>) -> Result<Kind, Error> {
    let shape = Shape::record("flecs::Name", [("0", String::shape(Hints::NONE))]);
    let term = ecs_pair(flecs::Identifier::ID, flecs::Name::ID);
    Ok(Runtime::of(name, shape)?.into_kind(name, term, Writes::Tracked, Name))
}

struct Name;

impl Packing for Name {
    fn pack(&self, entity: EntityView<'_>, _: &dyn Fn(Entity) -> Id) -> Option<Vec<u8>> {
        let name = entity.get_name()?;
        Some([&(name.len() as u32).to_le_bytes(), name.as_bytes()].concat())
    }

    fn unpack(&self, entity: EntityView<'_>, packed: Option<&[u8]>) -> Result<(), Unfinished> {
        let name = packed.and_then(|packed| str::from_utf8(packed.get(size_of::<u32>()..)?).ok());
        rename(entity, name)
    }
}
