//! The gallery: a match that some seeds play after their churn, to judge what an Owner draws.
//!
//! The seed picks the send rate, the screen, the link and the budget, and the bounds follow from those.

mod game;
#[cfg(test)]
mod tests;

use std::time::Duration;

use revenant::{Frame, Settings};

use self::game::{
    BLINK, Gallery, Noise, PRECISION, Position, Resting, SPEED, SlowPosition, Stopped, Stops,
};
use super::refused;
use crate::{
    Conditions, Match, PictureChecker, PictureReport, Rng, Violation, Worst, check::ensure,
};

/// The share of seeds that play it.
const SHARE: f64 = 0.125;
const FRAME_RATE: u32 = 60;
const SEND_RATES: [u32; 3] = [10, 20, 60];
const SCREEN_RATES: [u32; 5] = [30, 60, 75, 144, 240];
const LOSS: f64 = 0.05;
/// Under the budget, this many entities of noise take about a fifth of a second to go round.
const BUDGET: u32 = 8000;
const NOISY_ENTITIES: u32 = 250;
const SETTLING_SECONDS: u32 = 3;
const SECONDS: u32 = 10;

/// The default `extrapolation_limit`, in frames.
const EXTRAPOLATION_FRAMES: f64 = 6.0;
/// Beyond the steering of clocks, a glide changes speed by a third, and a delay by a quarter.
const UNEVEN_MAX: f64 = 0.6;
/// The longest glide. It closes a gap of more than a third of this by changing speed by more than a third.
const GLIDE_FRAMES_MAX: f64 = 120.0;
/// With loss, the share of drawn entities that may have each kind of flaw.
const FLAWED_SHARE_MAX: f64 = 0.05;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    send_rate: u32,
    screen_rate: u32,
    rtt: Duration,
    loss: f64,
    pub(super) has_budget: bool,
    seed: u64,
}

impl Plan {
    /// `None` for a seed that has no gallery.
    pub(super) fn draw(mut rng: Rng) -> Option<Self> {
        rng.chance(SHARE).then(|| Self {
            send_rate: SEND_RATES[rng.index(SEND_RATES.len())],
            screen_rate: SCREEN_RATES[rng.index(SCREEN_RATES.len())],
            rtt: rng.duration(Duration::from_millis(200)),
            loss: if rng.chance(0.3) { LOSS } else { 0.0 },
            has_budget: rng.chance(0.4),
            seed: rng.next_u64(),
        })
    }

    /// Plays the match, and returns how many frames that took and what the checker found.
    pub(super) fn play(self) -> Result<(u64, PictureReport), Violation> {
        let mut rng = Rng::new(self.seed);
        let first_frame = Frame::new(rng.below(1 << 17));
        let settings = Settings::default().send_rate(self.send_rate).first_frame(first_frame);
        let settings = if self.has_budget { settings.budget(BUDGET) } else { settings };
        let mut game = Match::new(Gallery, settings, rng.next_u64());
        let world = game.authority_mut().world_mut();
        let actors =
            game::populate(world, || rng.below(1000)).map_err(|error| refused(error.into()))?;
        for _ in 0..if self.has_budget { NOISY_ENTITIES } else { 0 } {
            world.spawn(Noise(0)).map_err(|error| refused(error.into()))?;
        }

        let mut checker = PictureChecker::new(FRAME_RATE, self.send_rate);
        checker.watch_only(move |entity| actors.contains(&entity));
        checker.watch_motion(PRECISION, |position: &Position| [position.0, 0.0, 0.0]);
        checker.watch_motion(PRECISION, |position: &SlowPosition| [position.0, 0.0, 0.0]);
        checker.watch_state::<Stops>();
        checker.watch_state::<Resting>();
        checker.watch_event::<Stopped>();

        // The Authority is updated in every frame, however slow the screen.
        let tick_rate = self.screen_rate.max(FRAME_RATE);
        let ticks_per_picture = tick_rate / self.screen_rate;
        game.set_tick_time(Duration::from_secs(1) / tick_rate);
        let player = game.join(Conditions::default().rtt(self.rtt).loss(self.loss));
        for tick in 0..(SETTLING_SECONDS + SECONDS) * tick_rate {
            if tick == SETTLING_SECONDS * tick_rate {
                checker.clear();
            }
            game.freeze(player, !tick.is_multiple_of(ticks_per_picture));
            checker.run(&mut game, 1);
        }
        Ok((game.authority().stats().frames, checker.report(player)))
    }

    pub(super) fn check(self, report: &PictureReport) -> Result<(), Violation> {
        let has_loss = self.loss > 0.0;
        let holds = |claim: &'static str, worst: Worst, most: f64| {
            let is_rare = has_loss && worst.share() <= FLAWED_SHARE_MAX;
            ensure!(
                worst.checked > 0 && (worst.amount <= most || is_rare),
                claim,
                "{report}, in {self:?}"
            );
            Ok(())
        };
        holds("a picture shows one instant", report.tearing, 0.0)?;
        holds("nothing overshoots", report.overshoot, 0.0)?;
        holds("nothing jumps", report.jumps, 0.0)?;
        // A glide is uneven by design, and a stutter is far more so.
        // A rider can be in two glides at once: its own and its vehicle's.
        let gap = report.delay.amount + self.rtt.as_secs_f64() * f64::from(FRAME_RATE);
        let haste = (gap / GLIDE_FRAMES_MAX - 1.0 / 3.0).max(0.0);
        let uneven_max = if has_loss { f64::INFINITY } else { UNEVEN_MAX + 2.0 * haste };
        holds("motion is even", report.uneven, uneven_max)?;
        let is_aboard = report.riders.checked > 0 && report.riders.count == 0;
        ensure!(is_aboard, "a rider is drawn on its vehicle", "{report}, in {self:?}");
        // In turns nothing is extrapolated. But the mark of a jump can come without the place, which is
        // in another datagram, and the entity then stands where it was.
        let overshoot_max = if self.has_budget {
            f64::from(BLINK) + report.delay.amount * f64::from(SPEED)
        } else {
            EXTRAPOLATION_FRAMES * f64::from(SPEED)
        };
        let is_bounded = report.overshoot.amount <= overshoot_max;
        ensure!(is_bounded, "overshoot is bounded", "{report}, in {self:?}");
        Ok(())
    }
}
