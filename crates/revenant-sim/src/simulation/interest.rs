//! Changing who sees what, and the checker that works the answer out again from the committed
//! world, by the documented order of precedence.
//!
//! The checker does not work out the grid's distances.

use std::collections::{BTreeMap, BTreeSet};

use revenant::{Authority, Entity, Error, Hidden, InRooms, OwnerId, Room, Viewpoint, World};

use super::{
    choices::{
        is_pilot,
        secrets::{self, Grant},
    },
    edit::{ROOMS, any},
    game::{Churn, FIELD, Pose},
    plan::{Plan, pick},
};
use crate::{Rng, Violation, check::ensure};

#[derive(Debug, Default)]
pub(super) struct Interest {
    choices: BTreeMap<(OwnerId, Entity), bool>,
    rooms: BTreeSet<(OwnerId, Room)>,
    /// Those that have been left since, too.
    rooms_entered: BTreeSet<(OwnerId, Room)>,
    spectators: BTreeSet<OwnerId>,
    /// The last entity hidden, which is the likeliest to be shown again.
    last_hidden: Entity,
}

impl Interest {
    /// Makes one call about one of the `committed` entities and Constructs.
    pub(super) fn disturb(
        &mut self,
        authority: &mut Authority<Churn>,
        committed: &[Entity],
        (plan, rng): (&Plan, &mut Rng),
    ) -> Result<(), Error> {
        let owners: Vec<OwnerId> = authority.owners().collect();
        if owners.is_empty() || committed.is_empty() {
            return Ok(());
        }
        let dying = authority.tentative_deaths().map(|(_, entity)| entity);
        let dying: Vec<Entity> = dying.filter(|&e| authority.handle(e).is_some()).collect();
        let (owner, room) = (any(rng, &owners), Room(rng.below(ROOMS) as u32));
        let entity = match rng.below(4) {
            0 if !dying.is_empty() => any(rng, &dying),
            1 if committed.contains(&self.last_hidden) => self.last_hidden,
            _ => any(rng, committed),
        };
        match rng.below(20) {
            0..5 => {
                self.choices.insert((owner, entity), true);
                authority.show(owner, entity)
            }
            5..10 => {
                self.last_hidden = entity;
                self.choices.insert((owner, entity), false);
                authority.hide(owner, entity)
            }
            10..14 => {
                self.choices.remove(&(owner, entity));
                authority.reset_visibility(owner, entity)
            }
            14 | 15 if self.rooms.insert((owner, room)) => {
                self.rooms_entered.insert((owner, room));
                authority.enter_room(owner, room)
            }
            14 | 15 => {
                self.rooms.remove(&(owner, room));
                authority.leave_room(owner, room)
            }
            16 if plan.rates.choices_max > 0 => {
                let point = Viewpoint::Point3([(); 3].map(|()| rng.below(FIELD as u64) as f32));
                let all = [point, Viewpoint::Entity(entity), Viewpoint::AllControlled];
                authority.set_viewpoints(
                    owner,
                    &Vec::from_iter(all.into_iter().filter(|_| rng.chance(0.6))),
                )
            }
            16 => {
                let point = Viewpoint::Point([(); 2].map(|()| rng.below(FIELD as u64) as f32));
                let viewpoints = [point, Viewpoint::Entity(entity), Viewpoint::Controlled];
                authority.set_viewpoint(owner, pick(rng, &viewpoints))
            }
            17 if plan.budget.is_some() => {
                let bytes = f64::from(pick(rng, &[40, 100, 1000])) / plan.frame_time.as_secs_f64();
                authority.set_budget(owner, Some(bytes as u32))
            }
            _ => authority.set_priority(owner, entity, pick(rng, &[0.0, 1.0, 9.0])),
        }
    }

    pub(super) fn note_spectator(&mut self, owner: OwnerId) {
        self.spectators.insert(owner);
    }

    /// Every reason that an Owner has had for being told a secret.
    pub(super) fn grants_so_far(&self, owner: OwnerId) -> Vec<Grant> {
        self.grants(owner, &self.rooms_entered)
    }

    fn grants(&self, owner: OwnerId, rooms: &BTreeSet<(OwnerId, Room)>) -> Vec<Grant> {
        let mut grants = Grant::of(owner, self.spectators.contains(&owner));
        let entered = rooms.range((owner, Room(0))..=(owner, Room(u32::MAX)));
        grants.extend(entered.map(|&(_, room)| Grant::Room(room)));
        grants
    }

    /// Checks an update in which the Authority sent. `world` is the committed one.
    pub(super) fn check(
        &mut self,
        authority: &Authority<Churn>,
        (world, committed): (&World, &[Entity]),
        plan: &Plan,
    ) -> Result<(), Violation> {
        let is_member = |owner: OwnerId| authority.owners().any(|member| member == owner);
        self.choices.retain(|&(owner, e), _| is_member(owner) && authority.handle(e).is_some());
        self.rooms.retain(|&(owner, _)| is_member(owner));
        // A frame that has not committed can hide more, and never shows more.
        let settled = authority.horizon() == authority.present();
        for owner in authority.owners() {
            let grants = self.grants(owner, &self.rooms);
            for &entity in committed {
                let visible = authority.is_visible(owner, entity);
                let due = self.may_see(world, (owner, entity), plan).unwrap_or(visible);
                ensure!(due || !visible, "nothing hidden is revealed", "{owner} sees {entity}");
                ensure!(
                    visible || !due || !settled,
                    "an Owner sees what it may",
                    "{owner} lacks {entity}"
                );
                if plan.rates.choices_max > 0 && !entity.is_construct() {
                    secrets::check_sight(authority, world, (owner, entity), &grants)?;
                }
            }
        }
        Ok(())
    }

    /// `None` where the grid decides, which goes by speculative positions, and for an orphan.
    fn may_see(&self, world: &World, pair: (OwnerId, Entity), plan: &Plan) -> Option<bool> {
        let (owner, entity) = pair;
        if let Some(&chosen) = self.choices.get(&pair) {
            return Some(chosen);
        }
        if is_pilot(world, entity, owner) {
            return Some(true);
        }
        if world.has::<Hidden>(entity) {
            return Some(false);
        }
        let entered = |rooms: &InRooms| rooms.0.iter().any(|&r| self.rooms.contains(&(owner, r)));
        match (world.get(entity).map(entered), world.parent(entity)) {
            (Some(false), _) => Some(false),
            (_, Some(parent)) => {
                world.is_alive(parent).then(|| self.may_see(world, (owner, parent), plan))?
            }
            _ if plan.has_grid && world.has::<Pose>(entity) => None,
            (in_room, None) => Some(in_room.unwrap_or(plan.visible_by_default)),
        }
    }
}
