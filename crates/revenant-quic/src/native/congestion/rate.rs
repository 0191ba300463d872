//! How fast a link may send, judged by delay.
//!
//! Loss alone says little: a radio link loses a tenth of its packets at any rate. A queue says a
//! lot. So the rate grows while the round trip stays near its lowest, falls below what is being
//! delivered while a queue stands, and answers loss only when it is heavier than chance explains.
//!
//! Times here are seconds, and rates are bytes per second.

use super::delay::Delay;

pub(crate) const RATE_INITIAL: f64 = 72_000.0;
/// Enough for inputs at 60 Hz, whatever happens.
const RATE_MIN: f64 = 12_000.0;
const RATE_MAX: f64 = 16_000_000.0;
/// How far the rate may run ahead of what the link has been seen to carry.
const HEADROOM: f64 = 3.0;
/// A queue is meant to drain in this long.
const DRAIN_TIME: f64 = 0.4;
/// A delay that stays put this long, though less is sent, belongs to the path.
const STEADY_DELAY_TIME: f64 = 0.8;
const LOSS_TOLERATED: f64 = 0.15;
const LOSS_SAMPLE_PACKETS: f64 = 128.0;
/// Growth per round starts gently after a queue, and speeds up while none returns.
const GROWTH_MIN: f64 = 0.015;
const GROWTH_MAX: f64 = 0.5;

#[derive(Clone)]
pub(super) struct Rate {
    rate: f64,
    growth: f64,
    /// A little above the rate at which the last queue formed.
    cautious_below: f64,
    delay: Delay,
    round: Round,
    /// The round before, which steadies the measured delivery.
    previous: Delivery,
    standing: Option<StandingQueue>,
    loss: Loss,
}

/// About one round trip of acknowledgements, after which the rate is judged.
#[derive(Clone)]
struct Round {
    start: f64,
    bytes: f64,
    samples: u32,
    shortest_queue: f64,
}

impl Round {
    fn new(start: f64) -> Self {
        Self { start, bytes: 0.0, samples: 0, shortest_queue: f64::INFINITY }
    }
}

/// What a finished round delivered.
#[derive(Clone)]
struct Delivery {
    bytes: f64,
    seconds: f64,
}

/// A run of rounds with a standing queue.
#[derive(Clone)]
struct StandingQueue {
    rate_before: f64,
    rounds: u32,
    /// The best delivery seen. With a queue waiting, that is what the path can carry.
    capacity: f64,
    steady_since: f64,
    steady_queue: f64,
}

#[derive(Clone, Default)]
struct Loss {
    packets: f64,
    acked_bytes: f64,
    lost_bytes: f64,
}

impl Loss {
    fn fraction(&self) -> f64 {
        self.lost_bytes / (self.lost_bytes + self.acked_bytes).max(1.0)
    }

    /// The margin is about three standard deviations, so a small sample needs heavier loss.
    fn is_heavy(&self) -> bool {
        let sent = self.packets / (1.0 - self.fraction()).max(0.01);
        self.packets >= 8.0 && self.fraction() > LOSS_TOLERATED + 1.3 / sent.sqrt()
    }

    fn age(&mut self) {
        let kept = (LOSS_SAMPLE_PACKETS / self.packets).min(1.0);
        self.packets *= kept;
        self.acked_bytes *= kept;
        self.lost_bytes *= kept;
    }
}

impl Rate {
    pub(super) fn new() -> Self {
        Self {
            rate: RATE_INITIAL,
            growth: GROWTH_MAX,
            cautious_below: 0.0,
            delay: Delay::new(),
            round: Round::new(0.0),
            previous: Delivery { bytes: 0.0, seconds: 0.0 },
            standing: None,
            loss: Loss::default(),
        }
    }

    pub(super) fn bytes_per_second(&self) -> f64 {
        self.rate
    }

    /// The round trip with no queue, or zero before the first sample.
    pub(super) fn base_rtt(&self) -> f64 {
        self.delay.base()
    }

    pub(super) fn acked(&mut self, bytes: f64) {
        self.round.bytes += bytes;
        self.loss.acked_bytes += bytes;
        self.loss.packets += 1.0;
    }

    pub(super) fn lost(&mut self, bytes: f64) {
        self.loss.lost_bytes += bytes;
    }

    /// Notes the round trip of one acknowledgement, after `acked` for the packets in it.
    pub(super) fn sample(&mut self, now: f64, rtt: f64, packet_bytes: u64) {
        let queue = self.delay.sample(now, rtt, packet_bytes, self.rate);
        self.round.samples += 1;
        self.round.shortest_queue = self.round.shortest_queue.min(queue);
        let elapsed = now - self.round.start;
        if self.round.samples < 3 || elapsed < self.delay.base().clamp(0.1, 0.3) {
            return;
        }
        let delivered =
            (self.round.bytes + self.previous.bytes) / (elapsed + self.previous.seconds);
        self.previous = Delivery { bytes: self.round.bytes, seconds: elapsed };
        self.judge(now, delivered);
        self.rate = self.rate.clamp(RATE_MIN, RATE_MAX);
        self.round = Round::new(now);
        self.loss.age();
    }

    /// Sets the rate at the end of a round, in which the path `delivered` at this rate.
    fn judge(&mut self, now: f64, delivered: f64) {
        if self.round.shortest_queue > self.delay.tolerated() {
            self.drain(now, delivered);
        } else if let Some(standing) = self.standing.take() {
            self.resume(&standing);
        } else if self.loss.is_heavy() {
            // A policer, or a bottleneck whose queue is too short to show as delay.
            self.rate = self.rate.min(delivered);
            self.growth = GROWTH_MIN;
            self.loss = Loss::default();
        } else if !self.delay.is_rising() {
            let ceiling = (HEADROOM * delivered).max(RATE_INITIAL).max(self.rate);
            self.rate = (self.rate * (1.0 + self.growth)).min(ceiling);
            // Neither loss that may yet prove heavy nor a known limit invites haste.
            let cautious = self.loss.fraction() > LOSS_TOLERATED || self.rate < self.cautious_below;
            let factor = if cautious { 0.8 } else { 1.25 };
            self.growth = (self.growth * factor).clamp(GROWTH_MIN, GROWTH_MAX);
        }
    }

    /// Sets the rate once a standing queue has gone.
    fn resume(&mut self, standing: &StandingQueue) {
        // A real queue outlasts a round, as the answer to it takes that long to show.
        if standing.rounds == 1 {
            self.rate = standing.rate_before;
            return;
        }
        let capacity = standing.capacity.min(standing.rate_before);
        self.rate = 0.9 * capacity;
        self.growth = GROWTH_MIN;
        self.cautious_below = 1.1 * capacity;
    }

    /// Sends less than is delivered, so that a standing queue shrinks.
    fn drain(&mut self, now: f64, delivered: f64) {
        let queue = self.round.shortest_queue;
        let standing = self.standing.get_or_insert(StandingQueue {
            rate_before: self.rate,
            rounds: 0,
            capacity: 0.0,
            steady_since: now,
            steady_queue: queue,
        });
        standing.rounds = standing.rounds.saturating_add(1);
        standing.capacity = standing.capacity.max(delivered);
        self.rate = self.rate.min(delivered * (1.0 - queue / DRAIN_TIME).clamp(0.5, 0.85));

        if (queue - standing.steady_queue).abs() > self.delay.tolerated() {
            standing.steady_since = now;
            standing.steady_queue = queue;
        } else if now - standing.steady_since > STEADY_DELAY_TIME + self.delay.base() + queue {
            self.delay.accept(queue);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use revenant_sim::Rng;

    use super::*;

    /// A sender that wants `wanted` bytes a second, over a bottleneck, in virtual time.
    struct Path {
        rate: Rate,
        wanted: f64,
        capacity: f64,
        queue_max: f64,
        rtt: f64,
        loss: f64,
        now: f64,
        free_at: f64,
        /// When each packet's fate is known, and its round trip unless it was lost.
        in_flight: VecDeque<(f64, Option<f64>)>,
        rng: Rng,
    }

    impl Path {
        fn new(wanted: f64, capacity: f64) -> Self {
            Self {
                rate: Rate::new(),
                wanted,
                capacity,
                queue_max: 2.0,
                rtt: 0.1,
                loss: 0.0,
                now: 0.0,
                free_at: 0.0,
                in_flight: VecDeque::new(),
                rng: Rng::new(1),
            }
        }

        /// Returns the mean rate of sending and the longest queue.
        fn run(&mut self, seconds: f64) -> (f64, f64) {
            const PACKET: f64 = 1000.0;
            let (end, mut sent, mut longest) = (self.now + seconds, 0.0, 0.0_f64);
            while self.now < end {
                self.now += PACKET / self.wanted.min(self.rate.bytes_per_second());
                sent += PACKET;
                let queue = (self.free_at - self.now).max(0.0);
                longest = longest.max(queue);
                let passes = queue <= self.queue_max && !self.rng.chance(self.loss);
                if passes {
                    self.free_at = self.now + queue + PACKET / self.capacity;
                }
                let rtt = queue + self.rtt + 0.02 * self.rng.fraction();
                self.in_flight.push_back((self.now + rtt, passes.then_some(rtt)));
                while let Some((_, fate)) = self.in_flight.pop_front_if(|next| next.0 <= self.now) {
                    match fate {
                        Some(rtt) => {
                            self.rate.acked(PACKET);
                            self.rate.sample(self.now, rtt, PACKET as u64);
                        }
                        None => self.rate.lost(PACKET),
                    }
                }
            }
            (sent / seconds, longest)
        }
    }

    #[test]
    fn random_loss_does_not_lower_the_rate() {
        let mut path = Path { loss: 0.1, ..Path::new(70_000.0, 1e7) };
        let (sent, _) = path.run(120.0);
        assert!(sent > 69_500.0, "{sent}");
    }

    #[test]
    fn a_bottleneck_is_used_well_with_a_short_queue() {
        for capacity in [32_000.0, 250_000.0] {
            let mut path = Path::new(1e7, capacity);
            path.run(5.0);
            let (sent, queue) = path.run(120.0);
            assert!(sent > 0.8 * capacity && queue < 0.15, "{sent} {queue}");
        }
    }

    #[test]
    fn a_bottleneck_without_a_queue_is_not_flooded() {
        let mut path = Path { queue_max: 0.01, ..Path::new(1e7, 100_000.0) };
        path.run(5.0);
        let (sent, _) = path.run(60.0);
        assert!((70_000.0..140_000.0).contains(&sent), "{sent}");
    }

    #[test]
    fn the_rate_returns_after_a_lag_spike_and_on_a_longer_path() {
        for rtt_after in [0.1, 0.3] {
            let mut path = Path::new(70_000.0, 1e7);
            path.run(5.0);
            path.rtt = 0.3;
            path.run(0.5);
            path.rtt = rtt_after;
            path.run(4.0);
            let (sent, _) = path.run(2.0);
            assert!(sent > 69_000.0, "{sent} at {rtt_after}");
        }
    }
}
