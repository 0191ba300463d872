//! The status of each event: Predicted, and then Confirmed or Cancelled, and never twice.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::{
    game::{Event, EventKey},
    id::Frame,
    owner::notice::{EventReport, EventStatus},
    schema::Net,
    world::{Payload, PayloadId},
};

/// The most events that wait for the view, or are remembered as confirmed.
const EVENTS_MAX: usize = 1 << 14;
const WAITING_BYTES_MAX: usize = 16 << 20;

/// An [`EventReport`] whose event is still encoded.
#[derive(Debug)]
struct StatusChange {
    event: Event,
    status: EventStatus,
    first: bool,
}

#[derive(Debug, Default)]
pub(crate) struct EventLog {
    predicted: BTreeMap<EventKey, Payload>,
    /// Those confirmed in frames that a replay can still reach.
    confirmed: BTreeSet<EventKey>,
    /// Those that were not predicted wait for the view, to happen where the Echoes are.
    waiting: VecDeque<Event>,
    waiting_bytes: usize,
    /// What this update has to report.
    changes: Vec<StatusChange>,
}

impl EventLog {
    pub(super) fn begin_update(&mut self) {
        self.changes.clear();
    }

    /// This update's reports of the events of one type.
    pub(crate) fn reports<E: Net>(&self, kind: Option<PayloadId>) -> Vec<EventReport<E>> {
        let decode = |change: &StatusChange| {
            Some(EventReport {
                event: change.event.payload.decode(kind)?,
                frame: change.event.key.frame,
                source: change.event.key.source,
                status: change.status,
                first: change.first,
            })
        };
        self.changes.iter().filter_map(decode).collect()
    }

    /// Takes an event from this Owner's `step`. One that a replay emits again is passed over.
    pub(crate) fn predict(&mut self, event: &Event) {
        if self.confirmed.contains(&event.key) || self.predicted.contains_key(&event.key) {
            return;
        }
        self.predicted.insert(event.key, event.payload.clone());
        let event = event.clone();
        self.changes.push(StatusChange { event, status: EventStatus::Predicted, first: true });
    }

    /// Takes an event from the Authority.
    pub(crate) fn confirm(&mut self, event: Event) {
        if self.confirmed.len() == EVENTS_MAX {
            self.confirmed.pop_first();
        }
        self.confirmed.insert(event.key);
        if self.predicted.remove(&event.key).is_some() {
            self.changes.push(StatusChange { event, status: EventStatus::Confirmed, first: false });
        } else {
            self.waiting_bytes += event.payload.value.bytes.len();
            self.waiting.push_back(event);
        }
    }

    /// Every event before `frame` has arrived, so the predicted ones that remain did not happen.
    pub(crate) fn settle_before(&mut self, frame: Frame) {
        while let Some(entry) = self.predicted.first_entry()
            && entry.key().frame < frame
        {
            let (key, payload) = entry.remove_entry();
            let event = Event { key, payload };
            self.changes.push(StatusChange { event, status: EventStatus::Cancelled, first: false });
        }
        while self.confirmed.first().is_some_and(|key| key.frame < frame) {
            self.confirmed.pop_first();
        }
    }

    /// Reports the waiting events that the view has reached and that are ready, and more if too many
    /// wait.
    pub(super) fn show_up_to(&mut self, view_time: f64, is_ready: impl Fn(&Event) -> bool) {
        loop {
            let is_crowded =
                self.waiting.len() > EVENTS_MAX || self.waiting_bytes > WAITING_BYTES_MAX;
            let is_due = |event: &mut Event| {
                is_crowded || (event.key.frame.number() as f64 <= view_time && is_ready(event))
            };
            let Some(event) = self.waiting.pop_front_if(is_due) else { break };
            self.waiting_bytes -= event.payload.value.bytes.len();
            self.changes.push(StatusChange { event, status: EventStatus::Confirmed, first: true });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{id::Entity, world::Encoded};

    const KIND: PayloadId = PayloadId(0);

    fn event(frame: u64) -> Event {
        let key =
            EventKey { frame: Frame::new(frame), source: Entity::NONE, kind: KIND, ordinal: 0 };
        Event { key, payload: Payload { kind: KIND, value: Encoded::of(&7_u8).unwrap() } }
    }

    /// The status of each report, and whether it is the first of its event.
    fn reported(log: &EventLog) -> Vec<(EventStatus, bool)> {
        log.reports::<u8>(Some(KIND)).iter().map(|report| (report.status, report.first)).collect()
    }

    #[test]
    fn a_replay_repeats_an_event_neither_before_nor_after_it_is_confirmed() {
        let mut log = EventLog::default();

        log.predict(&event(5));
        log.predict(&event(5));
        log.confirm(event(5));
        log.predict(&event(5));
        log.settle_before(Frame::new(6));

        assert_eq!(
            reported(&log),
            [(EventStatus::Predicted, true), (EventStatus::Confirmed, false)]
        );
    }

    #[test]
    fn a_predicted_event_is_cancelled_once_its_frame_is_final() {
        let mut log = EventLog::default();
        log.predict(&event(5));
        log.begin_update();

        log.settle_before(Frame::new(5));
        assert_eq!(reported(&log), []);

        log.settle_before(Frame::new(6));
        assert_eq!(reported(&log), [(EventStatus::Cancelled, false)]);
    }

    #[test]
    fn an_event_that_was_not_predicted_waits_for_the_view() {
        let mut log = EventLog::default();
        log.confirm(event(5));

        log.show_up_to(4.9, |_| true);
        assert_eq!(reported(&log), []);

        log.show_up_to(5.0, |_| true);
        assert_eq!(reported(&log), [(EventStatus::Confirmed, true)]);
    }

    #[test]
    fn events_do_not_pile_up_behind_a_view_that_stands_still() {
        let mut log = EventLog::default();
        for frame in 1..=EVENTS_MAX as u64 + 3 {
            log.confirm(event(frame));
        }

        log.show_up_to(0.0, |_| true);

        assert_eq!(reported(&log).len(), 3);
    }
}
