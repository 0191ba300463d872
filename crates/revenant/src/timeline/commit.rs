//! Moving the horizon. Whatever it passes can no longer be rolled back, and is handed over once.

use super::{Runner, Timeline};
use crate::{
    game::Event,
    id::{Entity, Epoch, Frame, OwnerId},
    world::{CommittedLives, DroppedCall, LostBirths, Side},
};

/// A reference from an Owner that named no living entity. Game code saw `NONE` in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StaleReference {
    pub(crate) owner: OwnerId,
    pub(crate) target: Entity,
    pub(crate) frame: Frame,
}

/// What became final in one move of the horizon, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Committed {
    pub(crate) events: Vec<Event>,
    pub(crate) stale_references: Vec<StaleReference>,
    pub(crate) lives: CommittedLives,
    pub(crate) lost_births: LostBirths,
    /// The Authority's changes and commands that came to nothing, perhaps repeated.
    pub(crate) dropped_calls: Vec<DroppedCall>,
}

impl Timeline {
    /// Moves the horizon up to `horizon`, and fills `committed` with what that makes final.
    ///
    /// The dead keep their values until the caller releases them.
    pub(crate) fn commit(&mut self, horizon: Frame, committed: &mut Committed) {
        debug_assert!(horizon <= self.present, "only a simulated frame can commit");
        committed.events.clear();
        committed.stale_references.clear();
        committed.dropped_calls.clear();
        while self.horizon < horizon.min(self.present) {
            let mut log = self.frames.pop_front().expect("there is a log for each open frame");
            committed.events.append(&mut log.events);
            committed.stale_references.append(&mut log.stale_references);
            for dropped in log.edits.dropped().chain(log.authority_commands.dropped()) {
                let entity = self.births.last_id(dropped.entity);
                committed.dropped_calls.push(DroppedCall { entity, ..dropped });
            }
            log.clear();
            self.spare_logs.push(log);
            self.horizon = self.horizon + 1;
        }
        let horizon = self.horizon;
        self.world.lives.commit_before(Epoch::outside(horizon), &mut committed.lives);
        self.births.commit_before(
            horizon,
            &mut committed.lost_births,
            &mut committed.dropped_calls,
        );
        self.seats.retain(|seat| seat.left().is_none_or(|left| left >= horizon));
        for seat in &mut self.seats {
            seat.forget_before(horizon);
        }
    }

    /// The oldest frame that anything can ask for. Lag compensation on the Authority reads further back
    /// than a rollback goes.
    pub(crate) fn oldest_needed(&self) -> Frame {
        match self.side {
            Side::Authority => {
                let reach = self.world.drawing.slow_types().reach(self.rules.cadence());
                self.horizon - (self.rules.lag_frames + reach as u64)
            }
            Side::Owner => self.horizon,
        }
    }

    /// Gives up the history before that.
    pub(crate) fn trim_history(&mut self) {
        self.trim_history_before(self.oldest_needed());
    }

    pub(crate) fn trim_history_before(&mut self, frame: Frame) {
        self.world.forget_before(Epoch::outside(frame));
    }

    /// Simulates the present frame and commits it at once, for whoever is given only final frames.
    /// `inspect` sees the timeline in between.
    pub(crate) fn run_final_frame<R>(
        &mut self,
        runner: &mut dyn Runner,
        committed: &mut Committed,
        inspect: impl FnOnce(&Self) -> R,
    ) -> R {
        self.advance(runner, None);
        let result = inspect(self);
        self.commit(self.present, committed);
        for &(_, entity) in &committed.lives.deaths {
            self.world.release(entity);
        }
        self.trim_history();
        self.world.flush_changes();
        result
    }

    /// Takes an Owner's world as it is for the start of `frame`, with nothing before it to roll
    /// back.
    pub(crate) fn leap_to(&mut self, frame: Frame) {
        debug_assert_eq!(self.side, Side::Owner, "the Authority simulates every frame");
        self.restart_log_at(frame);
        self.commit(frame, &mut Committed::default());
        self.trim_history();
    }
}
