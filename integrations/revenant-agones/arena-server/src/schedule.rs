//! When the match starts, and when it has ended.

use arena::{Arena, Round};
use revenant::{Authority, Frame};

const FRAMES_PER_SECOND: u64 = 60;
/// Players see the final scores for this long.
const RESULT_FRAMES: u64 = 3 * FRAMES_PER_SECOND;

enum Stage {
    Idle,
    Awaiting { until: Frame },
    Playing { until: Frame },
}

pub(crate) struct Schedule {
    round_frames: u64,
    wait_frames: u64,
    stage: Stage,
}

impl Schedule {
    pub(crate) fn new(round_seconds: u32, wait_seconds: u32) -> Self {
        let frames = |seconds| u64::from(seconds) * FRAMES_PER_SECOND;
        Self {
            round_frames: frames(round_seconds),
            wait_frames: frames(wait_seconds),
            stage: Stage::Idle,
        }
    }

    /// Whether the server is neither allocated nor in use.
    pub(crate) fn is_idle(&self) -> bool {
        matches!(self.stage, Stage::Idle)
    }

    /// Starts the round at the first join. Once the match has ended, returns why.
    pub(crate) fn advance(
        &mut self,
        authority: &mut Authority<Arena>,
        is_allocated: bool,
    ) -> Option<&'static str> {
        let (now, is_empty) = (authority.present(), authority.owners().next().is_none());
        match self.stage {
            Stage::Playing { .. } if is_empty => return Some("every player has left"),
            Stage::Playing { until } => return (now >= until).then_some("the round is over"),
            _ if !is_empty => {
                let ends = now + self.round_frames;
                if Round::end_at(authority.world_mut(), ends) {
                    self.stage = Stage::Playing { until: ends + RESULT_FRAMES };
                }
            }
            Stage::Awaiting { until } => return (now >= until).then_some("no player came"),
            Stage::Idle if is_allocated => {
                self.stage = Stage::Awaiting { until: now + self.wait_frames }
            }
            Stage::Idle => {}
        }
        None
    }
}
