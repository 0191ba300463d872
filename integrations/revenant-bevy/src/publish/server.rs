//! The resource that holds an Authority and its transport.

use std::{fmt, time::Duration};

use bevy_ecs::prelude::*;
use revenant::{Authority, Frame, Game, Net, OwnerId, Settings, Viewpoint};

use super::{check_plugin, lives::Lives, settings_for};
use crate::{
    AppTransport, BridgeError, EntityMap, Published, ServerNotice,
    link::Link,
    listing::{self, Listing, MakeRoute},
    published::{Heard, is_published},
    reference::{to_entities, to_ids},
    routes::{Post, Route},
    step::{Follower, Stage, is_scheduled},
};

/// A running match. Insert it to serve every entity that has [`Replicate`](crate::Replicate), and
/// remove it to stop.
///
/// ```
/// # use bevy_app::App;
/// use revenant::{Settings, transport::Memory};
/// use revenant_bevy::{PublishPlugin, Published, Server};
///
/// let mut app = App::new();
/// app.add_plugins(PublishPlugin::<Published>::default());
/// let game: Published = Published::new(app.world());
/// app.insert_resource(Server::new(app.world(), game, Settings::default(), Memory::new())?);
/// # Ok::<(), revenant_bevy::BridgeError>(())
/// ```
#[derive(Resource)]
pub struct Server<G: Game = Published> {
    authority: Box<Authority<G>>,
    link: Link,
    map: EntityMap,
    /// Made in the first update, which has the world to change.
    lives: Option<Box<Lives>>,
    /// In its place, for a game whose rules are Bevy systems.
    stage: Option<Box<Stage>>,
    routes: Vec<Box<dyn Route<G>>>,
    routes_listed: usize,
    /// These wait for the next copy, which gives a new entity its id.
    choices: Vec<(OwnerId, Entity, Choice)>,
    /// Whether the match has begun elsewhere, and Bevy has yet to be given it.
    is_inherited: bool,
    /// The listed types that a save would lose.
    unsaved: Vec<&'static str>,
}

enum Choice {
    Show,
    Hide,
    Reset,
    ViewFrom,
}

impl<G: Game> fmt::Debug for Server<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("authority", &self.authority).finish_non_exhaustive()
    }
}

impl<G: Game<Input: Clone>> Server<G> {
    /// A match for the app of `world`, served over `transport`.
    ///
    /// A [`Published`] game cannot roll back, so its [window](Settings::window) is zero,
    /// whatever `settings` says.
    pub fn new(
        world: &World,
        game: G,
        settings: Settings,
        transport: impl AppTransport,
    ) -> Result<Self, BridgeError> {
        check_plugin::<G>(world)?;
        let settings = settings_for(&game, settings);
        let mut authority = Authority::new(game, settings)?;
        listing::check::<G>(world, authority.world_mut())?;
        Ok(Self::serving(world, authority, Link::new(transport)))
    }

    fn serving(world: &World, mut authority: Authority<G>, link: Link) -> Self {
        if is_published(authority.game()) {
            authority.world_mut().insert_resource(Heard::<G::Input>(Vec::new()));
        }
        let is_scheduled = is_scheduled(authority.game());
        Self {
            authority: Box::new(authority),
            link,
            map: EntityMap::default(),
            lives: None,
            stage: None,
            routes: Vec::new(),
            routes_listed: 0,
            choices: Vec::new(),
            is_inherited: false,
            unsaved: if is_scheduled { listing::unsaved(world) } else { Vec::new() },
        }
    }

    /// The server of a match that has begun elsewhere. It keeps the entities of the frames that `follower` has run.
    pub(super) fn inheriting(
        world: &World,
        authority: Authority<G>,
        link: Link,
        follower: Follower<G>,
    ) -> Self {
        // Before its first frame a match has nothing yet, not even the resources that every app starts with.
        let is_inherited = authority.present() > Frame::default();
        let Follower { stage, map, .. } = follower;
        Self { stage, map, is_inherited, ..Self::serving(world, authority, link) }
    }

    /// The Authority, for its Owners and statistics.
    pub fn authority(&self) -> &Authority<G> {
        &self.authority
    }

    /// The Authority, for admission, rooms, budgets, kicking and recording. Change a published
    /// entity in Bevy, since nothing is copied back.
    pub fn authority_mut(&mut self) -> &mut Authority<G> {
        &mut self.authority
    }

    /// The ids of the published entities. A new one has its id after
    /// [`PublishSystems`](crate::PublishSystems).
    pub fn entities(&self) -> &EntityMap {
        &self.map
    }

    /// Gives a [command](Authority::command) of a [listed](crate::ReplicationAppExt::add_server_command) type, with
    /// its references translated. The next frame reads it, and so does each replay of that frame.
    pub fn command(&mut self, mut command: impl Net) -> Result<(), BridgeError> {
        to_ids(&mut command, |entity| self.map.id(entity));
        Ok(self.authority.command(&command)?)
    }

    /// Shows an entity to one client, whatever the other rules say.
    ///
    /// This and the next three calls take an entity that has only just been spawned. They act in
    /// [`PublishSystems`](crate::PublishSystems), where a bad one gives a [`BridgeError`] message.
    pub fn show(&mut self, owner: OwnerId, entity: Entity) {
        self.choices.push((owner, entity, Choice::Show));
    }

    /// Hides an entity from one client, even from its controller.
    pub fn hide(&mut self, owner: OwnerId, entity: Entity) {
        self.choices.push((owner, entity, Choice::Hide));
    }

    /// Takes back a [`show`](Self::show) or a [`hide`](Self::hide).
    pub fn reset_visibility(&mut self, owner: OwnerId, entity: Entity) {
        self.choices.push((owner, entity, Choice::Reset));
    }

    /// Has a client look from an entity, for the [`Grid`](revenant::Grid).
    pub fn view_from(&mut self, owner: OwnerId, entity: Entity) {
        self.choices.push((owner, entity, Choice::ViewFrom));
    }

    pub(super) fn has_started(&self) -> bool {
        self.lives.is_some() || self.stage.is_some()
    }

    pub(super) fn unsaved(&self) -> &[&'static str] {
        &self.unsaved
    }

    /// Gives Bevy a match that has begun elsewhere.
    fn give_to_bevy(&mut self, world: &mut World, errors: &mut Vec<BridgeError>) {
        let (authority, map) = (&mut *self.authority, &mut self.map);
        let present = authority.present();
        if is_scheduled(authority.game()) {
            let stage = self.stage.get_or_insert_with(|| Box::new(Stage::new(world, true)));
            stage.follow_history(world, authority.world_mut(), present, map, errors);
        } else if is_published(authority.game()) {
            // Nothing else in such a game copies into Bevy, so a stage is made for this one time.
            let mut stage = Stage::new(world, true);
            stage.follow_history(world, authority.world_mut(), present, map, errors);
        }
    }

    pub(super) fn copy(&mut self, world: &mut World, errors: &mut Vec<BridgeError>) {
        if std::mem::take(&mut self.is_inherited) {
            self.give_to_bevy(world, errors);
        }
        let (authority, map) = (&mut *self.authority, &mut self.map);
        if is_scheduled(authority.game()) {
            let stage = self.stage.get_or_insert_with(|| Box::new(Stage::new(world, true)));
            stage.begin_update(world, authority.world_mut(), map, errors);
        } else {
            let lives = self.lives.get_or_insert_with(|| Box::new(Lives::new(world)));
            lives.copy(world, authority.world_mut(), map, errors);
        }

        for (owner, entity, choice) in self.choices.drain(..) {
            let Some(id) = map.id(entity) else {
                errors.push(BridgeError::NotReplicated(entity));
                continue;
            };
            let chosen = match choice {
                Choice::Show => authority.show(owner, id),
                Choice::Hide => authority.hide(owner, id),
                Choice::Reset => authority.reset_visibility(owner, id),
                Choice::ViewFrom => authority.set_viewpoint(owner, Viewpoint::Entity(id)),
            };
            errors.extend(chosen.err().map(Into::into));
        }

        let (taken, net) = (&mut self.routes_listed, authority.world_mut());
        let listed = Listing::<MakeRoute<G>>::take(world, taken, net, errors);
        self.routes.extend(listed.iter().map(|make| make()));
        let mut post = Post { world, map, errors, now: Duration::ZERO };
        self.routes.iter_mut().for_each(|route| route.server_send(authority, &mut post));
    }

    pub(super) fn update(
        &mut self,
        world: &mut World,
        now: Duration,
        errors: &mut Vec<BridgeError>,
    ) {
        let (authority, map) = (&mut *self.authority, &mut self.map);
        let transport = self.link.transport();
        let updated = match &mut self.stage {
            Some(stage) => {
                let updated = authority.update_with(
                    now,
                    transport,
                    &mut stage.engine(world, map, &mut self.routes, errors),
                );
                let horizon = authority.horizon();
                stage.end_server_update(world, authority.world_mut(), horizon, map, errors);
                updated
            }
            None => authority.update(now, transport),
        };
        errors.extend(updated.err().map(Into::into));

        world.write_message_batch(authority.notices().map(ServerNotice));
        // Asking for a resource to change counts as a change to the match, even where there is none.
        if is_published(authority.game())
            && let Some(Heard(heard)) = authority.world_mut().resource_mut::<Heard<G::Input>>()
        {
            world.write_message_batch(heard.drain(..).map(|mut heard| {
                to_entities(&mut heard.input, |id| map.entity(id));
                heard
            }));
        }
        let mut post = Post { world, map, errors, now };
        self.routes.iter_mut().for_each(|route| route.server_receive(authority, &mut post));
    }
}
