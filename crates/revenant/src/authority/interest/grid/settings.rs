//! What a game says of its grid: where positions come from, how far Owners see, and from where.

use std::{fmt, marker::PhantomData, sync::Arc};

use super::cells::{AnyCells, Point};
use crate::{
    authority::lives::Slots,
    bits::{indexes, page_of},
    id::{Entity, is_construct},
    schema::{Component, Net, RuntimeType},
    wire::Slot,
    world::{PackedColumn, Target, World, WorldError},
};

/// The most viewpoints that an Owner can be given.
pub(crate) const VIEWPOINTS_MAX: usize = 8;

/// Reads positions from a world without naming their type.
trait Locator: Send + Sync {
    fn axes(&self) -> usize;
    fn check(&self, world: &World) -> Result<(), WorldError>;
    fn locate(&self, world: &World, index: u32) -> Option<Point>;
    /// Files anew each entity whose component of this type the last flush found changed.
    fn follow(&self, grid: &Grid, world: &World, slots: &Slots, cells: &mut AnyCells);
}

struct ByComponent<T, F, const N: usize>(F, PhantomData<fn(&T)>);

impl<T, F: Fn(&T) -> [f32; N], const N: usize> ByComponent<T, F, N> {
    #[inline]
    fn point(&self, value: &T) -> Point {
        let position = (self.0)(value);
        std::array::from_fn(|axis| position.get(axis).copied().unwrap_or(0.0))
    }
}

impl<T: Component, F: Fn(&T) -> [f32; N] + Send + Sync, const N: usize> Locator
    for ByComponent<T, F, N>
{
    fn axes(&self) -> usize {
        N
    }

    fn check(&self, world: &World) -> Result<(), WorldError> {
        world.registry.require::<T>("component")?;
        Ok(())
    }

    fn locate(&self, world: &World, index: u32) -> Option<Point> {
        world.value_at::<T>(index, None).map(|value| self.point(value))
    }

    fn follow(&self, grid: &Grid, world: &World, slots: &Slots, cells: &mut AnyCells) {
        let Some(column) = world.column::<T>() else { return };
        for (first, mask) in world.changed_pages::<T>().filter(|&(at, _)| !is_construct(at)) {
            let Some(numbers) = slots.by_index().page(page_of(first)) else { continue };
            for index in indexes(page_of(first), mask & numbers.present()) {
                let point = match grid.locators.len() {
                    1 => column.get(index).map(|value| self.point(value)),
                    _ => grid.locate(world, index),
                };
                cells.place(Slot(numbers.get(index).unwrap_or(0)), point);
            }
        }
    }
}

struct ByPacked<F, const N: usize> {
    described: RuntimeType,
    position: F,
}

impl<F: Fn(&[u8]) -> [f32; N], const N: usize> ByPacked<F, N> {
    #[inline]
    fn point(&self, column: PackedColumn<'_>, index: u32) -> Option<Point> {
        let position = (self.position)(&column.at(index)?);
        Some(std::array::from_fn(|axis| position.get(axis).copied().unwrap_or(0.0)))
    }
}

impl<F: Fn(&[u8]) -> [f32; N] + Send + Sync, const N: usize> Locator for ByPacked<F, N> {
    fn axes(&self) -> usize {
        N
    }

    fn check(&self, world: &World) -> Result<(), WorldError> {
        world.require_described(&self.described, Target::Entity).map(drop)
    }

    fn locate(&self, world: &World, index: u32) -> Option<Point> {
        self.point(world.packed(&self.described), index)
    }

    fn follow(&self, grid: &Grid, world: &World, slots: &Slots, cells: &mut AnyCells) {
        let column = world.packed(&self.described);
        for (page, mask) in column.changed_masks() {
            let Some(numbers) = slots.by_index().page(page).filter(|_| !is_construct(page << 6))
            else {
                continue;
            };
            for index in indexes(page, mask & numbers.present()) {
                let point = match grid.locators.len() {
                    1 => self.point(column, index),
                    _ => grid.locate(world, index),
                };
                cells.place(Slot(numbers.get(index).unwrap_or(0)), point);
            }
        }
    }
}

/// Shows each entity that has a position only to the Owners whose [`Viewpoint`] is near it.
///
/// ```
/// # use {doc_game::*, revenant::*};
/// let grid = Grid::new(80.0, |position: &Position| position.0.into());
/// let authority = Authority::new(Shooter, Settings::default().grid(grid))?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Grid {
    /// There is at least one. The first that finds a position decides.
    locators: Vec<Arc<dyn Locator>>,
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
        Self::without_types(radius).and(position)
    }

    /// A grid in three dimensions, in which an Owner sees a ball around its viewpoint.
    ///
    /// ```
    /// # use revenant::{Component, Grid, Settings};
    /// # #[derive(Component, Clone)] struct Ship([f32; 3]);
    /// # #[derive(Component, Clone)] struct Station([f32; 3]);
    /// let grid = Grid::new_3d(500.0, |ship: &Ship| ship.0).and(|station: &Station| station.0);
    /// let settings = Settings::default().grid(grid);
    /// ```
    pub fn new_3d<T: Component>(
        radius: f32,
        position: impl Fn(&T) -> [f32; 3] + Send + Sync + 'static,
    ) -> Self {
        Self::without_types(radius).and(position)
    }

    /// A grid in two or three dimensions over a component that is described at run time. `position` is
    /// given its [packed](RuntimeType) value.
    pub fn over_packed<const AXES: usize>(
        radius: f32,
        described: &RuntimeType,
        position: impl Fn(&[u8]) -> [f32; AXES] + Send + Sync + 'static,
    ) -> Self {
        const { assert!(AXES == 2 || AXES == 3, "a grid has two or three axes") };
        let mut grid = Self::without_types(radius);
        grid.locators.push(Arc::new(ByPacked { described: described.clone(), position }));
        grid
    }

    fn without_types(radius: f32) -> Self {
        Self { locators: Vec::new(), radius, hysteresis: radius / 10.0 }
    }

    /// Takes positions from a further component too, with as many axes as the first. An entity that has
    /// several of them is placed by the one that was named first.
    #[must_use]
    pub fn and<T: Component, const AXES: usize>(
        mut self,
        position: impl Fn(&T) -> [f32; AXES] + Send + Sync + 'static,
    ) -> Self {
        self.locators.push(Arc::new(ByComponent(position, PhantomData)));
        self
    }

    pub(super) fn axes(&self) -> usize {
        self.locators[0].axes()
    }

    pub(crate) fn has_equal_axes(&self) -> bool {
        self.locators.iter().all(|locator| locator.axes() == self.axes())
    }

    pub(super) fn locate(&self, world: &World, index: u32) -> Option<Point> {
        self.locators.iter().find_map(|locator| locator.locate(world, index))
    }

    /// Takes in the moves that the world's last flush found.
    pub(super) fn follow(&self, world: &World, slots: &Slots, cells: &mut AnyCells) {
        for locator in &self.locators {
            locator.follow(self, world, slots, cells);
        }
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
        self.locators.iter().try_for_each(|locator| locator.check(world))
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
#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Viewpoint {
    /// The first entity with a position that the Owner controls, or else owns. Without one, it looks from
    /// where it last did.
    #[default]
    Controlled,
    /// Wherever this entity is, or last was.
    Entity(Entity),
    /// A fixed point. In three dimensions, its third coordinate is zero.
    Point([f32; 2]),
    /// A fixed point in three dimensions. A plane ignores its third coordinate.
    Point3([f32; 3]),
    /// Each entity with a position that the Owner controls, up to eight, as suits a split screen.
    AllControlled,
}
