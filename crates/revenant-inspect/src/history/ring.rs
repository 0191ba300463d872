//! The newest of a series, each under a number that a page can ask from.

use std::collections::VecDeque;

/// The numbers never fall, so a search finds where the new items begin.
pub(super) struct Ring<T, const MAX: usize>(VecDeque<(u64, T)>);

impl<T, const MAX: usize> Default for Ring<T, MAX> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Clone, const MAX: usize> Ring<T, MAX> {
    pub(super) fn push(&mut self, number: u64, item: T) {
        debug_assert!(self.0.back().is_none_or(|(last, _)| *last <= number));
        if self.0.len() == MAX {
            self.0.pop_front();
        }
        self.0.push_back((number, item));
    }

    pub(super) fn newest(&self) -> Option<&T> {
        self.0.back().map(|(_, item)| item)
    }

    pub(super) fn after(&self, seen: u64) -> Vec<T> {
        let first_new = self.0.partition_point(|(number, _)| *number <= seen);
        self.0.range(first_new..).map(|(_, item)| item.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_gets_what_it_has_not_seen_of_the_newest_items() {
        let mut ring = Ring::<char, 3>::default();
        for (number, item) in [(1, 'a'), (2, 'b'), (2, 'c'), (5, 'd')] {
            ring.push(number, item);
        }

        assert_eq!(ring.after(0), ['b', 'c', 'd']);
        assert_eq!(ring.after(2), ['d']);
        assert!(ring.after(5).is_empty());
    }
}
