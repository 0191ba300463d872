//! Collision events through replays.

use avian::prelude::*;
use bevy::prelude::*;
use revenant::Button;

use super::{game::*, *};

#[derive(Resource, Default)]
struct Heard(u32, u32);

fn listen(app: &mut App) {
    let count = |mut starts: MessageReader<CollisionStart>,
                 mut ends: MessageReader<CollisionEnd>,
                 mut heard: ResMut<Heard>| {
        heard.0 += starts.read().count() as u32;
        heard.1 += ends.read().count() as u32;
    };
    app.init_resource::<Heard>().add_systems(Last, count);
}

#[test]
fn a_contact_starts_and_ends_once_however_often_it_is_replayed() {
    let mut rig = open();
    rig.join(link(150), LATE);
    rig.rest_to(200);
    listen(&mut rig.server);
    let walker = only::<Walker>(&mut rig.server);
    let Bumps(starts, ends) = *rig.server.world().get(walker).unwrap();
    let sensor = (Sensor, RigidBody::Static, slab(0.5, 3.0), at(-1.0, 1.0));
    rig.server.world_mut().spawn(sensor);

    // The walker crosses the sensor, while an input that moves nothing changes in each frame.
    rig.play_to(330, |_, frame| Hands {
        walk: 3,
        aim: Button::new(frame % 2 == 0, false),
        ..default()
    });

    assert!(rig.authority().stats().frames_replayed > 200);
    assert_eq!(rig.server.world().get(walker), Some(&Bumps(starts + 1, ends + 1)));
    let heard = rig.server.world().resource::<Heard>();
    assert_eq!((heard.0, heard.1), (1, 1));
}

#[test]
fn a_static_sensor_keeps_what_sleeps_in_it() {
    let mut rig = open();
    let sleeper = spawn(&mut rig, (Crate, at(0.0, 0.5)));
    let sensor =
        (Sensor, ball(0.3), at(0.0, 1.0), CollidingEntities::default(), CollisionEventsEnabled);
    let sensor = rig.server.world_mut().spawn(sensor).id();
    listen(&mut rig.server);

    rig.rest_to(100);

    assert!(rig.server.world().get::<CollidingEntities>(sensor).unwrap().contains(&sleeper));
    let heard = rig.server.world().resource::<Heard>();
    assert_eq!((heard.0, heard.1), (1, 0));
}
