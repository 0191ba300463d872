//! Serves the squares on loopback, and prints the join URL.

use std::time::Duration;

use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use bevy_browser::{Squares, rules};
use revenant_bevy::{PublishPlugin, Server};

fn main() -> Result<AppExit> {
    let socket = revenant_quic::Server::bind("127.0.0.1:0")?;
    println!("{}", socket.url());
    let mut app = App::new();
    app.add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(4)));
    app.add_plugins((PublishPlugin::<Squares>::default(), rules));
    app.insert_resource(Server::new(app.world(), Squares::new(app.world()), default(), socket)?);
    Ok(app.run())
}
