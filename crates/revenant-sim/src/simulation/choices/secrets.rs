//! The checker of secrets within an entity, and of other Owners' inputs.
//!
//! The log takes each restricted value together with whom it was meant for at that moment. So a value
//! from before a reveal, or from after a component was hidden, is a leak even though the Owner saw others.

use std::collections::{BTreeMap, BTreeSet};

use revenant::{
    Authority, Component, Entity, Frame, NetBundle, OwnedBy, Owner, OwnerId, PredictedBy,
    PredictedByAll, RelayedInputs, Room, VisibleTo, World, schema::to_bytes,
};
use rustc_hash::FxHashSet;

use super::pilot;
use crate::{
    Violation,
    check::{Lives, ensure},
    simulation::{
        digest::mix,
        game::{Churn, Controls, Label, RELAYED_PRESSES},
        reached::{Reached, Situation},
        values::{Evidence, may_name},
    },
};

const COMPONENT: &str = "a restricted component reaches only its viewers";
const RELAYED: &str = "an Owner is sent only the inputs that are relayed to it";

#[derive(Component, Clone, Copy, Debug)]
#[net(frequent)]
pub(in crate::simulation) struct Card(pub(super) u32);

#[derive(Component, Clone, Debug)]
pub(in crate::simulation) struct Letter(pub(super) Label);

/// What an entity's `VisibleTo` components say, in a form that the checker can read.
#[derive(Component, Clone, Debug)]
pub(in crate::simulation) struct Circle {
    pub(super) everyone: bool,
    pub(super) controller: bool,
    pub(super) spectators: bool,
    pub(super) room: Option<Room>,
    pub(super) owners: Vec<OwnerId>,
}

impl Circle {
    fn viewers<T>(&self) -> VisibleTo<T> {
        let mut viewers = if self.everyone { VisibleTo::everyone() } else { VisibleTo::no_one() };
        if self.controller {
            viewers = viewers.controller();
        }
        if self.spectators {
            viewers = viewers.spectators();
        }
        let viewers = self.room.into_iter().fold(viewers, VisibleTo::room);
        self.owners.iter().copied().fold(viewers, VisibleTo::owner)
    }
}

#[derive(NetBundle)]
pub(super) struct Secrets(VisibleTo<Card>, VisibleTo<Letter>, Circle);

impl Secrets {
    pub(super) fn shown_to(circle: Circle) -> Self {
        Self(circle.viewers(), circle.viewers(), circle)
    }
}

/// One reason for which an Owner may be told something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::simulation) enum Grant {
    Everyone,
    Spectators,
    Room(Room),
    Owner(OwnerId),
    Seat(u16),
}

fn word_of(owner: OwnerId) -> u64 {
    u64::from(owner.seat()) << 16 | u64::from(owner.generation())
}

impl Grant {
    /// Those that an Owner has whatever its rooms.
    pub(in crate::simulation) fn of(owner: OwnerId, is_spectator: bool) -> Vec<Self> {
        let mut grants = vec![Self::Everyone, Self::Owner(owner), Self::Seat(owner.seat())];
        if is_spectator {
            grants.push(Self::Spectators);
        }
        grants
    }

    pub(super) fn names(self, owner: OwnerId) -> bool {
        self == Self::Owner(owner) || self == Self::Seat(owner.seat())
    }

    /// The log's key for a fact that is granted so.
    fn key(self, fact: u64) -> u64 {
        let (kind, word) = match self {
            Self::Everyone => (0, 0),
            Self::Spectators => (1, 0),
            Self::Room(room) => (2, room.0.into()),
            Self::Owner(owner) => (3, word_of(owner)),
            Self::Seat(seat) => (4, seat.into()),
        };
        mix(fact, word << 3 | kind)
    }
}

/// Who is meant to see an entity's restricted components.
fn grants_of(world: &World, entity: Entity) -> Vec<Grant> {
    let Some(circle) = world.get::<Circle>(entity) else {
        return Vec::from_iter(pilot(world, entity));
    };
    let others = [
        circle.everyone.then_some(Grant::Everyone),
        circle.spectators.then_some(Grant::Spectators),
        circle.room.map(Grant::Room),
        pilot(world, entity).filter(|_| circle.controller),
    ];
    circle.owners.iter().copied().map(Grant::Owner).chain(others.into_iter().flatten()).collect()
}

/// Each restricted value in a world, as a fact about its entity.
fn facts(world: &World) -> impl Iterator<Item = (Entity, u64)> {
    let cards = world.read::<&Card>().map(|(entity, card)| (entity, u64::from(card.0)));
    let letters =
        world.read::<&Letter>().map(|(entity, letter)| (entity, !u64::from(letter.0.salt)));
    cards.chain(letters).map(|(entity, value)| (entity, mix(mix(entity.to_bits(), 1), value)))
}

/// The log's keys for who may know the restricted values of this world.
pub(in crate::simulation) fn value_keys(world: &World) -> impl Iterator<Item = u64> {
    facts(world).flat_map(|(entity, fact)| granted_keys(world, entity, fact))
}

fn granted_keys(world: &World, entity: Entity, fact: u64) -> impl Iterator<Item = u64> {
    grants_of(world, entity).into_iter().map(move |grant| grant.key(fact))
}

/// The restricted values of the entities that were despawned from outside `step`, by the frame.
///
/// A replay writes such a value again and ends its entity in one go, so no `step` sees it beside the
/// viewers of the new timeline.
#[derive(Debug, Default)]
pub(in crate::simulation) struct LastSecrets(BTreeMap<Frame, Vec<(Entity, u64)>>);

impl LastSecrets {
    /// Notes the values of an entity that is about to be despawned before `frame`.
    pub(in crate::simulation) fn note(&mut self, world: &World, entity: Entity, frame: Frame) {
        let own = facts(world).filter(|&(holder, _)| holder == entity);
        self.0.entry(frame).or_default().extend(own);
    }

    /// The log's keys for who may know them, given the world that `frame` is about to begin with.
    pub(in crate::simulation) fn keys(&self, world: &World, frame: Frame) -> Vec<u64> {
        let facts = self.0.get(&frame).into_iter().flatten();
        facts.flat_map(|&(entity, fact)| granted_keys(world, entity, fact)).collect()
    }
}

fn relay_fact(frame: Frame, relayed: OwnerId) -> u64 {
    mix(mix(frame.number(), 2), word_of(relayed))
}

/// The log's keys for who may be sent whose inputs, while `frame` is the horizon and this the committed world.
pub(in crate::simulation) fn relay_keys(world: &World, frame: Frame) -> Vec<u64> {
    let mut keys: Vec<u64> = Vec::new();
    for (entity, (relayed, named, owned)) in
        world.read::<(&RelayedInputs, Option<&PredictedBy>, Option<&OwnedBy>)>()
    {
        let named = named.into_iter().flat_map(|by| &by.0).chain(owned.map(|by| &by.0));
        let everyone = world.has::<PredictedByAll>(entity).then_some(Grant::Everyone);
        for grant in named.copied().map(Grant::Owner).chain(everyone).chain(pilot(world, entity)) {
            keys.extend(relayed.0.iter().map(|&owner| grant.key(relay_fact(frame, owner))));
        }
    }
    keys
}

/// Checks whom the Authority shows one entity's restricted components, against the committed world.
pub(in crate::simulation) fn check_sight(
    authority: &Authority<Churn>,
    committed: &World,
    (owner, entity): (OwnerId, Entity),
    grants: &[Grant],
) -> Result<(), Violation> {
    let is_due = authority.is_visible(owner, entity)
        && grants_of(committed, entity).iter().any(|grant| grants.contains(grant));
    let is_shown = authority.is_component_visible::<Card>(owner, entity);
    ensure!(is_due || !is_shown, COMPONENT, "{owner} sees the Card of {entity}");
    let is_settled = authority.horizon() == authority.present();
    let claim = "an Owner sees what it may";
    ensure!(is_shown || !is_due || !is_settled, claim, "{owner} lacks the Card of {entity}");
    Ok(())
}

/// The secrets that one Owner has been found to know rightly.
#[derive(Debug, Default)]
pub(in crate::simulation) struct Known(FxHashSet<u64>);

impl Known {
    /// `grants` are all that the Owner has ever had.
    pub(in crate::simulation) fn check(
        &mut self,
        owner: &Owner<Churn>,
        grants: &[Grant],
        evidence: Evidence<'_>,
        reached: &mut Reached,
    ) -> Result<(), Violation> {
        let before = std::mem::take(&mut self.0);
        for (entity, fact) in facts(owner.world()) {
            if !before.contains(&fact) {
                let is_granted = grants.iter().any(|grant| evidence.values.has(grant.key(fact)));
                ensure!(is_granted, COMPONENT, "{:?} has a secret of {entity}", owner.id());
                reached.add(Situation::SecretShown, true);
            }
            self.0.insert(fact);
        }
        Ok(())
    }
}

/// Checks the inputs of others that an Owner's `step` was given in its last update.
pub(in crate::simulation) fn check_relayed(
    (owner, id): (&Owner<Churn>, OwnerId),
    inputs: &[(OwnerId, Controls)],
    evidence: Evidence<'_>,
    reached: &mut Reached,
) -> Result<(), Violation> {
    let mut others: BTreeSet<OwnerId> = BTreeSet::new();
    for &(other, controls) in inputs.iter().filter(|(other, _)| *other != id) {
        ensure!(
            controls.presses == RELAYED_PRESSES,
            RELAYED,
            "{id} has a cleared field of {other}: {controls:?}"
        );
        reached.add(Situation::PressRelayed, controls.fire.pressed());
        others.insert(other);
    }
    for other in others {
        let fact = relay_fact(owner.horizon(), other);
        let is_granted =
            Grant::of(id, false).iter().any(|grant| evidence.values.has(grant.key(fact)));
        ensure!(is_granted, RELAYED, "{id} has those of {other} at {}", owner.horizon());
    }
    Ok(())
}

/// Checks the references of the relayed inputs among the bytes that an Owner has received. Its `step` cannot
/// tell, as it is given no reference to an entity that the Owner lacks.
pub(in crate::simulation) fn check_relayed_references(
    id: OwnerId,
    received: &[Vec<u8>],
    lives: &Lives,
) -> Result<(), Violation> {
    let mark = to_bytes(&RELAYED_PRESSES).expect("a number can be encoded");
    // The mark is followed by the aim: an index of four bytes, and a version of two.
    let fields = received.iter().flat_map(|bytes| bytes.windows(mark.len() + 6));
    for aim in fields.filter_map(|fields| fields.strip_prefix(&mark[..])) {
        let bits = aim.iter().rev().fold(0, |bits: u64, &byte| bits << 8 | u64::from(byte));
        let aim = Entity::from_bits(bits).filter(|&aim| lives.get(aim).is_some());
        let leaked = aim.filter(|&aim| !may_name(lives, id, aim));
        ensure!(leaked.is_none(), RELAYED, "{id} is told that another aims at {leaked:?}");
    }
    Ok(())
}
