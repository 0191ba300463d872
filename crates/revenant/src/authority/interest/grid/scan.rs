//! What is near one seat's viewpoints, and how that differs from the last send.

use smallvec::SmallVec;

use super::cells::{Cells, Point, project};
use crate::{bits::bit_of, id::Seat, wire::Slot};

/// One seat's viewpoints, and what was near any of them at the last scan.
#[derive(Debug)]
pub(super) struct Surroundings {
    seat: Seat,
    /// Where each last was, if it has ever been anywhere.
    points: SmallVec<[Option<Point>; 1]>,
    near: Vec<Slot>,
}

impl Surroundings {
    pub(super) fn of(seat: Seat) -> Self {
        Self { seat, points: SmallVec::new(), near: Vec::new() }
    }

    pub(super) fn move_to(&mut self, points: &[Option<Point>]) {
        self.points.resize(points.len(), None);
        for (last, point) in self.points.iter_mut().zip(points) {
            *last = point.or(*last);
        }
    }

    pub(super) fn forget(&mut self, slot: Slot) {
        self.near.retain(|&near| near != slot);
    }

    /// Takes away the viewpoints, and returns what was near them.
    pub(super) fn clear(&mut self) -> impl Iterator<Item = Slot> {
        self.points.clear();
        self.near.drain(..)
    }
}

/// The distances at which an entity comes into view, and past which it leaves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    inner_squared: f32,
    outer_squared: f32,
}

impl Reach {
    pub(super) fn new(radius: f32, hysteresis: f32) -> Self {
        let outer = radius + hysteresis;
        Self { inner_squared: radius * radius, outer_squared: outer * outer }
    }
}

/// A slot has come near a seat's viewpoint, or gone from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Crossing {
    pub(super) slot: Slot,
    pub(super) seat: Seat,
    pub(super) is_near: bool,
}

/// The working memory of one thread.
#[derive(Debug, Default)]
pub(super) struct Scanner {
    /// A bit for each slot that was near the viewpoint being scanned. Between two, all are clear.
    was_near: Vec<u64>,
    /// Each with the square of its distance.
    in_reach: Vec<(Slot, f32)>,
    near: Vec<Slot>,
    crossings: Vec<Crossing>,
}

impl Scanner {
    pub(super) fn scan<const N: usize>(
        &mut self,
        all: &mut [Surroundings],
        cells: &Cells<N>,
        reach: Reach,
    ) {
        self.was_near.resize(cells.pages(), 0);
        for surroundings in all {
            let mut found: usize = 0;
            for &point in surroundings.points.iter().flatten() {
                found = self.gather(project(point), cells, reach.outer_squared, found);
            }
            if surroundings.points.len() > 1 {
                found = self.keep_nearest(found);
            }
            self.compare(surroundings, found, reach.inner_squared);
        }
    }

    pub(super) fn take_crossings(&mut self) -> impl Iterator<Item = Crossing> {
        self.crossings.drain(..)
    }

    /// Of a slot that is in reach of several viewpoints, keeps the least distance. Returns how many are left.
    fn keep_nearest(&mut self, found: usize) -> usize {
        self.in_reach.truncate(found);
        self.in_reach.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        self.in_reach.dedup_by_key(|(slot, _)| *slot);
        self.in_reach.len()
    }

    /// Adds to the first `found` entries of `in_reach`, and returns how many there are then.
    fn gather<const N: usize>(
        &mut self,
        from: [f32; N],
        cells: &Cells<N>,
        outer_squared: f32,
        mut found: usize,
    ) -> usize {
        for cell in cells.around(from) {
            let room = self.in_reach.len().max(found + cell.len());
            self.in_reach.resize(room, Default::default());
            // A third are in reach, at random, so this writes all and counts without a branch.
            for (point, &slot) in cell.iter() {
                let squared: f32 =
                    point.iter().zip(from).map(|(to, from)| (to - from) * (to - from)).sum();
                self.in_reach[found] = (slot, squared);
                found += usize::from(squared <= outer_squared);
            }
        }
        found
    }

    /// What was near stays so anywhere in reach. Anything else must be within the inner distance.
    fn compare(&mut self, surroundings: &mut Surroundings, found: usize, inner_squared: f32) {
        let seat = surroundings.seat;
        for slot in &surroundings.near {
            self.was_near[slot.page() as usize] |= bit_of(slot.0);
        }
        let mut stayed: usize = 0;
        self.near.clear();
        for &(slot, squared) in &self.in_reach[..found] {
            let mask = &mut self.was_near[slot.page() as usize];
            if *mask & bit_of(slot.0) != 0 {
                *mask &= !bit_of(slot.0);
                stayed += 1;
            } else if squared <= inner_squared {
                self.crossings.push(Crossing { slot, seat, is_near: true });
            } else {
                continue;
            }
            self.near.push(slot);
        }
        // The bits that are still set are of those that have left.
        if stayed < surroundings.near.len() {
            for &slot in &surroundings.near {
                let mask = &mut self.was_near[slot.page() as usize];
                if *mask & bit_of(slot.0) != 0 {
                    *mask &= !bit_of(slot.0);
                    self.crossings.push(Crossing { slot, seat, is_near: false });
                }
            }
        }
        surroundings.near.clone_from(&self.near);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entity_comes_near_at_the_radius_and_leaves_past_the_hysteresis() {
        let mut cells = Cells::new(11.0);
        let mut scanner = Scanner::default();
        let mut surroundings = [Surroundings::of(Seat(0))];
        surroundings[0].move_to(&[Some([0.0; 3])]);

        let crossings = [-10.5, -9.5, 10.5, 11.5].map(|x| {
            cells.place(Slot(3), Some([x, 0.0]));
            scanner.scan(&mut surroundings, &cells, Reach::new(10.0, 1.0));
            scanner.take_crossings().next().map(|crossing| crossing.is_near)
        });

        assert_eq!(crossings, [None, Some(true), None, Some(false)]);
    }
}
