//! The arena in a window. Its rules run in Revenant and are predicted; Bevy only draws.
//!
//! With no argument it plays against bots on a server of its own, over QUIC. With a join URL, such
//! as `revenant serve` prints, it plays there. A bot flies your ship until you press a key.

mod controls;
mod effects;
mod practice;
mod sprites;

use std::error::Error;

use arena::{Arena, Player, Score};
use bevy::{diagnostic::FrameCount, prelude::*};
use revenant::OwnerSettings;
use revenant_bevy::{
    Client, ConnectionState, Disconnected, MirrorPlugin, Mirrored, ReplicationAppExt,
};

/// The first pictures can take longer than a server waits for a hello, so they come first.
const PICTURES_BEFORE_JOINING: u32 = 5;

fn main() -> AppExit {
    let window = Window { resolution: (960, 600).into(), ..default() };
    let is_warm = |pictures: Res<FrameCount>| pictures.0 == PICTURES_BEFORE_JOINING;
    App::new()
        .add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .add_plugins(MirrorPlugin::<Arena>::default())
        .add_plugins((controls::plugin, sprites::plugin, effects::plugin))
        .mirror::<Player>()
        .mirror::<Score>()
        .add_systems(Update, (join.run_if(is_warm), end_when_dropped))
        .add_systems(Update, show_status.run_if(resource_exists::<Client<Arena>>))
        .run()
}

fn join(world: &mut World) {
    match connect(world) {
        Ok(client) => world.insert_resource(client),
        Err(error) => {
            error!("{error}");
            world.write_message(AppExit::error());
        }
    }
}

fn connect(world: &World) -> Result<Client<Arena>, Box<dyn Error>> {
    let url = std::env::args().nth(1).map_or_else(practice::start, Ok)?;
    let transport = revenant_quic::Client::connect(&url)?;
    Ok(Client::new(world, Arena::default(), OwnerSettings::default(), transport)?)
}

fn show_status(
    state: Res<State<ConnectionState>>,
    client: Res<Client<Arena>>,
    players: Query<(&Mirrored<Player>, &Mirrored<Score>)>,
    mut window: Single<&mut Window>,
) {
    let own = players.iter().find(|(Mirrored(Player(owner)), _)| client.id() == Some(*owner));
    let title = match own {
        Some((_, Mirrored(Score(points)))) => format!("Arena: {points} points"),
        None => format!("Arena: {:?}", state.get()),
    };
    if window.title != title {
        window.title = title;
    }
}

fn end_when_dropped(mut ends: MessageReader<Disconnected>, mut exit: MessageWriter<AppExit>) {
    for end in ends.read() {
        error!("disconnected: {}", end.reason);
        exit.write(AppExit::error());
    }
}
