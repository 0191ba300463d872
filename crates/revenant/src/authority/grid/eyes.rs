//! What is near one viewpoint, and how that differs from the last send.

use super::{Point, cells::Cells};
use crate::{bits::bit_of, wire::Slot};

#[derive(Debug, Default)]
pub(super) struct Eye {
    pub(super) seat: u16,
    /// `None` while it is closed, and then nothing is near.
    pub(super) point: Option<Point>,
    pub(super) near: Vec<Slot>,
}

/// The squares of the distances at which an entity comes into view, and past which it leaves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    pub(super) inner: f32,
    pub(super) outer: f32,
}

/// The working memory of one thread.
#[derive(Debug, Default)]
pub(super) struct Scanner {
    /// A bit for each slot that was near the eye being scanned. All are clear between eyes.
    was_near: Vec<u64>,
    in_reach: Vec<(Slot, f32)>,
    near: Vec<Slot>,
    /// Each slot and seat whose answer has changed, and whether they are near now.
    pub(super) changes: Vec<(Slot, u16, bool)>,
}

impl Scanner {
    pub(super) fn scan(&mut self, eyes: &mut [Eye], cells: &Cells, reach: Reach) {
        self.was_near.resize(cells.pages(), 0);
        for eye in eyes {
            if let Some(point) = eye.point {
                let found = self.gather(point, cells, reach.outer);
                self.compare(eye, found, reach.inner);
            }
        }
    }

    /// Fills the front of `in_reach`, and returns how much of it.
    fn gather(&mut self, [x, y]: Point, cells: &Cells, outer: f32) -> usize {
        let mut found: usize = 0;
        for cell in cells.around([x, y]) {
            let room = self.in_reach.len().max(found + cell.slots.len());
            self.in_reach.resize(room, Default::default());
            // A third are in reach, at random, so this writes all and counts without a branch.
            for (&[px, py], &slot) in cell.points.iter().zip(&cell.slots) {
                let squared = (px - x) * (px - x) + (py - y) * (py - y);
                self.in_reach[found] = (slot, squared);
                found += usize::from(squared <= outer);
            }
        }
        found
    }

    fn compare(&mut self, eye: &mut Eye, found: usize, inner: f32) {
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
            for &slot in &eye.near {
                let mask = &mut self.was_near[slot.page() as usize];
                if *mask & bit_of(slot.0) != 0 {
                    *mask &= !bit_of(slot.0);
                    self.changes.push((slot, eye.seat, false));
                }
            }
        }
        eye.near.clone_from(&self.near);
    }
}
