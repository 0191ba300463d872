//! The window. Each collider is drawn as its shape, so the rules need not know of meshes.

use avian3d::{parry::shape::TypedShape, prelude::*};
use bevy::{core_pipeline::tonemapping::Tonemapping, diagnostic::FrameCount, prelude::*};

const WALL: Color = Color::srgb(0.32, 0.36, 0.42);
const CRATE: Color = Color::srgb(0.85, 0.55, 0.2);
const CHARACTER: Color = Color::srgb(0.2, 0.7, 1.0);
const SHOT: Color = Color::srgb(1.0, 0.25, 0.2);

pub fn plugin(app: &mut App) {
    let window = Window { title: "Crates".into(), resolution: (960, 600).into(), ..default() };
    app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }));
    app.add_systems(Startup, light_the_yard).add_observer(dress);
}

/// Holds in one update, once the first pictures are drawn. Those can take longer than a server waits for a hello.
pub fn has_warmed_up(pictures: Res<FrameCount>) -> bool {
    pictures.0 == 5
}

fn light_the_yard(mut commands: Commands) {
    let looking_in =
        |x: f32, y: f32, z: f32| Transform::from_xyz(x, y, z).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((
        Camera3d::default(),
        Tonemapping::None,
        Msaa::Off,
        looking_in(0.0, 13.0, 15.0),
    ));
    commands
        .spawn((DirectionalLight { illuminance: 3000.0, ..default() }, looking_in(3.0, 8.0, 5.0)));
}

fn dress(
    add: On<Add, Collider>,
    colliders: Query<(&Collider, &RigidBody)>,
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let Ok((collider, body)) = colliders.get(add.entity) else { return };
    let mut entity = commands.entity(add.entity);
    let (mesh, colour) = match collider.shape().as_typed_shape() {
        TypedShape::Cuboid(cuboid) => {
            let size = Vec3::from(cuboid.half_extents.to_array()) * 2.0;
            (meshes.add(Cuboid::from_size(size)), if body.is_static() { WALL } else { CRATE })
        }
        TypedShape::Capsule(capsule) => {
            (meshes.add(Capsule3d::new(capsule.radius, capsule.height())), CHARACTER)
        }
        TypedShape::Ball(ball) => {
            entity.insert(PointLight { color: SHOT, intensity: 100_000.0, ..default() });
            (meshes.add(Sphere::new(ball.radius)), SHOT)
        }
        _ => return,
    };
    entity.insert((Mesh3d(mesh), MeshMaterial3d(materials.add(colour))));
}
