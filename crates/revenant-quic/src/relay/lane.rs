//! One direction of one client's path through a relay: decides each packet's fate, and holds it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{Impairment, RelayStats};

const HEADER_BYTES: u64 = 28;
const HELD_PACKETS_MAX: usize = 4096;

pub(super) struct Lane {
    /// 0 towards the server, 1 from it.
    direction: usize,
    random: u64,
    /// When the bottleneck has sent all that it was given.
    free_at: Instant,
    /// Only the first may leave, which keeps them in order.
    held: VecDeque<(Instant, Vec<u8>)>,
}

impl Lane {
    /// Each lane of a relay has its own random sequence.
    pub(super) fn new(now: Instant, seed: u64, flow: usize, direction: usize) -> Self {
        let random = scramble(scramble(seed) ^ (2 * flow + direction) as u64);
        Self { direction, random, free_at: now, held: VecDeque::new() }
    }

    pub(super) fn push(
        &mut self,
        now: Instant,
        packet: &[u8],
        impairment: &Impairment,
        stats: &mut RelayStats,
    ) {
        let jitter = impairment.jitter.mul_f64(self.fraction());
        if self.fraction() < impairment.loss {
            stats.lost += 1;
            return;
        }
        let bytes = packet.len() as u64 + HEADER_BYTES;
        let (wait, sending, queue) = match impairment.bottleneck {
            Some((bits_per_second, queue)) => {
                let bits = 8 * bytes;
                let sending = Duration::from_nanos(bits * 1_000_000_000 / bits_per_second);
                (self.free_at.saturating_duration_since(now), sending, queue)
            }
            None => Default::default(),
        };
        if wait > queue || self.held.len() >= HELD_PACKETS_MAX {
            stats.overflowed += 1;
            return;
        }
        stats.count_forwarded(self.direction, wait);
        stats.forwarded_bytes += bytes;
        self.free_at = now + wait + sending;
        self.held.push_back((self.free_at + impairment.rtt / 2 + jitter, packet.to_vec()));
    }

    pub(super) fn pop(&mut self, now: Instant) -> Option<Vec<u8>> {
        self.held.pop_front_if(|(due, _)| *due <= now).map(|(_, packet)| packet)
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.held.front().map(|&(due, _)| due)
    }

    fn fraction(&mut self) -> f64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        (scramble(self.random) >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// The output function of SplitMix64.
fn scramble(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pushes 200 numbered packets of 1,000 bytes on the wire at once, and waits a second.
    fn burst(seed: u64, impairment: Impairment) -> (Vec<u8>, RelayStats) {
        let (now, mut stats) = (Instant::now(), RelayStats::default());
        let mut lane = Lane::new(now, seed, 0, 0);
        (0..200).for_each(|number| lane.push(now, &[number; 972], &impairment, &mut stats));
        let arrived = std::iter::from_fn(|| lane.pop(now + Duration::from_secs(1)));
        (arrived.map(|packet| packet[0]).collect(), stats)
    }

    #[test]
    fn the_seed_picks_the_losses_and_jitter_keeps_the_order() {
        let impairment = Impairment::default().loss(0.25).jitter(Duration::from_millis(50));
        let (arrived, stats) = burst(1, impairment);

        assert!(arrived.is_sorted() && (30..70).contains(&stats.lost()));
        assert_eq!(arrived, burst(1, impairment).0);
        assert_ne!(arrived, burst(2, impairment).0);
    }

    #[test]
    fn a_bottleneck_queues_what_fits_and_drops_the_rest() {
        let (_, stats) =
            burst(1, Impairment::default().bottleneck(800_000, Duration::from_millis(100)));

        assert_eq!((stats.forwarded(), stats.overflowed()), (11, 189));
        assert_eq!(stats.forwarded_bytes(), 11_000);
        assert_eq!(stats.queue_delay(0.5), Duration::from_millis(50));
        assert_eq!(stats.queue_delay(1.0), Duration::from_millis(100));
    }
}
