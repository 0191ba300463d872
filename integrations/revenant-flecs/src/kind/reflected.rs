//! Tags, and components that are known only through flecs' reflection.

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, schema::Shape};

use super::{
    Kind, Unfinished, Writes,
    runtime::{Packing, Runtime, unsendable, wire_name},
    shape::reflect,
};
use crate::{
    Error,
    hints::Frequent,
    raw::{Layout, data_type},
    references::{held, incoming},
};

pub(super) fn kind(component: EntityView<'_>) -> Result<Kind, Error> {
    let (id, name) = (*component.id(), wire_name(component)?);
    if id == flecs::Disabled::ID {
        return Err(unsendable(component, "the bridge uses it for entities that have vanished"));
    }
    if data_type(&component.world(), id).is_none() {
        let runtime = Runtime::of(component, Shape::record(&name, []))?;
        return Ok(runtime.into_kind(component, id, Writes::None, Reflected { id, layout: None }));
    }
    let (layout, shape) = reflect(component)?;
    let writes = Writes::of_data(component, component.has(Frequent::id()));
    let packing = Reflected { id, layout: Some(layout) };
    Ok(Runtime::of(component, shape)?.into_kind(component, id, writes, packing))
}

struct Reflected {
    id: u64,
    /// A tag has none.
    layout: Option<Layout>,
}

impl Packing for Reflected {
    fn pack(&self, entity: EntityView<'_>, refer: &dyn Fn(Entity) -> Id) -> Option<Vec<u8>> {
        let mut packed = Vec::new();
        let has = match &self.layout {
            Some(layout) => layout.pack(entity, self.id, refer, &mut packed),
            None => entity.has(self.id),
        };
        has.then_some(packed)
    }

    fn unpack(&self, entity: EntityView<'_>, packed: Option<&[u8]>) -> Result<(), Unfinished> {
        match (packed, &self.layout) {
            (None, _) => _ = entity.remove(self.id),
            (Some(_), None) => _ = entity.add(self.id),
            (Some(packed), Some(layout)) => set_if_new(entity, self.id, layout, packed),
        }
        Ok(())
    }
}

/// Sets a value unless the entity has it already, so that observers see only real changes.
pub(super) fn set_if_new(entity: EntityView<'_>, id: u64, layout: &Layout, packed: &[u8]) {
    let (world, mut present) = (entity.world(), Vec::with_capacity(packed.len()));
    let has = layout.pack(entity, id, &|target| held(&world, target), &mut present);
    if !has || present != packed {
        layout.unpack(entity, id, &|held, sent| incoming(&world, held, sent), packed);
    }
}
