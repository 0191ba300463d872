//! How much later Echoes are shown while the Authority has no room for every change, and sends
//! them in turns.
//!
//! A value then comes up to a turn late. So the view stays behind the last snapshot of which all
//! changes have been sent, where each value has its successor. Entities that the Authority favours
//! come sooner, and are shown sooner. A delay changes gradually, unless values would run out.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::snapshots::Snapshots;
use crate::{
    id::Entity,
    wire::{
        SnapshotNumber,
        block::Favour,
        snapshot::{Close, Head},
    },
};

/// The longest delay, in seconds. With turns that are longer still, values step as they come.
const DELAY_SECONDS_MAX: f64 = 1.5;
/// The delay allows for the longest turn of this many seconds.
const MEMORY_SECONDS: f64 = 3.0;
/// It also allows for the next to be longer by this share, and by a snapshot.
const HEADROOM: f64 = 0.1;
/// By how much of a frame in each frame a delay changes: a little, or when it is far off or
/// values are about to run out.
const SLEW: f64 = 0.1;
const SLEW_FAR: f64 = 0.25;
const FAR_FRAMES: f64 = 12.0;
/// How much of a favoured entity's longest wait is remembered at its next value.
const WAIT_DECAY: f64 = 0.98;

/// An entity that is sent ahead of its turn.
#[derive(Clone, Copy, Debug)]
struct Favoured {
    /// How many snapshots its values have lately been apart.
    wait: f64,
    delay: f64,
}

#[derive(Debug, Default)]
pub(super) struct Turns {
    frame_rate: f64,
    /// The newest snapshot that says how far changes have been sent, and what it says.
    reported: SnapshotNumber,
    settled: SnapshotNumber,
    /// The recent turns that no later one is longer than, oldest first, each with its snapshot.
    longest: VecDeque<(SnapshotNumber, u8)>,
    /// The delay of entities that are not favoured, in frames.
    delay: f64,
    favoured: FxHashMap<Entity, Favoured>,
    view_time: Option<f64>,
    /// Kept for its capacity.
    of_parents: Vec<f64>,
}

/// Moves a delay towards its target, as `passed` frames go by.
fn slew(delay: f64, target: f64, passed: f64) -> f64 {
    let most = passed * if (target - delay).abs() > FAR_FRAMES { SLEW_FAR } else { SLEW };
    delay + (target - delay).clamp(-most, most)
}

impl Turns {
    pub(super) fn new(frame_rate: u32) -> Self {
        Self { frame_rate: frame_rate.into(), ..Self::default() }
    }

    /// Whether values go in turns, or the view has not caught up since they did.
    #[inline]
    pub(super) fn is_active(&self) -> bool {
        self.delay > 0.0 || !self.longest.is_empty()
    }

    /// The last snapshot of which every change has been sent, while values go in turns.
    pub(super) fn settled(&self) -> Option<SnapshotNumber> {
        (self.settled < self.reported).then_some(self.settled)
    }

    pub(super) fn note_datagram(&mut self, head: &Head, close: Close) {
        let turn = head.turn.max((close == Close::CutShort).into());
        if head.snapshot < self.reported {
            return;
        }
        if close == Close::Complete {
            self.reported = head.snapshot;
            self.settled = head.snapshot;
        } else if turn > 0 {
            self.reported = head.snapshot;
            self.settled = self.settled.max(head.snapshot - turn.into());
        }
        if turn > 0 {
            while self.longest.pop_back_if(|(_, earlier)| *earlier <= turn).is_some() {}
            self.longest.push_back((head.snapshot, turn));
        }
    }

    /// Notes an entity's frequent value that has come `gap` snapshots after its last. Returns for
    /// how many snapshots at most it has waited to be sent.
    pub(super) fn note_arrival(
        &mut self,
        entity: Entity,
        gap: u32,
        turn: u8,
        favour: Favour,
    ) -> u32 {
        // Had it changed, it would have come sooner.
        let has_rested = gap > turn.into();
        let gap = f64::from(gap);
        if favour == Favour::None || entity.is_none() {
            if self.favoured.get(&entity).is_some_and(|favoured| gap > 2.0 * favoured.wait + 2.0) {
                // It has stood at its last value, which is about where the others are shown.
                self.favoured.remove(&entity);
            }
            return turn.into();
        }
        let delay = if has_rested { 0.0 } else { self.delay };
        let favoured = self.favoured.entry(entity).or_insert(Favoured { wait: 1.0, delay });
        if favour == Favour::Prompt {
            favoured.wait = (favoured.wait * WAIT_DECAY).max(1.0);
            return 1;
        }
        if !has_rested {
            favoured.wait = gap.max(favoured.wait * WAIT_DECAY);
        }
        favoured.wait.ceil() as u32
    }

    /// Notes a rare value that has not waited, of an entity that may be standing still.
    pub(super) fn note_prompt(&mut self, entity: Entity) {
        if !entity.is_none() {
            self.favoured.entry(entity).or_insert(Favoured { wait: 1.0, delay: self.delay });
        }
    }

    /// Brings the delays up to a new view time. `is_known` tells the entities that still have rows.
    /// A child is shown no sooner than its parent.
    pub(super) fn advance(
        &mut self,
        view_time: f64,
        snapshots: &Snapshots,
        is_known: impl Fn(Entity) -> bool,
        parent_of: impl Fn(Entity) -> Option<Entity>,
    ) {
        let passed = (view_time - self.view_time.replace(view_time).unwrap_or(view_time)).max(0.0);
        if !self.is_active() {
            return;
        }
        let interval = snapshots.cadence().interval();
        let forgotten = snapshots.at(view_time - MEMORY_SECONDS * self.frame_rate);
        while self.longest.pop_front_if(|(snapshot, _)| *snapshot <= forgotten).is_some() {}

        let most = DELAY_SECONDS_MAX * self.frame_rate;
        let turn = self.longest.front().map(|&(_, turn)| f64::from(turn) * interval);
        let wanted = turn.map_or(0.0, |turn| turn * (1.0 + HEADROOM) + interval);
        // A turn that has outgrown the delay would soon bring the picture to a halt.
        let hurried = (self.delay + passed * SLEW_FAR).min(turn.unwrap_or(0.0));
        let least = self.settled().map_or(0.0, |settled| view_time - snapshots.time_of(settled));
        // However late values are, the time that is shown never goes back.
        let least = least.min(self.delay + passed);
        self.delay = slew(self.delay, wanted.min(most), passed).max(hurried).max(least).min(most);

        self.of_parents.clear();
        for &entity in self.favoured.keys() {
            self.of_parents.push(parent_of(entity).map_or(0.0, |parent| self.delay_of(parent)));
        }
        for (favoured, &of_parent) in self.favoured.values_mut().zip(&self.of_parents) {
            let wanted = ((favoured.wait.round() - 1.0) * interval).max(of_parent);
            favoured.delay = slew(favoured.delay, wanted, passed).min(self.delay);
        }
        let is_active = self.is_active();
        self.favoured.retain(|&entity, _| is_active && is_known(entity));
    }

    /// The delay of entities that are not favoured, in frames.
    #[inline]
    pub(super) fn longest_delay(&self) -> f64 {
        self.delay
    }

    #[inline]
    pub(super) fn delay_of(&self, entity: Entity) -> f64 {
        if self.favoured.is_empty() {
            return self.delay;
        }
        self.favoured.get(&entity).map_or(self.delay, |favoured| favoured.delay)
    }
}
