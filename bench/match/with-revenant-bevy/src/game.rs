//! The game as Bevy systems.

use bevy::prelude::*;
use revenant::{Button, Net};
use revenant_bevy::{step::*, *};
use rules::{Body, Controls};

pub type Match = Scheduled<Input>;

#[derive(Component, revenant::Component, Clone, Copy, PartialEq)]
#[net(frequent)]
pub struct Position(#[net(precision = rules::POSITION_PRECISION, lerp)] pub Vec3);

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[net(frequent)]
pub struct Rotation(#[net(bits = rules::ROTATION_BITS, lerp)] pub Quat);

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[net(frequent)]
struct Velocity(#[net(precision = rules::VELOCITY_PRECISION)] Vec3);

#[derive(Component, revenant::Component, Clone, PartialEq)]
struct Health(u16);

#[derive(Component, revenant::Component, Clone, PartialEq)]
pub struct Name(#[net(max = 32)] String);

#[derive(Component, revenant::Component, Clone, PartialEq)]
struct Bullet {
    expires: u32,
}

#[derive(Component, Clone)]
struct Monster(rules::Steering);

#[derive(Net, Clone, Default)]
pub struct Input {
    heading: u8,
    yaw: u16,
    fire: Button,
}

impl From<Controls> for Input {
    fn from(Controls { heading, yaw, fire }: Controls) -> Self {
        Self { heading, yaw, fire: Button::new(false, fire) }
    }
}

/// It rolls back, so that a replayed frame is not counted twice.
#[derive(Resource, Clone, Default)]
pub struct Tally {
    pub inputs: u64,
    pub shots: u64,
}

type Motion = (&'static mut Position, &'static mut Rotation, &'static mut Velocity);

pub fn app(side: impl Plugin) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), side));
    app.replicate::<Position>().replicate::<Rotation>().replicate::<Velocity>();
    app.replicate::<Health>().replicate::<Name>().replicate::<Bullet>().roll_back::<Monster>();
    app.init_resource::<Tally>().roll_back_resource::<Tally>();
    app.add_systems(GameStep, (fly, walk_and_shoot).chain());
    app.add_systems(ServerStep, (welcome, wound, roam));
    app.finish();
    app.cleanup();
    app
}

pub fn spawn_monster(world: &mut World, index: u32) {
    let (steering, body) = rules::Steering::new(index);
    world.spawn((Replicate, components(body), Monster(steering)));
}

fn components(body: Body) -> (Position, Rotation, Velocity) {
    let rotation = Rotation(Quat::from_array(body.rotation));
    (Position(body.position.into()), rotation, Velocity(body.velocity.into()))
}

fn number(frame: &NetFrame) -> u32 {
    frame.frame().number() as u32
}

fn fly(
    mut commands: Commands,
    mut bullets: Query<(Entity, &mut Position, &Velocity, &Bullet)>,
    frame: Res<NetFrame>,
) {
    for (entity, mut position, velocity, bullet) in &mut bullets {
        position.0 = rules::fly(position.0.into(), velocity.0.into()).into();
        if number(&frame) >= bullet.expires {
            commands.despawn_replicated(entity);
        }
    }
}

fn walk_and_shoot(
    mut commands: Commands,
    mut avatars: Query<(Motion, &ControlledBy)>,
    inputs: Res<Inputs<Input>>,
    frame: Res<NetFrame>,
    mut tally: ResMut<Tally>,
) {
    for ((mut position, mut rotation, mut velocity), player) in &mut avatars {
        let &Input { heading, yaw, fire } = inputs.of(player);
        let controls = Controls { heading, yaw, fire: fire.pressed() };
        let body = rules::walk(position.0.into(), velocity.0.into(), controls);
        tally.inputs += u64::from(body.rotation != rotation.0.to_array());
        (*position, *rotation, *velocity) = components(body);

        if controls.fire {
            let bullet = Bullet { expires: number(&frame) + rules::BULLET_FRAMES };
            let velocity = Velocity(rules::bullet_velocity(controls).into());
            commands.spawn_for(player, (bullet, *position, velocity));
            tally.shots += 1;
        }
    }
}

fn welcome(mut commands: Commands, inputs: Res<Inputs<Input>>) {
    for owner in inputs.joined() {
        let index = owner.seat().into();
        let rare = (Health(rules::FULL_HEALTH), Name(rules::avatar_name(index)));
        commands.spawn_replicated((
            components(rules::avatar_start(index)),
            rare,
            ControlledBy(owner),
        ));
    }
}

fn wound(mut avatars: Query<(&mut Health, &ControlledBy)>, frame: Res<NetFrame>) {
    for (mut health, player) in &mut avatars {
        if let Some(left) = rules::wound(player.0.seat().into(), number(&frame), health.0) {
            health.0 = left;
        }
    }
}

fn roam(mut monsters: Query<(Motion, &mut Monster)>) {
    for ((mut position, mut rotation, mut velocity), mut monster) in &mut monsters {
        (*position, *rotation, *velocity) = components(monster.0.roam(position.0.into()));
    }
}
