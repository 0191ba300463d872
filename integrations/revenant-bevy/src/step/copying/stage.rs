//! Keeping Bevy's world and Revenant's history alike around each frame.
//!
//! Before a schedule runs, Bevy is given what the history has changed. After it, the history is given what Bevy
//! has changed: births first, then values and events, and deaths last.

use bevy_ecs::prelude::*;
use revenant::{Change, Frame, Game, Owner, OwnerId};
use rustc_hash::FxHashMap;

use super::{
    births::{Births, Newborn},
    lives::{Entered, Lives, Turnover},
    rebuilding::Rebuilder,
    resources::CrossResource,
    values::{Cross, Worlds, paired_component},
};
use crate::step::{
    Extra, NetFrame, PredictedBy, PredictedByAll, RelayedInputs, commands::Doomed,
    messages::StepMessages,
};
use crate::{
    BridgeError, ControlledBy, EntityMap, Hidden, InRooms, NetId,
    listing::{Copiers, Listing},
    presence,
};

/// All that the step keeps between updates.
pub(crate) struct Stage {
    is_server: bool,
    lives: Lives,
    pub(crate) births: Births,
    pub(crate) components: Vec<Box<dyn Cross>>,
    resources: Vec<Box<dyn CrossResource>>,
    messages: Vec<Box<dyn StepMessages>>,
    rebuilder: Rebuilder,
    /// How many of the app's components, and of its other types, have been taken up.
    listed: [usize; 2],
    /// The frame that was simulated last, and the first that has never been.
    last: Option<Frame>,
    unsimulated: Frame,
    /// On a client, the frame in which each entity became Predicted, until that has committed.
    taken_over: FxHashMap<NetId, Frame>,
    /// The ids that have stopped being simulated in this update.
    left: Vec<NetId>,
    has_run_in_update: bool,
    has_warned_of_despawn: bool,
}

impl Stage {
    pub(crate) fn new(world: &mut World, is_server: bool) -> Self {
        let built_in = [
            paired_component::<ChildOf, true>,
            paired_component::<ControlledBy, true>,
            paired_component::<PredictedByAll, true>,
            paired_component::<Hidden, false>,
            paired_component::<InRooms, false>,
            paired_component::<PredictedBy, false>,
            paired_component::<RelayedInputs, false>,
        ];
        Self {
            is_server,
            lives: Lives::new(world, is_server),
            births: Births::default(),
            components: built_in.map(|make| make(world)).into(),
            resources: Vec::new(),
            messages: Vec::new(),
            rebuilder: Rebuilder::default(),
            listed: [0; 2],
            last: None,
            unsimulated: Frame::default(),
            taken_over: FxHashMap::default(),
            left: Vec::new(),
            has_run_in_update: false,
            has_warned_of_despawn: false,
        }
    }

    /// Takes in what the app has done since the last update. On a client, the server's word stands.
    pub(crate) fn begin_update(
        &mut self,
        bevy: &mut World,
        net: &mut revenant::World,
        map: &mut EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        let worlds = &mut Worlds { bevy, net, map, errors };
        self.take_up_listed(worlds);
        self.has_run_in_update = false;
        self.left.clear();
        let turnover = self.lives.take_turnover(worlds);
        if self.is_server {
            self.take_in_outside_changes(turnover, worlds);
            return;
        }
        for component in self.components.iter_mut().filter(|listed| listed.sent_name().is_none()) {
            component.capture(worlds);
        }
        self.capture_resources(worlds);
        for (_, id) in turnover.removed {
            self.lives.unbind(id, worlds);
            self.catch_up_at(&[id.index()], None, worlds);
        }
    }

    fn take_in_outside_changes(&mut self, turnover: Turnover, worlds: &mut Worlds<'_>) {
        for entity in turnover.added {
            match worlds.net.spawn(()) {
                Ok(id) => {
                    self.lives.bind(entity, id, worlds);
                    self.components.iter_mut().for_each(|component| component.owe(&[entity]));
                }
                Err(cause) => worlds.errors.push(BridgeError::NotPublished { entity, cause }),
            }
        }
        let lost = self.let_go(turnover.removed, worlds);
        self.capture(worlds);
        let doomed = std::mem::take(&mut worlds.bevy.get_resource_or_init::<Doomed>().0);
        for id in lost {
            worlds.net.despawn(id);
        }
        for entity in doomed {
            match worlds.map.id(entity) {
                Some(id) => _ = worlds.net.despawn(id),
                None => presence::despawn(worlds.bevy, entity),
            }
        }
    }

    /// Parts the entities that Bevy has despawned, or taken `Replicate` from, from their ids, which must then die.
    fn let_go(&mut self, removed: Vec<(Entity, NetId)>, worlds: &mut Worlds<'_>) -> Vec<NetId> {
        for &(entity, id) in &removed {
            self.lives.unbind(id, worlds);
            if worlds.bevy.get_entity(entity).is_err() {
                if !std::mem::replace(&mut self.has_warned_of_despawn, true) {
                    worlds.errors.push(BridgeError::PlainDespawn);
                }
            } else if let Some(children) = worlds.bevy.get::<Children>(entity) {
                // They become roots, and so outlive the id.
                self.components.iter_mut().for_each(|component| component.owe(children));
            }
        }
        removed.into_iter().map(|(_, id)| id).collect()
    }

    fn take_up_listed(&mut self, worlds: &mut Worlds<'_>) {
        let Worlds { bevy, net, errors, .. } = worlds;
        for copiers in Listing::<Copiers>::take(bevy, &mut self.listed[0], net, errors) {
            self.components.push((copiers.crosser)(bevy));
        }
        for extra in Listing::<Extra>::take(bevy, &mut self.listed[1], net, errors) {
            match extra {
                Extra::Component(make) | Extra::KeptComponent(_, make) => {
                    self.components.push(make(bevy))
                }
                Extra::Resource(make) | Extra::KeptResource(_, make) => self.resources.push(make()),
                Extra::Message(make) => self.messages.push(make()),
                Extra::Rebuilt(_) => {}
            }
        }
    }

    /// Makes Bevy's world that of a match which another server has run, as `frame` begins. The history has all that
    /// was done there from outside the step, so what this app has done is undone.
    pub(crate) fn follow_history(
        &mut self,
        bevy: &mut World,
        net: &mut revenant::World,
        frame: Frame,
        map: &mut EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        let worlds = &mut Worlds { bevy, net, map, errors };
        worlds.bevy.insert_resource(NetFrame { frame, is_replay: false });
        self.take_up_listed(worlds);
        self.commit_before(frame, worlds);
        self.left.clear();

        let mut indexes: Vec<u32> = Vec::new();
        worlds.net.take_stale_lives(&mut indexes);
        let Turnover { added, removed } = self.lives.take_turnover(worlds);
        for entity in added {
            presence::despawn(worlds.bevy, entity);
        }
        for (entity, id) in removed {
            self.lives.unbind(id, worlds);
            presence::despawn(worlds.bevy, entity);
            indexes.push(id.index());
        }
        self.revert_saved(worlds);
        let entered = self.catch_up_at(&indexes, Some(frame), worlds);

        // Required components and observers have given the new entities the values of a birth, which they are past.
        if !entered.is_empty() {
            self.revert_saved(worlds);
            for component in self.components.iter_mut().filter(|listed| listed.has_encoding()) {
                component.restore(worlds, &entered, &|_| false);
            }
            self.catch_up(Some(frame), worlds);
        }
        self.rebuilder.run_if_asked(worlds.bevy, worlds.net);
    }

    /// Has the next restore undo what Bevy has changed of all that a save holds.
    fn revert_saved(&mut self, worlds: &mut Worlds<'_>) {
        for component in self.components.iter_mut().filter(|listed| listed.has_encoding()) {
            component.revert(worlds);
        }
        for resource in &mut self.resources {
            resource.revert(worlds.bevy);
        }
    }

    /// On a client, takes the frames from `frame` on for ones that have never run, as the match has gone back to it.
    pub(crate) fn forget_from(&mut self, frame: Frame) {
        self.unsimulated = self.unsimulated.min(frame);
        self.lives.forget_from(frame);
        self.taken_over.retain(|_, since| *since < frame);
    }

    /// On the server, leaves Bevy with the present.
    pub(crate) fn end_server_update(
        &mut self,
        bevy: &mut World,
        net: &mut revenant::World,
        horizon: Frame,
        map: &mut EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        let worlds = &mut Worlds { bevy, net, map, errors };
        self.catch_up(None, worlds);
        self.commit_before(horizon, worlds);
    }

    /// On a client, readies Bevy for the mirror, which draws next.
    pub(crate) fn end_client_update<G: Game>(
        &mut self,
        bevy: &mut World,
        owner: &mut Owner<G>,
        map: &mut EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        let horizon = owner.horizon();
        let appeared = Vec::from_iter(owner.changes().filter_map(|change| match change {
            Change::Appeared(id) => Some(id),
            _ => None,
        }));
        let worlds = &mut Worlds { bevy, net: owner.world_mut(), map, errors };
        let mut indexes: Vec<u32> = Vec::new();
        worlds.net.take_stale_lives(&mut indexes);
        for id in appeared {
            // The server has given the id to another birth, which must not inherit a sprite.
            let is_another = worlds.net.is_simulated(id) && !self.lives.is_unannounced(id);
            if let Some(entity) = worlds.map.entity(id).filter(|_| is_another) {
                self.lives.unbind(id, worlds);
                presence::despawn(worlds.bevy, entity);
                indexes.push(id.index());
            }
        }
        if !indexes.is_empty() {
            self.catch_up_at(&indexes, None, worlds);
        }
        self.commit_before(horizon, worlds);

        let view = owner.view();
        for &id in self.left.iter().filter(|&&id| view.contains(id) && !owner.is_predicted(id)) {
            if let Some(entity) = map.entity(id) {
                self.births.forget_undone(entity);
                self.lives.make_echo(entity, bevy);
            }
        }
        for component in
            self.components.iter_mut().filter(|component| component.sent_name().is_some())
        {
            if self.has_run_in_update {
                component.mend_echoes(bevy, view, map);
            }
        }
    }

    /// Whether the Bevy entity of an id is the step's, so that the mirror must not replace it.
    pub(crate) fn keeps(&self, id: NetId) -> bool {
        self.lives.simulates(id) || self.lives.is_unannounced(id)
    }

    /// Draws what the mirror does not know of. Returns the entities that the step has put in view.
    pub(crate) fn draw<G: Game>(
        &mut self,
        bevy: &mut World,
        owner: &Owner<G>,
        map: &EntityMap,
    ) -> Vec<(NetId, Entity)> {
        let view = owner.view();
        for resource in &mut self.resources {
            resource.draw(bevy, view, map);
        }
        let announced = self.lives.take_announced(|id| view.contains(id));
        announced.into_iter().filter_map(|id| Some((id, map.entity(id)?))).collect()
    }

    fn commit_before(&mut self, horizon: Frame, worlds: &mut Worlds<'_>) {
        self.births.commit_before(horizon);
        self.lives.release_before(horizon, worlds);
        self.taken_over.retain(|_, frame| *frame >= horizon);
    }

    /// Gives Bevy what the history has changed. `frame` is the one that is about to run.
    fn catch_up(&mut self, frame: Option<Frame>, worlds: &mut Worlds<'_>) {
        let mut indexes: Vec<u32> = Vec::new();
        worlds.net.take_stale_lives(&mut indexes);
        self.catch_up_at(&indexes, frame, worlds);
    }

    /// Returns the ids that Bevy has been given whole.
    fn catch_up_at(
        &mut self,
        indexes: &[u32],
        frame: Option<Frame>,
        worlds: &mut Worlds<'_>,
    ) -> Vec<NetId> {
        let mut entered: Vec<NetId> = Vec::new();
        for Entered { id, is_new, revived } in self.lives.follow(indexes, worlds, &mut self.left) {
            entered.push(id);
            if let Some(entity) = revived {
                self.births.forget_undone(entity);
            }
            if is_new && !self.is_server {
                self.taken_over.insert(id, frame.unwrap_or(self.unsimulated));
            }
        }
        // The history knows nothing from before that of the components that are not sent.
        let is_new = |id: NetId| {
            self.taken_over.get(&id).is_some_and(|&since| frame.is_none_or(|now| now <= since))
        };
        // A type may be listed both ways. What is sent has the last word, as it alone is corrected.
        for is_sent in [false, true] {
            for component in &mut self.components {
                if component.sent_name().is_some() == is_sent {
                    component.restore(worlds, &entered, &is_new);
                }
            }
        }
        for resource in &mut self.resources {
            resource.restore(worlds, self.is_server);
        }
        worlds.bevy.flush();
        worlds.bevy.increment_change_tick();
        entered
    }

    /// Gives the history what Bevy has changed.
    pub(crate) fn capture(&mut self, worlds: &mut Worlds<'_>) {
        for component in &mut self.components {
            component.capture(worlds);
        }
        self.capture_resources(worlds);
    }

    fn capture_resources(&mut self, worlds: &mut Worlds<'_>) {
        for resource in &mut self.resources {
            resource.capture(worlds, self.is_server);
        }
        worlds.bevy.increment_change_tick();
    }

    pub(crate) fn begin_frame(&mut self, frame: Frame, worlds: &mut Worlds<'_>) {
        let is_replay = frame < self.unsimulated;
        worlds.bevy.insert_resource(NetFrame { frame, is_replay });
        if self.last.replace(frame).is_some_and(|last| frame <= last) {
            self.births.undo_from(frame);
        }
        self.unsimulated = self.unsimulated.max(frame + 1);
        self.lives.note_frame(frame);
        if !std::mem::replace(&mut self.has_run_in_update, true) && !self.is_server {
            // Since the last frame, the mirror has put drawn values in place of the simulated ones.
            for component in
                self.components.iter_mut().filter(|component| component.sent_name().is_some())
            {
                component.revert(worlds);
                component.watch_echoes(worlds.bevy);
            }
        }
        // What a rollback sets off in observers has not happened in any frame, so nobody may read of it.
        let discarding = if is_replay { self.messages.len() } else { 0 };
        self.messages[..discarding]
            .iter_mut()
            .for_each(|messages| messages.begin_frame(worlds.bevy));
        self.catch_up(Some(frame), worlds);
        self.messages[..discarding]
            .iter_mut()
            .for_each(|messages| messages.end_frame(worlds.bevy, true));
        self.messages.iter_mut().for_each(|messages| messages.begin_frame(worlds.bevy));
    }

    pub(crate) fn end_frame(&mut self, bevy: &mut World) {
        let is_replay = std::mem::take(&mut bevy.resource_mut::<NetFrame>().is_replay);
        self.messages.iter_mut().for_each(|messages| messages.end_frame(bevy, is_replay));
    }

    /// Gives ids to what a schedule has spawned, in an order that does not depend on Bevy's tables: by what
    /// is sent of each. Returns the ids that have been [let go](Self::let_go).
    pub(crate) fn give_ids(
        &mut self,
        mut spawn: impl FnMut(
            &mut revenant::World,
            Option<OwnerId>,
            u16,
        ) -> Result<NetId, revenant::WorldError>,
        worlds: &mut Worlds<'_>,
    ) -> Vec<NetId> {
        let mut newborn = self.births.take_newborn(worlds.bevy);
        let turnover = self.lives.take_turnover(worlds);
        let known = rustc_hash::FxHashSet::from_iter(newborn.iter().map(|newborn| newborn.entity));
        let plain = turnover.added.into_iter().filter(|entity| !known.contains(entity));
        newborn.extend(plain.map(|entity| Newborn { entity, owner: None }));
        newborn.retain(|newborn| worlds.bevy.get_entity(newborn.entity).is_ok());

        let mut described = Vec::from_iter(
            newborn.into_iter().map(|newborn| (self.describe(newborn.entity, worlds), newborn)),
        );
        described.sort_by(|a, b| a.0.cmp(&b.0));
        let mut born: Vec<Entity> = Vec::new();
        for (description, Newborn { entity, owner }) in described {
            let kind = description.iter().fold(0, |kind: u16, (name, _)| kind.wrapping_add(*name));
            match spawn(worlds.net, owner, kind) {
                Ok(id) if !id.is_none() => {
                    self.lives.bind(entity, id, worlds);
                    born.push(entity);
                }
                // This side cannot know its id, or the range is full on both.
                result => {
                    worlds.errors.extend(
                        result.err().map(|cause| BridgeError::NotPublished { entity, cause }),
                    );
                    presence::despawn(worlds.bevy, entity);
                }
            }
        }
        for component in &mut self.components {
            component.owe(&born);
        }
        self.let_go(turnover.removed, worlds)
    }

    /// An entity's sent components, each as a hash of its name and its bytes, by that hash.
    fn describe(&self, entity: Entity, worlds: &Worlds<'_>) -> Vec<(u16, Vec<u8>)> {
        let hash = |name: &str| {
            name.bytes().fold(0, |hash: u16, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
        };
        let sent = self.components.iter().filter_map(|component| {
            Some((hash(component.sent_name()?), component.encode(entity, worlds)?))
        });
        let mut description = Vec::from_iter(sent);
        description.sort();
        description
    }

    pub(crate) fn end_lives(
        &mut self,
        dying: Vec<Entity>,
        lost: Vec<NetId>,
        worlds: &mut Worlds<'_>,
    ) {
        for id in lost {
            worlds.net.despawn(id);
        }
        for id in dying.into_iter().filter_map(|entity| worlds.map.id(entity)) {
            worlds.net.despawn(id);
        }
        self.catch_up(self.last.map(|frame| frame + 1), worlds);
    }
}
