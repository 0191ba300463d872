//! What bodies cost at rest and as Echoes, and what wakes them.

use avian::prelude::*;
use bevy::prelude::*;
use revenant_bevy::step::*;

use super::{game::*, *};

fn bytes_down(rig: &mut Rig, frames: u64) -> u64 {
    let sent =
        |rig: &Rig| rig.authority().owner_stats(rig.owner(0).id().unwrap()).unwrap().bytes_sent;
    let before = sent(rig);
    rig.rest_to(rig.authority().present().number() + frames);
    sent(rig) - before
}

#[test]
fn bodies_at_rest_cost_no_bytes() {
    let [bare, furnished] = [false, true].map(|is_furnished| {
        let mut rig = open();
        if is_furnished {
            furnish(&mut rig);
        }
        rig.join(link(100), ON_TIME);
        rig.rest_to(400);
        bytes_down(&mut rig, 60)
    });

    assert!(furnished <= bare + 60, "{furnished} bytes against {bare}");
}

#[test]
fn a_character_whose_velocity_is_set_in_each_frame_sleeps_too() {
    let mut rig = open();
    spawn(&mut rig, (Crate, at(-3.0, 0.5), Mass(100.0)));
    rig.join(link(100), ON_TIME);

    rig.play_to(400, |_, frame| Hands { walk: i8::from(frame < 200), ..default() });

    let walker = only::<Walker>(&mut rig.server);
    assert_eq!(rig.server.world().get(walker), Some(&LinearVelocity::ZERO));
}

#[test]
fn an_echo_is_not_sent_its_contacts() {
    let [asleep, awake] = [false, true].map(|is_kept_awake| {
        let mut rig = open();
        for y in [0.5, 1.5, 2.5] {
            let stacked = spawn(&mut rig, (Crate, at(0.0, y)));
            if is_kept_awake {
                rig.server.world_mut().entity_mut(stacked).insert(SleepingDisabled);
            }
        }
        rig.join(link(100), ON_TIME);
        rig.rest_to(300);
        bytes_down(&mut rig, 60)
    });

    assert!(awake < asleep + 60 * 10, "{awake} bytes against {asleep}");
}

/// How far a sleeping crate on a shelf has moved, half a second after `disturb` is given the shelf and the crate.
fn moved_after(disturb: fn(&mut World, Entity, Entity)) -> f32 {
    let mut rig = open();
    let shelf = spawn(&mut rig, (Shelf, at(0.0, 3.0)));
    let sleeper = spawn(&mut rig, (Crate, at(0.0, 3.6)));
    rig.rest_to(100);
    let before = place(&rig.server, sleeper);
    assert_eq!(rig.server.world().get(sleeper), Some(&LinearVelocity::ZERO));

    disturb(rig.server.world_mut(), shelf, sleeper);
    rig.rest_to(130);
    place(&rig.server, sleeper).distance(before)
}

#[test]
fn a_sleeping_body_wakes_for_whatever_would_move_it() {
    assert_eq!(moved_after(|_, _, _| {}), 0.0);
    let disturbances: [fn(&mut World, Entity, Entity); 8] = [
        |world, shelf, _| {
            world.commands().despawn_replicated(shelf);
            world.flush();
        },
        |world, shelf, _| world.get_mut::<Transform>(shelf).unwrap().translation.y -= 1.0,
        |world, shelf, _| {
            _ = world
                .entity_mut(shelf)
                .insert((RigidBody::Kinematic, LinearVelocity(vector(1.0, 0.0))))
        },
        |world, _, sleeper| world.get_mut::<LinearVelocity>(sleeper).unwrap().x = 2.0,
        |world, _, sleeper| _ = world.entity_mut(sleeper).insert(ConstantForce(vector(20.0, 0.0))),
        |world, _, _| {
            let paddle = (
                RigidBody::Kinematic,
                slab(0.2, 0.5),
                at(-3.0, 3.6),
                LinearVelocity(vector(120.0, 0.0)),
            );
            #[cfg(bevy_0_20)]
            let paddle = (paddle, SpeculativeCcd::MAX);
            world.spawn(paddle);
        },
        |world, _, _| world.resource_mut::<Gravity>().0 *= -1.0,
        |world, _, _| {
            _ = world.spawn((
                revenant_bevy::Replicate,
                Crate,
                at(-1.3, 3.7),
                LinearVelocity(vector(9.0, 0.0)),
            ))
        },
    ];
    for (index, disturb) in disturbances.into_iter().enumerate() {
        assert!(moved_after(disturb) > 0.2, "disturbance {index}");
    }
}
