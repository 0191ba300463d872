//! What a seed picks before its match starts: the settings, the churn and how bad the faults are.
//!
//! Most knobs are off in some seeds and extreme in others, which finds more than having all of
//! them half on.
//!
//! - The churn is births, deaths and surges of both, predicted spawns, Constructs, parents, references, control
//!   that passes, components that come and go, values of up to 18 kB, events, commands, and changes from outside
//!   `step`.
//! - The settings are the frame and send rates, the window, strictness, timeouts, input delay and margin,
//!   spectators, budgets from 40 bytes a frame, ranges from 2 ids, 2 to 6 seats, and a start just before frame 2¹⁵,
//!   2¹⁶ or 2³².
//! - Links have delay, jitter, loss to 30%, loss in bursts, duplication, and reordering by up to 40 frames. Some
//!   matches are played at 256 kbit/s or 1 Mbit/s, and some at round trips of up to 2 s, which lengthen them.

use std::time::Duration;

use revenant::{Frame, Grid, Layout, OwnerSettings, Settings};

use super::game::{Glow, Pose, Rates};
use crate::Rng;

/// Where the range for spawns from outside `step` starts.
pub(super) const OUTSIDE_FIRST: u32 = 0x2_0000;

pub(super) const RTT_MAX: Duration = Duration::from_secs(2);

/// The parts of a seed that draw from generators of their own, so that a change to one of them
/// leaves the others as they are.
#[derive(Clone, Copy)]
pub(super) enum Draw {
    Churn,
    Links,
    Steady,
    Gallery,
    Choices,
    Harbour,
    Keyframes,
}

impl Draw {
    pub(super) fn rng(self, seed: u64) -> Rng {
        let mut root = Rng::new(seed);
        for _ in 0..self as u8 {
            root.fork();
        }
        root.fork()
    }
}

/// What all the links of a match have in common.
#[derive(Clone, Copy, Debug)]
pub(super) struct Links {
    pub(super) bytes_per_second: Option<u64>,
    pub(super) extra_rtt: Duration,
}

impl Links {
    fn new(rng: &mut Rng, frame_time: Duration) -> Self {
        let rate = pick(rng, &[32_000, 32_000, 125_000]);
        let far = rng.duration(RTT_MAX.min(frame_time * 120));
        Self {
            bytes_per_second: rng.chance(0.12).then_some(rate),
            extra_rtt: if rng.chance(0.06) { far } else { Duration::ZERO },
        }
    }
}

pub(super) fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.index(options.len())]
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) rng: Rng,
    pub(super) settings: Settings,
    pub(super) rates: Rates,
    pub(super) churn_time: Duration,
    pub(super) links: Links,
    pub(super) frame_time: Duration,
    pub(super) window_frames: u64,
    pub(super) prediction_frames: u64,
    pub(super) seats: u16,
    pub(super) players: usize,
    pub(super) strict: bool,
    pub(super) has_grid: bool,
    /// Whether applicants wait for a verdict. It is not in `settings`, which the straight run has too.
    pub(super) has_desk: bool,
    /// What draws the choices that are made outside `step`.
    pub(super) choices_rng: Rng,
    pub(super) visible_by_default: bool,
    pub(super) timeout: Duration,
    /// Whether ticks are of uneven length, so that an update runs no frame or several.
    pub(super) uneven: bool,
    /// The chances of each of these in one tick.
    pub(super) fault_chance: f64,
    pub(super) departure_chance: f64,
    pub(super) interest_chance: f64,
    pub(super) edit_chance: f64,
    pub(super) input_chance: f64,
    /// A bit for each kind of fault that occurs.
    pub(super) fault_kinds: u64,
    /// The budget in bytes a frame.
    pub(super) budget: Option<u32>,
}

impl Plan {
    pub(super) fn new(seed: u64) -> Self {
        let rng = &mut Draw::Churn.rng(seed);
        let frame_rate: u32 = pick(rng, &[10, 20, 30, 30, 60]);
        let frame_time = Duration::from_secs(1) / frame_rate;
        let links = Links::new(&mut Draw::Links.rng(seed), frame_time);
        let (window, prediction) = (pick(rng, &[0, 1, 3, 6, 6, 12]), pick(rng, &[16, 24, 40]));
        let (strict, has_grid) = (window > 0 && rng.chance(0.15), rng.chance(0.2));
        let (seats, visible_by_default) = (pick(rng, &[2, 3, 6]), rng.chance(0.9));
        // Joining takes two round trips, which a long one adds to the timeout and to the churn.
        let joining = 2 * links.extra_rtt;
        let timeout = frame_time * pick(rng, &[45, 300, 300]) + joining;
        let budget = pick(rng, &[None, None, None, Some(60), Some(150), Some(600)]);

        let mut settings = Settings::default()
            .frame_rate(frame_rate)
            .send_rate(frame_rate / pick(rng, &[1, 1, 1, 2, 3]))
            .window(frame_time * window)
            .strict(strict)
            .input_hold(frame_time * pick(rng, &[0, 2, 15]))
            .lag_compensation(frame_time * pick(rng, &[0, 12]))
            .prediction_limit(frame_time * prediction)
            .seed(rng.next_u64())
            .timeout(timeout)
            .reconnect_time(frame_time * pick(rng, &[0, 20, 200]))
            .layout(layout(rng, seats))
            .visible_by_default(visible_by_default)
            .compact(seed % 4 == 1)
            .first_frame(first_frame(rng));
        let mut choices_rng = Draw::Choices.rng(seed);
        let choices_max = pick(&mut choices_rng, &[0, 0, 2, 5]);
        if has_grid && choices_max > 0 {
            settings = settings.grid(grid_in_space(pick(rng, &[60.0, 120.0])));
        } else if has_grid {
            let point = |pose: &Pose| pose.at.map(|axis| axis as f32);
            settings = settings.grid(Grid::new(pick(rng, &[60.0, 120.0]), point));
        }
        if let Some(bytes) = budget {
            settings = settings.budget(bytes * frame_rate);
        }
        Self {
            settings,
            rates: Rates::new(rng, choices_max),
            churn_time: frame_time * (140 + rng.below(120) as u32) + joining,
            links,
            frame_time,
            window_frames: window.into(),
            prediction_frames: prediction.into(),
            seats,
            players: pick(rng, &[1, 2, 2, 3]),
            strict,
            has_grid,
            has_desk: choices_max > 0 && choices_rng.chance(0.5),
            choices_rng,
            visible_by_default,
            timeout,
            uneven: rng.chance(0.3),
            fault_chance: pick(rng, &[0.0, 0.02, 0.05, 0.1]),
            departure_chance: pick(rng, &[0.0, 0.0, 0.004, 0.015]),
            interest_chance: pick(rng, &[0.0, 0.1, 0.5, 0.9]),
            edit_chance: pick(rng, &[0.0, 0.1, 0.5]),
            input_chance: pick(rng, &[0.05, 0.2, 0.6]),
            fault_kinds: rng.next_u64() | rng.next_u64() >> rng.below(64),
            budget,
            rng: rng.fork(),
        }
    }

    pub(super) fn owner_settings(&self, rng: &mut Rng) -> OwnerSettings {
        OwnerSettings::default()
            .input_delay(pick(rng, &[0, 0, 0, 2]))
            .input_margin(pick(rng, &[1.25, 1.25, -2.0, -4.0]))
            .interpolation_margin(pick(rng, &[0.0, 1.0, 4.0]))
            .timeout(self.timeout)
    }
}

/// An entity is placed by its glow while it has one, and so moves between the two types.
fn grid_in_space(radius: f32) -> Grid {
    let of_glow = |glow: &Glow| [0, 8, 16].map(|shift| f32::from((glow.0 >> shift) as u8) / 2.0);
    let of_pose = |pose: &Pose| [pose.at[0] as f32, pose.at[1] as f32, (pose.mark % 64) as f32];
    Grid::new_3d(radius, of_glow).and(of_pose)
}

fn layout(rng: &mut Rng, seats: u16) -> Layout {
    let (authority, outside) = (pick(rng, &[24, 80, 4096, 4096]), pick(rng, &[2, 12, 4096]));
    Layout::default()
        .authority(0x1000..=0x1000 + authority - 1)
        .outside(OUTSIDE_FIRST..=OUTSIDE_FIRST + outside - 1)
        .seat_ids(0x3_0000, pick(rng, &[3, 12, 256]))
        .seats(seats)
}

/// Frames and snapshot numbers are shortened on the wire, so many matches start just before that
/// wraps.
fn first_frame(rng: &mut Rng) -> Frame {
    Frame::new(pick(rng, &[0, 0, 1 << 15, 1 << 16, 1 << 16, 1 << 32])) - rng.below(150)
}
