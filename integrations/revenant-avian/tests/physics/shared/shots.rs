//! Ray casts against what the shooter saw.

use avian::prelude::*;
use bevy::prelude::*;
use revenant::{Button, Settings};
use revenant_bevy::{step::*, *};

use super::{game::*, *};

/// It swings up and down through the line of fire, and its collider is a child.
#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Kinematic)]
struct Duck;

/// For each shot, whether it hit the duck as it was seen, and as it is now.
#[derive(Resource, Default)]
struct Shots(Vec<[bool; 2]>);

const HEIGHT: f32 = 10.0;

fn swing(mut ducks: Query<&mut LinearVelocity, With<Duck>>, frame: Res<NetFrame>) {
    for mut velocity in &mut ducks {
        velocity.y = if frame.frame().number() % 60 < 30 { 6.0 } else { -6.0 };
    }
}

fn shoot(
    inputs: Res<Inputs<Hands>>,
    seen: net::SeenRays,
    now: SpatialQuery,
    mut shots: ResMut<Shots>,
) {
    for (player, _) in inputs.iter().filter(|(_, hands)| hands.aim.pressed()) {
        let from = vector(-4.0, HEIGHT);
        let hits = [
            seen.cast_ray(player, from, RIGHT, 50.0, true, &default()),
            now.cast_ray(from, RIGHT, 50.0, true, &default()),
        ];
        // What misses the duck hits the wall.
        shots.0.push(hits.map(|hit| hit.unwrap().distance < 5.0));
    }
}

fn gallery(app: &mut App) {
    rules(app);
    app.replicate::<Duck>().init_resource::<Shots>();
    app.add_systems(GameStep, (swing, shoot.run_if(not_replaying)).before(PhysicsSystems::First));
    app.add_observer(|add: On![Add, Duck], mut commands: Commands| {
        commands.entity(add.entity).with_child((slab(0.55, 0.55), at(0.0, 1.0)));
    });
}

#[test]
fn a_shot_hits_on_the_server_exactly_when_it_did_on_the_screen() {
    let mut rig = Rig::new(gallery, Settings::default(), 1);
    spawn(&mut rig, (Duck, at(0.0, HEIGHT - 2.5)));
    rig.join(link(150), ON_TIME);
    rig.rest_to(200);
    let duck = only::<Duck>(&mut rig.clients[0]);

    let mut on_screen = Vec::new();
    for _ in 0..120 {
        on_screen.push((place(&rig.clients[0], duck).y + 1.0 - HEIGHT).abs() < 0.275);
        rig.tick(|_, _| Hands { aim: Button::tap(), ..default() });
    }
    rig.rest_to(360);

    let column = |app: &App, column: usize| {
        Vec::from_iter(app.world().resource::<Shots>().0.iter().map(|shot| shot[column]))
    };
    assert!(on_screen.iter().filter(|&&hit| hit).count() > 15);
    assert_eq!(column(&rig.clients[0], 0), on_screen);
    assert_eq!(column(&rig.server, 0), on_screen);
    assert_ne!(column(&rig.server, 1), on_screen);
}
