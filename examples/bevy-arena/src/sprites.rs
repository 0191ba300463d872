//! What each mirrored entity looks like. The plugin hides, shows and despawns all of it.

use arena::{Bullet, Flame, Heading, Health, Pickup, Position, Round, Ship, TurretBase, TurretGun};
use bevy::{camera::ScalingMode, prelude::*};
use revenant_bevy::{Mirrored, Predicted, Remote, ReplicationAppExt};

/// How much of the arena the window shows from top to bottom, in metres.
const VIEW_HEIGHT: f32 = 32.0;
const GRID_SPACING: f32 = 4.0;

pub const OWN: Color = Color::srgb(0.35, 0.85, 1.0);
pub const FOE: Color = Color::srgb(1.0, 0.42, 0.45);
pub const FIRE: Color = Color::srgb(1.0, 0.75, 0.25);
const MEND: Color = Color::srgb(0.4, 0.9, 0.55);
const STEEL: Color = Color::srgb(0.3, 0.33, 0.46);
const GRID: Color = Color::srgb(0.1, 0.12, 0.19);

/// The child that faces along its parent's [`Heading`].
#[derive(Component)]
struct Turning;

/// The child that shows its parent's [`Health`].
#[derive(Component)]
struct HealthBar;

/// The meshes and materials that all entities share.
#[derive(Resource)]
struct Kit {
    hull: Handle<Mesh>,
    flame: Handle<Mesh>,
    disc: Handle<Mesh>,
    paints: Vec<(Color, Handle<ColorMaterial>)>,
}

impl FromWorld for Kit {
    fn from_world(world: &mut World) -> Self {
        // Two halves of an arrowhead, with a notch at the back.
        let dart = |tip: f32, notch: f32, wing: Vec2| {
            let half = |wing| Mesh::from(Triangle2d::new(Vec2::X * tip, Vec2::X * notch, wing));
            let mut mesh = half(wing);
            mesh.merge(&half(wing.with_y(-wing.y))).expect("the halves have the same attributes");
            mesh
        };
        Self {
            hull: world.add_asset(dart(1.4, -0.45, vec2(-1.0, 0.9))),
            flame: world.add_asset(dart(-2.2, -0.45, vec2(-0.95, 0.36))),
            disc: world.add_asset(Circle::new(1.0)),
            paints: [OWN, FOE, FIRE, STEEL].map(|color| (color, world.add_asset(color))).into(),
        }
    }
}

impl Kit {
    fn shape(&self, mesh: &Handle<Mesh>, color: Color) -> impl Bundle {
        let paint = self.paints.iter().find(|paint| paint.0 == color).map(|paint| paint.1.clone());
        (Mesh2d(mesh.clone()), MeshMaterial2d(paint.unwrap_or_default()))
    }
}

pub fn plugin(app: &mut App) {
    app.mirror::<Position>().mirror::<Heading>().mirror::<Health>().mirror::<Round>();
    app.mirror::<Ship>().mirror::<Flame>().mirror::<Bullet>().mirror::<Pickup>();
    app.mirror::<TurretBase>().mirror::<TurretGun>();

    app.insert_resource(ClearColor(Color::srgb(0.04, 0.05, 0.09))).init_resource::<Kit>();
    app.add_observer(dress).add_systems(Startup, add_camera);
    app.add_systems(Update, (place, turn, show_health, follow_own_ship, draw_floor).chain());
}

fn add_camera(mut commands: Commands) {
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: VIEW_HEIGHT };
    let projection =
        OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() };
    commands.spawn((Camera2d, Projection::Orthographic(projection)));
}

fn dress(
    add: On<Add, Remote>,
    things: Query<EntityRef, With<Remote>>,
    kit: Res<Kit>,
    mut commands: Commands,
) {
    let Ok(thing) = things.get(add.entity) else { return };
    let side = if thing.contains::<Predicted>() { OWN } else { FOE };
    let layer = |z: f32| Transform::from_xyz(0.0, 0.0, z);
    let bar = |color, width, height| Sprite::from_color(color, vec2(width, height));
    let health = (HealthBar, bar(MEND, 2.0, 0.18), Transform::from_xyz(0.0, 1.9, 5.0));

    let mut entity = commands.entity(add.entity);
    entity.insert((Transform::default(), Visibility::default()));
    if thing.contains::<Mirrored<Ship>>() {
        entity.with_child((Turning, kit.shape(&kit.hull, side), layer(4.0))).with_child(health);
    } else if thing.contains::<Mirrored<Flame>>() {
        entity.insert((Turning, kit.shape(&kit.flame, FIRE), layer(3.0)));
    } else if let Some(bullet) = thing.get::<Mirrored<Bullet>>() {
        let along = Quat::from_rotation_z(bullet.velocity.to_angle());
        entity.with_child((bar(side, 0.8, 0.16), layer(2.0).with_rotation(along)));
    } else if thing.contains::<Mirrored<Pickup>>() {
        entity.with_child(bar(MEND, 0.9, 0.3)).with_child(bar(MEND, 0.3, 0.9));
    } else if thing.contains::<Mirrored<TurretBase>>() {
        let base = Transform::from_scale(vec3(1.4, 1.4, 1.0));
        entity.with_child((kit.shape(&kit.disc, STEEL), base)).with_child(health);
    } else if thing.contains::<Mirrored<TurretGun>>() {
        let barrel = (bar(FOE, 2.0, 0.4), bevy::sprite::Anchor(vec2(-0.35, 0.0)));
        entity.with_child((Turning, barrel, layer(1.0)));
    }
}

/// The arena's positions are absolute, also for a child.
fn place(
    mut things: Query<(&Mirrored<Position>, Option<&ChildOf>, &mut Transform)>,
    positions: Query<&Mirrored<Position>>,
) {
    for (Mirrored(Position(at)), parent, mut transform) in &mut things {
        let parent = parent.and_then(|parent| positions.get(parent.parent()).ok());
        let origin = parent.map_or(Vec2::ZERO, |Mirrored(Position(origin))| *origin);
        transform.translation = (*at - origin).extend(0.0);
    }
}

fn turn(
    mut parts: Query<(&ChildOf, &mut Transform), With<Turning>>,
    headings: Query<&Mirrored<Heading>>,
) {
    for (parent, mut transform) in &mut parts {
        if let Ok(heading) = headings.get(parent.parent()) {
            transform.rotation = Quat::from_rotation_z(heading.direction().to_angle());
        }
    }
}

fn show_health(
    mut bars: Query<(&ChildOf, &mut Transform), With<HealthBar>>,
    healths: Query<&Mirrored<Health>, Changed<Mirrored<Health>>>,
) {
    for (parent, mut transform) in &mut bars {
        if let Ok(&Mirrored(Health(left))) = healths.get(parent.parent()) {
            transform.scale.x = f32::from(left) / f32::from(Health::FULL.0);
        }
    }
}

type OwnShip = (With<Mirrored<Ship>>, With<Predicted>);

fn follow_own_ship(
    ship: Single<&Mirrored<Position>, OwnShip>,
    mut camera: Single<&mut Transform, With<Camera>>,
    time: Res<Time>,
) {
    let Mirrored(Position(at)) = *ship;
    camera.translation.smooth_nudge(&at.extend(0.0), 4.0, time.delta_secs());
}

/// The grid and the walls, which move out as players join.
fn draw_floor(
    round: Single<(Entity, &Mirrored<Round>)>,
    mut drawn: Local<f32>,
    mut commands: Commands,
) {
    let (entity, reach) = (round.0, round.1.reach);
    if std::mem::replace(&mut *drawn, reach) == reach {
        return;
    }
    let mut floor = commands.entity(entity);
    floor.despawn_children();
    let count = (reach / GRID_SPACING) as i32;
    let grid = (-count..=count).map(|line| (line as f32 * GRID_SPACING, GRID, 0.06, -2.0));
    for (at, color, width, z) in grid.chain([-reach, reach].map(|at| (at, STEEL, 0.25, -1.0))) {
        let (size, middle) = (vec2(width, 2.0 * reach + width), vec2(at, 0.0));
        for (size, middle) in [(size, middle), (size.yx(), middle.yx())] {
            let place = Transform::from_translation(middle.extend(z));
            floor.with_child((Sprite::from_color(color, size), place));
        }
    }
}
