//! Carrying one type of message, command or event between Bevy's queues and Revenant's.

use std::{collections::VecDeque, marker::PhantomData, time::Duration};

use bevy_ecs::prelude::*;
use revenant::{Authority, Game, Net, Owner, Step};

use crate::{
    BridgeError, EntityMap, FromClient, FromServer, GameEvent, NetId, ToClients, ToServer,
    reference::{to_entities, to_ids},
    step::{Emitted, FrameCommands, ServerCommands},
};

/// The longest that a message waits for the entities it names. A view trails by no more.
const WAIT_MAX: Duration = Duration::from_secs(1);

/// Bevy's end of a route.
pub(crate) struct Post<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) map: &'a EntityMap,
    pub(crate) errors: &'a mut Vec<BridgeError>,
    pub(crate) now: Duration,
}

/// Each side sends before its update, and receives after it.
pub(crate) trait Route<G: Game>: Send + Sync {
    fn server_send(&mut self, _: &mut Authority<G>, _: &mut Post<'_>) {}

    fn server_receive(&mut self, _: &Authority<G>, _: &mut Post<'_>) {}

    fn client_send(&mut self, _: &mut Owner<G>, _: &mut Post<'_>) {}

    fn client_receive(&mut self, _: &Owner<G>, _: &mut Post<'_>) {}

    /// These two run around the schedules of a game whose rules are Bevy systems.
    fn before_frame(&mut self, _: &Step<'_, G>, _: &mut World, _: &EntityMap) {}

    fn after_schedule(
        &mut self,
        _: &Step<'_, G>,
        _: &mut World,
        _: &EntityMap,
        _: &mut Vec<BridgeError>,
    ) {
    }
}

pub(crate) struct MessageRoute<M> {
    /// What a client has received and not yet written, with when it came.
    waiting: VecDeque<(Duration, M)>,
}

impl<M> Default for MessageRoute<M> {
    fn default() -> Self {
        Self { waiting: VecDeque::new() }
    }
}

impl<G: Game, M: Net> Route<G> for MessageRoute<M> {
    fn server_send(&mut self, authority: &mut Authority<G>, post: &mut Post<'_>) {
        let mut outbox = post.world.resource_mut::<Messages<ToClients<M>>>();
        for ToClients { owners, mut message, delivery } in outbox.drain() {
            to_ids(&mut message, |entity| post.map.id(entity));
            let sent = match owners {
                Some(owners) => authority.send(owners, &message, delivery),
                None => authority.broadcast(&message, delivery),
            };
            post.errors.extend(sent.err().map(Into::into));
        }
    }

    fn server_receive(&mut self, authority: &Authority<G>, post: &mut Post<'_>) {
        for (owner, mut message) in authority.messages::<M>() {
            to_entities(&mut message, |id| post.map.entity(id));
            post.world.write_message(FromClient { owner, message });
        }
    }

    fn client_send(&mut self, owner: &mut Owner<G>, post: &mut Post<'_>) {
        let mut outbox = post.world.resource_mut::<Messages<ToServer<M>>>();
        for ToServer { mut message, delivery } in outbox.drain() {
            to_ids(&mut message, |entity| post.map.id(entity));
            post.errors.extend(owner.send(&message, delivery).err().map(Into::into));
        }
    }

    /// An Echo appears later than it arrives, so a message that names a new one waits for it.
    fn client_receive(&mut self, owner: &Owner<G>, post: &mut Post<'_>) {
        self.waiting.extend(owner.messages::<M>().map(|message| (post.now, message)));
        let is_ready = |(since, message): &mut (Duration, M)| {
            let mut is_early = false;
            message.visit_references(&mut |&mut id| {
                is_early |= !id.is_none() && post.map.entity(id).is_none();
            });
            !is_early || post.now.saturating_sub(*since) >= WAIT_MAX
        };
        while let Some((_, mut message)) = self.waiting.pop_front_if(is_ready) {
            to_entities(&mut message, |id| post.map.entity(id));
            post.world.write_message(FromServer(message));
        }
    }
}

pub(crate) struct EventRoute<E>(PhantomData<E>);

impl<E> Default for EventRoute<E> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<G: Game, E: Net> Route<G> for EventRoute<E> {
    fn client_receive(&mut self, owner: &Owner<G>, post: &mut Post<'_>) {
        for mut report in owner.events::<E>() {
            to_entities(&mut report.event, |id| post.map.entity(id));
            post.world.write_message(GameEvent { source: post.map.entity(report.source), report });
        }
    }

    fn after_schedule(
        &mut self,
        step: &Step<'_, G>,
        world: &mut World,
        map: &EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        for (source, mut event) in world.resource_mut::<Emitted<E>>().0.drain(..) {
            let id = source.and_then(|source| map.id(source));
            // A client cannot predict an event at an entity that only the server could spawn.
            if source.is_some() && id.is_none() && !step.is_authority() {
                continue;
            }
            to_ids(&mut event, |entity| map.id(entity));
            errors.extend(step.emit(id.unwrap_or(NetId::NONE), event).err().map(Into::into));
        }
    }
}

pub(crate) struct CommandRoute<C>(pub(crate) PhantomData<C>);

impl<G: Game, C: Net> Route<G> for CommandRoute<C> {
    fn before_frame(&mut self, step: &Step<'_, G>, world: &mut World, map: &EntityMap) {
        let given = step.commands::<C>().map(|(owner, mut command)| {
            to_entities(&mut command, |id| map.entity(id));
            (owner, command)
        });
        world.resource_mut::<FrameCommands<C>>().0.splice(.., given);
    }
}

pub(crate) struct ServerCommandRoute<C>(pub(crate) PhantomData<C>);

impl<G: Game, C: Net> Route<G> for ServerCommandRoute<C> {
    fn before_frame(&mut self, step: &Step<'_, G>, world: &mut World, map: &EntityMap) {
        let given = step.authority_commands::<C>().map(|mut command| {
            to_entities(&mut command, |id| map.entity(id));
            command
        });
        world.resource_mut::<ServerCommands<C>>().0.splice(.., given);
    }
}
