//! Prediction, and replays on both sides.

use bevy_ecs::prelude::*;
use revenant::{Button, Frame};
use revenant_bevy::*;

use super::game::*;
use crate::rig::{Position, Rig, Sprite, take};

/// Walks and shoots by the frame number, from frame 200 on for this many frames, and then rests.
fn play(rig: &mut Rig<Range>, frames: u64) {
    while rig.client(0).owner().next_input_frame() < Frame::new(200 + frames + 120) {
        let frame = rig.client(0).owner().next_input_frame().number();
        let hands = Hands {
            walk: (frame % 23) as i8 - 9,
            fire: Button::new(false, frame.is_multiple_of(17)),
            ..Hands::default()
        };
        rig.client(0).set_input(if (200..200 + frames).contains(&frame) {
            hands
        } else {
            Hands::default()
        });
        rig.run(1);
    }
}

/// `FRAMES` sets for how long.
#[test]
fn walking_and_shooting_alone_need_no_correction() {
    let frames = std::env::var("FRAMES")
        .map_or(1000, |text| text.parse().expect("FRAMES must be a whole number"));
    let mut rig = alone(false);
    // The client now has its guns in the other order than the server's tables.
    for (gun, position) in all::<Gun>(rig.world(0)).into_iter().zip(0..) {
        if position == 0 {
            rig.world(0).entity_mut(gun).insert(Sprite(1));
        }
    }
    let before = rig.client(0).owner().stats();

    play(&mut rig, frames);

    let stats = rig.client(0).owner().stats();
    assert_eq!((stats.corrections, stats.frames_replayed), (0, before.frames_replayed));
    assert!(
        stats.predicted_spawns > frames / 9
            && stats.predicted_spawns == stats.predicted_spawns_kept
    );
    assert_eq!(rig.world(0).resource::<Score>(), &Score(stats.predicted_spawns as u32));
    rig.settle();
}

#[test]
fn an_input_shows_in_the_update_that_takes_it() {
    let mut rig = alone(false);

    give(&mut rig, 0, Hands { fire: Button::tap(), ..Hands::default() });

    let world = rig.world(0);
    let bullets =
        world.query_filtered::<&Remote, (With<Bullet>, With<Predicted>)>().iter(world).count();
    assert_eq!((bullets, all::<Bullet>(rig.truth()).len()), (2, 0));
}

#[test]
fn the_server_commits_the_same_state_whether_inputs_come_late_or_on_time() {
    let [on_time, late] = [false, true].map(|is_late| {
        let mut rig = alone(is_late);
        play(&mut rig, 300);
        assert_eq!(rig.host().authority().stats().rollbacks > 200, is_late);
        assert_eq!(rig.client(0).owner().stats().corrections, 0);
        let checksum = rig.host().authority().world().checksum();
        let fired = take::<Fired>(rig.truth()).len();
        let world = rig.truth();
        let positions = Vec::from_iter(world.query::<&Position>().iter(world).copied());
        assert!(fired as u32 <= world.resource::<Score>().0);
        (checksum, positions, *world.resource::<Score>(), *world.resource::<Distance>())
    });

    assert_eq!(on_time, late);
    assert!(on_time.2.0 > 30 && on_time.3.0 > 0, "{on_time:?}");
}

#[test]
fn a_bullet_is_one_entity_with_one_child_and_one_message_however_often_its_frame_is_replayed() {
    let mut rig = alone(false);
    let gun = all::<Gun>(rig.truth())[0];
    rig.client(0).set_input(Hands { fire: Button::tap(), ..Hands::default() });
    let mut first = Vec::new();

    for tick in 0..100 {
        // Each nudge corrects the client, and moves where its bullets start.
        rig.truth().get_mut::<Position>(gun).unwrap().0 += 1.0;
        rig.run(1);
        let mut bullets = all::<Bullet>(rig.world(0));
        bullets.sort();
        if tick == 0 {
            first = bullets;
        } else if tick < 35 {
            assert_eq!(
                (bullets, all::<Sprite>(rig.world(0)).len()),
                (first.clone(), 2),
                "tick {tick}"
            );
        }
    }
    rig.settle();

    assert!(rig.client(0).owner().stats().corrections > 90);
    assert_eq!(rig.world(0).resource::<Observed>(), &Observed { added: 2, despawned: 2 });
    assert_eq!(take::<Fired>(rig.world(0)).len(), 2);
}
