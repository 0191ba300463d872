//! A strict Authority waits, and loses no input.

use std::time::Duration;

use revenant::{Notice, Settings};
use revenant_sim::Direction;

use crate::{
    scene::{Scene, WINDOW_FRAMES, bad_link},
    yard::{Controls, Deed, Position},
};

fn strict() -> Settings {
    Settings::default().strict(true)
}

#[test]
fn a_strict_authority_pauses_at_the_end_of_the_window() {
    let mut scene = Scene::with(strict());
    let victim = scene.spawn(Position(0));
    scene.plan_unless_vetoed(100, Deed::Despawn(victim));
    let (late, other) = (scene.player(), scene.player());
    scene.give_late(late, 98, Controls::veto());

    scene.run(200);
    assert_eq!((scene.horizon(), scene.present()), (98, 98 + WINDOW_FRAMES));
    assert!(scene.has(other, victim));

    scene.release_inputs(late);
    scene.run(60);
    assert!(scene.truth().is_alive(victim));
    // It goes on at its usual pace, and does not make up the time.
    assert!((160..=166).contains(&scene.present()), "{}", scene.present());
    scene.assert_agreed();
}

#[test]
fn a_strict_authority_goes_on_once_it_has_dropped_a_silent_owner() {
    let mut scene = Scene::with(strict().timeout(Duration::from_secs(2)));
    let (silent, other) = (scene.player(), scene.player());
    scene.give_late(silent, 98, Controls::default());

    scene.run(200);

    let dropped = |notice: Notice| match notice {
        Notice::Disconnected { owner, .. } => Some(owner),
        _ => None,
    };
    let dropped: Vec<_> = scene.take_notices().into_iter().filter_map(dropped).collect();
    assert_eq!(dropped, [scene.id(silent)]);
    assert!(scene.horizon() > 160, "{}", scene.horizon());
    assert_eq!(scene.take_errors(other), []);
}

#[test]
fn a_strict_match_loses_no_press_on_a_bad_link() {
    for window_ms in [0, 100] {
        let mut scene = Scene::with(strict().window(Duration::from_millis(window_ms)));
        let player = scene.join(bad_link().burst_loss(0.01, 20));

        for _ in 0..30 {
            let frame = scene.owner(player).present();
            scene.set_input(player, Controls::veto());
            assert!(scene.run_until(600, |game| game.owner(player).present() > frame + 5));
        }
        scene.run(200);

        assert_eq!(scene.log().inputs.len(), 30, "{window_ms} ms");
    }
}

#[test]
fn a_strict_match_loses_no_input_when_more_wait_than_a_datagram_holds() {
    for ballast_bytes in [30, 240] {
        let mut scene = Scene::with(strict());
        let player = scene.player();

        scene.lose(player, Direction::Up, true);
        for push in 1..=50 {
            let frame = scene.owner(player).present();
            let ballast = vec![0; ballast_bytes];
            scene.set_input(player, Controls { ballast, ..Controls::push(push) });
            assert!(scene.run_until(60, |game| game.owner(player).present() > frame));
        }
        scene.set_input(player, Controls::default());
        scene.lose(player, Direction::Up, false);
        scene.run(200);

        let mut pushes: Vec<i8> = scene.log().inputs.iter().map(|(.., input)| input.push).collect();
        pushes.dedup();
        assert_eq!(pushes, (1..=50).collect::<Vec<_>>(), "{ballast_bytes} bytes");
    }
}
