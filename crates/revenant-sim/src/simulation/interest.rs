//! Changing who sees what, and the checker that works the answer out again from the committed
//! world, by the documented order of precedence.

use std::collections::{BTreeMap, BTreeSet};

use revenant::{
    Authority, ControlledBy, Entity, Error, Hidden, InRooms, OwnerId, Room, Spawner, Viewpoint,
    World,
};

use super::{
    edit::{ROOMS, any},
    game::{Churn, FIELD, Pose},
    plan::{Plan, pick},
};
use crate::{Rng, Violation, check::ensure};

#[derive(Debug, Default)]
pub(super) struct Interest {
    choices: BTreeMap<(OwnerId, Entity), bool>,
    rooms: BTreeSet<(OwnerId, Room)>,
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
            14 | 15 if self.rooms.insert((owner, room)) => authority.enter_room(owner, room),
            14 | 15 => {
                self.rooms.remove(&(owner, room));
                authority.leave_room(owner, room)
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
            for &entity in committed {
                let visible = authority.is_visible(owner, entity);
                let due = self.may_see(world, (owner, entity), plan).unwrap_or(visible);
                ensure!(due || !visible, "nothing hidden is revealed", "{owner} sees {entity}");
                ensure!(
                    visible || !due || !settled,
                    "an Owner sees what it may",
                    "{owner} lacks {entity}"
                );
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
        let spawned = world.layout()?.spawner(entity) == Spawner::Seat(owner.seat());
        if world.get::<ControlledBy>(entity).map_or(spawned, |pilot| pilot.0 == owner) {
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
