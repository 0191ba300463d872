//! The status of each event: Predicted, and then Confirmed or Cancelled, and never twice.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use super::timing::EchoTimes;
use crate::{
    game::{Event, EventKey},
    id::Frame,
    owner::notice::{EventReport, EventStatus},
    world::Payload,
};

/// The most events that wait for the view, or are remembered as confirmed.
const EVENTS_MAX: usize = 1 << 14;
const WAITING_BYTES_MAX: usize = 16 << 20;
/// How long after the view has reached its frame an event waits for a snapshot that is partly lost,
/// and how long for anything at all.
const LOSS_WAIT_MAX: Duration = Duration::from_millis(250);
const WAIT_MAX: Duration = Duration::from_secs(3);
/// How long it waits for a value with `every` that does not delay its entity.
const SKIPPED_WAIT_FRAMES_MAX: f64 = 6.0;

/// Whether an event that the view has reached can be reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Readiness {
    Due,
    /// Not yet, though a later one of another source may be.
    Waits,
    /// Not yet, nor any later one.
    HoldsUpAll,
}

#[derive(Debug)]
struct Waiting {
    event: Event,
    /// When the view time reached its frame.
    reached_at: Option<Duration>,
}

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
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    /// Working memory.
    passed_over: Vec<Waiting>,
    /// What this update has to report.
    changes: Vec<StatusChange>,
}

impl EventLog {
    pub(super) fn begin_update(&mut self) {
        self.changes.clear();
    }

    /// This update's reports of the events that `read` takes.
    pub(crate) fn reports<E>(&self, read: impl Fn(&Payload) -> Option<E>) -> Vec<EventReport<E>> {
        let decode = |change: &StatusChange| {
            Some(EventReport {
                event: read(&change.event.payload)?,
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
            self.waiting.push_back(Waiting { event, reached_at: None });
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

    /// Forgets the events from `frame` on, since the match has gone back to it. Predicted ones are cancelled.
    pub(crate) fn forget_since(&mut self, frame: Frame) {
        self.settle_before(Frame::new(u64::MAX));
        self.waiting.retain(|waiting| waiting.event.key.frame < frame);
        self.waiting_bytes =
            self.waiting.iter().map(|waiting| waiting.event.payload.value.bytes.len()).sum();
    }

    /// Reports the waiting events that the view has reached and that are due, and more if too many
    /// wait. `readiness` is also told for how long the view has been past an event's frame.
    pub(super) fn show_up_to(
        &mut self,
        view_time: f64,
        now: Duration,
        readiness: impl Fn(&Event, Duration) -> Readiness,
    ) {
        while let Some(mut waiting) = self.waiting.pop_front() {
            let is_crowded = self.waiting.len() + self.passed_over.len() >= EVENTS_MAX
                || self.waiting_bytes > WAITING_BYTES_MAX;
            let readiness = if is_crowded {
                Readiness::Due
            } else if waiting.event.key.frame.number() as f64 > view_time {
                Readiness::HoldsUpAll
            } else {
                readiness(&waiting.event, now - *waiting.reached_at.get_or_insert(now))
            };
            match readiness {
                Readiness::Due => {
                    let event = waiting.event;
                    self.waiting_bytes -= event.payload.value.bytes.len();
                    self.changes.push(StatusChange {
                        event,
                        status: EventStatus::Confirmed,
                        first: true,
                    });
                }
                Readiness::Waits => self.passed_over.push(waiting),
                Readiness::HoldsUpAll => {
                    self.passed_over.push(waiting);
                    break;
                }
            }
        }
        while let Some(waiting) = self.passed_over.pop() {
            self.waiting.push_front(waiting);
        }
    }
}

/// Whether the picture has what went with an event: its source's values of that frame, or later ones.
pub(super) fn is_pictured(event: &Event, waited: Duration, times: EchoTimes<'_>) -> bool {
    let EventKey { frame, source, .. } = event.key;
    let sent = times.replica.first_sent_from(frame);
    let (time, needed) = if times.world.is_predicted_index(source.index()) {
        (times.view_time, sent)
    } else {
        (times.time_of(source), times.values().shows_all_of(source, sent, SKIPPED_WAIT_FRAMES_MAX))
    };
    // An entity's last frame is the last chance to draw something where it is.
    let end = times.replica.entities().row_of(source).and_then(|row| row.end());
    let is_ending = end.is_some_and(|end| time >= end.frame().max(frame).number() as f64);
    let has_values = times.replica.has_all_until(needed) || waited >= LOSS_WAIT_MAX;
    is_ending || (time >= needed && has_values) || waited >= WAIT_MAX
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        id::Entity,
        world::{Encoded, PayloadId},
    };

    const KIND: PayloadId = PayloadId(0);

    fn event(frame: u64) -> Event {
        let key =
            EventKey { frame: Frame::new(frame), source: Entity::NONE, kind: KIND, ordinal: 0 };
        Event { key, payload: Payload { kind: KIND, value: Encoded::of(&7_u8).unwrap() } }
    }

    /// The status of each report, and whether it is the first of its event.
    fn reported(log: &EventLog) -> Vec<(EventStatus, bool)> {
        log.reports(|event| event.decode::<u8>(Some(KIND)))
            .iter()
            .map(|report| (report.status, report.first))
            .collect()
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

        log.show_up_to(4.9, Duration::ZERO, |_, _| Readiness::Due);
        assert_eq!(reported(&log), []);

        log.show_up_to(5.0, Duration::ZERO, |_, _| Readiness::Due);
        assert_eq!(reported(&log), [(EventStatus::Confirmed, true)]);
    }

    #[test]
    fn events_do_not_pile_up_behind_a_view_that_stands_still() {
        let mut log = EventLog::default();
        for frame in 1..=EVENTS_MAX as u64 + 3 {
            log.confirm(event(frame));
        }

        log.show_up_to(0.0, Duration::ZERO, |_, _| Readiness::Due);

        assert_eq!(reported(&log).len(), 3);
    }
}
