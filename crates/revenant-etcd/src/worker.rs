//! The thread that talks to etcd, and the place where it meets the game's loop.

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use revenant::{LeaseRequest, LeaseState};

use crate::claim::{Claim, Outcome};

/// The wait between attempts while the lease is not held.
const RETRY_AFTER: Duration = Duration::from_millis(50);
const RENEWALS_PER_LENGTH: u32 = 6;

#[derive(Debug)]
struct State {
    request: LeaseRequest,
    /// How often the request has changed, and how often it had when the attempt that gave `outcome` began.
    changes: u64,
    changes_answered: u64,
    outcome: Outcome,
    /// Whether the loop has polled since the last attempt began. One that hangs must lose the lease.
    was_polled: bool,
    is_closed: bool,
}

#[derive(Debug)]
pub(crate) struct Exchange {
    state: Mutex<State>,
    changed: Condvar,
}

impl Exchange {
    pub(crate) fn new() -> Self {
        let state = State {
            request: LeaseRequest::Nothing,
            changes: 0,
            changes_answered: 0,
            outcome: Outcome::Waiting,
            was_polled: false,
            is_closed: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn poll(&self, request: LeaseRequest) -> LeaseState {
        let mut state = self.state();
        state.was_polled = true;
        if std::mem::replace(&mut state.request, request) != request {
            state.changes += 1;
            self.changed.notify_one();
        }
        if request == LeaseRequest::Nothing {
            state.outcome = Outcome::Waiting;
        }
        let is_current = state.changes_answered == state.changes;
        match state.outcome {
            Outcome::Held { until } if Instant::now() >= until => LeaseState::Waiting,
            Outcome::Held { .. } if is_current => LeaseState::Held,
            Outcome::Held { .. } => LeaseState::Recording,
            Outcome::Lost if is_current => LeaseState::Lost,
            Outcome::Lost | Outcome::Waiting => LeaseState::Waiting,
        }
    }

    pub(crate) fn close(&self) {
        self.state().is_closed = true;
        self.changed.notify_one();
    }

    /// Runs until it is closed, and then gives the lease up.
    pub(crate) fn work(&self, mut claim: Claim, length: Duration) {
        let mut pause = Duration::ZERO;
        let mut changes_tried: u64 = 0;
        let mut is_failing = false;
        while let Some((request, changes)) = self.next_request(pause, changes_tried) {
            changes_tried = changes;
            pause = RETRY_AFTER;
            let attempt = claim.attempt(request);
            match &attempt {
                Ok(Outcome::Held { .. }) => pause = length / RENEWALS_PER_LENGTH,
                Err(error) if !is_failing => {
                    tracing::warn!(%error, "the lease cannot be had or renewed")
                }
                _ => {}
            }
            is_failing = attempt.is_err();
            // After a failure, the last answer holds until its time is up.
            if let Ok(outcome) = attempt {
                let mut state = self.state();
                state.outcome = outcome;
                state.changes_answered = changes;
            }
        }
        if let Err(error) = claim.release() {
            tracing::warn!(%error, "the lease is left to run out");
        }
    }

    /// Waits for the pause to end or the request to change, and for the loop to have polled.
    fn next_request(&self, mut pause: Duration, changes_tried: u64) -> Option<(LeaseRequest, u64)> {
        let is_quiet = |state: &mut State| state.changes == changes_tried && !state.is_closed;
        loop {
            let woken = self.changed.wait_timeout_while(self.state(), pause, is_quiet);
            let (mut state, _) = woken.unwrap_or_else(PoisonError::into_inner);
            if state.is_closed {
                return None;
            }
            if std::mem::take(&mut state.was_polled) {
                return Some((state.request, state.changes));
            }
            pause = RETRY_AFTER;
        }
    }
}
