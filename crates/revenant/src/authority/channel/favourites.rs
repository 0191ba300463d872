//! The entities that one Owner is sent ahead of their turn, when not everything fits.

use rustc_hash::FxHashMap;

use crate::{
    authority::lives::{PageMask, SlotSet},
    wire::{Slot, SnapshotNumber},
};

/// The share of the bytes for changes that favoured entities aim to fill.
const SHARE: f32 = 0.75;
/// One batch of spawns in this many goes by turn, so that the others do not starve.
const SPAWN_TURNS: u8 = 4;
/// What a change is taken to cost until one has been measured.
const BYTES_EACH_MIN: f32 = 4.0;
/// How much of the last estimate of that cost holds when the next one is lower.
const COST_DECAY: f32 = 0.875;

#[derive(Clone, Copy, Debug, Default)]
struct Priority {
    weight: f32,
    /// Grows by the weight at each send, and pays for being chosen.
    claim: f32,
    chosen_at: SnapshotNumber,
}

/// The entities that go ahead of their turn in one snapshot.
#[derive(Clone, Copy)]
pub(crate) struct Chosen<'a> {
    /// Those whose changes all went in the snapshot before, so that none has waited.
    pub(crate) again: &'a SlotSet,
    pub(crate) afresh: &'a SlotSet,
}

#[derive(Debug, Default)]
pub(crate) struct Favourites {
    by_slot: FxHashMap<Slot, Priority>,
    favoured: SlotSet,
    // The working memory of one choice.
    claims: Vec<(f32, Slot)>,
    chosen: SlotSet,
    chosen_again: SlotSet,
    /// The last snapshot, if it had all the changes of those that it chose.
    fitted_at: Option<SnapshotNumber>,
    /// About what one chosen entity takes in a snapshot.
    bytes_each: f32,
    spawn_turn: u8,
}

impl Favourites {
    /// Keeps the claim, so that a game may set its weights in every frame.
    pub(super) fn set(&mut self, slot: Slot, weight: f32) {
        if weight > 0.0 {
            self.by_slot.entry(slot).or_default().weight = weight;
            self.favoured.insert(slot);
        } else {
            self.by_slot.remove(&slot);
            self.favoured.remove(slot);
        }
    }

    /// The pages of the favoured slots among `due`, or none when it is the others' turn.
    pub(crate) fn choose_spawns(&mut self, due: &SlotSet) -> &[PageMask] {
        self.chosen.clear();
        if due.is_empty() {
            return &[];
        }
        self.spawn_turn = (self.spawn_turn + 1) % SPAWN_TURNS;
        if self.spawn_turn == 0 {
            return &[];
        }
        for &(page, mask) in self.favoured.pages() {
            self.chosen.insert_mask(page, mask & due.mask(page));
        }
        self.chosen.pages()
    }

    /// The entities with the greatest claims, as many as fill most of the allowance.
    pub(crate) fn choose(
        &mut self,
        allowance: usize,
        held: &SlotSet,
        now: SnapshotNumber,
    ) -> Option<Chosen<'_>> {
        if self.by_slot.is_empty() {
            return None;
        }
        self.claims.clear();
        for (&slot, priority) in self.by_slot.iter_mut().filter(|(slot, _)| held.contains(**slot)) {
            priority.claim += priority.weight;
            self.claims.push((priority.claim, slot));
        }
        let count = (allowance as f32 * SHARE / self.bytes_each.max(BYTES_EACH_MIN)) as usize;
        let last = count.max(1).min(self.claims.len()).checked_sub(1)?;
        let greatest_first =
            |a: &(f32, Slot), b: &(f32, Slot)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        let (_, &mut (price, _), _) = self.claims.select_nth_unstable_by(last, greatest_first);

        // All pay the same price, which keeps their rates in proportion to their weights.
        self.chosen.clear();
        self.chosen_again.clear();
        for &(claim, slot) in &self.claims[..=last] {
            let Some(priority) = self.by_slot.get_mut(&slot) else { continue };
            priority.claim = (claim - price).min(priority.weight);
            let before = std::mem::replace(&mut priority.chosen_at, now);
            if before + 1 == now && self.fitted_at == Some(before) {
                self.chosen_again.insert(slot);
            } else {
                self.chosen.insert(slot);
            }
        }
        Some(Chosen { again: &self.chosen_again, afresh: &self.chosen })
    }

    /// Notes what the chosen entities took, to choose as many as fit next time, and the snapshot if
    /// all of them did.
    pub(crate) fn note_sent(&mut self, bytes: usize, fitted_at: Option<SnapshotNumber>) {
        self.fitted_at = fitted_at;
        let each = bytes as f32 / (self.chosen.len() + self.chosen_again.len()).max(1) as f32;
        self.bytes_each = each.max(self.bytes_each * COST_DECAY);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entities_are_chosen_in_proportion_to_their_weights() {
        let mut favourites = Favourites::default();
        let mut held = SlotSet::default();
        for (slot, weight) in [(Slot(0), 1.0), (Slot(1), 3.0)] {
            favourites.set(slot, weight);
            held.insert(slot);
        }

        let mut turns = [0; 2];
        for now in (1..=400).map(SnapshotNumber) {
            let chosen = favourites.choose(1, &held, now).unwrap();
            turns[chosen.afresh.iter().next().unwrap().place()] += 1;
        }

        assert!((90..=140).contains(&turns[0]), "{turns:?}");
    }
}
