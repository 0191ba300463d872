//! Whether a standby that has stalled is still followed. The word that it has been dropped can be lost.

use std::time::Duration;

#[derive(Debug, Default)]
pub(super) struct Doubt {
    last_update: Option<Duration>,
    /// When it woke, until the Authority has been heard from since.
    woke_at: Option<Duration>,
}

impl Doubt {
    /// Call it in each update. `patience` is how long the Authority waits for an answer.
    pub(super) fn note(&mut self, now: Duration, has_heard: bool, patience: Duration) {
        let gap = now - self.last_update.replace(now).unwrap_or(now);
        if gap > patience * 3 / 4 {
            self.woke_at = Some(now);
        }
        // What arrives at first was sent during the stall.
        self.woke_at.take_if(|&mut woke_at| has_heard && now - woke_at > patience / 2);
    }

    pub(super) fn may_have_been_dropped(&self) -> bool {
        self.woke_at.is_some()
    }
}
