//! What a game says of its grid: where positions come from, how far Owners see, and from where.

use std::{fmt, marker::PhantomData, sync::Arc};

use super::cells::{Cells, Point};
use crate::{
    authority::lives::Slots,
    bits::{indexes, page_of},
    id::{Entity, is_construct},
    schema::Component,
    wire::Slot,
    world::{World, WorldError},
};

/// Reads positions from a world without naming their type.
pub(super) trait Locator: Send + Sync {
    fn check(&self, world: &World) -> Result<(), WorldError>;
    fn locate(&self, world: &World, index: u32) -> Option<Point>;
    fn follow(&self, world: &World, slots: &Slots, cells: &mut Cells);
}

struct ByComponent<T, F>(F, PhantomData<fn(&T)>);

impl<T: Component, F: Fn(&T) -> Point + Send + Sync> Locator for ByComponent<T, F> {
    fn check(&self, world: &World) -> Result<(), WorldError> {
        world.registry.require::<T>("component")?;
        Ok(())
    }

    fn locate(&self, world: &World, index: u32) -> Option<Point> {
        world.value_at::<T>(index, None).map(&self.0)
    }

    fn follow(&self, world: &World, slots: &Slots, cells: &mut Cells) {
        let Some(column) = world.column::<T>() else { return };
        for (first, mask) in world.changed_pages::<T>().filter(|&(at, _)| !is_construct(at)) {
            let Some(numbers) = slots.by_index().page(page_of(first)) else { continue };
            for index in indexes(page_of(first), mask & numbers.present()) {
                cells.place(Slot(numbers.get(index).unwrap_or(0)), column.get(index).map(&self.0));
            }
        }
    }
}

/// Shows each entity that has a position only to the Owners whose [`Viewpoint`] is near it.
#[derive(Clone)]
pub struct Grid {
    pub(super) locator: Arc<dyn Locator>,
    pub(super) radius: f32,
    pub(super) hysteresis: f32,
}

impl Grid {
    /// A grid over the component `T`, in the plane that `position` picks.
    /// An entity comes into view at `radius`.
    pub fn new<T: Component>(
        radius: f32,
        position: impl Fn(&T) -> [f32; 2] + Send + Sync + 'static,
    ) -> Self {
        let locator = Arc::new(ByComponent(position, PhantomData));
        Self { locator, radius, hysteresis: radius / 10.0 }
    }

    /// How far past the radius an entity stays in view, so that one at the edge does not flicker.
    /// Default: a tenth of the radius.
    #[must_use]
    pub fn hysteresis(self, distance: f32) -> Self {
        Self { hysteresis: distance, ..self }
    }

    /// Whether the radius is positive, the hysteresis is not negative, and both are finite.
    pub(crate) fn has_valid_reach(&self) -> bool {
        self.radius > 0.0 && self.hysteresis >= 0.0 && (self.radius + self.hysteresis).is_finite()
    }

    /// Over a component that is not registered, a grid would hide nothing.
    pub(crate) fn check(&self, world: &World) -> Result<(), WorldError> {
        self.locator.check(world)
    }
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut grid = f.debug_struct("Grid");
        grid.field("radius", &self.radius)
            .field("hysteresis", &self.hysteresis)
            .finish_non_exhaustive()
    }
}

/// Where an Owner looks from, for the [`Grid`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Viewpoint {
    /// The first entity with a position that the Owner controls. Without one, it looks from where
    /// it last did.
    #[default]
    Controlled,
    /// Wherever this entity is, or last was.
    Entity(Entity),
    /// A fixed point.
    Point([f32; 2]),
}
