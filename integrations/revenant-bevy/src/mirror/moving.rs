//! The indexes whose values may still be moving in the view.
//!
//! They are kept in pages like Revenant's own, and gone through in order, as its memory is laid out.

use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Moving(BTreeMap<u32, Box<Page>>);

struct Page {
    mask: u64,
    /// For each index, the view time before which it cannot be at rest.
    until: [f64; 64],
}

fn bits(mask: u64) -> impl Iterator<Item = u32> {
    let masks = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
    masks.take_while(|&mask| mask != 0).map(u64::trailing_zeros)
}

impl Moving {
    pub(super) fn add(&mut self, index: u32, until: f64) {
        self.add_page(index & !63, 1 << (index & 63), until);
    }

    /// Adds those of the 64 indexes from `first` that have a bit in `mask`.
    pub(super) fn add_page(&mut self, first: u32, mask: u64, until: f64) {
        let empty = || Box::new(Page { mask: 0, until: [0.0; 64] });
        let page = self.0.entry(first).or_insert_with(empty);
        page.mask |= mask;
        bits(mask).for_each(|bit| page.until[bit as usize] = until);
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(u32, f64) -> bool) {
        self.0.retain(|first, page| {
            for bit in bits(page.mask) {
                if !keep(first + bit, page.until[bit as usize]) {
                    page.mask &= !(1 << bit);
                }
            }
            page.mask != 0
        });
    }
}
