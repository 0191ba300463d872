//! What it means to a world that an Authority or an Owner runs it for a match.
//!
//! A *managed* world leaves history and ids to that end. A world of the user's own has none of
//! this.

use super::{error::WorldError, storage::IndexSet};
use crate::id::{Entity, Layout, RangeId};

/// The end of a match that a world and its timeline run for. A replayed recording is an Authority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Authority,
    Owner,
}

struct Match {
    side: Side,
    layout: Layout,
    /// The range that `step` spawns from, which only the Authority has.
    step_range: Option<RangeId>,
}

#[derive(Default)]
pub(super) struct Management {
    managed_for: Option<Match>,
    /// Whether the game has registered its types, which fixes the tags and payload types.
    sealed: bool,
    /// On an Owner, the indexes that its user has made alive.
    made_here: IndexSet,
    /// On the Authority, the spawns and despawns from outside `step` that no frame's log has yet.
    life_edits: LifeEdits,
}

/// Spawns and despawns from outside `step`.
#[derive(Debug, Default)]
pub(super) struct LifeEdits {
    /// Each with the hash of its bundle.
    pub(super) spawns: Vec<(Entity, u16)>,
    pub(super) despawns: Vec<Entity>,
}

impl LifeEdits {
    pub(super) fn clear(&mut self) {
        self.spawns.clear();
        self.despawns.clear();
    }
}

impl Management {
    pub(super) fn manage_for_authority(&mut self, layout: &Layout, step_range: RangeId) {
        debug_assert!(self.managed_for.is_none(), "an Authority's layout never changes");
        self.managed_for = Some(Match {
            side: Side::Authority,
            layout: layout.clone(),
            step_range: Some(step_range),
        });
    }

    /// An Owner assumes a layout at first, and calls this again with the Authority's.
    pub(super) fn manage_for_owner(&mut self, layout: &Layout) {
        debug_assert_ne!(self.side(), Some(Side::Authority), "a world keeps its side");
        self.managed_for =
            Some(Match { side: Side::Owner, layout: layout.clone(), step_range: None });
    }

    pub(super) fn side(&self) -> Option<Side> {
        Some(self.managed_for.as_ref()?.side)
    }

    pub(super) fn layout(&self) -> Option<&Layout> {
        Some(&self.managed_for.as_ref()?.layout)
    }

    pub(super) fn step_range(&self) -> Option<RangeId> {
        self.managed_for.as_ref()?.step_range
    }

    /// Whether this world's `step` hands out `index`, so that no other code may choose it.
    pub(super) fn is_for_step(&self, index: u32) -> bool {
        let Some(Match { side, layout, .. }) = &self.managed_for else { return false };
        layout.seat_of(index).is_some()
            || (*side == Side::Authority && layout.authority.contains(&index))
    }

    pub(super) fn seal(&mut self) {
        self.sealed = true;
    }

    pub(super) fn is_sealed(&self) -> bool {
        self.sealed
    }

    /// Refuses `call`, which is for a world of the user's own.
    pub(super) fn check_unmanaged(&self, call: &'static str) -> Result<(), WorldError> {
        if self.sealed { Err(WorldError::Managed(call)) } else { Ok(()) }
    }

    /// Refuses a change to how the type `name` is sent.
    pub(super) fn check_unsealed(&self, name: &str) -> Result<(), WorldError> {
        if self.sealed { Err(WorldError::Sealed(name.to_owned())) } else { Ok(()) }
    }

    pub(super) fn is_made_here(&self, index: u32) -> bool {
        self.made_here.contains(index)
    }

    pub(super) fn note_made_here(&mut self, index: u32) {
        self.made_here.insert(index);
    }

    pub(super) fn note_released(&mut self, index: u32) {
        self.made_here.remove(index);
    }

    /// Notes a spawn from outside `step`, which the Authority must make again in a replay.
    pub(super) fn note_outside_spawn(&mut self, entity: Entity, kind: u16) {
        if self.side() == Some(Side::Authority) {
            self.life_edits.spawns.push((entity, kind));
        }
    }

    /// Notes a despawn from outside `step`, which the Authority must make again in a replay.
    pub(super) fn note_outside_despawn(&mut self, entity: Entity) {
        if self.side() == Some(Side::Authority) {
            self.life_edits.despawns.push(entity);
        }
    }

    /// Moves the spawns and despawns that have been noted to the end of `edits`.
    pub(super) fn take_life_edits(&mut self, edits: &mut LifeEdits) {
        edits.spawns.append(&mut self.life_edits.spawns);
        edits.despawns.append(&mut self.life_edits.despawns);
    }

    pub(super) fn forget_life_edits(&mut self) {
        self.life_edits.clear();
    }
}
