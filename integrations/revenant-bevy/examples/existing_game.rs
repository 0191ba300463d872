//! Replication added to a Bevy game that had none. The lines marked `+` are all that it takes.
//!
//! A headless server and a client run side by side over QUIC, until the client has seen the moons
//! come to rest where the server has them.

use std::{error::Error, thread::sleep, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use bevy_transform::prelude::*;
use revenant_bevy::*; // +

#[derive(Component, Clone, PartialEq, revenant::Component)] // +
#[require(Replicate)] // +
struct Moon(String);

fn spawn_moons(mut commands: Commands) {
    commands.spawn((Moon("Phobos".into()), Transform::from_xyz(9.0, 0.0, 0.0)));
    commands.spawn((Moon("Deimos".into()), Transform::from_xyz(23.0, 0.0, 0.0)));
}

fn orbit(time: Res<Time>, mut moons: Query<&mut Transform, With<Moon>>) {
    for mut moon in &mut moons {
        let angle = time.elapsed_secs().min(2.0) * 10.0 / moon.translation.length();
        let radius = moon.translation.length().round();
        (moon.translation.x, moon.translation.y) = (radius * angle.cos(), radius * angle.sin());
    }
}

/// Both apps list what is sent.
fn sent(app: &mut App) {
    app.replicate::<Moon>().replicate_as::<Transform, NetTransform>(); // +
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut server = App::new();
    server.add_systems(Startup, spawn_moons).add_systems(Update, orbit);
    server.add_plugins((PublishPlugin::<Published>::default(), sent)); // +
    let socket = revenant_quic::Server::bind("127.0.0.1:0")?; // +
    let (url, game) = (socket.url(), <Published>::new(server.world())); // +
    server.insert_resource(Server::new(server.world(), game, Default::default(), socket)?); // +

    let mut client = App::new();
    client.add_plugins((MirrorPlugin::<Published>::default(), sent)); // +
    let (socket, game) = (revenant_quic::Client::connect(&url)?, <Published>::new(client.world())); // +
    client.insert_resource(Client::new(client.world(), game, Default::default(), socket)?); // +

    for tick in 1..=1200 {
        server.update();
        client.update();
        if tick % 30 == 0 {
            let (truth, seen) = (sky(server.world_mut()), sky(client.world_mut()));
            println!("server {truth:?}\nclient {seen:?}");
            if truth == seen {
                println!("the client has the server's sky");
                return Ok(());
            }
        }
        sleep(Duration::from_secs(1) / 60);
    }
    Err("the worlds did not agree".into())
}

fn sky(world: &mut World) -> Vec<String> {
    let mut moons = world.query::<(&Moon, &Transform)>();
    let describe = |(moon, at): (&Moon, &Transform)| format!("{} {:.1}", moon.0, at.translation);
    let mut sky = Vec::from_iter(moons.iter(world).map(describe));
    sky.sort();
    sky
}
