//! One entity in full: its fields on each side, who controls it, and who sees what of it.

use revenant::{Authority, ControlledBy, Entity, Game, OwnedBy, Resident, World};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{
    names::Names,
    worlds::{OWNERS_MAX, Role, Worlds},
};
use crate::{
    hints::Hints,
    history::{Death, Portrait},
    id::Id,
};

/// The Owners who are sent the same components of an entity.
#[derive(Serialize)]
struct Audience {
    owners: Vec<String>,
    /// `None` if they do not see the entity at all.
    components: Option<Vec<String>>,
}

#[derive(Serialize)]
pub(super) struct Selected {
    id: Id,
    index: u32,
    version: u32,
    slot: Option<u32>,
    spawner: Option<String>,
    role: Option<Role>,
    authority: Option<Map<String, Value>>,
    owner: Option<Map<String, Value>>,
    death: Option<Death>,
    /// What has taken its place after its death, such as a player's next ship.
    successor: Option<Id>,
    controlled_by: Option<String>,
    owned_by: Option<String>,
    predicted_by: Vec<String>,
    audiences: Vec<Audience>,
}

impl Selected {
    pub(super) fn new<G: Game>(
        worlds: &Worlds<'_, G>,
        hints: &Hints,
        names: &Names,
        id: Entity,
        death: Option<&Death>,
    ) -> Self {
        let truth = worlds.truth();
        let resident = truth.resident(id);
        let fields = |world: &World| world.resident(id).map(Resident::to_json);
        let role = resident.and_then(|resident| worlds.role_of(resident));
        let final_death = death.filter(|_| role.is_none());
        let sender = worlds.authority().filter(|_| resident.is_some());
        Self {
            id: Id(id),
            index: id.index(),
            version: id.version().into(),
            slot: worlds.slot_of(id),
            spawner: truth.layout().map(|layout| format!("{:?}", layout.spawner(id))),
            role,
            authority: fields(truth),
            owner: worlds.owner().and_then(|owner| fields(owner.world())),
            death: death.cloned(),
            successor: final_death
                .and_then(|death| successor(truth, hints, death.portrait()))
                .map(Id),
            controlled_by: resident
                .and_then(Resident::get::<ControlledBy>)
                .map(|by| names.of(by.0)),
            owned_by: resident.and_then(Resident::get::<OwnedBy>).map(|by| names.of(by.0)),
            predicted_by: sender.map_or_else(Vec::new, |sender| predictors(sender, names, id)),
            audiences: sender.map_or_else(Vec::new, |sender| audiences(sender, names, id)),
        }
    }
}

/// The one living entity that has the dead one's controller and label. Among several, such as a
/// squad, none is picked.
fn successor(world: &World, hints: &Hints, dead: &Portrait) -> Option<Entity> {
    let mut alike = world.controlled_by(dead.controller?).filter(|&id| {
        world
            .resident(id)
            .is_some_and(|living| Portrait::of(world, living, hints).label == dead.label)
    });
    alike.next().filter(|_| alike.next().is_none())
}

fn predictors<G: Game>(authority: &Authority<G>, names: &Names, id: Entity) -> Vec<String> {
    let owners = authority.owners().take(OWNERS_MAX);
    owners
        .filter(|&owner| authority.is_predicted_by(owner, id))
        .map(|owner| names.of(owner))
        .collect()
}

/// Those who see the most come first.
fn audiences<G: Game>(authority: &Authority<G>, names: &Names, id: Entity) -> Vec<Audience> {
    let mut audiences: Vec<Audience> = Vec::new();
    for owner in authority.owners().take(OWNERS_MAX) {
        let components = authority
            .is_visible(owner, id)
            .then(|| authority.visible_components(owner, id).map(str::to_owned).collect());
        match audiences.iter_mut().find(|audience| audience.components == components) {
            Some(audience) => audience.owners.push(names.of(owner)),
            None => audiences.push(Audience { owners: vec![names.of(owner)], components }),
        }
    }
    audiences.sort_by_key(|audience| std::cmp::Reverse(audience.components.as_ref().map(Vec::len)));
    audiences
}
