//! What a system of the step may know about its frame.

use std::fmt;

use bevy_ecs::{
    prelude::*,
    system::{NonSendMarker, SystemParam},
};
use revenant::{Frame, Game, Net, OwnerId, Random, Step};

use super::running::Running;
use crate::{EntityMap, NetId, reference::to_entities};

/// The frame that is being simulated, or was last.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct NetFrame {
    pub(super) frame: Frame,
    pub(super) is_replay: bool,
}

impl NetFrame {
    /// Its number, which is the same on every machine.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Whether a rollback is running it again. The game's state must not depend on this.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }
}

/// A run condition for a system or an observer that makes a sound or an effect, and so must run only once for a frame.
pub fn not_replaying(frame: Res<NetFrame>) -> bool {
    !frame.is_replay
}

/// What the players do in this frame.
#[derive(Resource, Debug, Default)]
pub struct Inputs<I: Send + Sync + 'static> {
    /// Sorted by Owner.
    given: Vec<(OwnerId, I)>,
    idle: I,
    joined: Vec<OwnerId>,
    left: Vec<OwnerId>,
}

impl<I: Net + Clone> Inputs<I> {
    /// A player's input. It is the default for one who is absent, and on a client for any other player whose
    /// input is not [relayed](super::RelayedInputs) to it.
    pub fn of(&self, owner: impl Into<OwnerId>) -> &I {
        let position = self.given.binary_search_by_key(&owner.into(), |(owner, _)| *owner);
        position.map_or(&self.idle, |position| &self.given[position].1)
    }

    /// Each player whose input is known here, by seat.
    pub fn iter(&self) -> impl Iterator<Item = (OwnerId, &I)> {
        self.given.iter().map(|(owner, input)| (*owner, input))
    }

    /// The players whose first frame this is. Only the server knows of them.
    pub fn joined(&self) -> impl Iterator<Item = OwnerId> {
        self.joined.iter().copied()
    }

    /// The players who are gone from this frame on. Their entities stay until you despawn them.
    pub fn left(&self) -> impl Iterator<Item = OwnerId> {
        self.left.iter().copied()
    }

    pub(super) fn fill<G: Game<Input = I>>(&mut self, step: &Step<'_, G>, map: &EntityMap) {
        self.given.clear();
        for owner in step.owners() {
            let mut input = step.input(owner).clone();
            to_entities(&mut input, |id| map.entity(id));
            self.given.push((owner, input));
        }
        self.joined.splice(.., step.joined());
        self.left.splice(.., step.left());
    }
}

/// This frame's [commands](crate::Client::command) of one [listed](crate::ReplicationAppExt::add_net_command) type.
#[derive(Resource, Debug)]
pub struct FrameCommands<C: Send + Sync + 'static>(pub(crate) Vec<(OwnerId, C)>);

impl<C: Send + Sync + 'static> FrameCommands<C> {
    /// Each with who gave it, by seat and then in the order they were given.
    pub fn iter(&self) -> impl Iterator<Item = (OwnerId, &C)> {
        self.0.iter().map(|(owner, command)| (*owner, command))
    }
}

/// This frame's [commands](crate::Server::command) of one [listed](crate::ReplicationAppExt::add_server_command)
/// type from the server's own code. A client has none.
#[derive(Resource, Debug)]
pub struct ServerCommands<C: Send + Sync + 'static>(pub(crate) Vec<C>);

impl<C: Send + Sync + 'static> ServerCommands<C> {
    /// Each, in the order they were given.
    pub fn iter(&self) -> impl Iterator<Item = &C> {
        self.0.iter()
    }
}

/// Who [asks](crate::Client::request_ownership) in this frame to own what. Insert [`OwnedBy`](super::OwnedBy) to
/// grant it. What a player releases or leaves behind is freed for you.
#[derive(Resource, Debug, Default)]
pub struct OwnershipRequests(pub(super) Vec<(OwnerId, Entity)>);

impl OwnershipRequests {
    /// Each player with its entity, by seat and then in the order they were asked for.
    pub fn iter(&self) -> impl Iterator<Item = (OwnerId, Entity)> {
        self.0.iter().copied()
    }
}

/// The events of one type that the running schedule has emitted, each with its source.
#[derive(Resource, Debug)]
pub(crate) struct Emitted<E: Send + Sync + 'static>(pub(crate) Vec<(Option<Entity>, E)>);

/// Reports things that happen, for sounds and effects. Clients read each as a [`GameEvent`](crate::GameEvent), once
/// however often it is replayed. [List](crate::ReplicationAppExt::mirror_event) the type first.
#[derive(SystemParam, Debug)]
pub struct Emit<'w, E: Send + Sync + 'static> {
    emitted: ResMut<'w, Emitted<E>>,
}

impl<E: Send + Sync + 'static> Emit<'_, E> {
    /// Emits an event for the clients that see `source`.
    pub fn at(&mut self, source: Entity, event: E) {
        self.emitted.0.push((Some(source), event));
    }

    /// Emits an event for every client.
    pub fn everywhere(&mut self, event: E) {
        self.emitted.0.push((None, event));
    }
}

const OUTSIDE: &str = "`Dice`, `NetIds` and `Seen` are for the systems of `GameStep` and \
    `ServerStep`; elsewhere, `Server::entities` and `Client::entities` have the ids";

/// Random numbers that are the same on every machine and in every replay.
#[derive(SystemParam)]
pub struct Dice {
    _thread: NonSendMarker,
}

impl Dice {
    /// The numbers for an entity in this frame. A second call starts the same stream again. All entities that
    /// are not replicated, or were spawned in this run of the schedule, have that of [`Dice::of_frame`].
    ///
    /// # Panics
    /// Outside the step's schedules.
    pub fn of(&self, entity: Entity) -> Random {
        let random = Running::with(|running| {
            running.step.random(running.living_id(entity).unwrap_or(NetId::NONE))
        });
        random.expect(OUTSIDE)
    }

    /// The numbers for this frame as a whole.
    ///
    /// # Panics
    /// Outside the step's schedules.
    pub fn of_frame(&self) -> Random {
        Running::with(|running| running.step.random(NetId::NONE)).expect(OUTSIDE)
    }
}

/// The ids that all machines share. Sort by them where the order of a query would change the result.
#[derive(SystemParam)]
pub struct NetIds {
    _thread: NonSendMarker,
}

impl NetIds {
    /// The id of a living replicated entity. One that was spawned in this run of the schedule has none yet.
    ///
    /// # Panics
    /// Outside the step's schedules.
    pub fn of(&self, entity: Entity) -> Option<NetId> {
        Running::with(|running| running.living_id(entity)).expect(OUTSIDE)
    }
}

/// Lag compensation: components as a player had them on screen when giving this frame's input.
///
/// Both sides get the same answer, so what looked like a hit is one. `T` is the type that is sent, such as
/// `NetTransform`.
#[derive(SystemParam)]
pub struct Seen {
    _thread: NonSendMarker,
}

impl Seen {
    /// One entity's component, if the entity is alive and had appeared.
    ///
    /// # Panics
    /// Outside the step's schedules.
    pub fn get<T: revenant::Component>(
        &self,
        owner: impl Into<OwnerId>,
        entity: Entity,
    ) -> Option<T> {
        let owner = owner.into();
        Running::with(|running| seen(running, owner, running.map.id(entity)?)).expect(OUTSIDE)
    }

    /// Every such entity with its component, [`Echo`](super::Echo) or not, in the same order on every machine.
    ///
    /// # Panics
    /// Outside the step's schedules.
    pub fn all<T: revenant::Component>(&self, owner: impl Into<OwnerId>) -> Vec<(Entity, T)> {
        let owner = owner.into();
        let all = Running::with(|running| {
            let ids = running.net.read::<&T>().map(|(id, _)| id);
            ids.filter_map(|id| Some((running.map.entity(id)?, seen(running, owner, id)?)))
                .collect()
        });
        all.expect(OUTSIDE)
    }
}

fn seen<T: revenant::Component>(running: Running<'_>, owner: OwnerId, id: NetId) -> Option<T> {
    let mut value: T = running.step.seen(running.net, owner, id)?;
    to_entities(&mut value, |id| running.map.entity(id));
    Some(value)
}

impl fmt::Debug for Dice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Dice")
    }
}

impl fmt::Debug for NetIds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("NetIds")
    }
}

impl fmt::Debug for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Seen")
    }
}
