//! Comparing an Owner's world with the Authority's. It reads the two worlds, and nothing that the
//! snapshot path has recorded, so it can catch that path's mistakes.

use crate::{
    authority::Authority,
    game::Game,
    id::Entity,
    owner::Owner,
    timeline::Difference,
    world::{Audience, ColumnId, ControlledBy, Encoded, World},
};

/// The first thing on which an Owner's world differs from what it should hold, with the Owner's
/// side first.
///
/// It should hold exactly the entities and Constructs that it may see: Echoes at their declared
/// precision, and Predicted entities bit for bit. This is for a match that has come to rest, since
/// while things move an Echo is behind and a Predicted entity is ahead.
pub fn disagreement<G: Game>(authority: &Authority<G>, owner: &Owner<G>) -> Option<Difference> {
    let ends = Ends { authority, owner };
    let frame = authority.present() - 1;
    let truth = authority.world();
    let world = owner.world();
    for entity in world.shared_entities() {
        if !ends.is_due(entity) && !world.is_made_here(entity) {
            return Some(Difference::of_life(frame, entity, "alive", "not alive, or not in view"));
        }
    }
    let mut scratch = Encoded::default();
    for entity in truth.shared_entities().filter(|&entity| ends.is_due(entity)) {
        if !world.lives.is_alive(entity) {
            return Some(Difference::of_life(frame, entity, "not alive", "alive"));
        }
        let predicted = owner.is_predicted(entity);
        let controlled =
            predicted && truth.get::<ControlledBy>(entity).map(|by| by.0) == owner.id();
        for (column, info) in truth.registry.columns().filter(|(_, info)| info.is_sent()) {
            let (own_column, _) = world
                .registry
                .columns()
                .find(|(_, own)| own.type_id == info.type_id && own.name == info.name)?;
            let is_sent = info.audience == Audience::Everyone || controlled;
            let expected = match (is_sent, predicted) {
                _ if info.viewers.is_some() && !ends.sees(entity, column) => None,
                // An Owner may keep what its own `step` wrote to an entity that it only spawned.
                (false, true) => continue,
                (false, false) => None,
                (true, false) => truth
                    .any_column(column)
                    .as_received(entity.index(), &mut |target| ends.is_due(target)),
                (true, true) => {
                    masked_bytes(truth, entity, column, &mut scratch, |target| ends.is_due(target))
                        .map(<[u8]>::to_vec)
                }
            };
            // A reference to a dead entity is sent as `NONE`, so a predicted one is compared so
            // too.
            let keep = |target| !predicted || world.lives.is_alive(target) || ends.is_due(target);
            let actual = masked_bytes(world, entity, own_column, &mut scratch, keep);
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

struct Ends<'a, G: Game> {
    authority: &'a Authority<G>,
    owner: &'a Owner<G>,
}

impl<G: Game> Ends<'_, G> {
    fn sees(&self, entity: Entity, column: ColumnId) -> bool {
        self.owner.id().is_some_and(|id| self.authority.is_column_visible(id, entity, column))
    }

    /// Whether the Owner should hold `entity`: it is alive on the Authority, and in view.
    fn is_due(&self, entity: Entity) -> bool {
        self.authority.world().lives.is_alive(entity)
            && self.owner.id().is_some_and(|id| self.authority.is_visible(id, entity))
    }
}

/// The exact bytes of a value, with `NONE` for each reference that `keep` refuses.
fn masked_bytes<'a>(
    world: &World,
    entity: Entity,
    column: ColumnId,
    scratch: &'a mut Encoded,
    keep: impl FnMut(Entity) -> bool,
) -> Option<&'a [u8]> {
    world.exact_bytes(column, entity.index(), None, scratch)?;
    scratch.mask(keep);
    Some(&scratch.bytes)
}
