//! Walk, push the crates and shoot at them, alone.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_crates::{keys::*, looks, yard};

#[derive(Resource, Default)]
pub struct Controls {
    pub walk: Vec2,
    pub shoot: bool,
}

#[derive(Component)]
#[require(RigidBody::Dynamic, Collider::capsule(0.4, 1.0), LockedAxes::ROTATION_LOCKED)]
pub struct Character {
    facing: Vec3,
}

#[derive(Component)]
#[require(RigidBody::Dynamic, Collider::cuboid(1.0, 1.0, 1.0))]
pub struct Crate;

#[derive(Component)]
#[require(RigidBody::Dynamic, Collider::sphere(0.15), ColliderDensity(20.0))]
pub struct Shot {
    fades_at: f32,
}

fn stack_crates(mut commands: Commands) {
    for place in yard::crate_places() {
        commands.spawn((Crate, place));
    }
}

fn enter(mut commands: Commands) {
    let character = Character { facing: Vec3::NEG_Z };
    let place = yard::entrance(0);
    commands.spawn((character, place));
}

fn walk(mut characters: Query<(&mut Character, &mut LinearVelocity)>, controls: Res<Controls>) {
    for (mut character, mut velocity) in &mut characters {
        let wish = Vec3::new(controls.walk.x, 0.0, -controls.walk.y).normalize_or_zero();
        character.facing = wish.normalize_or(character.facing);
        velocity.0 = (wish * 4.0).with_y(velocity.y);
    }
}

fn shoot(
    mut commands: Commands,
    characters: Query<(&Character, &Transform)>,
    mut controls: ResMut<Controls>,
    time: Res<Time>,
) {
    for (character, place) in &characters {
        if std::mem::take(&mut controls.shoot) {
            let shot = Shot { fades_at: time.elapsed_secs() + 1.5 };
            let muzzle = Transform::from_translation(place.translation + character.facing * 0.7);
            let velocity = LinearVelocity(character.facing * 16.0 + Vec3::Y * 2.0);
            commands.spawn((shot, muzzle, velocity));
        }
    }
}

fn fade(mut commands: Commands, shots: Query<(Entity, &Shot)>, time: Res<Time>) {
    for (entity, shot) in &shots {
        if time.elapsed_secs() >= shot.fades_at {
            commands.entity(entity).despawn();
        }
    }
}

pub fn rules(app: &mut App) {
    app.add_plugins(PhysicsPlugins::default()).init_resource::<Controls>();
    app.add_systems(Startup, yard::build);
    app.add_systems(Startup, (stack_crates, enter));
    app.add_systems(FixedUpdate, (walk, shoot, fade).chain());
}

fn read_keys(keys: Keys, mut controls: ResMut<Controls>) {
    let walk = keys.axis_pair(&Action::Walk);
    *controls = Controls { walk, shoot: controls.shoot || keys.just_pressed(&Action::Shoot) };
}

fn main() -> AppExit {
    App::new()
        .add_plugins((looks::plugin, bevy_crates::keys::plugin, rules))
        .add_systems(PreUpdate, read_keys.in_set(ReadKeys))
        .run()
}
