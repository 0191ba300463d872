//! An Owner reconciles only when the stream has caught up with the group.

use revenant::{Change, Settings, Why};

use crate::{
    scene::{Scene, rtt_ms},
    yard::{BULLET_FRAMES, Bullet, Controls, Position},
};

#[test]
fn a_predicted_death_does_not_flicker_while_its_despawn_is_stalled() {
    let mut scene = Scene::new();
    let player = scene.join(rtt_ms(50));
    scene.spawn_ship(player);
    scene.run(20);
    scene.take_changes(player);
    scene.set_input(player, Controls::fire());
    scene.run(BULLET_FRAMES / 2);
    let (bullet, _) = scene.truth().read::<&Bullet>().next().unwrap();

    scene.stall(player, true);
    scene.run(BULLET_FRAMES + 10);
    assert!(!scene.has(player, bullet));
    scene.stall(player, false);
    scene.run(30);

    let vanished = Change::Vanished(bullet, Why::Despawned);
    let life = [Change::Appeared(bullet), vanished, Change::Released(bullet)];
    assert_eq!(scene.take_changes(player), life);
    assert_eq!(scene.owner(player).stats().corrections, 0);
}

#[test]
fn an_owner_that_cannot_reconcile_stops_at_its_prediction_limit() {
    let mut scene = Scene::new();
    let player = scene.player();
    let ship = scene.spawn_ship(player);
    scene.run(5);
    let horizon = scene.owner(player).horizon();

    // The ship becomes an Echo, whose spawn the next group has to wait for.
    scene.stall(player, true);
    scene.edit().remove::<revenant::ControlledBy>(ship);
    scene.run(200);
    assert_eq!(
        (scene.owner(player).horizon(), scene.owner(player).present()),
        (horizon, horizon + 60)
    );

    scene.stall(player, false);
    scene.run(5);
    assert!(scene.owner(player).present() > scene.authority().present());
    scene.assert_agreed();
}

#[test]
fn reconciling_does_not_wait_for_echo_spawns_that_the_budget_defers() {
    let mut scene = Scene::with(Settings::default().budget(6000));
    let player = scene.player();
    for position in 0..5000 {
        scene.spawn(Position(position));
    }
    let ship = scene.spawn_ship(player);

    for _ in 0..60 {
        scene.tick();
        assert!(scene.horizon() - scene.owner(player).horizon().number() <= 3);
    }

    assert!(scene.owner(player).is_predicted(ship));
    assert!(scene.authority().owner_stats(scene.id(player)).unwrap().spawns_deferred > 1000);
}
