//! What each Owner was last called, so that one who has left keeps its name in the log.

use std::collections::{BTreeMap, VecDeque};

use revenant::{Authority, Game, OwnerId};

use crate::hints::Hints;

/// The game may search its world for each name, so the Owners take turns.
const NAMES_PER_UPDATE_MAX: usize = 4;
const DEPARTED_MAX: usize = 256;

#[derive(Default)]
pub(super) struct Roster {
    names: BTreeMap<OwnerId, String>,
    /// Oldest first.
    departed: VecDeque<OwnerId>,
    /// The position, among the Authority's Owners, of the next to be asked about.
    turn: usize,
}

impl Roster {
    /// Asks the game for a few names. An Owner that it cannot name now keeps the name it had.
    pub(super) fn refresh<G: Game>(&mut self, authority: &Authority<G>, hints: &Hints) {
        for owner in authority.owners().skip(self.turn).take(NAMES_PER_UPDATE_MAX) {
            if let Some(name) = hints.name_of(authority.world(), owner) {
                self.names.insert(owner, name);
            }
        }
        self.turn += NAMES_PER_UPDATE_MAX;
        if authority.owners().nth(self.turn).is_none() {
            self.turn = 0;
        }
    }

    pub(super) fn depart(&mut self, owner: OwnerId) {
        self.departed.push_back(owner);
        if self.departed.len() > DEPARTED_MAX
            && let Some(oldest) = self.departed.pop_front()
        {
            self.names.remove(&oldest);
        }
    }

    pub(super) fn names(&self) -> &BTreeMap<OwnerId, String> {
        &self.names
    }
}
