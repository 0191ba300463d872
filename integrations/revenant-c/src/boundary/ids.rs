//! The ids of entities and Owners, and lists of them.

use revenant::{Entity, OwnerId};

use crate::boundary::{
    failure::{Failure, Outcome, RV_ERROR_NO_ENTITY, RV_OK, guard, rv_result},
    pointers::Out,
};

/// An entity or a Construct: its index in the low 32 bits, and its version in the next 16, as in
/// flecs. Zero is none.
pub type rv_entity = u64;

/// A player or a spectator: its seat in the low 16 bits, and in the high 16 how many had that seat before.
pub type rv_owner_id = u32;

/// The id that no Owner has.
pub const RV_NO_OWNER: rv_owner_id = 0xffff_ffff;

/// A list that the library has filled in. It is yours, to pass to `rv_entities_free`.
#[repr(C)]
pub struct rv_entities {
    /// The first element.
    pub ids: *mut rv_entity,
    /// How many there are.
    pub count: usize,
}

impl rv_entities {
    pub(crate) fn of_numbers(numbers: impl IntoIterator<Item = u64>) -> Self {
        let ids = Box::into_raw(Box::<[u64]>::from_iter(numbers));
        Self { ids: ids.cast(), count: ids.len() }
    }

    pub(crate) fn of(entities: impl IntoIterator<Item = Entity>) -> Self {
        Self::of_numbers(entities.into_iter().map(Entity::to_bits))
    }
}

/// Frees a list and leaves it empty. Freeing an empty one does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_entities_free(list: *mut rv_entities) -> rv_result {
    guard(|| {
        let list = Out::new(list, "list")?;
        let rv_entities { ids, count } = list.read();
        if !ids.is_null() {
            // SAFETY: a list that is not empty comes from `of_numbers`.
            drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(ids, count)));
        }
        list.put(rv_entities { ids: std::ptr::null_mut(), count: 0 });
        Ok(RV_OK)
    })
}

pub(crate) fn entity_of(bits: rv_entity) -> Outcome<Entity> {
    let no_id = || {
        Failure::new(
            RV_ERROR_NO_ENTITY,
            format!("{bits:#x} is no entity id: it has more than 48 bits"),
        )
    };
    Entity::from_bits(bits).ok_or_else(no_id)
}

pub(crate) fn owner_of(id: rv_owner_id) -> OwnerId {
    OwnerId::new(id as u16, (id >> 16) as u16)
}

pub(crate) fn id_of(owner: OwnerId) -> rv_owner_id {
    u32::from(owner.seat()) | u32::from(owner.generation()) << 16
}
