//! Positions filed by square. Only squares that hold something are kept, so the plane has no edge.

use rustc_hash::FxHashMap;

use crate::{
    authority::lives::BySlot,
    bits::PAGE,
    wire::{Slot, Space},
};

pub(super) type Point = [f32; 2];

/// A cell is a little wider than the reach, so that rounding puts nothing in reach two cells away.
const SLACK: f32 = 1.002;

#[derive(Debug, Default)]
pub(super) struct Cell {
    points: Vec<Point>,
    slots: Vec<Slot>,
}

impl Cell {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (&Point, &Slot)> {
        self.points.iter().zip(&self.slots)
    }
}

/// Where a slot is filed.
#[derive(Clone, Copy, Debug)]
struct Place {
    key: [i32; 2],
    cell: u32,
    position: u32,
}

#[derive(Debug, Default)]
pub(super) struct Cells {
    per_unit: f32,
    by_key: FxHashMap<[i32; 2], u32>,
    cells: Vec<Cell>,
    free: Vec<u32>,
    places: BySlot<Option<Place>>,
    /// The slots that have gained or lost a position.
    toggled: Vec<Slot>,
}

impl Cells {
    pub(super) fn new(reach: f32) -> Self {
        Self { per_unit: 1.0 / (reach * SLACK), ..Self::default() }
    }

    pub(super) fn has(&self, slot: Slot) -> bool {
        self.places.get(slot).is_some_and(Option::is_some)
    }

    /// How many pages of slots have ever had a place.
    pub(super) fn pages(&self) -> usize {
        self.places.len_in(Space::Entities).div_ceil(PAGE)
    }

    #[inline]
    fn key(&self, point: Point) -> [i32; 2] {
        // Rounds down without calling `floor`, which is a library call on baseline x86-64.
        point
            .map(|coordinate| coordinate * self.per_unit)
            .map(|c| (c as i32).saturating_sub(i32::from(c < 0.0)))
    }

    #[inline]
    pub(super) fn place(&mut self, slot: Slot, point: Option<Point>) {
        let old = *self.places.entry(slot);
        match old.zip(point) {
            Some((old, point)) if old.key == self.key(point) => {
                self.cells[old.cell as usize].points[old.position as usize] = point;
            }
            _ => self.relocate(slot, old, point),
        }
    }

    /// Takes a slot out of its cell, whose last entry fills the gap, and puts it in another.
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
        if old.is_some() != point.is_some() {
            self.toggled.push(slot);
        }
    }

    /// The slots that have gained or lost a position since the last call.
    pub(super) fn take_toggled(&mut self) -> impl Iterator<Item = Slot> {
        self.toggled.drain(..)
    }

    /// The cells that hold everything within reach of a point.
    pub(super) fn around(&self, point: Point) -> impl Iterator<Item = &Cell> {
        let [x, y] = self.key(point).map(|at| at.saturating_sub(1)..=at.saturating_add(1));
        let keys = x.flat_map(move |x| y.clone().map(move |y| [x, y]));
        keys.filter_map(|key| Some(&self.cells[*self.by_key.get(&key)? as usize]))
    }
}
