//! The slots that everyone sees, numbered by their changes.
//!
//! Comparing them with what each Owner holds would take time for every page of the world in every
//! snapshot. With a number, that is done again only once either side has changed.

use crate::authority::lives::SlotSet;

/// Stands for one content of the public slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PublicEdition(u64);

#[derive(Debug, Default)]
pub(crate) struct PublicSlots {
    slots: SlotSet,
    edition: PublicEdition,
}

impl PublicSlots {
    pub(crate) fn follow(&mut self, public: &SlotSet) {
        if self.slots.pages() != public.pages() {
            self.slots.copy_from(public);
            self.edition.0 += 1;
        }
    }

    pub(super) fn slots(&self) -> &SlotSet {
        &self.slots
    }

    pub(super) fn edition(&self) -> PublicEdition {
        self.edition
    }
}
