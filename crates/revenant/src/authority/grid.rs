//! Interest by distance: which entities are near which Owner's viewpoint.
//!
//! A move costs one write to a cell, and a viewpoint reads the nine cells around it. So the cost
//! follows what moves and what is seen.

use std::{fmt, sync::Arc};

use rustc_hash::FxHashMap;

use super::{seat_set::SeatSet, slots::BySlot, slots::Slots, workers::spread};
use crate::{
    bits::{bit_of, indexes, page_of},
    id::Entity,
    schema::Component,
    wire::Slot,
    world::World,
};

type Point = [f32; 2];

/// Reads positions from a world without naming their type.
trait Locator: Send + Sync {
    fn locate(&self, world: &World, index: u32) -> Option<Point>;
    fn follow(&self, world: &World, slots: &Slots, cells: &mut Cells);
}

struct By<T, F>(F, std::marker::PhantomData<fn(&T)>);

impl<T: Component, F: Fn(&T) -> Point + Send + Sync> Locator for By<T, F> {
    fn locate(&self, world: &World, index: u32) -> Option<Point> {
        world.value_at::<T>(index, None).map(&self.0)
    }

    fn follow(&self, world: &World, slots: &Slots, cells: &mut Cells) {
        let Some(column) = world.column::<T>() else { return };
        for (first, mask) in world.changed_pages::<T>() {
            let Some(numbers) = slots.by_index.page(page_of(first)) else { continue };
            for index in indexes(page_of(first), mask & numbers.present()) {
                cells.place(Slot(numbers.get(index).unwrap_or(0)), column.get(index).map(&self.0));
            }
        }
    }
}

/// Shows each entity that has a position only to the Owners whose [`Viewpoint`] is near it.
#[derive(Clone)]
pub struct Grid {
    locator: Arc<dyn Locator>,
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
        let locator = Arc::new(By(position, std::marker::PhantomData));
        Self { locator, radius, hysteresis: radius / 10.0 }
    }

    /// How far past the radius an entity stays in view, so that one at the edge does not flicker.
    /// Default: a tenth of the radius.
    #[must_use]
    pub fn hysteresis(self, distance: f32) -> Self {
        Self { hysteresis: distance, ..self }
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
    /// Wherever this entity is.
    Entity(Entity),
    /// A fixed point.
    Point([f32; 2]),
}

#[derive(Debug, Default)]
struct Cell {
    points: Vec<Point>,
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    key: [i32; 2],
    cell: u32,
    position: u32,
}

#[derive(Debug, Default)]
struct Cells {
    per_unit: f32,
    by_key: FxHashMap<[i32; 2], u32>,
    cells: Vec<Cell>,
    free: Vec<u32>,
    places: BySlot<Option<Place>>,
    /// The slots that have gained or lost a position.
    toggled: Vec<Slot>,
}

impl Cells {
    #[inline]
    fn key(&self, point: Point) -> [i32; 2] {
        // Rounds down without calling `floor`, which is a library call on baseline x86-64.
        point
            .map(|coordinate| coordinate * self.per_unit)
            .map(|c| (c as i32).saturating_sub(i32::from(c < 0.0)))
    }

    #[inline]
    fn place(&mut self, slot: Slot, point: Option<Point>) {
        let old = *self.places.entry(slot);
        match old.zip(point) {
            Some((old, point)) if old.key == self.key(point) => {
                self.cells[old.cell as usize].points[old.position as usize] = point;
            }
            _ => self.relocate(slot, old, point),
        }
    }

    fn relocate(&mut self, slot: Slot, old: Option<Place>, point: Option<Point>) {
        if let Some(Place { key, cell: number, position }) = old {
            let cell = &mut self.cells[number as usize];
            cell.points.swap_remove(position as usize);
            cell.slots.swap_remove(position as usize);
            if let Some(&moved) = cell.slots.get(position as usize) {
                *self.places.entry(moved) = old;
            } else if cell.slots.is_empty() {
                self.by_key.remove(&key);
                self.free.push(number);
            }
        }
        *self.places.entry(slot) = point.map(|point| {
            let key = self.key(point);
            let number = *self.by_key.entry(key).or_insert_with(|| {
                self.free.pop().unwrap_or_else(|| {
                    self.cells.push(Cell::default());
                    self.cells.len() as u32 - 1
                })
            });
            let cell = &mut self.cells[number as usize];
            cell.points.push(point);
            cell.slots.push(slot);
            Place { key, cell: number, position: cell.slots.len() as u32 - 1 }
        });
        self.toggled.extend((old.is_some() != point.is_some()).then_some(slot));
    }

    fn around(&self, point: Point) -> impl Iterator<Item = &Cell> {
        let [x, y] = self.key(point).map(|at| at.saturating_sub(1)..=at.saturating_add(1));
        let keys = x.flat_map(move |x| y.clone().map(move |y| [x, y]));
        keys.filter_map(|key| Some(&self.cells[*self.by_key.get(&key)? as usize]))
    }
}

#[derive(Debug, Default)]
struct Eye {
    seat: u16,
    point: Option<Point>,
    near: Vec<Slot>,
}

/// The working memory of one thread.
#[derive(Debug, Default)]
struct Scanner {
    /// A bit for each slot that was near the eye being scanned.
    was_near: Vec<u64>,
    in_reach: Vec<(Slot, f32)>,
    near: Vec<Slot>,
    changes: Vec<(Slot, u16, bool)>,
}

impl Scanner {
    fn scan(&mut self, eye: &mut Eye, cells: &Cells, [inner, outer]: [f32; 2]) {
        let mut found: usize = 0;
        for (cell, [x, y]) in
            eye.point.into_iter().flat_map(|at| cells.around(at).map(move |cell| (cell, at)))
        {
            self.in_reach
                .resize(self.in_reach.len().max(found + cell.slots.len()), Default::default());
            // A third are in reach, at random, so this writes all and counts without a branch.
            for (&[px, py], &slot) in cell.points.iter().zip(&cell.slots) {
                let squared = (px - x) * (px - x) + (py - y) * (py - y);
                self.in_reach[found] = (slot, squared);
                found += usize::from(squared <= outer);
            }
        }
        eye.near.iter().for_each(|slot| self.was_near[slot.page() as usize] |= bit_of(slot.0));
        let mut kept: usize = 0;
        self.near.clear();
        for &(slot, squared) in &self.in_reach[..found] {
            let mask = &mut self.was_near[slot.page() as usize];
            if *mask & bit_of(slot.0) != 0 {
                *mask &= !bit_of(slot.0);
                kept += 1;
            } else if squared <= inner {
                self.changes.push((slot, eye.seat, true));
            } else {
                continue;
            }
            self.near.push(slot);
        }
        if kept < eye.near.len() {
            for &slot in eye
                .near
                .iter()
                .filter(|slot| self.was_near[slot.page() as usize] & bit_of(slot.0) != 0)
            {
                self.changes.push((slot, eye.seat, false));
            }
            eye.near.iter().for_each(|slot| self.was_near[slot.page() as usize] = 0);
        }
        eye.near.clone_from(&self.near);
    }
}

/// A [`Grid`] at work.
#[derive(Debug)]
pub(super) struct Proximity {
    grid: Grid,
    cells: Cells,
    /// By seat.
    eyes: Vec<Eye>,
    near: BySlot<SeatSet>,
    scanners: Vec<Scanner>,
}

impl Proximity {
    pub(super) fn new(grid: Grid) -> Self {
        let cells = Cells { per_unit: 1.0 / (grid.radius + grid.hysteresis), ..Cells::default() };
        Self { grid, cells, eyes: Vec::new(), near: BySlot::default(), scanners: Vec::new() }
    }

    pub(super) fn locate(&self, world: &World, entity: Entity) -> Option<Point> {
        world.lives.holder(entity.index()).filter(|&holder| holder == entity)?;
        self.grid.locator.locate(world, entity.index())
    }

    /// Takes in the moves that the world's last flush found.
    pub(super) fn follow(&mut self, world: &World, slots: &Slots) {
        self.grid.locator.follow(world, slots, &mut self.cells);
    }

    pub(super) fn admit(&mut self, world: &World, entity: Entity, slot: Slot) {
        self.cells.place(slot, self.locate(world, entity));
    }

    pub(super) fn evict(&mut self, slot: Slot) {
        self.cells.place(slot, None);
        for seat in std::mem::take(self.near.entry(slot)).iter() {
            self.eyes[usize::from(seat)].near.retain(|&near| near != slot);
        }
    }

    /// Moves a seat's eye, or with `None` closes it.
    pub(super) fn look_from(&mut self, seat: u16, point: Option<Point>) {
        while self.eyes.len() <= usize::from(seat) {
            self.eyes.push(Eye { seat: self.eyes.len() as u16, ..Eye::default() });
        }
        self.eyes[usize::from(seat)].point = point;
    }

    /// The seats that a slot is near, or `None` if it has no position.
    pub(super) fn near(&self, slot: Slot) -> Option<impl Iterator<Item = u16>> {
        self.cells.places.get(slot)?.as_ref()?;
        Some(self.near.get(slot).into_iter().flat_map(SeatSet::iter))
    }

    /// Finds what is near each eye now, and adds each slot whose answer changed to `dirty`.
    pub(super) fn scan(&mut self, dirty: &mut Vec<Slot>) {
        let reach = [self.grid.radius, self.grid.radius + self.grid.hysteresis].map(|r| r * r);
        let (cells, pages) = (&self.cells, self.cells.places.entities().div_ceil(64));
        spread(&mut self.eyes, &mut self.scanners, |scanner, eyes| {
            scanner.was_near.resize(pages, 0);
            eyes.iter_mut().for_each(|eye| scanner.scan(eye, cells, reach));
        });
        for (slot, seat, near) in
            self.scanners.iter_mut().flat_map(|scanner| scanner.changes.drain(..))
        {
            self.near.entry(slot).set(seat, near);
            dirty.push(slot);
        }
        dirty.append(&mut self.cells.toggled);
    }
}
