//! What a reference to an entity is on the wire, and what it is in flecs.
//!
//! A local entity's id means nothing on another machine, so it never leaves this one, and an id from
//! the network never comes to name a local entity.

use std::collections::BTreeMap;

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, Net};

use crate::ids::{from_flecs, is_local, is_replicated_index, networked, to_flecs};

/// The drafts of one frame's spawns, each with the id that it has been given.
pub(crate) type Drafts = BTreeMap<Entity, Id>;

/// The id that is sent for a reference to `target`.
pub(crate) fn outgoing(
    world: &World,
    net: &revenant::World,
    drafts: &Drafts,
    target: Entity,
) -> Id {
    let id = from_flecs(target);
    match drafts.get(&target) {
        Some(&born) => born,
        None if networked(world, id).is_some() => id,
        // An Owner knows of an Echo before its view shows it.
        None if net.is_alive(id) && !is_local(world, target) => id,
        None => Id::NONE,
    }
}

/// The id that a reference is compared by, to find whether flecs has a received value already.
pub(crate) fn held(world: &World, target: Entity) -> Id {
    if is_local(world, target) { Id::NONE } else { from_flecs(target) }
}

/// What a reference that is `held` becomes when `sent` arrives for it.
pub(crate) fn incoming(world: &World, held: Entity, sent: Id) -> Entity {
    if is_replicated_index(sent.index()) && !is_local(world, to_flecs(sent)) {
        to_flecs(sent)
    } else if is_local(world, held) {
        // A rollback must not clear what was only sent as none.
        held
    } else {
        Entity::null()
    }
}

/// Has each reference to a draft name the entity that it has become.
pub(crate) fn resolve_drafts(value: &mut impl Net, drafts: &Drafts) {
    value.visit_references(&mut |id| *id = drafts.get(&to_flecs(*id)).copied().unwrap_or(*id));
}
