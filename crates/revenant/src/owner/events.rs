//! The status of each event: Predicted, and then Confirmed or Cancelled, and never twice.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::EventStatus;
use crate::{
    game::{Event, EventKey},
    id::Frame,
    world::Payload,
};

/// The most events that wait for the view, or are remembered as confirmed.
const EVENTS_MAX: usize = 1 << 14;
const WAITING_BYTES_MAX: usize = 16 << 20;

#[derive(Debug, Default)]
pub(super) struct EventLog {
    predicted: BTreeMap<EventKey, Payload>,
    /// Those confirmed in frames that a replay can still reach.
    confirmed: BTreeSet<EventKey>,
    /// Those that were not predicted wait for the view, to happen where the Echoes are.
    waiting: VecDeque<Event>,
    waiting_bytes: usize,
    /// Each with its status, and whether this is its first report.
    pub(super) reports: Vec<(Event, EventStatus, bool)>,
}

impl EventLog {
    pub(super) fn predict(&mut self, event: &Event) {
        if !self.confirmed.contains(&event.key) && !self.predicted.contains_key(&event.key) {
            self.predicted.insert(event.key, event.payload.clone());
            self.reports.push((event.clone(), EventStatus::Predicted, true));
        }
    }

    pub(super) fn confirm(&mut self, event: Event) {
        if self.confirmed.len() == EVENTS_MAX {
            self.confirmed.pop_first();
        }
        self.confirmed.insert(event.key);
        match self.predicted.remove(&event.key) {
            Some(_) => self.reports.push((event, EventStatus::Confirmed, false)),
            None => {
                self.waiting_bytes += event.payload.value.bytes.len();
                self.waiting.push_back(event);
            }
        }
    }

    /// Every event before `frame` has arrived, so the predicted ones that remain did not happen.
    pub(super) fn settle_before(&mut self, frame: Frame) {
        while let Some(entry) =
            self.predicted.first_entry().filter(|entry| entry.key().frame < frame)
        {
            let (key, payload) = entry.remove_entry();
            self.reports.push((Event { key, payload }, EventStatus::Cancelled, false));
        }
        while self.confirmed.first().is_some_and(|key| key.frame < frame) {
            self.confirmed.pop_first();
        }
    }

    pub(super) fn show_up_to(&mut self, view: f64) {
        loop {
            let crowded = self.waiting.len() > EVENTS_MAX || self.waiting_bytes > WAITING_BYTES_MAX;
            let due = |event: &mut Event| crowded || event.key.frame.number() as f64 <= view;
            let Some(event) = self.waiting.pop_front_if(due) else { break };
            self.waiting_bytes -= event.payload.value.bytes.len();
            self.reports.push((event, EventStatus::Confirmed, true));
        }
    }
}
