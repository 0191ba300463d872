//! Walk, push the crates and shoot at them, together. It joins the URL that you pass, or else hosts.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_crates::{keys::*, looks, yard};
use revenant_bevy::{step::*, *};

pub type Crates = Scheduled<Controls>;

#[derive(revenant::Net, Clone, Default)]
pub struct Controls {
    pub walk: Vec2,
    pub shoot: revenant::Button,
}

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Dynamic, Collider::capsule(0.4, 1.0), LockedAxes::ROTATION_LOCKED)]
pub struct Character {
    facing: Vec3,
}

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Dynamic, Collider::cuboid(1.0, 1.0, 1.0))]
pub struct Crate;

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Dynamic, Collider::sphere(0.15), ColliderDensity(20.0))]
pub struct Shot {
    fades_at: f32,
}

fn stack_crates(mut commands: Commands) {
    for place in yard::crate_places() {
        commands.spawn_replicated((Crate, place, PredictedByAll));
    }
}

fn enter(mut commands: Commands, inputs: Res<Inputs<Controls>>) {
    for player in inputs.joined() {
        let character = Character { facing: Vec3::NEG_Z };
        let place = yard::entrance(player.seat());
        let shared = (ControlledBy(player), PredictedByAll, RelayedInputs(vec![player]));
        commands.spawn_replicated((character, place, shared));
    }
}

fn leave(mut commands: Commands, all: Query<(Entity, &ControlledBy)>, now: Res<Inputs<Controls>>) {
    for (character, _) in all.iter().filter(|(_, by)| now.left().any(|left| left == by.0)) {
        commands.despawn_replicated(character);
    }
}

fn walk(
    mut characters: Query<(&mut Character, &mut LinearVelocity, &ControlledBy)>,
    inputs: Res<Inputs<Controls>>,
) {
    for (mut character, mut velocity, player) in &mut characters {
        let controls = inputs.of(player);
        let wish = Vec3::new(controls.walk.x, 0.0, -controls.walk.y).normalize_or_zero();
        character.facing = wish.normalize_or(character.facing);
        velocity.0 = (wish * 4.0).with_y(velocity.y);
    }
}

fn shoot(
    mut commands: Commands,
    characters: Query<(&Character, &Transform, &ControlledBy)>,
    inputs: Res<Inputs<Controls>>,
    time: Res<Time>,
) {
    for (character, place, player) in &characters {
        if inputs.of(player).shoot.pressed() {
            let shot = Shot { fades_at: time.elapsed_secs() + 1.5 };
            let muzzle = Transform::from_translation(place.translation + character.facing * 0.7);
            let velocity = LinearVelocity(character.facing * 16.0 + Vec3::Y * 2.0);
            commands.spawn_for(player, (shot, muzzle, velocity));
        }
    }
}

fn fade(mut commands: Commands, shots: Query<(Entity, &Shot)>, time: Res<Time>) {
    for (entity, shot) in &shots {
        if time.elapsed_secs() >= shot.fades_at {
            commands.despawn_replicated(entity);
        }
    }
}

pub fn rules(app: &mut App) {
    app.add_plugins(revenant_avian::dim3::NetPhysicsPlugins::default());
    app.replicate::<Character>().replicate::<Crate>().replicate::<Shot>();
    app.add_systems(Startup, yard::build);
    app.add_systems(Startup, stack_crates.run_if(resource_exists::<Server<Crates>>));
    app.add_systems(ServerStep, (enter, leave));
    app.add_systems(GameStep, (walk, shoot, fade).chain().before(PhysicsSystems::First));
}

fn read_keys(keys: Keys, mut client: If<ResMut<Client<Crates>>>) {
    let walk = keys.axis_pair(&Action::Walk);
    let shoot = revenant::Button::new(false, keys.just_pressed(&Action::Shoot));
    client.set_input(Controls { walk, shoot });
}

fn connect(world: &mut World) -> Result {
    let game = Crates::new(world);
    let client = if let Some(url) = std::env::args().nth(1) {
        let link = revenant::Rejoin::new(&url, revenant_quic::Client::connect)?;
        Client::rejoining(world, game, default(), link)?
    } else {
        let socket = revenant_quic::Server::bind("127.0.0.1:0")?;
        println!("{}", socket.url());
        let link = Hosted::start(world, rules, game.clone(), default(), socket)?;
        Client::new(world, game, default(), link)?
    };
    world.insert_resource(client);
    Ok(())
}

pub fn main() -> AppExit {
    App::new()
        .add_plugins((looks::plugin, bevy_crates::keys::plugin, rules))
        .add_plugins(MirrorPlugin::<Crates>::default())
        .add_systems(PreUpdate, read_keys.in_set(ReadKeys).before(MirrorSystems))
        .add_systems(Update, connect.run_if(looks::has_warmed_up))
        .run()
}
