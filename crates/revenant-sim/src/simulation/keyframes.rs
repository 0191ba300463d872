//! The checker that a keyframe of the churn loses nothing. Some seeds save at a random moment, and record from there on.

use std::{
    io::{self, Write},
    sync::{Arc, Mutex, PoisonError},
};

use revenant::{Authority, Frame, Replay};

use super::{
    game::{Churn, SharedLog},
    plan::Plan,
};
use crate::{Rng, Violation, check::ensure};

const CHANCE: f64 = 0.2;
const CLAIM: &str = "a match goes on from a keyframe as it would have";
/// A long run is recorded only for this many updates.
const UPDATES_MAX: u64 = 2000;

#[derive(Clone, Default)]
struct Tape(Arc<Mutex<Vec<u8>>>);

impl Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct Keyframes {
    starts_in_update: u64,
    updates: u64,
    tape: Tape,
}

fn broken(error: impl ToString) -> Violation {
    Violation { claim: CLAIM, detail: error.to_string() }
}

fn game(plan: &Plan) -> Churn {
    Churn::Authority(plan.rates, SharedLog::default())
}

impl Keyframes {
    pub(super) fn draw(mut rng: Rng) -> Option<Self> {
        rng.chance(CHANCE).then(|| Self {
            starts_in_update: 1 + rng.below(120),
            updates: 0,
            tape: Tape::default(),
        })
    }

    /// Call it after each update of the Authority.
    pub(super) fn follow(
        &mut self,
        authority: &mut Authority<Churn>,
        plan: &Plan,
    ) -> Result<(), Violation> {
        self.updates += 1;
        if self.updates == UPDATES_MAX {
            return authority.finish_recording().map_err(broken);
        }
        if self.updates != self.starts_in_update {
            return Ok(());
        }
        let save = authority.save().map_err(broken)?;
        let resumed =
            Authority::resume(game(plan), plan.settings.clone(), &save).map_err(broken)?;
        let is_same = resumed.world().checksum() == authority.committed().checksum();
        ensure!(is_same, CLAIM, "the save of frame {} has another world", save.frame());
        authority.record(self.tape.clone()).map_err(broken)
    }

    /// Replays the recording from its first keyframe, and then from its last. Returns whether it had any frame.
    pub(super) fn check(
        self,
        authority: &mut Authority<Churn>,
        plan: &Plan,
    ) -> Result<bool, Violation> {
        if self.updates < self.starts_in_update {
            return Ok(false);
        }
        authority.finish_recording().map_err(broken)?;
        let bytes =
            std::mem::take(&mut *self.tape.0.lock().unwrap_or_else(PoisonError::into_inner));
        let mut replay = Replay::new(game(plan), bytes).map_err(broken)?;
        let difference: Option<Frame> = replay.verify().map_err(broken)?;
        ensure!(difference.is_none(), CLAIM, "frame {difference:?} differs");
        let (end, checksum) = (replay.present(), replay.world().checksum());
        replay.seek(end - 1).and_then(|()| replay.seek(end)).map_err(broken)?;
        ensure!(
            replay.world().checksum() == checksum,
            CLAIM,
            "a seek to frame {end} gives another world"
        );
        Ok(!replay.frames().is_empty())
    }
}
