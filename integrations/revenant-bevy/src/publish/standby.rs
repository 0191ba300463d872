//! The resource that holds a standby, until it becomes the server.

use std::{fmt, time::Duration};

use bevy_ecs::prelude::*;
use revenant::{Game, Settings, Standby, StandbyError, StandbySettings, StandbyStatus};

use super::{Server, check_plugin, settings_for};
use crate::{
    AppTransport, BridgeError, EntityMap, Published, StandbyEnded,
    link::Link,
    step::{Follower, is_scheduled},
};

/// A server in waiting. It follows the match of a [`Server`] that has [accepted](Server::accept_standby) its key.
///
/// When it is chosen, the [`PublishPlugin`](crate::PublishPlugin) removes this resource and inserts a `Server<G>`. If
/// it gives up, the plugin removes it and writes [`StandbyEnded`]. It is not updated while the app has a `Server<G>`.
///
/// In a [`Scheduled`](crate::step::Scheduled) game it runs each frame in Bevy's world, and the server goes on with the
/// same entities. Until then the plugin undoes what other systems do to the match: it despawns what they spawn with
/// [`Replicate`](crate::Replicate), and puts back the sent and saved values that they change. In any other game, Bevy
/// is given the match at the takeover, as by [`Server::resume`].
///
/// A `Scheduled` game's standby ends with `StandbyError::Diverged` if a rule depends on the order of a query, or on
/// state that is not listed. A `Published` game's standby gets no resources.
///
/// ```
/// # use bevy_app::App;
/// use revenant::{Settings, StandbyKey, StandbySettings};
/// use revenant_bevy::{step::*, *};
///
/// # let (listener, to_server) = revenant::transport::Memory::pair();
/// # let secret = [7; 32];
/// let mut app = App::new();
/// app.add_plugins(PublishPlugin::<Scheduled>::default());
/// let game: Scheduled = Scheduled::new(app.world());
/// let settings = StandbySettings::new(StandbyKey::new(&secret)?, "where players find the listener");
/// app.insert_resource(StandbyServer::new(app.world(), game, Settings::default(), settings, to_server, listener)?);
/// # Ok::<(), BridgeError>(())
/// ```
#[derive(Resource)]
pub struct StandbyServer<G: Game = Published> {
    standby: Box<Standby<G>>,
    to_server: Link,
    listener: Link,
    /// Whether the game's rules are Bevy systems, which `follower` then runs.
    is_scheduled: bool,
    follower: Follower<G>,
}

impl<G: Game> fmt::Debug for StandbyServer<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StandbyServer").field("standby", &self.standby).finish_non_exhaustive()
    }
}

impl<G: Game<Input: Clone>> StandbyServer<G> {
    /// A standby for the app of `world`, which joins the match over `to_server`. Once it has taken over, it serves
    /// with `match_settings` over `listener`.
    pub fn new(
        world: &World,
        game: G,
        match_settings: Settings,
        settings: StandbySettings,
        to_server: impl AppTransport,
        listener: impl AppTransport,
    ) -> Result<Self, BridgeError> {
        check_plugin::<G>(world)?;
        let match_settings = settings_for(&game, match_settings);
        Ok(Self {
            is_scheduled: is_scheduled(&game),
            standby: Box::new(Standby::new(game, match_settings, settings)?),
            to_server: Link::new(to_server),
            listener: Link::new(listener),
            follower: Follower::default(),
        })
    }

    /// The standby, for its status and its copy of the match.
    pub fn standby(&self) -> &Standby<G> {
        &self.standby
    }

    /// The ids of the entities that it has spawned.
    pub fn entities(&self) -> &EntityMap {
        &self.follower.map
    }

    fn update(
        &mut self,
        world: &mut World,
        now: Duration,
        errors: &mut Vec<BridgeError>,
    ) -> Result<StandbyStatus, StandbyError> {
        let to_server = self.to_server.transport();
        let listener = self.listener.transport();
        if self.is_scheduled {
            let mut engine = self.follower.engine(world, errors);
            self.standby.update_with(now, to_server, listener, &mut engine)
        } else {
            self.standby.update(now, to_server, listener)
        }
    }

    fn take_over(self, world: &World) -> Result<Server<G>, StandbyError> {
        let authority = self.standby.take_over()?;
        Ok(Server::inheriting(world, authority, self.listener, self.follower))
    }
}

/// Updates the standby, if there is one, and puts a server in its place once it is chosen.
pub(super) fn stand_by<G: Game<Input: Clone>>(
    world: &mut World,
    now: Duration,
    errors: &mut Vec<BridgeError>,
) {
    if world.contains_resource::<Server<G>>() {
        return;
    }
    let updated = world.try_resource_scope(|world, mut standby: Mut<StandbyServer<G>>| {
        standby.update(world, now, errors)
    });
    let Some(updated @ (Ok(StandbyStatus::Chosen) | Err(_))) = updated else { return };
    let standby = world.remove_resource::<StandbyServer<G>>().expect("it has just been updated");
    match updated.and_then(|_| standby.take_over(world)) {
        Ok(server) => world.insert_resource(server),
        Err(error) => {
            log::error!("{error}");
            world.write_message(StandbyEnded { error });
        }
    }
}
