//! The clock by which Echoes are shown. It runs just far enough behind for the next value to be there.
//!
//! It finds its place by changing speed. It jumps only when it is so far behind that an outage has
//! just ended, and then at once, while the picture is broken anyway.

use super::leads::Leads;
use crate::{game::Lag, id::Frame, wire::RING};

/// Near its place, the clock stretches time by this much for each frame of error, up to a limit.
const STRETCH_PER_FRAME: f64 = 0.05;
const STRETCH_NEAR_MAX: f64 = 0.1;
const NEAR_FRAMES: f64 = 4.0;
/// Further off it stretches by this much more for each frame, from half speed up to double.
const STRETCH_PER_FAR_FRAME: f64 = 0.1;
/// A clock that is this far ahead waits.
const WAIT_FRAMES: f64 = 32.0;

/// How far the snapshots have come.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Received {
    pub(crate) frame: Frame,
    /// Whether the Authority stands at that frame.
    pub(crate) is_paused: bool,
}

#[derive(Debug)]
pub(super) struct ViewClock {
    // In frames.
    margin: f64,
    extrapolation_limit: f64,
    /// The most that the view trails what usually arrives, so that it stays within the tracks.
    trail_max: f64,
    jump_from: f64,

    leads: Leads,
    /// The newest frame received, and the local time when it first was.
    newest: Option<(Frame, f64)>,
    time: Option<f64>,
    /// The time that the update before this one left.
    on_screen: Option<f64>,
}

/// By what share of the time that passes a clock makes up for an error.
fn stretch_for(error: f64) -> f64 {
    if error < -WAIT_FRAMES {
        return -1.0;
    }
    let near = (error.abs() * STRETCH_PER_FRAME).min(STRETCH_NEAR_MAX);
    let far = (error.abs() - NEAR_FRAMES).max(0.0) * STRETCH_PER_FAR_FRAME;
    (near + far).copysign(error).clamp(-0.5, 1.0)
}

/// An input carries its view time rounded. That must not take it into the next frame, where a value
/// may have stepped, unless the picture is of that frame too.
#[inline]
fn as_shown(time: f64) -> f64 {
    if time.ceil() - time <= Lag::ROUNDING_MAX { time.ceil() } else { time }
}

impl ViewClock {
    pub(super) fn new(
        frame_rate: u32,
        send_interval: u32,
        margin: f64,
        extrapolation_limit: f64,
    ) -> Self {
        let trail_max =
            f64::from((RING / 2 * send_interval).min(frame_rate / 2).max(send_interval));
        Self {
            margin,
            extrapolation_limit,
            trail_max,
            jump_from: f64::from(frame_rate.max(2 * send_interval)),
            leads: Leads::new(frame_rate, send_interval, trail_max),
            newest: None,
            time: None,
            on_screen: None,
        }
    }

    /// The newest frame received, and the local time when it first was.
    pub(super) fn newest(&self) -> (Frame, f64) {
        self.newest.unwrap_or_default()
    }

    pub(super) fn extrapolation_limit(&self) -> f64 {
        self.extrapolation_limit
    }

    pub(super) fn time(&self) -> Option<f64> {
        self.time.map(as_shown)
    }

    pub(super) fn time_on_screen(&self) -> Option<f64> {
        self.on_screen.or(self.time).map(as_shown)
    }

    /// Moves on to the local time, which has grown by `passed`. Both are in frames.
    pub(super) fn advance(&mut self, received: Received, local: f64, passed: f64) {
        let Received { frame: newest, is_paused } = received;
        let lead = newest.number() as f64 - local;
        if self.newest.is_none_or(|(frame, _)| frame != newest) {
            self.newest = Some((newest, local));
            self.leads.note_arrival(local, lead);
        }
        // No delay could bridge a longer silence, so it says nothing about which one to choose.
        if local - self.newest().1 <= self.trail_max {
            self.leads.sample(local, lead);
        }
        let target = local + self.leads.safe().unwrap_or(lead) - self.margin;
        // In a silence the view stops where extrapolation ends, and it never steps back.
        let limit = newest.number() as f64 + if is_paused { 0.0 } else { self.extrapolation_limit };
        self.on_screen = self.time;
        self.time = Some(match self.time {
            Some(before) => self.steer(before + passed, target, passed).min(limit).max(before),
            None => target.clamp(0.0, limit),
        });
    }

    fn steer(&self, time: f64, target: f64, passed: f64) -> f64 {
        let error = target - time;
        if error >= self.jump_from {
            return target;
        }
        // After a long gap between updates, the stretch must not carry it past the target.
        time + (stretch_for(error) * passed).abs().min(error.abs()).copysign(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The view time in each of 900 frames, when no snapshot comes for `outage` frames from frame 300.
    fn times(outage: u64) -> Vec<f64> {
        let mut clock = ViewClock::new(60, 1, 1.0, 6.0);
        let time_in = |now: u64| {
            let newest = if (300..300 + outage).contains(&now) { 299 } else { now };
            clock.advance(
                Received { frame: Frame::new(1000 + newest), is_paused: false },
                now as f64,
                1.0,
            );
            clock.time().unwrap() - 1000.0
        };
        (0..900).map(time_in).collect()
    }

    #[test]
    fn the_view_trails_the_snapshots_and_stops_at_the_limit_in_a_silence() {
        let times = times(200);

        assert_eq!([times[299], times[499]], [298.0, 305.0]);
    }

    #[test]
    fn a_short_outage_is_made_up_for_by_speed_and_a_long_one_at_once() {
        let steps =
            |times: &[f64]| times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
        let (short, long) = (times(30), times(200));

        assert!(steps(&short) <= 2.0 && 449.0 - short[450] < 0.25, "{}", short[450]);
        assert_eq!(long[500], 499.0);
        assert!(steps(&long[500..]) <= 1.0);
    }
}
