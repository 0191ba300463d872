//! Finding the entities whose drawn value may have changed, without looking at those at rest.

use std::{collections::BTreeMap, fmt, marker::PhantomData, vec::Drain};

use super::interpolation::View;
use crate::{
    bits::{PAGE, bit_of, indexes, offset_of, page_of},
    id::Entity,
    schema::{Component, RuntimeType},
    world::{AttachedTo, ColumnId, Moment},
};

/// The indexes of one page that may be moving.
struct Moving {
    mask: u64,
    /// Those that were in view when last asked and have not changed that since, and their ids.
    shown: u64,
    ids: [Entity; PAGE],
    /// For each, the view time before which it is not worth asking whether it has come to rest.
    until: [f64; PAGE],
}

impl Moving {
    /// The entity that the view has at an index.
    #[inline]
    fn entity_in(&mut self, view: View<'_>, index: u32) -> Option<Entity> {
        if self.shown & bit_of(index) != 0 {
            return Some(self.ids[offset_of(index)]);
        }
        let entity = view.scene.timeline.world.lives.holder(index)?;
        if view.scene.changes.is_shown(entity) {
            self.shown |= bit_of(index);
            self.ids[offset_of(index)] = entity;
        }
        view.contains(entity).then_some(entity)
    }
}

/// Says which entities to draw again, for an engine that keeps its own copy of a component.
///
/// The view shows a change some time after the world has it, and may glide for longer. So the
/// world's [changes](crate::World::changed_pages) do not tell when to copy. An Echo at rest costs
/// nothing here.
///
/// ```
/// # use std::collections::HashMap;
/// # use revenant::{Component, Entity, Redraw, View};
/// # #[derive(Component, Clone)] struct Position(f32);
/// /// Call it after every update.
/// fn copy(view: View<'_>, redraw: &mut Redraw<Position>, scene: &mut HashMap<Entity, Position>) {
///     for entity in redraw.due(view) {
///         match view.get(entity) {
///             Some(position) => scene.insert(entity, position),
///             None => scene.remove(&entity),
///         };
///     }
/// }
/// ```
pub struct Redraw<T> {
    /// By page, so that entities are gone through as the world's memory is laid out.
    moving: BTreeMap<u32, Box<Moving>>,
    due: Vec<Entity>,
    has_started: bool,
    component: PhantomData<fn() -> T>,
}

impl<T> Default for Redraw<T> {
    fn default() -> Self {
        Self {
            moving: BTreeMap::new(),
            due: Vec::new(),
            has_started: false,
            component: PhantomData,
        }
    }
}

impl<T> fmt::Debug for Redraw<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redraw").finish_non_exhaustive()
    }
}

impl<T: Component> Redraw<T> {
    /// The entities and Constructs of which [`View::get`] may give another `T` than after the update
    /// before, or none. They include those that have appeared or vanished. The first call gives all
    /// that have a `T`. Call it once after every update, or start again with a new `Redraw`.
    pub fn due(&mut self, view: View<'_>) -> impl Iterator<Item = Entity> {
        self.due_of(view, view.scene.timeline.world.registry.column_of::<T>())
    }
}

impl Redraw<RuntimeType> {
    /// The same for a type that is described at run time. One `Redraw` serves one type.
    pub fn due_packed(
        &mut self,
        view: View<'_>,
        described: &RuntimeType,
    ) -> impl Iterator<Item = Entity> + use<'_> {
        self.due_of(view, view.scene.timeline.world.registry.described_to_read(described))
    }
}

impl<T> Redraw<T> {
    fn due_of(&mut self, view: View<'_>, column: Option<ColumnId>) -> Drain<'_, Entity> {
        let scene = view.scene;
        let world = &scene.timeline.world;
        self.due.clear();
        let Some(column) = column else { return self.due.drain(..) };

        let newest = scene.replica.newest_frame().unwrap_or_default().number() as f64;
        if !std::mem::replace(&mut self.has_started, true) {
            for (page, mask) in world.any_column(column).masks() {
                self.add(page, mask, 0.0);
            }
            for index in scene.replica.lately_lost(column).map(Entity::index) {
                self.add(page_of(index), bit_of(index), 0.0);
            }
        }
        for (page, mask) in world.any_column(column).changed_masks() {
            self.add(page, mask, newest);
        }
        for (page, mask) in world.predicted_pages() {
            self.add(page, mask, 0.0);
        }
        if world.drawing.is_placed(column) {
            for (first, mask) in world.changed_pages::<AttachedTo>() {
                self.add(page_of(first), mask, newest);
            }
        }
        for entity in view.smoothing.eased(column) {
            self.add(page_of(entity.index()), bit_of(entity.index()), 0.0);
        }
        for entity in scene.changes.list().iter().map(|change| change.entity()) {
            if let Some(moving) = self.moving.get_mut(&page_of(entity.index())) {
                moving.shown &= !bit_of(entity.index());
            }
            if view.contains(entity) {
                self.add(page_of(entity.index()), bit_of(entity.index()), 0.0);
            } else if self.due.last() != Some(&entity) {
                self.due.push(entity);
            }
        }

        let time = view.time();
        self.moving.retain(|&page, moving| {
            for index in indexes(page, moving.mask) {
                let entity = moving.entity_in(view, index);
                self.due.extend(entity);
                let is_early = time < moving.until[offset_of(index)];
                if entity.is_none_or(|entity| !is_early && is_at_rest(view, entity, column)) {
                    moving.mask &= !bit_of(index);
                }
            }
            moving.shown &= moving.mask;
            moving.mask != 0
        });
        self.due.drain(..)
    }

    fn add(&mut self, page: u32, mask: u64, until: f64) {
        let empty = || {
            Box::new(Moving { mask: 0, shown: 0, ids: [Entity::NONE; PAGE], until: [0.0; PAGE] })
        };
        let moving = self.moving.entry(page).or_insert_with(empty);
        moving.mask |= mask;
        for index in indexes(page, mask) {
            moving.until[offset_of(index)] = until;
        }
    }
}

/// Whether what is drawn of a component stays as it is until the world changes.
fn is_at_rest(view: View<'_>, entity: Entity, column: ColumnId) -> bool {
    let time = match view.moment(entity) {
        Some(Moment::Echo(time)) => view.scene.echoes().values().drawn_from(entity, time),
        Some(Moment::Predicted { .. }) => return false,
        Some(Moment::Present) | None => f64::INFINITY,
    };
    let world = &view.scene.timeline.world;
    let rests = |column: ColumnId| view.scene.replica.is_at_rest(entity, column, time);
    let may_ride = world.drawing.is_placed(column)
        && (view.get::<AttachedTo>(entity).is_some()
            || !world.registry.column_of::<AttachedTo>().is_none_or(rests));
    rests(column) && !may_ride && !view.smoothing.is_eased(entity, column)
}
