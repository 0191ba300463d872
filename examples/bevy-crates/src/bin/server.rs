//! A server without a window, which prints its join URL. It stands by for the server whose URL you pass, or else begins
//! a match. Give both the same `STANDBY_SECRET`, of at least 16 bytes.

#[path = "multi.rs"]
pub mod multi;

use std::time::Duration;

use bevy::{app::ScheduleRunnerPlugin, log::LogPlugin, prelude::*};
use multi::Crates;
use revenant::{StandbyKey, StandbySettings};
use revenant_bevy::*;

fn main() -> Result<AppExit> {
    let secret = std::env::var("STANDBY_SECRET").map_err(|_| "set STANDBY_SECRET")?;
    let key = StandbyKey::new(secret.as_bytes())?;
    let socket = revenant_quic::Server::bind("127.0.0.1:0")?;
    println!("{}", socket.url());

    let mut app = App::new();
    app.add_plugins(MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(Duration::from_millis(4))));
    app.add_plugins((LogPlugin::default(), PublishPlugin::<Crates>::default(), multi::rules));
    let game = Crates::new(app.world());
    if let Some(url) = std::env::args().nth(1) {
        let settings = StandbySettings::new(key, socket.url());
        let link = revenant_quic::Client::connect(&url)?;
        app.insert_resource(StandbyServer::new(
            app.world(),
            game,
            default(),
            settings,
            link,
            socket,
        )?);
    } else {
        let mut server = Server::new(app.world(), game, default(), socket)?;
        server.accept_standby(key)?;
        app.insert_resource(server);
    }
    Ok(app.run())
}
