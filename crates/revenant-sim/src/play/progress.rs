//! Whether one Owner gets anywhere: it joins, it keeps hearing of newer frames, and it is
//! disconnected exactly when its link is broken.

use std::time::Duration;

use revenant::{Frame, Game, Owner, Status};

use crate::{Violation, check::ensure};

#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub(super) join_time_max: Duration,
    pub(super) pause_max: Duration,
}

/// A frame that should keep rising, and when it last did.
#[derive(Debug, Default)]
struct Rising(Option<(Option<Frame>, Duration)>);

impl Rising {
    /// How long it has stood at `frame`.
    fn pause(&mut self, frame: Option<Frame>, now: Duration) -> Duration {
        self.0.take_if(|(highest, _)| frame > *highest);
        now - self.0.get_or_insert((frame, now)).1
    }
}

#[derive(Debug, Default)]
enum Expected {
    #[default]
    Connected,
    DisconnectedBy(Duration),
    /// It was disconnected as expected, and has not begun to connect again.
    Disconnected,
}

#[derive(Debug, Default)]
pub(super) struct Progress {
    expected: Expected,
    joining_since: Option<Duration>,
    newest_frame: Rising,
    horizon: Rising,
}

impl Progress {
    pub(super) fn expect_disconnection_by(&mut self, deadline: Duration) {
        self.expected = Expected::DisconnectedBy(deadline);
    }

    /// The time until the next check is not the Owner's to answer for.
    pub(super) fn suspend(&mut self) {
        self.joining_since = None;
        self.newest_frame = Rising::default();
        self.horizon = Rising::default();
    }

    /// Only an Owner that `predicts` has a horizon.
    pub(super) fn check<G: Game>(
        &mut self,
        owner: &Owner<G>,
        predicts: bool,
        now: Duration,
        bounds: Bounds,
    ) -> Result<(), Violation> {
        if owner.status() == Status::Disconnected {
            let is_expected = !matches!(self.expected, Expected::Connected);
            ensure!(is_expected, "an Owner on a sound link stays connected", "{owner:?}");
            self.expected = Expected::Disconnected;
            self.suspend();
            return Ok(());
        }
        if let Expected::DisconnectedBy(deadline) = self.expected {
            let claim = "a broken link ends with an error";
            ensure!(now <= deadline, claim, "{owner:?} has had none by {deadline:.2?}");
            return Ok(());
        }
        self.expected = Expected::Connected;

        if owner.status() != Status::Playing {
            let since = self.joining_since.unwrap_or(now);
            self.suspend();
            self.joining_since = Some(since);
            let taken = now - since;
            let claim = "an Owner joins in time";
            ensure!(taken <= bounds.join_time_max, claim, "{owner:?} after {taken:.2?}");
            return Ok(());
        }
        self.joining_since = None;

        let claim = "a playing Owner makes progress";
        let pause_max = bounds.pause_max;
        let pause = self.newest_frame.pause(owner.newest_frame(), now);
        ensure!(pause <= pause_max, claim, "{owner:?} has had no newer frame for {pause:.2?}");
        if predicts {
            let pause = self.horizon.pause(Some(owner.horizon()), now);
            ensure!(pause <= pause_max, claim, "the horizon of {owner:?} stands for {pause:.2?}");
        }
        Ok(())
    }
}
