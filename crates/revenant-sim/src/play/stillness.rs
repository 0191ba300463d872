//! How long one Owner's prediction stands still while time passes.

use std::time::Duration;

use revenant::Frame;

/// A clock that runs a little slow skips a single frame now and then, which no player sees.
const SKIP_FRAMES_MAX: f64 = 1.5;

/// An update that predicted no new frame.
#[derive(Debug)]
struct Idle {
    since_advance: Duration,
    since_update: Duration,
}

#[derive(Clone, Copy, Debug)]
struct Last {
    present: Frame,
    advanced_at: Duration,
    updated_at: Duration,
}

#[derive(Debug, Default)]
pub(super) struct Stillness {
    updates: u64,
    idle: Vec<Idle>,
    last: Option<Last>,
}

impl Stillness {
    /// Call it after each update of a playing Owner.
    pub(super) fn note(&mut self, present: Frame, now: Duration) {
        let mut next = Last { present, advanced_at: now, updated_at: now };
        if let Some(last) = self.last {
            self.updates += 1;
            if present <= last.present {
                next.advanced_at = last.advanced_at;
                self.idle.push(Idle {
                    since_advance: now - last.advanced_at,
                    since_update: now - last.updated_at,
                });
            }
        }
        self.last = Some(next);
    }

    /// The time until the next update is not the Owner's to answer for.
    pub(super) fn suspend(&mut self) {
        self.last = None;
    }

    pub(super) fn clear(&mut self) {
        *self = Self { last: self.last, ..Self::default() };
    }

    pub(super) fn updates(&self) -> u64 {
        self.updates
    }

    /// The length of each update in which the Owner stood still.
    pub(super) fn still_updates(&self, frame_time: Duration) -> impl Iterator<Item = Duration> {
        let skip_max = frame_time.mul_f64(SKIP_FRAMES_MAX);
        let still = self.idle.iter().filter(move |idle| idle.since_advance > skip_max);
        still.map(|idle| idle.since_update)
    }
}
