//! A [`Grid`] at work: for each slot, the seats that it is near.

use super::{
    Grid, Point,
    cells::Cells,
    eyes::{Eye, Reach, Scanner},
};
use crate::{
    authority::{
        seat_set::SeatSet,
        slots::{BySlot, Slots},
        workers::spread,
    },
    id::Entity,
    wire::{Slot, Space},
    world::World,
};

#[derive(Debug)]
pub(in crate::authority) struct Proximity {
    grid: Grid,
    cells: Cells,
    /// By seat.
    eyes: Vec<Eye>,
    near: BySlot<SeatSet>,
    scanners: Vec<Scanner>,
}

impl Proximity {
    pub(in crate::authority) fn new(grid: Grid) -> Self {
        let cells = Cells::new(grid.radius + grid.hysteresis);
        Self { grid, cells, eyes: Vec::new(), near: BySlot::default(), scanners: Vec::new() }
    }

    pub(in crate::authority) fn locate(&self, world: &World, entity: Entity) -> Option<Point> {
        world.lives.holder(entity.index()).filter(|&holder| holder == entity)?;
        self.grid.locator.locate(world, entity.index())
    }

    /// Takes in the moves that the world's last flush found.
    pub(in crate::authority) fn follow(&mut self, world: &World, slots: &Slots) {
        self.grid.locator.follow(world, slots, &mut self.cells);
    }

    pub(in crate::authority) fn admit(&mut self, world: &World, entity: Entity, slot: Slot) {
        if slot.space() == Space::Entities {
            self.cells.place(slot, self.locate(world, entity));
        }
    }

    pub(in crate::authority) fn evict(&mut self, slot: Slot) {
        self.cells.place(slot, None);
        for seat in std::mem::take(self.near.entry(slot)).iter() {
            self.eyes[usize::from(seat)].near.retain(|&near| near != slot);
        }
    }

    pub(in crate::authority) fn look_from(&mut self, seat: u16, point: Point) {
        while self.eyes.len() <= usize::from(seat) {
            self.eyes.push(Eye { seat: self.eyes.len() as u16, ..Eye::default() });
        }
        self.eyes[usize::from(seat)].point = Some(point);
    }

    /// Forgets where a seat looked from and what it had in view.
    pub(in crate::authority) fn close_eye(&mut self, seat: u16) {
        if let Some(eye) = self.eyes.get_mut(usize::from(seat)) {
            eye.point = None;
            eye.near.drain(..).for_each(|slot| self.near.entry(slot).set(seat, false));
        }
    }

    /// The seats that a slot is near, or `None` if it has no position.
    pub(in crate::authority) fn near(&self, slot: Slot) -> Option<impl Iterator<Item = u16>> {
        self.cells.has(slot).then(|| self.near.get(slot).into_iter().flat_map(SeatSet::iter))
    }

    /// Finds what is near each eye now, and adds each slot whose answer changed to `dirty`.
    pub(in crate::authority) fn scan(&mut self, dirty: &mut Vec<Slot>) {
        let (inner, outer) = (self.grid.radius, self.grid.radius + self.grid.hysteresis);
        let (cells, reach) = (&self.cells, Reach { inner: inner * inner, outer: outer * outer });
        spread(&mut self.eyes, &mut self.scanners, |scanner, eyes| {
            scanner.scan(eyes, cells, reach)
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
