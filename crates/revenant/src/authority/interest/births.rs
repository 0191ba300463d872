//! What becomes of a show, a hide, a priority or a viewpoint when a replay changes its birth.

use rustc_hash::FxHashSet;

use super::Interest;
use crate::{
    authority::notice::{Notice, Notices},
    id::Seat,
    world::{Births, DroppedCall, LostBirths, OutsideCall},
};

impl Interest {
    /// Moves what was said of each birth to the id that it has after the last replay. None of them
    /// has a slot, so there is nothing to review.
    pub(crate) fn follow_births(&mut self, births: &Births) {
        self.policy.follow_births(births);
        self.priorities.follow_births(births);
    }

    /// Where a hidden birth is undone, hides each new birth that might be it. What has been sent
    /// cannot be taken back, while the game can still show what is hidden in error.
    pub(crate) fn hide_lookalikes(&mut self, births: &Births, notices: &mut Notices) {
        let mut done = FxHashSet::default();
        for lookalikes in births.lookalikes() {
            for owner in self.policy.hidden_from(lookalikes.stand_in) {
                // Many undone births may share their lookalikes.
                if !done.insert((owner, lookalikes.likeness)) {
                    continue;
                }
                for entity in lookalikes.entities() {
                    if self.policy.hide_unborn(Seat::of(owner), entity) {
                        let instead_of = lookalikes.was;
                        notices.push(Notice::HiddenInDoubt { owner, entity, instead_of });
                    }
                }
            }
        }
    }

    /// Forgets what was said of births that are lost for good, and appends it to `dropped`.
    pub(crate) fn forget_births(&mut self, lost: &LostBirths, dropped: &mut Vec<DroppedCall>) {
        self.policy.forget_births(lost, dropped);
        self.priorities.forget_births(lost, OutsideCall::Priority, dropped);
    }
}
