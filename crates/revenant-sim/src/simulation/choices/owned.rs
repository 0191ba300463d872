//! The checker of owned entities: a value changes only by a write that the game has let through, from
//! whoever owns the entity in that frame, and never goes back to an earlier write.
//!
//! The straight run has no Owners to ask or to write. It settles ownership by the rules here, and is
//! told what was written.

use revenant::{Component, Entity, Error, OwnedBy, Owner, OwnerId, Ownership, Proposal, World};

use crate::{
    Rng, Violation,
    check::ensure,
    simulation::{
        edit::any,
        game::{Churn, Cue},
    },
};

/// The last write to an entity.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::simulation) struct Grip {
    by: OwnerId,
    /// It counts that Owner's writes.
    number: u32,
    /// The game clamps it.
    force: u8,
}

const FORCE_MAX: u8 = 200;

impl Grip {
    fn is_refused(self) -> bool {
        self.number.is_multiple_of(7)
    }
}

pub(super) fn check_write(write: Proposal<'_, Grip>) -> Option<Grip> {
    let force = write.new.force.min(FORCE_MAX);
    (!write.new.is_refused()).then_some(Grip { force, ..write.new })
}

/// Whether a request for an entity is granted. One may be taken from its owner.
pub(in crate::simulation) fn may_own(world: &World, entity: Entity) -> bool {
    world.has::<Grip>(entity)
}

pub(in crate::simulation) fn grips(world: &World) -> Vec<(Entity, Grip)> {
    world.read::<&Grip>().map(|(entity, grip)| (entity, *grip)).collect()
}

/// Makes a frame's writes in the straight run, and returns how many there were.
pub(in crate::simulation) fn repeat_writes(world: &mut World, cue: &Cue) -> Result<u64, Violation> {
    let mut count: u64 = 0;
    for &(entity, new) in &cue.grips {
        let owner = world.get(entity).map(|&OwnedBy(owner)| owner);
        let Some(old) = world.get_mut::<Grip>(entity).filter(|old| **old != new) else { continue };
        let detail = || format!("{entity} of {owner:?} goes from {old:?} to {new:?}");
        ensure!(owner == Some(new.by), "only its owner writes to an entity", "{}", detail());
        let is_checked = !new.is_refused() && new.force <= FORCE_MAX;
        ensure!(is_checked, "the game checks every write", "{}", detail());
        let is_newer = old.by != new.by || old.number < new.number;
        ensure!(is_newer, "an older write never replaces a newer one", "{}", detail());
        *old = new;
        count += 1;
    }
    Ok(count)
}

/// What `Step::settle_ownership` is documented to do.
pub(in crate::simulation) fn settle(world: &mut World, cue: &Cue) {
    let owned = world.read::<&OwnedBy>().filter(|(_, by)| cue.left.contains(&by.0));
    for entity in Vec::from_iter(owned.map(|(entity, _)| entity)) {
        world.remove::<OwnedBy>(entity);
    }
    for &(owner, request) in &cue.requests {
        match request {
            Ownership::Request(entity) if may_own(world, entity) => {
                world.insert(entity, OwnedBy(owner)).expect("the entity is alive");
            }
            Ownership::Release(entity) if world.get(entity) == Some(&OwnedBy(owner)) => {
                world.remove::<OwnedBy>(entity);
            }
            _ => {}
        }
    }
}

/// One player's requests and writes.
#[derive(Clone, Debug)]
pub(in crate::simulation) struct Hands {
    rng: Rng,
    writes: u32,
}

impl Hands {
    pub(in crate::simulation) fn new(rng: Rng) -> Self {
        Self { rng, writes: 0 }
    }

    pub(in crate::simulation) fn play(&mut self, owner: &mut Owner<Churn>) -> Result<(), Error> {
        let ownable = Vec::from_iter(owner.world().read::<&Grip>().map(|(entity, _)| entity));
        let Some(by) = owner.id().filter(|_| !ownable.is_empty()) else { return Ok(()) };
        let entity = any(&mut self.rng, &ownable);
        if self.rng.chance(0.03) {
            let ask = if owner.owns(entity) { Ownership::Release } else { Ownership::Request };
            owner.command(&ask(entity))?;
        }
        if !owner.owns(entity) {
            return Ok(());
        }
        self.writes += 1;
        let grip = Grip { by, number: self.writes, force: self.rng.next_u64() as u8 };
        match owner.write(entity, grip) {
            Err(Error::TooManyWrites { .. }) => Ok(()),
            result => result,
        }
    }
}
