//! What a seed picks for its steady match, and the bounds that follow from that.
//!
//! Every link here is one on which play is promised, with the default settings.

use std::time::Duration;

use crate::{Conditions, Direction, Rng, simulation::plan::pick};

/// The share of seeds that have a steady match.
const SHARE: f64 = 0.3;
/// The longest round trips in milliseconds, each with the most loss that it is drawn with.
const WORST_LINKS: [(u64, f64); 4] = [(250, 0.2), (600, 0.05), (1500, 0.02), (2000, 0.0)];
/// 256 kbit/s, 1 Mbit/s and 4 Mbit/s in bytes, each with its longest round trip in milliseconds.
const NARROW_LINKS: [(u64, u64); 4] =
    [(32_000, 250), (32_000, 100), (125_000, 600), (500_000, 2000)];
/// The default timeout of both ends.
const TIMEOUT: Duration = Duration::from_secs(10);
/// A run of losses that is rarer than this need not be survived in time.
const NEGLIGIBLE: f64 = 1e-7;
/// What an entity's id and birth are taken to weigh, beside its values.
const ENTITY_BYTES: usize = 16;
pub(super) const SMALL_VALUE_BYTES: usize = 16;

const SECOND: Duration = Duration::from_secs(1);

/// Predicted state that arrives while the Owner plays.
#[derive(Clone, Copy, Debug)]
pub(super) enum Load {
    /// This many small entities, which the Owner controls.
    Units(usize),
    /// This many small entities, which all predict.
    Items(usize),
    /// One `Replicated` value of this many bytes.
    Value(usize),
    /// One `ControllerOnly` value of this many bytes.
    SecretValue(usize),
}

impl Load {
    fn draw(rng: &mut Rng) -> Self {
        let count = 100 + rng.index(400);
        let bytes_max = pick(rng, &[16_000, 16_000, 60_000]);
        let bytes = 2000 + rng.index(bytes_max);
        let loads =
            [Self::Units(count), Self::Items(count), Self::Value(bytes), Self::SecretValue(bytes)];
        pick(rng, &loads)
    }

    fn bytes(self) -> usize {
        match self {
            Self::Units(count) | Self::Items(count) => count * (SMALL_VALUE_BYTES + ENTITY_BYTES),
            Self::Value(bytes) | Self::SecretValue(bytes) => bytes + ENTITY_BYTES,
        }
    }
}

/// What the Owner has to play through, once it has settled in.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ordeal {
    /// Large Predicted state, over a narrow link.
    Load(Load),
    /// The stream to the Owner stalls for less than the timeout, and holds up the sparks.
    PassingStall,
    /// A stream stalls for good, while datagrams flow.
    LastingStall(Direction),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) rtt: Duration,
    jitter: Duration,
    loss: f64,
    pub(super) bytes_per_second: Option<u64>,
}

impl Link {
    fn wide(rng: &mut Rng) -> Self {
        let (rtt_ms_max, loss_max) = pick(rng, &WORST_LINKS);
        Self::draw(rng, rtt_ms_max, loss_max)
    }

    fn narrow(rng: &mut Rng) -> Self {
        let (rate, rtt_ms_max) = pick(rng, &NARROW_LINKS);
        let loss_max = if rtt_ms_max <= 600 { 0.02 } else { 0.0 };
        Self { bytes_per_second: Some(rate), ..Self::draw(rng, rtt_ms_max, loss_max) }
    }

    /// Half of the links have the longest round trip that they may, with their jitter.
    fn draw(rng: &mut Rng, rtt_ms_max: u64, loss_max: f64) -> Self {
        let jitter = Duration::from_millis(pick(rng, &[0, 0, 10, 20]));
        let longest = Duration::from_millis(rtt_ms_max) - 2 * jitter;
        let rtt = if rng.chance(0.5) { longest } else { rng.duration(longest) };
        let loss = loss_max * pick(rng, &[0.0, 0.5, 1.0, 1.0]);
        Self { rtt, jitter, loss, bytes_per_second: None }
    }

    pub(super) fn conditions(&self) -> Conditions {
        let conditions = Conditions::default().rtt(self.rtt).jitter(self.jitter).loss(self.loss);
        self.bytes_per_second.map_or(conditions, |rate| conditions.bandwidth(rate))
    }

    /// A round trip at its slowest, with the wait for an update at each end.
    fn exchange(&self) -> Duration {
        self.rtt + 2 * self.jitter + Duration::from_millis(50)
    }

    /// The longest that sending one thing again and again may add.
    fn repair_time(&self) -> Duration {
        let losses = if self.loss > 0.0 { NEGLIGIBLE.log(self.loss).ceil() as u32 } else { 0 };
        self.exchange() * losses
    }

    /// The handshake, the world, and the first readings of the clocks.
    pub(super) fn join_time_max(&self) -> Duration {
        SECOND + 3 * self.exchange() + 2 * self.repair_time()
    }

    /// Until both ends know what the other holds, and the clocks have followed.
    pub(super) fn settling_time(&self) -> Duration {
        SECOND + 2 * self.exchange()
    }

    /// Every snapshot brings progress, so a pause is a run of lost datagrams, and at most one
    /// exchange to make up for them. No wait for the stream is allowed for.
    pub(super) fn pause_max(&self) -> Duration {
        SECOND / 2 + self.exchange()
    }

    /// Longer than any pause that is allowed, and far from the timeout.
    pub(super) fn passing_stall_time(&self) -> Duration {
        self.pause_max() + SECOND
    }

    /// Two seconds, and half as long again as the link needs for the bytes.
    pub(super) fn arrival_time_max(&self, load: Load) -> Duration {
        let seconds = self.bytes_per_second.map_or(0.0, |rate| load.bytes() as f64 / rate as f64);
        let sending = Duration::from_secs_f64(1.5 * seconds / (1.0 - self.loss));
        2 * SECOND + sending + 2 * self.exchange() + self.repair_time()
    }

    /// The timeout, the time to find that the stream is behind, and the time to say so.
    pub(super) fn stall_time_max(&self) -> Duration {
        TIMEOUT + 2 * SECOND + 2 * self.exchange()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) link: Link,
    pub(super) ordeal: Ordeal,
    pub(super) rng: Rng,
}

impl Plan {
    /// `None` for a seed that has no steady match.
    pub(super) fn draw(mut rng: Rng) -> Option<Self> {
        if !rng.chance(SHARE) {
            return None;
        }
        let ordeal = match rng.below(8) {
            0..4 => Ordeal::Load(Load::draw(&mut rng)),
            4..6 => Ordeal::PassingStall,
            6 => Ordeal::LastingStall(Direction::Down),
            _ => Ordeal::LastingStall(Direction::Up),
        };
        let link = match ordeal {
            Ordeal::Load(_) => Link::narrow(&mut rng),
            Ordeal::PassingStall | Ordeal::LastingStall(_) => Link::wide(&mut rng),
        };
        Some(Self { link, ordeal, rng })
    }
}
