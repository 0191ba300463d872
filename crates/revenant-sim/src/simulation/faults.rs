//! The fault model: the standing quality of a link, and the episodes that come on top of it.

use std::time::Duration;

use revenant::transport::LinkId;

use super::plan::{Plan, RTT_MAX, pick};
use crate::{Conditions, Direction, Network, Rng};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// The stream delivers nothing, while datagrams pass it.
    StalledStream(Direction),
    LostDatagrams(Direction),
    /// Datagrams are kept back, and then arrive shuffled, some of them twice.
    HeldDatagrams(Direction),
    /// Some datagrams arrive again much later.
    Stragglers(Direction),
    /// The transport has next to no room.
    Full,
    LagSpike(Direction),
    Partition,
    /// The Owner is not updated, while its clock runs on.
    Frozen,
    /// The Owner's clock runs at this many hundredths of true time.
    Clock(u32),
}

const FAULTS: [Fault; 17] = [
    Fault::StalledStream(Direction::Down),
    Fault::StalledStream(Direction::Down),
    Fault::StalledStream(Direction::Up),
    Fault::LostDatagrams(Direction::Down),
    Fault::LostDatagrams(Direction::Up),
    Fault::HeldDatagrams(Direction::Down),
    Fault::HeldDatagrams(Direction::Up),
    Fault::Stragglers(Direction::Down),
    Fault::Stragglers(Direction::Up),
    Fault::Full,
    Fault::LagSpike(Direction::Down),
    Fault::LagSpike(Direction::Up),
    Fault::Partition,
    Fault::Frozen,
    Fault::Clock(0),
    Fault::Clock(70),
    Fault::Clock(150),
];

/// What is wrong with one link and its Owner.
#[derive(Debug)]
pub(super) struct Faults {
    rtt: Duration,
    conditions: Conditions,
    /// How fast the Owner's clock runs between episodes.
    drift: f64,
    /// Each with the ticks that it has left.
    episodes: Vec<(Fault, u64)>,
}

impl Faults {
    pub(super) fn new(plan: &Plan, rng: &mut Rng) -> Self {
        let frames = |count: u32| plan.frame_time * count;
        let rtt = frames(pick(rng, &[1, 4, 4, 10])).mul_f64(rng.fraction());
        let rtt = (rtt + plan.links.extra_rtt).min(RTT_MAX);
        let conditions = Conditions::default()
            .rtt(rtt)
            .jitter(frames(pick(rng, &[0, 0, 1, 3])))
            .loss(pick(rng, &[0.0, 0.0, 0.03, 0.1, 0.3]))
            .burst_loss(pick(rng, &[0.0, 0.02]), 2 + rng.below(12) as u32)
            .duplication(pick(rng, &[0.0, 0.1]))
            .reordering(pick(rng, &[0.0, 0.05, 0.3]), frames(pick(rng, &[2, 8, 40])))
            .stream_full(pick(rng, &[0.0, 0.0, 0.3]))
            .datagram_bytes_max(pick(rng, &[1000, 1200, 1500]));
        let narrowed = plan.links.bytes_per_second.map(|rate| conditions.bandwidth(rate));
        let conditions = narrowed.unwrap_or(conditions);
        Self { rtt, conditions, drift: pick(rng, &[1.0, 1.0, 0.98, 1.02]), episodes: Vec::new() }
    }

    pub(super) fn conditions(&self) -> Conditions {
        self.conditions
    }

    pub(super) fn is_frozen(&self) -> bool {
        self.episodes.iter().any(|(fault, _)| *fault == Fault::Frozen)
    }

    pub(super) fn clock_rate(&self) -> f64 {
        self.episodes.iter().fold(self.drift, |rate, (fault, _)| match fault {
            Fault::Clock(percent) => rate * f64::from(*percent) / 100.0,
            _ => rate,
        })
    }

    /// Ends the episodes whose time is up, and perhaps starts one.
    pub(super) fn tick(&mut self, link: (&Network, LinkId), plan: &Plan, rng: &mut Rng) {
        self.episodes.iter_mut().for_each(|(_, ticks)| *ticks -= 1);
        while let Some(over) = self.episodes.iter().position(|(_, ticks)| *ticks == 0) {
            let (fault, _) = self.episodes.swap_remove(over);
            self.switch(fault, false, link, (plan, rng));
        }
        let kind = rng.index(FAULTS.len());
        let (fault, enabled) = (FAULTS[kind], plan.fault_kinds >> kind & 1 == 1);
        let running = self.episodes.iter().any(|(other, _)| *other == fault);
        if enabled && !running && rng.chance(plan.fault_chance * 1.5) {
            // The longest outlast the snapshots that an Owner keeps, and the shorter timeout.
            let longest = pick(rng, &[4, 12, 12, 30, 70]);
            self.episodes.push((fault, 1 + rng.below(longest)));
            self.switch(fault, true, link, (plan, rng));
        }
    }

    /// Ends every episode, and leaves the link with nothing but its delay.
    pub(super) fn heal(&mut self, link: (&Network, LinkId), plan: &Plan, rng: &mut Rng) {
        (self.conditions, self.drift) = (Conditions::default().rtt(self.rtt), 1.0);
        while let Some((fault, _)) = self.episodes.pop() {
            self.switch(fault, false, link, (plan, rng));
        }
        for direction in [Direction::Up, Direction::Down] {
            link.0.set_conditions(link.1, direction, self.conditions);
        }
    }

    fn switch(
        &self,
        fault: Fault,
        on: bool,
        (network, link): (&Network, LinkId),
        (plan, rng): (&Plan, &mut Rng),
    ) {
        let worsen = |direction, worse: Conditions| {
            network.set_conditions(link, direction, if on { worse } else { self.conditions });
        };
        match fault {
            Fault::StalledStream(direction) => network.stall_stream(link, direction, on),
            Fault::LostDatagrams(direction) => network.drop_datagrams(link, direction, on),
            Fault::HeldDatagrams(direction) => {
                network.hold_datagrams(link, direction, on);
                let mut held = network.take_held(link, direction);
                while !held.is_empty() {
                    let position = rng.index(held.len());
                    network.inject_datagram(link, direction, &held[position]);
                    if rng.chance(0.9) {
                        held.swap_remove(position);
                    }
                }
            }
            Fault::Stragglers(direction) => {
                worsen(direction, self.conditions.reordering(0.5, plan.frame_time * 50));
            }
            Fault::Full => {
                let bytes_per_second = 100.0 / plan.frame_time.as_secs_f64();
                let full = self.conditions.stream_room(rng.index(100)).stream_full(0.5);
                worsen(Direction::Down, full.bandwidth(bytes_per_second as u64));
                worsen(Direction::Up, full);
            }
            Fault::LagSpike(direction) => {
                let spike = rng.duration(plan.frame_time * 30);
                worsen(direction, self.conditions.rtt(self.rtt + spike));
            }
            Fault::Partition => network.partition(link, on),
            Fault::Frozen | Fault::Clock(_) => {}
        }
    }
}
