//! Positions filed by square or by cube. Only cells that hold something are kept, so space has no edge.

use rustc_hash::FxHashMap;

use crate::{
    authority::lives::BySlot,
    bits::PAGE,
    wire::{Slot, Space},
};

/// In a plane, the third coordinate is ignored.
pub(crate) type Point = [f32; 3];

/// A point's first `N` coordinates.
#[inline]
pub(super) fn project<const N: usize>(point: Point) -> [f32; N] {
    std::array::from_fn(|axis| point[axis])
}

/// A cell is a little wider than the reach, so that rounding puts nothing in reach two cells away.
const SLACK: f32 = 1.002;

#[derive(Debug, Default)]
pub(super) struct Cell<const N: usize> {
    points: Vec<[f32; N]>,
    slots: Vec<Slot>,
}

impl<const N: usize> Cell<N> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (&[f32; N], &Slot)> {
        self.points.iter().zip(&self.slots)
    }
}

/// Where a slot is filed.
#[derive(Clone, Copy, Debug)]
struct Place<const N: usize> {
    key: [i32; N],
    cell: u32,
    position: u32,
}

#[derive(Debug, Default)]
pub(super) struct Cells<const N: usize> {
    per_unit: f32,
    by_key: FxHashMap<[i32; N], u32>,
    cells: Vec<Cell<N>>,
    free: Vec<u32>,
    places: BySlot<Option<Place<N>>>,
    /// The slots that have gained or lost a position.
    toggled: Vec<Slot>,
}

impl<const N: usize> Cells<N> {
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
    fn key(&self, point: [f32; N]) -> [i32; N] {
        // Rounds down without calling `floor`, which is a library call on baseline x86-64.
        point
            .map(|coordinate| coordinate * self.per_unit)
            .map(|c| (c as i32).saturating_sub(i32::from(c < 0.0)))
    }

    #[inline]
    pub(super) fn place(&mut self, slot: Slot, point: Option<[f32; N]>) {
        let old = *self.places.entry(slot);
        match old.zip(point) {
            Some((old, point)) if old.key == self.key(point) => {
                self.cells[old.cell as usize].points[old.position as usize] = point;
            }
            _ => self.relocate(slot, old, point),
        }
    }

    /// Takes a slot out of its cell, whose last entry fills the gap, and puts it in another.
    fn relocate(&mut self, slot: Slot, old: Option<Place<N>>, point: Option<[f32; N]>) {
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

    /// The cells that hold everything within reach of a point.
    pub(super) fn around(&self, point: [f32; N]) -> impl Iterator<Item = &Cell<N>> {
        let middle = self.key(point);
        (0..3i32.pow(N as u32)).filter_map(move |mut digits| {
            let mut key = middle;
            for coordinate in &mut key {
                *coordinate = coordinate.checked_add(digits % 3 - 1)?;
                digits /= 3;
            }
            Some(&self.cells[*self.by_key.get(&key)? as usize])
        })
    }
}

/// The cells of a grid with two axes or with three. A plane pays nothing for the third.
#[derive(Debug)]
pub(super) enum AnyCells {
    Squares(Cells<2>),
    Cubes(Cells<3>),
}

impl AnyCells {
    pub(super) fn new(axes: usize, reach: f32) -> Self {
        if axes == 2 { Self::Squares(Cells::new(reach)) } else { Self::Cubes(Cells::new(reach)) }
    }

    pub(super) fn has(&self, slot: Slot) -> bool {
        match self {
            Self::Squares(cells) => cells.has(slot),
            Self::Cubes(cells) => cells.has(slot),
        }
    }

    #[inline]
    pub(super) fn place(&mut self, slot: Slot, point: Option<Point>) {
        match self {
            Self::Squares(cells) => cells.place(slot, point.map(project)),
            Self::Cubes(cells) => cells.place(slot, point),
        }
    }

    /// Appends the slots that have gained or lost a position since the last call.
    pub(super) fn take_toggled(&mut self, out: &mut Vec<Slot>) {
        out.append(match self {
            Self::Squares(cells) => &mut cells.toggled,
            Self::Cubes(cells) => &mut cells.toggled,
        });
    }
}
