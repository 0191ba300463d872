//! Keeping a hidden birth hidden when a replay leaves doubt as to which birth it is.

use rustc_hash::FxHashSet;

use super::policy::Policy;
use crate::{
    authority::notice::{Notice, Notices},
    id::Seat,
    world::Births,
};

/// Where a hidden birth is undone, hides each new birth that might be it. What has been sent cannot
/// be taken back, while the game can still show what is hidden in error.
pub(super) fn hide_lookalikes(policy: &mut Policy, births: &Births, notices: &mut Notices) {
    let mut done = FxHashSet::default();
    for lookalikes in births.lookalikes() {
        for owner in policy.hidden_from(lookalikes.stand_in) {
            // Many undone births may share their lookalikes.
            if !done.insert((owner, lookalikes.likeness)) {
                continue;
            }
            for entity in lookalikes.entities() {
                if policy.hide_unborn(Seat::of(owner), entity) {
                    let instead_of = lookalikes.was;
                    notices.push(Notice::HiddenInDoubt { owner, entity, instead_of });
                }
            }
        }
    }
}
