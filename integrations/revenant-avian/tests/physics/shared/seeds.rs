//! Random play on bad links, under the simulator's checker.

use std::time::Duration;

use avian::prelude::*;
use bevy::prelude::*;
use revenant::{Button, Settings};
use revenant_bevy::{step::*, *};
use revenant_sim::{Checker, Rng};

use super::{avian, game::*};

fn seed_count() -> u64 {
    std::env::var("SEEDS").map_or(2, |text| text.parse().expect("SEEDS must be a whole number"))
}

fn disturb(rig: &mut Rig, rng: &mut Rng) {
    let owners = Vec::from_iter(rig.authority().owners().filter(|_| rng.chance(0.5)));
    let world = rig.server.world_mut();
    let crates = Vec::from_iter(world.query_filtered::<Entity, With<Crate>>().iter(world));
    let chosen = crates.get(rng.below(8) as usize).copied();
    match (rng.below(40), chosen) {
        (0, _) => _ = spawn(rig, (Crate, at(rng.fraction() as f32 * 10.0 - 5.0, 2.0))),
        (1, Some(chosen)) => world.commands().despawn_replicated(chosen),
        (2 | 3, Some(chosen)) => {
            _ = world.entity_mut(chosen).remove::<PredictedByAll>().insert(PredictedBy(owners))
        }
        (4, Some(chosen)) => world.get_mut::<Transform>(chosen).unwrap().translation.y += 1.0,
        (5, Some(chosen)) => _ = world.entity_mut(chosen).insert(RigidBody::Static),
        (6, Some(chosen)) => _ = world.entity_mut(chosen).insert(RigidBody::Dynamic),
        _ => {}
    }
    rig.server.world_mut().flush();
}

fn play(seed: u64) {
    let mut rng = Rng::new(seed);
    let mut rig = Rig::new(
        rules,
        Settings::default().send_rate([60, 30, 20][seed as usize % 3]).seed(seed),
        seed,
    );
    rig.server.world_mut().resource_mut::<Server<Strip>>().authority_mut().watch_phases(true);
    furnish(&mut rig);
    for margin in [ON_TIME, LATE] {
        let conditions = link(rng.below(160)).jitter(Duration::from_millis(rng.below(30)));
        rig.join(conditions.loss(0.1 * rng.fraction()), margin);
    }
    let mut checker = Checker::new();

    for tick in 0..330 {
        if tick < 180 {
            disturb(&mut rig, &mut rng);
        } else if tick == 180 {
            // A ball may roll on for long, and the worlds are compared at rest.
            rig.server.add_systems(
                ServerStep,
                |mut commands: Commands, bodies: Query<(Entity, &RigidBody), With<Replicate>>| {
                    for (body, _) in bodies.iter().filter(|(_, body)| body.is_dynamic()) {
                        commands.entity(body).insert(RigidBody::Static);
                    }
                },
            );
        }
        rig.tick(|_, _| {
            let walk = rng.below(9) as i8 - 4;
            let mut press = |chance: f64| Button::new(false, rng.chance(chance));
            let hands = Hands {
                walk,
                hop: press(0.05),
                throw: press(0.03),
                gust: press(0.005),
                ..default()
            };
            if tick < 180 { hands } else { default() }
        });
        assert_eq!(checker.look(rig.authority(), rig.owners().map(Some)), Ok(()), "seed {seed}");
    }

    assert_eq!(checker.look_at_rest(rig.authority(), rig.owners()), Ok(()), "seed {seed}");
}

/// `SEEDS` sets how many.
#[test]
fn worlds_agree_while_bodies_come_go_and_change_hands() {
    (0..seed_count()).for_each(play);
}

/// `SEEDS` sets how many.
#[test]
fn random_play_alone_needs_no_correction_and_commits_the_same_when_it_is_late() {
    for seed in 0..seed_count() {
        let [on_time, late] = [ON_TIME, LATE].map(|margin| {
            let mut rig = open();
            let mut rng = Rng::new(seed);
            for _ in 0..6 {
                let mut between = |span: f32| rng.fraction() as f32 * span;
                let place = at(between(8.0) - 3.0, 0.5 + between(3.0))
                    .with_rotation(Quat::from_rotation_z(between(6.0)));
                spawn(
                    &mut rig,
                    (Crate, place.with_scale(Vec3::splat(0.5 + between(0.7))), PredictedByAll),
                );
            }
            rig.join(link(100), margin);
            rig.rest_to(90);
            forbid_corrections(&mut rig.clients[0]);
            rig.play_to(350, |_, frame| {
                romp(
                    if (200..320).contains(&frame) { 200 + (frame + seed * 37) % 400 } else { 0 },
                    600,
                )
            });
            rig.state()
        });
        assert_eq!(on_time, late, "seed {seed}");
    }
}
