//! The resource that holds an Owner and its transport.

use std::{any::type_name, fmt, time::Duration};

use bevy_ecs::{prelude::*, world::CommandQueue};
use revenant::{
    Error, Game, Net, Owner, OwnerId, OwnerNotice, OwnerSettings, Ownership, Rejoin, Status,
    transport::{Offline, Transport},
};

use super::{
    ConnectionState, Installed, MirrorPlugin, connection::Connection, lives::Lives, reflector,
};
use crate::{
    AppTransport, BridgeError, ClientNotice, ControlledBy, Disconnected, EntityMap, NetId,
    Published,
    link::Link,
    listing::{self, Copiers, Listing, MakeRoute},
    reference::to_ids,
    routes::{Post, Route},
    step::{Stage, is_scheduled},
};

/// A player's end of a match. Insert it to join. Removing or replacing it despawns every
/// [`Remote`](crate::Remote) entity.
///
/// ```
/// # use bevy_app::App;
/// use revenant::{OwnerSettings, transport::Memory};
/// use revenant_bevy::{Client, MirrorPlugin, Published};
///
/// # let (_listener, transport) = Memory::pair();
/// let mut app = App::new();
/// app.add_plugins(MirrorPlugin::<Published>::default());
/// let game: Published = Published::new(app.world());
/// app.insert_resource(Client::new(app.world(), game, OwnerSettings::default(), transport)?);
/// # Ok::<(), revenant_bevy::BridgeError>(())
/// ```
#[derive(Resource)]
pub struct Client<G: Game = Published> {
    owner: Box<Owner<G>>,
    connection: Connection<G>,
    intent: Intent,
    /// Bevy's time at the first update.
    started: Option<Duration>,
    input: G::Input,
    lives: Box<Lives>,
    /// For a game whose rules are Bevy systems, from the first update on.
    stage: Option<Box<Stage>>,
    components_listed: usize,
    routes: Vec<Box<dyn Route<G>>>,
    routes_listed: usize,
}

/// What the game has last asked for, which the Owner's status may not show yet.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Intent {
    /// To join, until the connection ends.
    Join,
    /// Nothing since the connection ended.
    None,
    /// To leave, even if the link has yet to open.
    Leave,
}

impl<G: Game> fmt::Debug for Client<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("owner", &self.owner).finish_non_exhaustive()
    }
}

impl<G: Game<Input: Clone>> Client<G> {
    /// A client for the app of `world`, which joins over `transport`. For a [`Rejoin`], use
    /// [`rejoining`](Self::rejoining).
    pub fn new(
        world: &World,
        game: G,
        settings: OwnerSettings,
        transport: impl AppTransport,
    ) -> Result<Self, BridgeError> {
        Self::over(world, game, settings, Connection::Plain(Link::new(transport)))
    }

    /// A client that comes back after a lost link or a restart, and follows the match to its standby. Entities that are
    /// still there keep their Bevy entities, and all that you have put on them.
    ///
    /// Once it has lost its link it is [`Connecting`](ConnectionState::Connecting), for as long as it takes. Only a
    /// client that is refused or sent away gets a [`Disconnected`] message.
    ///
    /// It never gives up by itself, so remove this resource when your player has waited long enough.
    ///
    /// ```no_run
    /// # use bevy_ecs::prelude::*;
    /// use revenant::{OwnerSettings, Rejoin};
    /// use revenant_bevy::{Client, Published};
    ///
    /// fn join(world: &mut World, url: &str) -> Result {
    ///     let game: Published = Published::new(world);
    ///     let transport = Rejoin::new(url, revenant_quic::Client::connect)?;
    ///     world.insert_resource(Client::rejoining(world, game, OwnerSettings::default(), transport)?);
    ///     Ok(())
    /// }
    /// ```
    pub fn rejoining(
        world: &World,
        game: G,
        settings: OwnerSettings,
        transport: Rejoin<impl AppTransport>,
    ) -> Result<Self, BridgeError> {
        Self::over(world, game, settings, Connection::Rejoining(Link::boxed(Box::new(transport))))
    }

    fn over(
        world: &World,
        game: G,
        settings: OwnerSettings,
        connection: Connection<G>,
    ) -> Result<Self, BridgeError> {
        if !world.contains_resource::<Installed<G>>() {
            return Err(BridgeError::MissingPlugin(type_name::<MirrorPlugin<G>>()));
        }
        let mut owner = Box::new(Owner::new(game, settings)?);
        listing::check::<G>(world, owner.world_mut())?;
        Ok(Self {
            owner,
            connection,
            intent: Intent::Join,
            started: None,
            input: G::Input::default(),
            lives: Box::new(Lives::default()),
            stage: None,
            components_listed: 0,
            routes: Vec::new(),
            routes_listed: 0,
        })
    }

    /// This player's id, once the server has given it a seat.
    pub fn id(&self) -> Option<OwnerId> {
        self.owner.id()
    }

    /// The Owner, for its statistics, its view and its newest values.
    pub fn owner(&self) -> &Owner<G> {
        &self.owner
    }

    /// The Owner, to change. The plugin updates it.
    pub fn owner_mut(&mut self) -> &mut Owner<G> {
        &mut self.owner
    }

    /// The ids of the mirrored entities.
    pub fn entities(&self) -> &EntityMap {
        &self.lives.map
    }

    /// Sets what the player does from now on. A press in it counts once.
    pub fn set_input(&mut self, mut input: G::Input) {
        input.latch(&self.input);
        self.input = input;
    }

    /// Gives a [command](Owner::command), with its references translated.
    pub fn command(&mut self, mut command: impl Net) -> Result<(), BridgeError> {
        to_ids(&mut command, |entity| self.lives.map.id(entity));
        Ok(self.owner.command(&command)?)
    }

    /// Sets an [ownable](crate::step::Ownable) component of an entity that this player [owns](Owner::write).
    pub fn write(
        &mut self,
        entity: Entity,
        mut value: impl revenant::Component,
    ) -> Result<(), BridgeError> {
        let id = self.id_of(entity)?;
        to_ids(&mut value, |entity| self.lives.map.id(entity));
        Ok(self.owner.write(id, value)?)
    }

    /// Asks to own an entity. The step reads that from [`OwnershipRequests`](crate::step::OwnershipRequests).
    pub fn request_ownership(&mut self, entity: Entity) -> Result<(), BridgeError> {
        Ok(self.owner.command(&Ownership::Request(self.id_of(entity)?))?)
    }

    /// Gives up an entity that this player owns.
    pub fn release_ownership(&mut self, entity: Entity) -> Result<(), BridgeError> {
        Ok(self.owner.command(&Ownership::Release(self.id_of(entity)?))?)
    }

    fn id_of(&self, entity: Entity) -> Result<NetId, BridgeError> {
        self.lives.map.id(entity).ok_or(BridgeError::NotReplicated(entity))
    }

    /// Takes the seat again over a new transport. Entities that are still there keep their Bevy
    /// entities, and all that you have put on them. A client that was [rejoining](Self::rejoining) no longer is.
    pub fn reconnect(&mut self, transport: impl AppTransport) {
        self.connection = Connection::Plain(Link::new(transport));
        self.intent = Intent::Join;
    }

    /// Gives up the seat and closes the link. The entities stay until this resource is removed.
    pub fn leave(&mut self) {
        self.owner.leave(&mut self.connection.transport());
        self.intent = Intent::Leave;
    }

    pub(super) fn has_started(&self) -> bool {
        self.started.is_some()
    }

    pub(super) fn state(&self) -> ConnectionState {
        match self.owner.status() {
            _ if self.intent == Intent::Leave => ConnectionState::Disconnected,
            Status::Disconnected if self.intent == Intent::None => ConnectionState::Disconnected,
            Status::Playing => ConnectionState::Playing,
            Status::Loading => ConnectionState::Loading,
            _ => ConnectionState::Connecting,
        }
    }

    pub(super) fn update(
        &mut self,
        world: &mut World,
        queue: &mut CommandQueue,
        now: Duration,
        errors: &mut Vec<BridgeError>,
    ) {
        let now = now.saturating_sub(*self.started.get_or_insert(now));
        self.take_up_listed(world, errors);
        let (owner, lives) = (&mut *self.owner, &mut *self.lives);

        let mut post = Post { world, map: &lives.map, errors, now };
        self.routes.iter_mut().for_each(|route| route.client_send(owner, &mut post));
        let mut input = self.input.clone();
        self.input.release();
        to_ids(&mut input, |entity| lives.map.id(entity));
        let mut transport: &mut dyn Transport = match self.intent {
            Intent::Leave => &mut Offline,
            _ => {
                self.connection.follow(now, owner);
                self.connection.transport()
            }
        };
        let updated = if is_scheduled(owner.game()) {
            let stage = self.stage.get_or_insert_with(|| Box::new(Stage::new(world, false)));
            let map = &mut lives.map;
            stage.begin_update(world, owner.world_mut(), map, errors);
            let updated = owner.update_with(
                now,
                &mut transport,
                input,
                &mut stage.engine(world, map, &mut self.routes, errors),
            );
            for notice in owner.notices() {
                if let OwnerNotice::Rewound(frame) = notice {
                    stage.forget_from(frame);
                }
            }
            stage.end_client_update(world, owner, map, errors);
            updated
        } else {
            owner.update(now, &mut transport, input)
        };
        match updated {
            Ok(()) => {}
            Err(Error::Disconnected(_)) if self.connection.may_return(owner) => {}
            Err(Error::Disconnected(reason)) => {
                self.intent = Intent::None;
                world.write_message(Disconnected { reason });
            }
            Err(error) => errors.push(error.into()),
        }

        lives.reflect(owner, world, queue, self.stage.as_deref_mut());
        world.write_message_batch(owner.notices().map(ClientNotice));
        let mut post = Post { world, map: &lives.map, errors, now };
        self.routes.iter_mut().for_each(|route| route.client_receive(owner, &mut post));
    }

    fn take_up_listed(&mut self, world: &mut World, errors: &mut Vec<BridgeError>) {
        if self.lives.reflectors.is_empty() {
            self.lives.reflectors =
                vec![reflector::<ChildOf>(world), reflector::<ControlledBy>(world)];
        }
        let net = self.owner.world_mut();
        let components = Listing::<Copiers>::take(world, &mut self.components_listed, net, errors);
        self.lives.reflectors.extend(components.iter().map(|copiers| (copiers.reflector)(world)));
        let routes = Listing::<MakeRoute<G>>::take(world, &mut self.routes_listed, net, errors);
        self.routes.extend(routes.iter().map(|make| make()));
    }
}
