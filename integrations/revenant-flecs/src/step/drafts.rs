//! The entities that systems spawn, from their drafts.
//!
//! flecs cannot change an id's version while systems run, and the order in which it runs them over
//! entities differs between worlds. So a system fills in a local draft, and ids are given out
//! afterwards, in an order that depends only on what is sent of each draft.

use flecs_ecs::prelude::*;
use revenant::{ChildOf, Component as _, Entity as Id, OwnerId};

use crate::{
    bridge::Bridge,
    hierarchy::detach_children,
    ids::{LOCAL_IDS_FIRST, networked, to_flecs},
    names::rename,
    raw::{copy_component, type_of},
    references::{Drafts, outgoing},
    tags::Networked,
};

pub(super) struct Draft {
    pub(super) entity: Entity,
    /// Whose input it is spawned by.
    pub(super) owner: Option<OwnerId>,
}

pub(super) fn make(world: WorldRef<'_>) -> EntityView<'_> {
    EntityView::new_from(world, world.entity().id()).add(flecs::Disabled::ID)
}

/// What is sent of a draft: the hash and the bytes of each component, in order.
type Description = Vec<(u16, Vec<u8>)>;

/// The drafts that are still alive, in the order in which they get their ids, each with its kind.
pub(super) fn in_order(
    bridge: &Bridge,
    net: &revenant::World,
    drafts: Vec<Draft>,
) -> Vec<(Draft, u16)> {
    let alive = drafts.into_iter().filter(|draft| bridge.world.is_alive(draft.entity));
    let mut described = Vec::from_iter(alive.map(|draft| (Description::new(), draft)));
    // A reference to a draft is described by that draft's rank so far. Two that differ only in
    // what they refer to, such as the trails of two shots, come apart in a later round.
    let mut rank_count = 0;
    loop {
        let ranked = described.chunk_by(|(a, _), (b, _)| a == b);
        let count = ranked.clone().count();
        if count <= rank_count {
            break;
        }
        rank_count = count;
        let mut ranks = Drafts::new();
        for (alike, rank) in ranked.zip(LOCAL_IDS_FIRST..) {
            ranks.extend(alike.iter().map(|(_, draft)| (draft.entity, Id::new(rank, 0))));
        }
        for (description, draft) in &mut described {
            *description = describe(bridge, net, draft.entity, &ranks);
        }
        described.sort_by(|(a, _), (b, _)| a.cmp(b));
    }
    let with_kind = |(description, draft): (Description, Draft)| {
        (draft, description.iter().fold(0, |kind: u16, (hash, _)| kind.wrapping_add(*hash)))
    };
    described.into_iter().map(with_kind).collect()
}

fn describe(bridge: &Bridge, net: &revenant::World, draft: Entity, ranks: &Drafts) -> Description {
    let draft = bridge.world.entity_from_id(draft);
    let values = bridge.kinds.iter().filter_map(|kind| kind.copier.describe(draft, net, ranks));
    let mut description = Vec::from_iter(values);
    let parent = draft.parent().map(|parent| outgoing(&bridge.world, net, ranks, parent.id()));
    if let Some(parent) = parent.filter(|parent| !parent.is_none()) {
        description.push((ChildOf::NAME_HASH, parent.to_bits().to_le_bytes().into()));
    }
    description.sort();
    description
}

/// Gives a new entity all that its draft has and that is not replicated.
pub(super) fn copy_local_components(bridge: &Bridge, draft: Entity, id: Id, drafts: &Drafts) {
    let world = &bridge.world;
    let Some(entity) = networked(world, id).filter(|_| world.is_alive(draft)) else { return };
    let draft = world.entity_from_id(draft);
    for from in type_of(draft) {
        let view = IdView::new_from_id(world, from);
        if !view.is_pair() {
            let is_sent = bridge.kinds.iter().any(|kind| kind.term == from);
            if view.is_entity() && !is_sent && from != flecs::Disabled::ID {
                copy_component(draft, from, entity, from);
            }
            continue;
        }
        let (relationship, target) = (view.first_id().id(), view.second_id());
        let born = drafts.get(&target.id()).copied();
        let is_networked = born.is_some() || target.has(Networked::id());
        let is_sent = match *relationship {
            flecs::Identifier::ID => true,
            flecs::ChildOf::ID => is_networked,
            _ => bridge
                .kinds
                .iter()
                .any(|kind| kind.is_relationship() && kind.entity == relationship),
        };
        // A slot names a child of the draft. The entity's prefab gives it a child of its own.
        let mut line = std::iter::successors(target.parent(), |ancestor| ancestor.parent());
        let is_part = born.is_none() && line.any(|ancestor| ancestor.id() == draft.id());
        let target = born.map_or(target.id(), to_flecs);
        if !is_sent && !is_part && *target != 0 && world.is_alive(target) {
            copy_component(draft, from, entity, ecs_pair(*relationship, *target));
        }
    }
}

/// Deletes the drafts. Returns the names that they had, by the ids that they were given.
pub(super) fn discard(bridge: &Bridge, drafts: &Drafts) -> Vec<(Id, String)> {
    let (world, mut names) = (&bridge.world, Vec::new());
    for (&draft, &id) in drafts.iter().filter(|&(&draft, _)| world.is_alive(draft)) {
        let draft = world.entity_from_id(draft);
        names.extend(draft.get_name().map(|name| (id, name)));
        detach_children(draft);
        bridge.unlink(draft.id());
    }
    for &draft in drafts.keys() {
        // One draft may be the child of another.
        if world.is_alive(draft) {
            world.entity_from_id(draft).destruct();
        }
    }
    names
}

/// Gives an entity the name that it had in flecs alone. If another has taken it, it goes without.
pub(super) fn restore_local_name(entity: EntityView<'_>, name: &str) {
    if entity.get_name().is_none() {
        rename(entity, Some(name)).ok();
    }
}
