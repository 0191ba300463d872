//! Holds acknowledgements back until the user's next send, so that they need no packet of their own.
//!
//! QUIC answers every second packet at once. A game sends in every frame anyway, and the peer
//! allows for a wait of 25 ms (RFC 9000, section 18.2).

use std::time::{Duration, Instant};

/// A frame at 60 Hz, and some slack.
const HOLD_MAX: Duration = Duration::from_millis(21);
/// A user who has sent nothing for this long is not about to.
const SEND_GAP_MAX: Duration = Duration::from_millis(40);

#[derive(Default)]
pub(super) struct HeldAcks {
    user_sent_at: Option<Instant>,
    /// When the oldest that is held must go.
    due_at: Option<Instant>,
    lost_packets: u64,
}

impl HeldAcks {
    pub(super) fn note_user_sent(&mut self, now: Instant) {
        self.user_sent_at = Some(now);
    }

    /// Returns whether the answer to a packet that has just come may wait. It may not if the link's
    /// count of lost packets has grown or its `timer` has run out, since QUIC may then have something to send.
    pub(super) fn hold(&mut self, now: Instant, lost_packets: u64, timer: Option<Instant>) -> bool {
        let has_lost_more = std::mem::replace(&mut self.lost_packets, lost_packets) < lost_packets;
        if has_lost_more || timer.is_some_and(|at| at <= now) {
            return false;
        }
        let expects_a_send = self.user_sent_at.is_some_and(|at| now - at < SEND_GAP_MAX);
        expects_a_send && now < *self.due_at.get_or_insert(now + HOLD_MAX)
    }

    /// Notes that all have gone.
    pub(super) fn release(&mut self) {
        self.due_at = None;
    }

    pub(super) fn due_at(&self) -> Option<Instant> {
        self.due_at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_packet_sets_how_long_all_wait() {
        let start = Instant::now();
        let mut held = HeldAcks::default();
        held.note_user_sent(start);

        assert!(held.hold(start, 0, None));
        assert!(held.hold(start + HOLD_MAX / 2, 0, None));
        assert_eq!(held.due_at(), Some(start + HOLD_MAX));
        assert!(!held.hold(start + HOLD_MAX, 0, None));
    }

    #[test]
    fn nothing_waits_for_a_user_who_has_stopped_sending() {
        let start = Instant::now();
        let mut held = HeldAcks::default();
        assert!(!held.hold(start, 0, None));

        held.note_user_sent(start);
        assert!(!held.hold(start + SEND_GAP_MAX, 0, None));
        assert_eq!(held.due_at(), None);
    }

    #[test]
    fn a_timer_that_has_run_out_ends_the_wait() {
        let start = Instant::now();
        let timer = start + HOLD_MAX / 2;
        let mut held = HeldAcks::default();
        held.note_user_sent(start);

        assert!(held.hold(start, 0, Some(timer)));
        assert!(!held.hold(timer, 0, Some(timer)));
    }

    #[test]
    fn what_was_lost_is_sent_again_at_once() {
        let start = Instant::now();
        let mut held = HeldAcks::default();
        held.note_user_sent(start);

        assert!(!held.hold(start, 1, None));
        assert!(held.hold(start, 1, None));
    }
}
