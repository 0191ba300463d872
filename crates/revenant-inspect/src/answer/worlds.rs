//! The worlds that one answer tells of, and what each entity is in them.

use revenant::{Authority, Entity, Frame, Game, NetHandle, Owner, Resident, World};
use serde::Serialize;

/// An answer tells of no more Owners than this.
pub(super) const OWNERS_MAX: usize = 256;

/// What an entity is to the Owner that is shown.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Role {
    Predicted,
    Echo,
    /// The Owner does not have it, or does not have it yet.
    Unseen,
    Tentative,
    /// No Owner is shown.
    Alive,
}

pub(crate) struct Worlds<'a, G: Game> {
    /// The Authority's world, or a recording's.
    truth: &'a World,
    present: Frame,
    authority: Option<&'a Authority<G>>,
    owner: Option<&'a Owner<G>>,
    /// The tentatively dead, sorted. The other dead have committed, and wait for the next send.
    tentative: Vec<Entity>,
}

impl<'a, G: Game> Worlds<'a, G> {
    pub(crate) fn live(authority: &'a Authority<G>, owner: Option<&'a Owner<G>>) -> Self {
        let mut tentative: Vec<Entity> = authority.tentative_deaths().map(|(_, id)| id).collect();
        tentative.sort_unstable();
        let truth = authority.world();
        Self { truth, present: authority.present(), authority: Some(authority), owner, tentative }
    }

    pub(crate) fn recorded(truth: &'a World, present: Frame) -> Self {
        Self { truth, present, authority: None, owner: None, tentative: Vec::new() }
    }

    pub(crate) fn truth(&self) -> &'a World {
        self.truth
    }

    pub(super) fn present(&self) -> Frame {
        self.present
    }

    pub(super) fn authority(&self) -> Option<&'a Authority<G>> {
        self.authority
    }

    pub(super) fn owner(&self) -> Option<&'a Owner<G>> {
        self.owner
    }

    pub(super) fn slot_of(&self, id: Entity) -> Option<u32> {
        self.authority?.handle(id).map(NetHandle::number)
    }

    pub(super) fn role_of(&self, resident: Resident<'_>) -> Option<Role> {
        let id = resident.id();
        if !resident.is_alive() {
            return self.tentative.binary_search(&id).ok().map(|_| Role::Tentative);
        }
        Some(match self.owner {
            None => Role::Alive,
            Some(owner) if owner.is_predicted(id) => Role::Predicted,
            Some(owner) if owner.world().resident(id).is_some() => Role::Echo,
            Some(_) => Role::Unseen,
        })
    }
}
