//! How long the browser may hold a new connection back, after this page's earlier ones have failed.
//!
//! A page cannot see that wait, so it is worked out from the page's own attempts. The result is an upper
//! bound, which is added to the time that a link has to open.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

use super::bindings;

/// Chromium waits 5 to 15 ms after one failure, and twice as long after each further one.
const DELAY_AFTER_ONE: Duration = Duration::from_millis(15);
const DELAY_MAX: Duration = Duration::from_secs(90);
/// Chromium remembers a failure for five minutes, and the attempt may have been held back before that.
const MEMORY: Duration = Duration::from_secs(7 * 60);
/// With this many, the delay is at its longest.
const ATTEMPTS_MAX: usize = 16;

thread_local! {
    /// When each recent attempt began whose handshake has not succeeded, oldest first.
    static UNANSWERED: RefCell<VecDeque<Duration>> = const { RefCell::new(VecDeque::new()) };
}

/// The longest that an attempt which begins now may be held back.
pub(super) fn delay_max() -> Duration {
    let now = bindings::now();
    let failures = UNANSWERED
        .with_borrow(|attempts| attempts.iter().filter(|&&began| now < began + MEMORY).count());
    match failures {
        0 => Duration::ZERO,
        _ => (DELAY_AFTER_ONE * (1 << (failures - 1))).min(DELAY_MAX),
    }
}

/// A handshake, which counts as a failure until it has succeeded.
pub(super) struct Attempt {
    began: Duration,
}

impl Attempt {
    pub(super) fn begin() -> Self {
        let began = bindings::now();
        UNANSWERED.with_borrow_mut(|attempts| {
            if attempts.len() == ATTEMPTS_MAX {
                attempts.pop_front();
            }
            attempts.push_back(began);
        });
        Self { began }
    }

    pub(super) fn succeed(self) {
        UNANSWERED.with_borrow_mut(|attempts| {
            if let Some(position) = attempts.iter().position(|&began| began == self.began) {
                attempts.remove(position);
            }
        });
    }
}
