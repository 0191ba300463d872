//! An Owner's two clocks, both in the Authority's frames.
//!
//! The input clock runs just far enough ahead for inputs to arrive on time. It follows a quantile of
//! recent samples, by running a little fast or slow. The view clock is in `view_clock.rs`. Neither
//! takes back a frame that it has reached.

use std::{ops::Range, time::Duration};

use super::view_clock::{Received, ViewClock};
use crate::{id::Frame, owner::settings::OwnerSettings, wire::feedback::Feedback};

/// The most that time is stretched, and how much for each frame of error.
const STRETCH_MAX: f64 = 0.1;
const STRETCH_PER_FRAME: f64 = 0.05;
/// A clock that is further behind jumps, and one that is further ahead runs at half speed.
const ERROR_FRAMES_MAX: f64 = 8.0;
/// This many samples in a row, far below the others, show a new state of things and not jitter.
const SHIFT_SAMPLES: usize = 12;
/// An update may be this many frames overdue, whatever the margin, without counting as a hitch.
const HITCH_FRAMES_MIN: f64 = 2.0;
/// How late a snapshot has to be for more than jitter to be the cause.
const OVERDUE_AFTER: Duration = Duration::from_millis(250);
const REPORTS_KEPT: usize = 1024;

/// The last `N` samples.
#[derive(Debug)]
struct Window<const N: usize> {
    samples: [f64; N],
    count: usize,
}

impl<const N: usize> Window<N> {
    const EMPTY: Self = Self { samples: [0.0; N], count: 0 };

    /// Adds a sample, and forgets the older ones if all the latest are over `shift` below them.
    fn add(&mut self, sample: f64, shift: f64) {
        self.samples[self.count % N] = sample;
        self.count += 1;
        let Some(first) = self.count.checked_sub(SHIFT_SAMPLES) else { return };
        let latest: [f64; SHIFT_SAMPLES] = std::array::from_fn(|n| self.samples[(first + n) % N]);
        let threshold = self.quantile(0.5) - shift;
        if latest.iter().all(|&sample| sample < threshold) {
            self.samples[..SHIFT_SAMPLES].copy_from_slice(&latest);
            self.count = SHIFT_SAMPLES;
        }
    }

    fn quantile(&self, share: f64) -> f64 {
        let mut samples = self.samples;
        let samples = &mut samples[..self.count.clamp(1, N)];
        let rank = ((samples.len() - 1) as f64 * share).round() as usize;
        *samples.select_nth_unstable_by(rank, f64::total_cmp).1
    }
}

/// A clock that steers towards the local time plus an offset.
#[derive(Debug, Default)]
struct SteeredClock {
    offset: Option<f64>,
    time: Option<f64>,
}

impl SteeredClock {
    fn advance(&mut self, local: f64, passed: f64) {
        let Some(target) = self.offset.map(|offset| local + offset) else { return };
        let Some(before) = self.time else {
            self.time = Some(target.max(0.0));
            return;
        };
        let error = target - (before + passed);
        let stretch = if error >= ERROR_FRAMES_MAX {
            error
        } else if error < -4.0 * ERROR_FRAMES_MAX {
            -passed
        } else if error < -ERROR_FRAMES_MAX {
            -passed / 2.0
        } else {
            // After a long gap between updates, the stretch must not carry it past the target.
            let rate = (error * STRETCH_PER_FRAME).clamp(-STRETCH_MAX, STRETCH_MAX);
            rate * passed.min(1.0 / STRETCH_PER_FRAME)
        };
        self.time = Some(before + passed + stretch);
    }
}

#[derive(Clone, Copy, Debug)]
struct SentReport {
    number: u16,
    /// The local time, in frames.
    at: f64,
}

#[derive(Debug)]
pub(crate) struct Clocks {
    frame_time: Duration,
    /// In frames.
    input_margin: f64,

    /// The caller's time, in frames.
    local: f64,
    passed: f64,
    /// The usual time between updates, in frames.
    update_interval: f64,
    /// The local time of the last update that came far later than usual.
    hitch_ended_at: f64,
    /// When each recent report was sent.
    reports: Box<[Option<SentReport>; REPORTS_KEPT]>,
    /// How far the Authority's clock was ahead of this one's when a report arrived.
    arrivals: Window<64>,
    input: SteeredClock,
    view: ViewClock,
    /// After this many frames without a newer snapshot, they are overdue.
    overdue_frames: f64,
    round_trip: Duration,
}

impl Clocks {
    pub(super) fn new(
        frame_rate: u32,
        send_interval: u32,
        settings: &OwnerSettings,
        now: Duration,
    ) -> Self {
        let frame_time = Duration::from_secs(1) / frame_rate;
        Self {
            frame_time,
            input_margin: settings.input_margin.into(),
            local: now.div_duration_f64(frame_time),
            passed: 0.0,
            update_interval: 1.0,
            hitch_ended_at: f64::NEG_INFINITY,
            reports: Box::new([None; REPORTS_KEPT]),
            arrivals: Window::EMPTY,
            input: SteeredClock::default(),
            view: ViewClock::new(
                frame_rate,
                send_interval,
                settings.interpolation_margin.into(),
                settings.extrapolation_limit.div_duration_f64(frame_time),
            ),
            overdue_frames: f64::from(send_interval) + OVERDUE_AFTER.div_duration_f64(frame_time),
            round_trip: Duration::ZERO,
        }
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        let local = now.div_duration_f64(self.frame_time);
        self.passed = local - self.local;
        self.local = local;
        // One hitch counts as no more than a slow update.
        let interval = self.passed.min(self.update_interval * 2.0 + 1.0);
        if self.passed > interval + ERROR_FRAMES_MAX {
            self.hitch_ended_at = local;
        }
        self.update_interval += (interval - self.update_interval) / 16.0;
    }

    pub(super) fn local(&self) -> f64 {
        self.local
    }

    /// How far an Echo carries on past its newest value.
    pub(crate) fn extrapolation_frames(&self) -> f64 {
        self.view.extrapolation_limit()
    }

    pub(crate) fn round_trip(&self) -> Duration {
        self.round_trip
    }

    pub(super) fn in_frames(&self, time: Duration) -> u64 {
        time.div_duration_f64(self.frame_time).ceil() as u64
    }

    /// The newest frame that a snapshot has been of.
    pub(super) fn newest_frame(&self) -> Frame {
        let (frame, _) = self.view.newest();
        frame
    }

    pub(crate) fn are_snapshots_overdue(&self) -> bool {
        let (_, arrived_at) = self.view.newest();
        self.local - arrived_at > self.overdue_frames
    }

    pub(super) fn note_report(&mut self, number: u16) {
        self.reports[usize::from(number) % REPORTS_KEPT] =
            Some(SentReport { number, at: self.local });
    }

    pub(super) fn note_feedback(&mut self, feedback: Feedback) {
        let report = &mut self.reports[usize::from(feedback.report) % REPORTS_KEPT];
        // The Authority repeats its feedback, and only the first to arrive is a fair sample.
        let Some(sent) = report.take_if(|sent| sent.number == feedback.report) else { return };
        self.arrivals.add(feedback.arrival - sent.at, ERROR_FRAMES_MAX);
        let sample = self.frame_time.mul_f64((self.local - sent.at).min(1e4));
        if self.arrivals.count == 1 {
            self.round_trip = sample;
        } else if sent.at >= self.hitch_ended_at {
            // An answer that waited for this program to go on says nothing about the link.
            self.round_trip = (self.round_trip * 7 + sample) / 8;
        }
    }

    /// Moves both clocks, once the update's datagrams are read.
    pub(super) fn advance(&mut self, newest: Option<Received>) {
        if self.arrivals.count > 0 {
            let margin = self.input_margin + self.wait_for_update();
            self.input.offset = Some(self.arrivals.quantile(0.9) + margin);
        }
        self.input.advance(self.local, self.passed);
        if let Some(newest) = newest {
            self.view.advance(newest, self.local, self.passed);
        }
    }

    /// An input waits for the next update, so slow updates need a lead this many frames longer.
    fn wait_for_update(&self) -> f64 {
        (self.update_interval - 1.0).max(0.0)
    }

    /// The frames before `limit` that the input clock has reached, back to the first for which an
    /// input given now is on time. There is always one.
    pub(super) fn timely_frames(&mut self, limit: Frame) -> Option<Range<Frame>> {
        let time = self.input.time?;
        let offset = self.input.offset?;
        // Time past the limit has been given to no frame, so it need not be worked off slowly.
        let time = time.min((self.local + offset).max(limit.number() as f64));
        self.input.time = Some(time);
        let slack = self.input_margin.max(HITCH_FRAMES_MIN) + self.wait_for_update();
        let end = Frame::new((time as u64).saturating_add(1)).min(limit);
        Some(Frame::new((time - slack).ceil() as u64).min(end - 1)..end)
    }

    /// The frame that an input given now is for, with the fraction of it that has passed.
    pub(crate) fn input_time(&self) -> Option<f64> {
        self.input.time
    }

    /// The time that Echoes are shown at. A whole number is the state after that frame.
    pub(super) fn view_time(&self) -> Option<f64> {
        self.view.time()
    }

    /// The view time of the picture that this update's input answers: the last one drawn.
    pub(crate) fn view_time_on_screen(&self) -> Option<f64> {
        self.view.time_on_screen()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Clocks at 50 frames a second, with a snapshot in every frame.
    fn clocks() -> Clocks {
        Clocks::new(50, 1, &OwnerSettings::default(), Duration::ZERO)
    }

    fn time_of(frame: u64) -> Duration {
        Duration::from_millis(20 * frame)
    }

    fn feedback(report: u16, arrival: f64) -> Feedback {
        Feedback { report, arrival, wanted: Frame::default() }
    }

    #[test]
    fn a_window_passes_over_a_short_dip_and_follows_a_lasting_one() {
        let mut window = Window::<64>::EMPTY;
        for _ in 0..64 {
            window.add(100.0, 8.0);
        }

        for _ in 1..SHIFT_SAMPLES {
            window.add(10.0, 8.0);
        }
        assert_eq!(window.quantile(0.9), 100.0);

        window.add(10.0, 8.0);
        assert_eq!(window.quantile(0.9), 10.0);
    }

    #[test]
    fn a_clock_stretches_for_a_small_error_and_never_runs_backwards() {
        let step = |error: f64| {
            let mut clock = SteeredClock { offset: Some(error), time: Some(100.0) };
            clock.advance(101.0, 1.0);
            clock.time.unwrap() - 100.0
        };

        assert!((step(5.0) - 1.1).abs() < 1e-9);
        assert!((step(-5.0) - 0.9).abs() < 1e-9);
        assert_eq!([step(20.0), step(-20.0), step(-90.0)], [21.0, 0.5, 0.0]);
    }

    #[test]
    fn the_first_feedback_sets_the_round_trip_and_the_input_clock() {
        let mut clocks = clocks();
        clocks.note_report(1);
        assert_eq!(clocks.timely_frames(Frame::new(1000)), None);

        clocks.set_time(time_of(1));
        clocks.note_feedback(feedback(1, 500.0));
        clocks.advance(None);

        assert_eq!(clocks.round_trip(), time_of(1));
        assert_eq!(clocks.input_time(), Some(502.25));
        assert_eq!(clocks.timely_frames(Frame::new(1000)), Some(Frame::new(501)..Frame::new(503)));
        assert_eq!(clocks.timely_frames(Frame::new(400)), Some(Frame::new(399)..Frame::new(400)));
    }

    #[test]
    fn repeated_and_unknown_feedback_is_no_sample() {
        let mut clocks = clocks();
        clocks.note_report(1);
        clocks.set_time(time_of(1));
        clocks.note_feedback(feedback(1, 500.0));

        clocks.set_time(time_of(40));
        clocks.note_feedback(feedback(1, 500.0));
        clocks.note_feedback(feedback(2, 500.0));

        assert_eq!(clocks.round_trip(), time_of(1));
    }
}
