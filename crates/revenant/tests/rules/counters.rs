//! The counters that travel shortened, as they wrap.

use revenant::{Frame, OwnerSettings, Settings, Status};
use revenant_sim::{Conditions, Direction, Rng};

use crate::{
    scene::{Scene, Stamps, bad_link, rtt_ms},
    yard::{Controls, Position, Velocity},
};

#[test]
fn a_match_plays_through_the_wrap_of_frames_and_snapshots() {
    for wrap in [1 << 16, 1 << 31, 1 << 32, 1 << 40] {
        let mut scene = Scene::with(Settings::default().first_frame(Frame::new(wrap - 300)));
        let mut crowd = scene.spawn_stamped(50);
        let punctual = scene.join(rtt_ms(80));
        let late = scene.join_with(OwnerSettings::default().input_margin(-3.0), bad_link());
        let ships = [punctual, late].map(|player| scene.spawn_ship(player));
        let (mut rng, mut stamps) = (Rng::new(wrap), [Stamps::default(), Stamps::default()]);
        assert!(scene.present() < wrap - 30);

        while scene.present() < wrap + 150 {
            scene.despawn(crowd.remove(0));
            crowd.extend(scene.spawn_stamped(1));
            for (player, stamps) in [punctual, late].into_iter().zip(&mut stamps) {
                let fire = if rng.chance(0.2) { Controls::fire() } else { Controls::default() };
                scene.set_input(player, Controls { push: 1, ..fire });
                stamps.check(&scene, player, &crowd);
            }
            scene.tick();
        }
        scene.stop_stamping();
        scene.players().for_each(|player| scene.set_input(player, Controls::default()));
        scene.run(150);

        assert!(ships.iter().all(|&ship| scene.true_position(ship) > Some(170)), "at {wrap}");
        assert!(scene.authority().stats().rollbacks > 10, "at {wrap}");
        scene.assert_agreed();
    }
}

#[test]
fn an_owner_stays_on_time_through_the_wrap_of_its_reports() {
    let mut scene = Scene::new();
    let player = scene.join(rtt_ms(50));
    let (ship, rock) = (scene.spawn_ship(player), scene.spawn((Position(0), Velocity(1))));
    let reports =
        |scene: &Scene| scene.network().traffic(scene.link(player), Direction::Up).datagrams;
    while reports(&scene) < 1 << 16 {
        scene.run(100);
    }

    // The clock has to follow a new round trip by what it hears of reports from after the wrap.
    scene.set_link(player, Direction::Up, rtt_ms(400));
    scene.edit().remove::<Velocity>(rock);
    scene.run(300);
    scene.set_input(player, Controls::push(1));
    scene.run(30);
    scene.set_input(player, Controls::default());
    scene.run(60);

    assert_eq!((scene.true_position(ship), scene.authority().stats().rollbacks), (Some(30), 0));
    scene.assert_agreed();
}

#[test]
fn a_seat_can_be_taken_again_more_often_than_its_connections_are_numbered() {
    let mut scene = Scene::new();
    let rock = scene.spawn((Position(0), Velocity(1)));
    let player = scene.player();

    for _ in 0..300 {
        scene.reconnect(player, Conditions::default());
        scene.run(5);
        assert_eq!(scene.owner(player).status(), Status::Playing);
        assert_eq!(scene.position(player, rock), scene.true_position(rock));
    }
}
