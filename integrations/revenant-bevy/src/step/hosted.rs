//! A server that runs inside a player's app.

use bevy_app::App;
use bevy_ecs::prelude::*;

/// A headless server app, which the [`MirrorPlugin`](crate::MirrorPlugin) updates once in each update of its own.
/// Insert it with `World::insert_non_send` to host, and remove it to stop.
///
/// The hosting player is an ordinary client over a link in memory, so it is drawn and predicted like any other.
///
/// ```
/// # use bevy_app::App;
/// use revenant::transport::{Both, Memory};
/// use revenant_bevy::{step::*, *};
///
/// # fn rules(_: &mut App) {}
/// # let socket = Memory::new();
/// let (listener, link) = Memory::pair();
/// let mut server = App::new();
/// server.add_plugins((PublishPlugin::<Scheduled>::default(), rules));
/// let game: Scheduled = Scheduled::new(server.world());
/// let transport = Both::new(listener, socket);
/// server.insert_resource(Server::new(server.world(), game.clone(), Default::default(), transport)?);
///
/// let mut app = App::new();
/// app.add_plugins((MirrorPlugin::<Scheduled>::default(), rules));
/// app.insert_resource(Client::new(app.world(), game, Default::default(), link)?);
/// app.world_mut().insert_non_send(Hosted::new(server));
/// # Ok::<(), BridgeError>(())
/// ```
#[derive(Debug)]
pub struct Hosted(App);

impl Hosted {
    /// Finishes the set-up of an app that has not run yet.
    pub fn new(mut app: App) -> Self {
        app.finish();
        app.cleanup();
        Self(app)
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

pub(crate) fn update_hosted(hosted: Option<NonSendMut<Hosted>>) {
    if let Some(mut hosted) = hosted {
        hosted.0.update();
    }
}
