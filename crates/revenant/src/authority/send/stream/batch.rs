//! The slots that one spawn message is about.

use smallvec::SmallVec;

use crate::{
    authority::lives::{PageMask, page_space, slots_in},
    bits::{PAGE, bit_of},
    wire::{Slot, Space},
};

/// From one to 64 slots of one space.
#[derive(Debug)]
pub(super) struct Batch(SmallVec<[PageMask; PAGE]>);

impl Batch {
    /// As many of the first pages, whole, as make a batch.
    pub(super) fn first_of(pages: &[PageMask]) -> Option<Self> {
        let space = page_space(pages.first()?.0);
        let mut count: usize = 0;
        let fitting = pages.iter().take_while(|&&(page, mask)| {
            count += mask.count_ones() as usize;
            count <= PAGE && page_space(page) == space
        });
        Some(Self(fitting.copied().collect()))
    }

    pub(super) fn pages(&self) -> &[PageMask] {
        &self.0
    }

    pub(super) fn space(&self) -> Space {
        page_space(self.0[0].0)
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        self.0.iter().flat_map(|&(page, mask)| slots_in(page, mask))
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|(_, mask)| mask.count_ones() as usize).sum()
    }

    /// Cuts the batch down to its first `count` slots.
    pub(super) fn truncate(&mut self, mut count: usize) {
        debug_assert!(count > 0, "a batch is never empty");
        self.0.retain(|(page, mask)| {
            *mask = slots_in(*page, *mask).take(count).fold(0, |kept, slot| kept | bit_of(slot.0));
            count -= mask.count_ones() as usize;
            *mask != 0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_ends_at_64_slots_and_at_the_end_of_its_space() {
        let constructs = Space::Constructs.first().page();
        let length = |pages: &[PageMask]| Batch::first_of(pages).map(|batch| batch.len());

        assert_eq!(length(&[(0, !0 >> 2), (1, 0b11), (2, 0b1)]), Some(64));
        assert_eq!(length(&[(0, 0b111), (constructs, 0b1)]), Some(3));
        assert_eq!(length(&[]), None);
    }

    #[test]
    fn a_truncated_batch_keeps_its_lowest_slots() {
        let mut batch = Batch::first_of(&[(0, 0b101), (1, 0b110), (2, 0b1)]).unwrap();

        batch.truncate(3);

        assert_eq!(batch.pages(), [(0, 0b101), (1, 0b010)]);
    }
}
