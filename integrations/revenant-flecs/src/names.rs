//! Names and paths. flecs aborts if two entities in one scope have one name, so none ever do.

use flecs_ecs::prelude::*;

use crate::{
    Error,
    ids::from_flecs,
    kind::Unfinished,
    raw::child_named,
    tags::{Networked, Simulated},
};

/// Gives an entity a name, or none. If it cannot have that name, it is left with none.
pub(crate) fn rename(entity: EntityView<'_>, name: Option<&str>) -> Result<(), Unfinished> {
    let present = entity.get_name();
    if present.as_deref() == name {
        return Ok(());
    }
    if present.is_some() {
        entity.remove_name();
    }
    let Some(name) = name else { return Ok(()) };
    let refuse = |problem| {
        Unfinished::Refused(Error::Name { entity: from_flecs(entity), name: name.into(), problem })
    };
    if name.is_empty() || name.starts_with('#') || name.contains('\0') {
        return Err(refuse("a name is not empty, has no zero byte, and does not start with `#`"));
    }
    let world = entity.world();
    if let Some(rival) = rival(&world, entity.parent().map(|parent| parent.id()), name) {
        // An entity is shown for a while after its successor has come.
        return Err(match rival.has(Networked::id()) {
            true => Unfinished::Waiting,
            false => refuse("a local entity with the same parent has it"),
        });
    }
    entity.set_name(name);
    Ok(())
}

/// Takes an entity's name away, if another has it in the scope that the entity is about to enter.
pub(crate) fn make_way(entity: EntityView<'_>, scope: Option<Entity>) {
    if entity.get_name().is_some_and(|name| rival(&entity.world(), scope, &name).is_some()) {
        entity.remove_name();
    }
}

/// The entity that has a name in a scope. One that has vanished gives its name up instead.
fn rival<'w>(world: &'w World, scope: Option<Entity>, name: &str) -> Option<EntityView<'w>> {
    let holder = world.entity_from_id(child_named(world, scope, name)?);
    let has_vanished = holder.has(Networked::id())
        && holder.has(flecs::Disabled::ID)
        && !holder.has(Simulated::id());
    if has_vanished {
        holder.remove_name();
    }
    (!has_vanished).then_some(holder)
}

/// The children of `instance` that have the name of a child of `prefab`.
pub(crate) fn namesakes(instance: EntityView<'_>, prefab: EntityView<'_>) -> Vec<Entity> {
    let (world, mut found) = (instance.world(), Vec::new());
    prefab.each_child(|part| {
        let name = part.get_name();
        found.extend(name.and_then(|name| child_named(&world, Some(instance.id()), &name)));
    });
    found
}

/// The names from the root down to an entity, with dots between them, unless one is missing. A dot
/// in a name follows a backslash.
pub(crate) fn path_of(entity: EntityView<'_>) -> Option<String> {
    let line = std::iter::successors(Some(entity), |entity| entity.parent());
    let names = line.map(|entity| Some(entity.get_name()?.replace('.', "\\.")));
    let mut names: Vec<String> = names.collect::<Option<_>>()?;
    names.reverse();
    Some(names.join("."))
}

/// The entity whose [`path_of`] is `path`.
pub(crate) fn look_up(world: &World, path: &str) -> Option<Entity> {
    let (mut scope, mut name) = (None, String::new());
    for part in path.split('.') {
        if let Some(start) = part.strip_suffix('\\') {
            name.extend([start, "."]);
        } else {
            name.push_str(part);
            scope = Some(child_named(world, scope, &std::mem::take(&mut name))?);
        }
    }
    scope.filter(|_| name.is_empty())
}
