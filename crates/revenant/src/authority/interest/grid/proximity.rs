//! A [`Grid`] at work: for each slot, the seats that it is near.

use super::{
    cells::{AnyCells, Point},
    scan::{Crossing, Reach, Scanner, Surroundings},
    settings::Grid,
};
use crate::{
    authority::{
        lives::{BySlot, Slots},
        seats::SeatSet,
        workers::spread,
    },
    id::{Entity, Seat},
    wire::{Slot, Space},
    world::World,
};

/// `surroundings` and `near` say the same, by seat and by slot.
#[derive(Debug)]
pub(crate) struct Proximity {
    grid: Grid,
    cells: AnyCells,
    surroundings: Vec<Surroundings>,
    near: BySlot<SeatSet>,
    scanners: Vec<Scanner>,
}

impl Proximity {
    pub(crate) fn new(grid: Grid) -> Self {
        Self {
            cells: AnyCells::new(grid.axes(), grid.radius + grid.hysteresis),
            grid,
            surroundings: Vec::new(),
            near: BySlot::default(),
            scanners: Vec::new(),
        }
    }

    pub(crate) fn locate(&self, world: &World, entity: Entity) -> Option<Point> {
        if world.lives.holder(entity.index()) != Some(entity) {
            return None;
        }
        self.grid.locate(world, entity.index())
    }

    /// Takes in the moves that the world's last flush found.
    pub(crate) fn follow(&mut self, world: &World, slots: &Slots) {
        self.grid.follow(world, slots, &mut self.cells);
    }

    pub(crate) fn admit(&mut self, world: &World, entity: Entity, slot: Slot) {
        if slot.space() == Space::Entities {
            self.cells.place(slot, self.locate(world, entity));
        }
    }

    pub(crate) fn evict(&mut self, slot: Slot) {
        self.cells.place(slot, None);
        for seat in std::mem::take(self.near.entry(slot)).iter() {
            self.surroundings[seat.place()].forget(slot);
        }
    }

    /// Moves a seat's viewpoints. One that has no point now stays where it was.
    pub(crate) fn look_from(&mut self, seat: Seat, points: &[Option<Point>]) {
        while self.surroundings.len() <= seat.place() {
            let next = Seat(self.surroundings.len() as u16);
            self.surroundings.push(Surroundings::of(next));
        }
        self.surroundings[seat.place()].move_to(points);
    }

    /// Forgets where a seat looked from and what it had in view.
    pub(crate) fn remove_seat(&mut self, seat: Seat) {
        if let Some(surroundings) = self.surroundings.get_mut(seat.place()) {
            for slot in surroundings.clear() {
                self.near.entry(slot).set(seat, false);
            }
        }
    }

    /// The seats that a slot is near, or `None` if it has no position.
    pub(crate) fn near(&self, slot: Slot) -> Option<impl Iterator<Item = Seat>> {
        self.cells.has(slot).then(|| self.near.get(slot).into_iter().flat_map(SeatSet::iter))
    }

    /// Finds what is near each viewpoint now, and adds each slot whose answer differs to `changed`.
    pub(crate) fn scan(&mut self, changed: &mut Vec<Slot>) {
        let reach = Reach::new(self.grid.radius, self.grid.hysteresis);
        let cells = &self.cells;
        spread(&mut self.surroundings, &mut self.scanners, |scanner, surroundings| match cells {
            AnyCells::Squares(cells) => scanner.scan(surroundings, cells, reach),
            AnyCells::Cubes(cells) => scanner.scan(surroundings, cells, reach),
        });
        for scanner in &mut self.scanners {
            for Crossing { slot, seat, is_near } in scanner.take_crossings() {
                self.near.entry(slot).set(seat, is_near);
                changed.push(slot);
            }
        }
        self.cells.take_toggled(changed);
    }
}
