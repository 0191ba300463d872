//! A server that runs inside a player's app.

use bevy_app::{App, Plugins};
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time, TimeUpdateStrategy};
use revenant::{
    Game, Settings,
    transport::{Both, Memory},
};

use crate::{AppTransport, BridgeError, PublishPlugin, Server};

/// A headless server inside a player's app. The [`MirrorPlugin`](crate::MirrorPlugin) updates it once in each update
/// of its own. It is a non-send resource, and removing it ends the match.
///
/// The hosting player is an ordinary client over a link in memory, so it is drawn and predicted like any other.
///
/// ```
/// # use bevy_app::App;
/// use revenant_bevy::{step::*, *};
///
/// # fn rules(_: &mut App) {}
/// # let socket = revenant::transport::Memory::new();
/// let mut app = App::new();
/// app.add_plugins((MirrorPlugin::<Scheduled>::default(), rules));
///
/// let game: Scheduled = Scheduled::new(app.world());
/// let link = Hosted::start(app.world_mut(), rules, game.clone(), Default::default(), socket)?;
/// app.insert_resource(Client::new(app.world(), game, Default::default(), link)?);
/// # Ok::<(), BridgeError>(())
/// ```
#[derive(Debug)]
pub struct Hosted(App);

impl Hosted {
    /// Starts a server with the plugins `rules`, which other players reach over `transport`. Returns the link for
    /// the hosting player's own [`Client`](crate::Client).
    pub fn start<G: Game<Input: Clone>, M>(
        world: &mut World,
        rules: impl Plugins<M>,
        game: G,
        settings: Settings,
        transport: impl AppTransport,
    ) -> Result<Memory, BridgeError> {
        let (listener, link) = Memory::pair();
        let mut app = App::new();
        app.add_plugins(PublishPlugin::<G>::default()).add_plugins(rules);
        app.insert_resource(Server::new(
            app.world(),
            game,
            settings,
            Both::new(listener, transport),
        )?);
        app.finish();
        app.cleanup();
        world.insert_non_send(Self(app));
        Ok(link)
    }

    /// The server's world.
    pub fn world(&self) -> &World {
        self.0.world()
    }

    /// The server's world, to change.
    pub fn world_mut(&mut self) -> &mut World {
        self.0.world_mut()
    }
}

/// The server keeps the player's time, however that is driven.
pub(crate) fn update_hosted(hosted: Option<NonSendMut<Hosted>>, time: Res<Time<Real>>) {
    if let Some(mut hosted) = hosted {
        hosted.0.insert_resource(TimeUpdateStrategy::ManualDuration(time.delta()));
        hosted.0.update();
    }
}
