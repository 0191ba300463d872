//! What a game chooses about who predicts, sees, writes and joins. Half of the seeds churn that too.
//!
//! A [`Choice`] is one more kind of edit. `secrets` checks restricted components and relayed inputs,
//! `owned` checks ownership and writes, and `desk` lets applicants in.
//!
//! Those seeds also have predictors that change, `SentEvery`, and a grid in space over two types with several
//! viewpoints.

mod desk;
pub(super) mod owned;
pub(super) mod secrets;

use revenant::{
    ControlledBy, Entity, Frame, OwnedBy, OwnerId, PredictedBy, RelayedInputs, Room, SentEvery,
    Spawner, World, WorldError,
};

pub(super) use self::desk::Desk;
use self::{
    owned::Grip,
    secrets::{Card, Circle, Grant, Letter, Secrets},
};
use super::{
    edit::{ROOMS, any},
    game::{Birth, FIELD, Label, Pose, Rates},
    plan::pick,
};
use crate::Rng;

pub(super) fn register(world: &mut World) -> Result<(), WorldError> {
    world.component::<PredictedBy>();
    world.component::<RelayedInputs>();
    world.component::<SentEvery>();
    world.component::<Circle>();
    world.restrict::<Card>()?;
    world.restrict::<Letter>()?;
    world.ownable(owned::check_write)
}

/// Whether an Owner predicts an entity as its own, by the documented order of precedence.
pub(super) fn is_pilot(world: &World, entity: Entity, owner: OwnerId) -> bool {
    pilot(world, entity).is_some_and(|pilot| pilot.names(owner))
}

fn pilot(world: &World, entity: Entity) -> Option<Grant> {
    let controller = world.get(entity).map(|&ControlledBy(owner)| owner);
    if let Some(owner) = controller.or(world.get(entity).map(|&OwnedBy(owner)| owner)) {
        return Some(Grant::Owner(owner));
    }
    match world.layout()?.spawner(entity) {
        Spawner::Seat(seat) if !world.has::<PredictedBy>(entity) => Some(Grant::Seat(seat)),
        _ => None,
    }
}

/// A change to one entity. `None` takes the components off.
#[derive(Clone, Debug)]
pub(super) enum Choice {
    Predictors(Option<Vec<OwnerId>>),
    Relayed(Option<Vec<OwnerId>>),
    Owner(Option<OwnerId>),
    Rate(u8),
    Secrets(Option<(Card, Letter)>),
    Card(Card),
    Circle(Option<Circle>),
    /// It and this other entity swap their cards.
    Trade(Entity),
}

impl Choice {
    pub(super) fn pick(
        rng: &mut Rng,
        rates: &Rates,
        entities: &[Entity],
        owners: &[OwnerId],
    ) -> Self {
        let some_owners = Vec::from_iter(owners.iter().copied().filter(|_| rng.chance(0.5)));
        let is_put_on = rng.chance(0.75);
        // No two are alike, so that one which leaks is not mistaken for one that was shown.
        let secret = rng.next_u64() as u32;
        match rng.below(16) {
            0..3 => Self::Predictors(is_put_on.then_some(some_owners)),
            3..5 => Self::Relayed(is_put_on.then_some(some_owners)),
            5 | 6 => Self::Owner(some_owners.first().copied().filter(|_| is_put_on)),
            7 => Self::Rate(pick(rng, &[1, 2, 4, 4, 16])),
            8 | 9 => {
                let bytes = if rng.chance(rates.large) { 1500 } else { 12 };
                Self::Secrets(is_put_on.then(|| (Card(secret), Letter(Label::new(secret, bytes)))))
            }
            10 | 11 => Self::Card(Card(secret)),
            12 => Self::Trade(any(rng, entities)),
            _ => {
                let circle = Circle {
                    everyone: rng.chance(0.2),
                    controller: rng.chance(0.5),
                    spectators: rng.chance(0.3),
                    room: rng.chance(0.4).then(|| Room(rng.below(ROOMS) as u32)),
                    owners: some_owners,
                };
                Self::Circle(is_put_on.then_some(circle))
            }
        }
    }

    /// Whether it writes the same now as it would in any other world. From outside `step`, a replay
    /// repeats what was written, and the straight run repeats the call.
    pub(super) fn is_unconditional(&self, world: &World, entity: Entity) -> bool {
        match self {
            Self::Predictors(Some(owners)) => {
                world.get(entity) != Some(&PredictedBy(owners.clone()))
            }
            Self::Predictors(None) => world.has::<PredictedBy>(entity),
            Self::Relayed(None) => world.has::<RelayedInputs>(entity),
            Self::Owner(None) => world.has::<OwnedBy>(entity),
            Self::Secrets(None) => world.has::<Card>(entity) && world.has::<Letter>(entity),
            Self::Circle(None) => world.has::<Circle>(entity),
            Self::Trade(_) => false,
            _ => true,
        }
    }

    /// Returns whether the entity was there to change.
    pub(super) fn apply(&self, world: &mut World, entity: Entity) -> Result<bool, WorldError> {
        if !world.is_alive(entity) {
            return Ok(false);
        }
        match self.clone() {
            Self::Predictors(Some(owners)) => world.set_predictors(entity, owners)?,
            Self::Predictors(None) => world.remove_bundle::<PredictedBy>(entity),
            Self::Relayed(Some(owners)) => world.insert(entity, RelayedInputs(owners))?,
            Self::Relayed(None) => world.remove_bundle::<RelayedInputs>(entity),
            Self::Owner(Some(owner)) => world.insert(entity, (OwnedBy(owner), Grip::default()))?,
            Self::Owner(None) => world.remove_bundle::<OwnedBy>(entity),
            Self::Rate(frames) => world.insert(entity, SentEvery(frames))?,
            Self::Secrets(Some(secrets)) => world.insert(entity, secrets)?,
            Self::Secrets(None) => world.remove_bundle::<(Card, Letter)>(entity),
            Self::Card(card) => world.insert(entity, card)?,
            Self::Circle(Some(circle)) => world.insert(entity, Secrets::shown_to(circle))?,
            Self::Circle(None) => world.remove_bundle::<Secrets>(entity),
            Self::Trade(other) => {
                if let Some([mut ours, mut theirs]) =
                    world.query_many::<&mut Card, 2>([entity, other])
                {
                    std::mem::swap(&mut ours.0, &mut theirs.0);
                }
            }
        }
        Ok(true)
    }
}

/// Makes some choices in `step`, and now and then spawns a few entities that have a secret from birth.
pub(super) fn churn(
    world: &mut World,
    frame: Frame,
    rng: &mut Rng,
    rates: &Rates,
    owners: &[OwnerId],
) -> Result<(), WorldError> {
    let entities = Vec::from_iter(world.entities());
    for _ in 0..rng.below(rates.choices_max + 1) {
        Choice::pick(rng, rates, &entities, owners).apply(world, any(rng, &entities))?;
    }
    if rates.choices_max > 0 && rng.chance(0.03) {
        let newborn = [(); 3].map(|()| {
            let mark = rng.next_u64() as u32;
            let at = [(); 2].map(|()| rng.below(FIELD as u64) as i32);
            (Birth { frame, mark }, Pose { at, mark }, Card(!mark))
        });
        world.spawn_batch(newborn)?;
    }
    Ok(())
}
