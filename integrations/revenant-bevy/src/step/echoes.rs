//! Which queries pass over Echoes. A query takes the world's default filters as it is first used, and keeps them.

use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use bevy_ecs::{
    entity_disabling::DefaultQueryFilters,
    prelude::*,
    system::{StaticSystemParam, SystemParam, SystemParamItem},
};

use super::Echo;

/// Has the queries that are first used from now on find Echoes, or pass over them. Returns the filters so far.
pub(super) fn set_filters(world: &mut World, finds_echoes: bool) -> DefaultQueryFilters {
    let echo = world.register_component::<Echo>();
    let mut filters = DefaultQueryFilters::empty();
    for id in world.resource::<DefaultQueryFilters>().disabling_ids().filter(|&id| id != echo) {
        filters.register_disabling_component(id);
    }
    if !finds_echoes {
        filters.register_disabling_component(echo);
    }
    std::mem::replace(&mut *world.resource_mut::<DefaultQueryFilters>(), filters)
}

/// A system parameter whose queries find each [`Echo`] too. It is for one that is not yours to add `Allow<Echo>` to,
/// such as avian's `SpatialQuery` or `MoveAndSlide`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # #[derive(Component)] struct Player;
/// use revenant_bevy::step::WithEchoes;
///
/// fn count(predicted: Query<&Player>, all: WithEchoes<Query<&Player>>) {
///     assert!(predicted.iter().count() <= all.iter().count());
/// }
/// # bevy_ecs::system::assert_is_system(count);
/// ```
#[derive(SystemParam)]
pub struct WithEchoes<'w, 's, P: SystemParam + 'static> {
    // Bevy sets these up in order.
    _before: Local<'s, Lifted>,
    param: StaticSystemParam<'w, 's, P>,
    _after: Local<'s, Restored>,
}

/// The filters that [`Lifted`] has replaced, with the innermost last.
#[derive(Resource, Default)]
struct Replaced(Vec<DefaultQueryFilters>);

struct Lifted;

impl FromWorld for Lifted {
    fn from_world(world: &mut World) -> Self {
        let replaced = set_filters(world, true);
        world.get_resource_or_init::<Replaced>().0.push(replaced);
        Self
    }
}

struct Restored;

impl FromWorld for Restored {
    fn from_world(world: &mut World) -> Self {
        if let Some(filters) = world.resource_mut::<Replaced>().0.pop() {
            *world.resource_mut::<DefaultQueryFilters>() = filters;
        }
        Self
    }
}

impl<'w, 's, P: SystemParam> Deref for WithEchoes<'w, 's, P> {
    type Target = SystemParamItem<'w, 's, P>;

    fn deref(&self) -> &Self::Target {
        &self.param
    }
}

impl<P: SystemParam> DerefMut for WithEchoes<'_, '_, P> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.param
    }
}

impl<P: SystemParam> fmt::Debug for WithEchoes<'_, '_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WithEchoes")
    }
}
