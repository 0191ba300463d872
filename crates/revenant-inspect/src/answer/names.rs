//! What the Owners are called in one answer. Every part of the page takes its names from here.

use std::collections::BTreeMap;

use revenant::{ControlledBy, Game, OwnerId};
use serde::Serialize;

use super::worlds::{OWNERS_MAX, Worlds};
use crate::{hints::Hints, history::History, id::OwnerKey};

#[derive(Serialize)]
pub(super) struct Names(BTreeMap<OwnerKey, String>);

impl Names {
    pub(super) fn new<G: Game>(worlds: &Worlds<'_, G>, hints: &Hints, history: &History) -> Self {
        let remembered = history.names().iter();
        let mut names: BTreeMap<OwnerKey, String> =
            remembered.map(|(owner, name)| (OwnerKey(*owner), name.clone())).collect();
        let truth = worlds.truth();
        let present: Vec<OwnerId> = match worlds.authority() {
            Some(authority) => authority.owners().take(OWNERS_MAX).collect(),
            // A recording does not list its Owners.
            None => truth.read::<&ControlledBy>().map(|(_, by)| by.0).take(OWNERS_MAX).collect(),
        };
        for owner in present {
            if let Some(name) = hints.name_of(truth, owner) {
                names.insert(OwnerKey(owner), name);
            }
        }
        Self(names)
    }

    pub(super) fn of(&self, owner: OwnerId) -> String {
        self.0.get(&OwnerKey(owner)).cloned().unwrap_or_else(|| owner.to_string())
    }
}
