//! Comparing an Owner's world with the Authority's. It reads the two worlds, and nothing that the
//! snapshot path has recorded, so it can catch that path's mistakes.

use crate::{
    authority::Authority,
    game::Game,
    id::Entity,
    owner::Owner,
    timeline::Difference,
    world::{Audience, ControlledBy, Encoded},
};

/// The first thing on which an Owner's world differs from what it should hold, with the Owner's
/// side first.
///
/// It should hold exactly the entities and Constructs that it may see: Echoes at their declared
/// precision, and Predicted entities bit for bit. This is for a match that has come to rest, since
/// while things move an Echo is behind and a Predicted entity is ahead.
pub fn disagreement<G: Game>(authority: &Authority<G>, owner: &Owner<G>) -> Option<Difference> {
    let (truth, world, frame) = (authority.world(), owner.world(), authority.present() - 1);
    let sees = |entity: Entity| owner.id().is_some_and(|id| authority.is_visible(id, entity));
    let due = |entity: Entity| truth.lives.is_alive(entity) && sees(entity);
    if let Some(surplus) =
        world.shared_entities().find(|&entity| !due(entity) && !world.is_made_here(entity))
    {
        return Some(Difference::of_life(frame, surplus, "alive", "not alive, or not in view"));
    }
    let (mut held, mut exact) = (Encoded::default(), Encoded::default());
    for entity in truth.shared_entities().filter(|&entity| sees(entity)) {
        if !world.lives.is_alive(entity) {
            return Some(Difference::of_life(frame, entity, "not alive", "alive"));
        }
        let controls = truth.get::<ControlledBy>(entity).map(|by| by.0) == owner.id()
            && owner.is_predicted(entity);
        for (column, info) in truth.registry.columns().filter(|(_, info)| info.is_sent()) {
            let (own_column, _) =
                world.registry.columns().find(|(_, own)| own.type_id == info.type_id)?;
            let expected =
                match (info.audience == Audience::Everyone || controls, owner.is_predicted(entity))
                {
                    // An Owner may keep what its own `step` wrote to an entity that it only spawned.
                    (false, true) => continue,
                    (false, false) => None,
                    (true, false) => truth
                        .any_column(column)
                        .as_received(entity.index(), &mut |target| due(target)),
                    (true, true) => truth
                        .exact_bytes(column, entity.index(), None, &mut exact)
                        .is_some()
                        .then(|| {
                            exact.mask(due);
                            exact.bytes.clone()
                        }),
                };
            let found = world.exact_bytes(own_column, entity.index(), None, &mut held).is_some();
            if owner.is_predicted(entity) {
                held.mask(|target| world.lives.is_alive(target) || due(target));
            }
            let actual = found.then_some(&held.bytes[..]);
            if actual != expected.as_deref() {
                return Some(Difference::of_values(
                    truth,
                    (frame, entity, column),
                    actual,
                    expected.as_deref(),
                ));
            }
        }
    }
    None
}
