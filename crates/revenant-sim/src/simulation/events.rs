//! The checker of events: a confirmed one has committed, and each is reported Predicted at most
//! once, and then Confirmed or Cancelled once.

use std::collections::BTreeMap;

use revenant::{Authority, Entity, EventStatus, Frame, Owner, OwnerId};

use super::{
    game::{Churn, Flash},
    reached::{Reached, Situation},
    values::may_name,
};
use crate::{
    Violation,
    check::{Lives, ensure},
};

const ONCE: &str = "an event is Predicted, then Confirmed or Cancelled, and never repeats";
const MEMORY_FRAMES: u64 = 1 << 11;

type ByKey<T> = BTreeMap<(Frame, Entity), T>;

fn forget_old<T>(events: &mut ByKey<T>, now: Frame) {
    while let Some(old) = events.first_entry().filter(|e| now.since(e.key().0) > MEMORY_FRAMES) {
        old.remove();
    }
}

#[derive(Debug, Default)]
pub(super) struct Committed(ByKey<u32>);

impl Committed {
    pub(super) fn note(&mut self, authority: &Authority<Churn>) {
        self.0.extend(authority.events::<Flash>().map(|(at, source, e)| ((at, source), e.0)));
        forget_old(&mut self.0, authority.horizon());
    }
}

/// What one Owner has reported on its present connection.
#[derive(Debug, Default)]
pub(super) struct Reported(ByKey<EventStatus>);

impl Reported {
    /// `connected` says that this update began a connection, which cancels all that was open.
    pub(super) fn check(
        &mut self,
        (owner, id, connected): (&Owner<Churn>, OwnerId, bool),
        (committed, lives): (&Committed, &Lives),
        reached: &mut Reached,
    ) -> Result<(), Violation> {
        for report in owner.events::<Flash>() {
            let (key, status) = ((report.frame, report.source), report.status);
            let before = self.0.insert(key, status);
            let in_order = match (before, status) {
                (None, EventStatus::Predicted | EventStatus::Confirmed) => report.first,
                (Some(EventStatus::Predicted), EventStatus::Confirmed | EventStatus::Cancelled) => {
                    !report.first
                }
                _ => connected,
            };
            ensure!(in_order, ONCE, "{id} reports {report:?} after {before:?}");
            if status == EventStatus::Confirmed {
                let happened = committed.0.get(&key) == Some(&report.event.0);
                ensure!(happened, "a confirmed event has committed", "{id} reports {report:?}");
                let seen = report.source.is_none() || may_name(lives, id, report.source);
                ensure!(seen, "nothing hidden is revealed", "{id} reports {report:?}");
            }
            reached.add(Situation::EventCancelled, status == EventStatus::Cancelled);
        }
        if connected {
            self.0.retain(|_, status| *status != EventStatus::Cancelled);
        }
        forget_old(&mut self.0, owner.horizon());
        Ok(())
    }

    pub(super) fn check_rest(&self) -> Result<(), Violation> {
        let open = self.0.iter().find(|(_, status)| **status == EventStatus::Predicted);
        ensure!(open.is_none(), ONCE, "{open:?} is never settled");
        Ok(())
    }
}
