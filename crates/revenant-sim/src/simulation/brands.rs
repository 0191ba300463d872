//! The checker of outside calls: one that names a birth which has not committed stays with that
//! birth, whatever id a replay gives it.

use revenant::{Authority, Component, Entity, WorldError};

use super::{
    edit::any,
    game::{Birth, Churn, Fuse, Shots},
};
use crate::{Rng, Violation, check::ensure};

/// The mark of the birth that the server loop meant to put this on. It is `Local`, so that the world
/// still equals the straight run.
#[derive(Component, Clone, Copy, Debug)]
pub(super) struct Brand(u32);

/// Brands one of the entities whose births have not committed, if there is any.
pub(super) fn brand_a_newborn(
    authority: &mut Authority<Churn>,
    rng: &mut Rng,
) -> Result<(), WorldError> {
    let world = authority.world();
    // What is spawned for an Owner is the same birth whatever its values, its mark among them.
    let is_for_an_owner = |entity: Entity| world.has::<Shots>(entity) || world.has::<Fuse>(entity);
    let births = world.read::<&Birth>().filter(|(entity, _)| !is_for_an_owner(*entity));
    let newborn = births.filter(|(entity, _)| authority.handle(*entity).is_none());
    let newborn: Vec<(Entity, u32)> = newborn.map(|(entity, birth)| (entity, birth.mark)).collect();
    let (entity, mark) = any(rng, &newborn);
    if entity.is_none() { Ok(()) } else { authority.world_mut().insert(entity, Brand(mark)) }
}

pub(super) fn check(authority: &Authority<Churn>) -> Result<(), Violation> {
    for (entity, (brand, birth)) in authority.world().read::<(&Brand, &Birth)>() {
        let claim = "an outside call stays with its birth";
        ensure!(brand.0 == birth.mark, claim, "{entity} is {birth:?}, and has {brand:?}");
    }
    Ok(())
}
