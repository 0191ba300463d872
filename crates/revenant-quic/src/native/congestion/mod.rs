//! How much a link may send: a rate judged by delay, and the budget that keeps a link to it.

mod delay;

mod rate;

mod controller;

mod budget;

pub(super) use budget::SendBudget;
pub(super) use controller::SharedRate;
pub(super) use rate::RATE_INITIAL;
