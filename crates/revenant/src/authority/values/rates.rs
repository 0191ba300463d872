//! The entities whose frequent values are sent less often than snapshots, because they are `SentEvery`.
//!
//! Between its beats, a slow entity's writes are held back. The slots of each rate are swept apart, and
//! only on its beats, so each rate has baselines of its own. A slot that has moved to another rate cannot use
//! those from before the move.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::{
    authority::lives::{Lifecycle, SlotSet, slots_in},
    bits::{bit_of, indexes, page_of},
    wire::{RING, Slot, SnapshotNumber},
    world::{Cadence, IndexSet, SLOWEST_RATE, SentEvery, World},
};

/// For how many of its new periods an entity that slows down is still sent in every snapshot. An Owner
/// moves it back in time gradually, and has no use for the slow values until it has.
const SETTLING_PERIODS: u32 = 5;

/// One snapshot in two to the power of this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rate(pub(crate) u8);

impl Rate {
    pub(crate) const FULL: Self = Self(0);

    fn snapshots(self) -> u32 {
        1 << self.0
    }
}

/// The entities that are sent at one slow rate.
#[derive(Debug, Default)]
struct Members {
    slots: SlotSet,
    indexes: IndexSet,
    /// Whether this snapshot is on its beat, and whether the one before was.
    is_due: bool,
    was_due: bool,
}

#[derive(Debug)]
pub(crate) struct Rates {
    cadence: Cadence,
    /// From the fastest to the slowest.
    slow: [Members; SLOWEST_RATE as usize],
    /// The slots of all those.
    all_slow: SlotSet,
    /// The slow rate that each entity asks for.
    wanted: FxHashMap<Slot, Rate>,
    /// Those that do not have it yet, each with the first snapshot in which it may.
    settling: BTreeMap<Slot, SnapshotNumber>,
    /// The indexes whose `SentEvery` has changed since the last snapshot.
    written: Vec<u32>,
    /// The moves from one rate to another that a baseline may be older than, oldest first.
    moves: VecDeque<(SnapshotNumber, Slot)>,
    moved_at: FxHashMap<Slot, SnapshotNumber>,
    now: SnapshotNumber,
}

impl Rates {
    pub(super) fn new(cadence: Cadence) -> Self {
        Self {
            cadence,
            slow: Default::default(),
            all_slow: SlotSet::default(),
            wanted: FxHashMap::default(),
            settling: BTreeMap::new(),
            written: Vec::new(),
            moves: VecDeque::new(),
            moved_at: FxHashMap::default(),
            now: SnapshotNumber::NONE,
        }
    }

    fn members(&self, rate: Rate) -> Option<&Members> {
        self.slow.get(usize::from(rate.0).checked_sub(1)?)
    }

    #[inline]
    pub(crate) fn has_slow(&self) -> bool {
        !self.all_slow.is_empty()
    }

    /// How many snapshots apart the values of the slowest entity are.
    pub(crate) fn longest_period(&self) -> u32 {
        let slowest = self.slow.iter().rposition(|members| !members.slots.is_empty());
        slowest.map_or(Rate::FULL, |place| Rate(place as u8 + 1)).snapshots()
    }

    pub(crate) fn is_used(&self, rate: Rate) -> bool {
        self.members(rate).is_none_or(|members| !members.slots.is_empty())
    }

    pub(crate) fn is_due(&self, rate: Rate) -> bool {
        self.members(rate).is_none_or(|members| members.is_due)
    }

    /// Whether this is the snapshot in which a link with loss is sent the values of the last beat again.
    pub(crate) fn is_second_chance(&self, rate: Rate) -> bool {
        rate.snapshots() > 2
            && self.members(rate).is_some_and(|members| members.was_due && !members.is_due)
    }

    /// The slots of one page that are sent at a rate.
    pub(crate) fn slots_at(&self, rate: Rate, page: u32) -> u64 {
        self.members(rate)
            .map_or_else(|| !self.all_slow.mask(page), |members| members.slots.mask(page))
    }

    /// The indexes of one page whose writes wait for a later snapshot.
    pub(super) fn held_back(&self, page: u32) -> u64 {
        let waiting = self.slow.iter().filter(|members| !members.is_due);
        waiting.fold(0, |mask, members| mask | members.indexes.mask(page))
    }

    /// Of some slots in one page, those that have moved to their rate after a recent snapshot.
    #[inline]
    pub(crate) fn moved_among(&self, page: u32, mask: u64, after: SnapshotNumber) -> u64 {
        if self.moves.back().is_none_or(|&(at, _)| at <= after) {
            return 0;
        }
        let has_moved = |slot: &Slot| self.moved_at.get(slot).is_some_and(|&at| at > after);
        slots_in(page, mask).filter(has_moved).fold(0, |moved, slot| moved | bit_of(slot.0))
    }

    /// The slots that have moved to another rate in this snapshot.
    pub(super) fn moved(&self) -> impl Iterator<Item = Slot> {
        self.moves.iter().rev().take_while(|(at, _)| *at == self.now).map(|&(_, slot)| slot)
    }

    /// Takes in the changes that the world's last flush found.
    pub(super) fn follow(&mut self, world: &World) {
        for (first, mask) in world.changed_pages::<SentEvery>() {
            self.written.extend(indexes(page_of(first), mask));
        }
    }

    /// Begins snapshot `now`. `is_due` says whether that carries what is sent once in so many.
    pub(super) fn begin(
        &mut self,
        now: SnapshotNumber,
        is_due: impl Fn(u32) -> bool,
        world: &World,
        lifecycle: &Lifecycle,
    ) {
        if world.column_of::<SentEvery>().is_none() {
            return;
        }
        self.now = now;
        for (rate, members) in (1..).map(Rate).zip(&mut self.slow) {
            members.was_due = std::mem::replace(&mut members.is_due, is_due(rate.snapshots()));
        }
        while let Some((at, slot)) = self.moves.pop_front_if(|(at, _)| now.since(*at) > RING) {
            if self.moved_at.get(&slot) == Some(&at) {
                self.moved_at.remove(&slot);
            }
        }

        let slots = lifecycle.slots();
        let mut written = std::mem::take(&mut self.written);
        let changed = written.drain(..).filter_map(|index| slots.at_index(index));
        let dead = lifecycle.newly_dead().iter().filter_map(|death| death.slot);
        for slot in changed.chain(lifecycle.newborn().iter().copied()).chain(dead) {
            let occupant = slots.occupant(slot);
            let index = occupant.entity.index();
            // The dead have their last values sent at once.
            let asked = world.value_at::<SentEvery>(index, None).filter(|_| !occupant.is_dead);
            let snapshots = asked.map_or(1, |asked| self.cadence.snapshots_per_send(asked.0));
            self.ask(slot, index, Rate(snapshots.ilog2() as u8));
        }
        self.written = written;
        self.slow_down_settled(lifecycle);
    }

    /// An entity whose rate changes is sent in every snapshot until it has settled.
    fn ask(&mut self, slot: Slot, index: u32, rate: Rate) {
        let old = if rate == Rate::FULL {
            self.wanted.remove(&slot)
        } else {
            self.wanted.insert(slot, rate)
        };
        if old.unwrap_or_default() == rate {
            return;
        }
        if self.all_slow.remove(slot) {
            for members in &mut self.slow {
                members.slots.remove(slot);
                members.indexes.remove(index);
            }
            self.note_move(slot);
        }
        if rate == Rate::FULL {
            self.settling.remove(&slot);
        } else {
            self.settling.insert(slot, self.now + SETTLING_PERIODS * rate.snapshots());
        }
    }

    fn slow_down_settled(&mut self, lifecycle: &Lifecycle) {
        let mut settling = std::mem::take(&mut self.settling);
        settling.retain(|&slot, &mut from| {
            let rate = self.wanted.get(&slot).copied().unwrap_or_default();
            if from > self.now || !self.is_due(rate) {
                return true;
            }
            let members = &mut self.slow[usize::from(rate.0) - 1];
            members.slots.insert(slot);
            members.indexes.insert(lifecycle.slots().occupant(slot).entity.index());
            self.all_slow.insert(slot);
            self.note_move(slot);
            false
        });
        self.settling = settling;
    }

    fn note_move(&mut self, slot: Slot) {
        self.moves.push_back((self.now, slot));
        self.moved_at.insert(slot, self.now);
    }
}
