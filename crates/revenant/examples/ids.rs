//! What goes wrong when two worlds share entity ids, and the tools that prevent it.
//!
//! The first three scenes copy entities by hand between two plain worlds. The last has an
//! Authority and an Owner do it.

use std::{error::Error, fmt::Write};

use revenant::{
    Component, Entity, Game, MadeAlive, Replicated, Settings, Step, World, WorldError,
    schema::{from_bytes, to_bytes},
};
use revenant_sim::{Conditions, Match};

type Outcome = Result<(), Box<dyn Error>>;

#[derive(Component, Clone)]
struct Ship {
    name: String,
}

/// An effect that only the client knows of.
#[derive(Component, Clone)]
struct Spark;

#[derive(Clone)]
struct Space;

impl Game for Space {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Ship>().add::<Replicated>()?;
        world.component::<Spark>();
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

fn ship(name: &str) -> Ship {
    Ship { name: name.to_owned() }
}

/// A server's world and a client's.
fn worlds(with_ranges: bool) -> Result<(World, World), WorldError> {
    let (mut server, mut client) = (World::new(), World::new());
    for (world, ids) in [(&mut server, 5000..=99_999), (&mut client, 100_000..=199_999)] {
        Space::register(world)?;
        if with_ranges {
            let range = world.new_range(ids)?;
            world.set_range(range)?;
        }
    }
    Ok((server, client))
}

/// Copies each ship to the client, under the server's id. It tells of no despawn.
fn send_update(server: &World, client: &mut World, out: &mut impl Write) -> Outcome {
    for (id, ship) in server.read::<&Ship>() {
        let bytes = to_bytes(ship)?;
        let made: MadeAlive = match client.make_alive(id) {
            Err(error @ WorldError::VersionClash { alive, .. }) => {
                writeln!(out, "  make_alive({id}) is refused: {error}")?;
                writeln!(out, "  the client despawns the stale {alive}, and tries again")?;
                client.despawn(alive);
                client.make_alive(id)?
            }
            other => other?,
        };
        writeln!(out, "  make_alive({id}) says {made:?}")?;
        client.insert(id, from_bytes::<Ship>(&bytes)?)?;
    }
    show(client, out)
}

fn show(client: &World, out: &mut impl Write) -> Outcome {
    for entity in client.entities() {
        let components = serde_json::Value::from(client.to_json(entity).unwrap_or_default());
        writeln!(out, "  the client has {entity} {components}")?;
    }
    Ok(())
}

fn spark_and_ship(with_ranges: bool, out: &mut impl Write) -> Outcome {
    let (mut server, mut client) = worlds(with_ranges)?;
    writeln!(out, "  the client spawns a spark: {}", client.spawn(Spark)?)?;
    writeln!(out, "  the server spawns a ship: {}", server.spawn(ship("Heron"))?)?;
    send_update(&server, &mut client, out)?;
    match client.read::<(&Spark, &Ship)>().next() {
        Some((both, _)) => writeln!(out, "  collision: {both} is a spark and a ship at once")?,
        None => writeln!(out, "  no collision")?,
    }
    Ok(())
}

fn lost_despawn(out: &mut impl Write) -> Outcome {
    let (mut server, mut client) = worlds(true)?;
    let first = server.spawn(ship("Heron"))?;
    send_update(&server, &mut client, out)?;
    server.despawn(first);
    let second = server.spawn(ship("Petrel"))?;
    writeln!(out, "  the server despawns {first} and spawns {second}; the despawn is lost")?;
    send_update(&server, &mut client, out)
}

fn in_a_match(out: &mut impl Write) -> Outcome {
    let mut game = Match::new(Space, Settings::default(), 0);
    let player = game.join(Conditions::default());
    let spark = game.owner_mut(player).world_mut().spawn(Spark)?;
    let heron = game.authority_mut().world_mut().spawn(ship("Heron"))?;
    game.run(30);
    let layout = game.authority().world().layout().ok_or("a match has a layout")?;
    for id in [heron, spark] {
        writeln!(out, "  the id {id} says who spawned it: {:?}", layout.spawner(id))?;
    }

    let trespasser = Entity::new(heron.index() + 1, 0);
    writeln!(out, "  the client takes {trespasser}, which is the Authority's next id")?;
    game.owner_mut(player).world_mut().make_alive(trespasser)?;
    game.authority_mut().world_mut().spawn(ship("Petrel"))?;
    game.run(30);
    for error in game.take_errors(player) {
        writeln!(out, "  its update fails: {error}")?;
    }
    writeln!(out, "  the client despawns its own {trespasser}")?;
    game.owner_mut(player).world_mut().despawn(trespasser);
    game.run(1);
    show(game.owner(player).world(), out)
}

pub(crate) fn narrate(out: &mut impl Write) -> Outcome {
    writeln!(out, "Ranges off")?;
    spark_and_ship(false, out)?;
    writeln!(out, "\nRanges on")?;
    spark_and_ship(true, out)?;
    writeln!(out, "\nA lost despawn")?;
    lost_despawn(out)?;
    writeln!(out, "\nIn a match")?;
    in_a_match(out)
}

pub(crate) fn main() -> Outcome {
    let mut story = String::new();
    narrate(&mut story)?;
    print!("{story}");
    Ok(())
}
