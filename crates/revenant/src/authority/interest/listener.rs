//! How changes of interest reach what is kept for each Owner.

use crate::{authority::lives::SlotSet, id::Seat, wire::Slot};

/// Hears of each change in what an Owner is to be sent. A seat that is named may have no connection.
pub(crate) trait InterestListener {
    fn come_into_view(&mut self, seat: Seat, slot: Slot);
    fn come_into_view_of_all(&mut self, slots: &SlotSet);
    /// `is_dead` says that the entity's death has committed, and has not been sent.
    fn go_out_of_view(&mut self, seat: Seat, slot: Slot, is_dead: bool);
    /// A weight of zero ends the priority.
    fn set_priority(&mut self, seat: Seat, slot: Slot, weight: f32);
}
