//! A keeper of one lease, in virtual time. Requests and answers each take a tick, and can be lost.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use revenant::{Lease, LeaseRequest, LeaseState, StandbyId};

#[derive(Clone, Copy, Debug)]
struct Asked {
    request: LeaseRequest,
    /// How often the request had changed by then.
    changes: u64,
    at: Duration,
}

#[derive(Clone, Copy, Debug)]
enum Flight {
    None,
    Request(Asked),
    Answer(Asked, LeaseState),
}

#[derive(Debug)]
struct End {
    request: LeaseRequest,
    changes: u64,
    was_polled: bool,
    is_cut_off: bool,
    has_held: bool,
    flight: Flight,
    answer: Option<(Asked, LeaseState)>,
}

#[derive(Debug, Default)]
struct State {
    now: Duration,
    length: Duration,
    ends: Vec<End>,
    /// The end that took the lease last, and until when it has it.
    holder: Option<(usize, Duration)>,
    heir: Option<StandbyId>,
}

impl State {
    fn decide(&mut self, end: usize, request: LeaseRequest) -> LeaseState {
        let was_last = self.holder.is_some_and(|(holder, _)| holder == end);
        let is_free = self.holder.is_none_or(|(_, until)| until <= self.now);
        let (is_entitled, heir) = match request {
            LeaseRequest::Hold(heir) => (was_last || !self.ends[end].has_held, heir),
            LeaseRequest::Inherit(id) => (was_last || self.heir == Some(id), None),
            _ => {
                self.holder = self.holder.map(|held| if was_last { (end, self.now) } else { held });
                return LeaseState::Waiting;
            }
        };
        if !is_entitled {
            return LeaseState::Lost;
        }
        if !was_last && !is_free {
            return LeaseState::Waiting;
        }
        self.holder = Some((end, self.now + self.length));
        self.heir = heir;
        self.ends[end].has_held = true;
        LeaseState::Held
    }
}

#[derive(Clone, Debug)]
pub(super) struct Keeper(Arc<Mutex<State>>);

impl Keeper {
    pub(super) fn new(length: Duration) -> Self {
        Self(Arc::new(Mutex::new(State { length, ..State::default() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One more process's end of the lease.
    pub(super) fn lease(&self) -> KeptLease {
        let ends = &mut self.state().ends;
        ends.push(End {
            request: LeaseRequest::Nothing,
            changes: 0,
            was_polled: false,
            is_cut_off: false,
            has_held: false,
            flight: Flight::None,
            answer: None,
        });
        KeptLease { keeper: self.clone(), end: ends.len() - 1 }
    }

    pub(super) fn advance_to(&self, now: Duration) {
        let mut state = self.state();
        state.now = now;
        for place in 0..state.ends.len() {
            let end = &mut state.ends[place];
            let was_polled = std::mem::take(&mut end.was_polled);
            state.ends[place].flight = match end.flight {
                _ if end.is_cut_off => Flight::None,
                Flight::Request(asked) => Flight::Answer(asked, state.decide(place, asked.request)),
                Flight::Answer(asked, answer) => {
                    end.answer = Some((asked, answer));
                    Flight::None
                }
                Flight::None if was_polled => {
                    Flight::Request(Asked { request: end.request, changes: end.changes, at: now })
                }
                Flight::None => Flight::None,
            };
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct KeptLease {
    keeper: Keeper,
    end: usize,
}

impl KeptLease {
    pub(super) fn cut_off(&self, on: bool) {
        self.keeper.state().ends[self.end].is_cut_off = on;
    }
}

impl Lease for KeptLease {
    fn name(&self) -> &str {
        "simulated"
    }

    fn poll(&mut self, request: LeaseRequest) -> LeaseState {
        let mut state = self.keeper.state();
        let (now, length) = (state.now, state.length);
        let end = &mut state.ends[self.end];
        end.was_polled = true;
        end.changes += u64::from(std::mem::replace(&mut end.request, request) != request);
        match end.answer {
            Some((asked, LeaseState::Lost)) if asked.changes == end.changes => LeaseState::Lost,
            Some((asked, LeaseState::Held)) if now < asked.at + length => {
                if asked.changes == end.changes { LeaseState::Held } else { LeaseState::Recording }
            }
            _ => LeaseState::Waiting,
        }
    }
}
