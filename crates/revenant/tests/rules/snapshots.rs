//! Snapshots that take several datagrams, or more than the budget.

use revenant::{Entity, Settings};
use revenant_sim::{Conditions, Direction, Player, Rng};

use crate::{
    scene::{Scene, Stamps, bad_link, rtt_ms, spectator},
    yard::{Heat, Position, Stamped, age_of},
};

#[test]
fn every_datagram_of_a_split_snapshot_decodes_alone() {
    let mut scene = Scene::new();
    let crowd = scene.spawn_stamped(2000);
    let (watcher, mut rng) = (scene.watcher(), Rng::new(1));
    let held =
        |scene: &Scene| -> Vec<_> { crowd.iter().map(|&e| scene.position(watcher, e)).collect() };

    for _ in 0..40 {
        let (before, datagrams) = (held(&scene), scene.capture(watcher));
        let truth: Vec<_> = crowd.iter().map(|&entity| scene.true_position(entity)).collect();
        assert!(datagrams.len() >= 3);

        scene.deliver(watcher, &datagrams[rng.index(datagrams.len())..][..1]);
        scene.tick();

        let after = held(&scene);
        let changed: Vec<usize> = (0..crowd.len()).filter(|&at| after[at] != before[at]).collect();
        assert!((1..crowd.len()).contains(&changed.len()));
        assert!(changed.iter().all(|&at| after[at] == truth[at]));
    }
}

/// Replaces entities and flips their visibility, while every value that the Owner holds is checked.
fn churn(scene: &mut Scene, watcher: Player, rng: &mut Rng, mut alive: Vec<Entity>) {
    let (mut all, mut stamps) = (alive.clone(), Stamps::default());
    for _ in 0..150 {
        for _ in 0..rng.below(4) {
            scene.despawn(alive.swap_remove(rng.index(alive.len())));
            alive.extend(scene.spawn_stamped(1));
            all.extend(alive.last());
            scene.set_visible(watcher, alive[rng.index(40)], rng.chance(0.5));
        }
        if rng.chance(0.05) {
            scene.stall(watcher, rng.chance(0.4));
        }
        scene.tick();
        stamps.check(scene, watcher, &all);
    }
    scene.stall(watcher, false);
}

#[test]
fn split_snapshots_give_only_true_values_under_loss_reordering_and_slot_reuse() {
    for seed in 0..6 {
        let settings = Settings::default().send_rate([60, 30][seed as usize % 2]);
        let settings = if seed % 3 == 2 { settings.budget(80_000) } else { settings };
        let mut scene = Scene::seeded(settings, seed);
        let crowd = scene.spawn_stamped(1000);
        let watcher = scene.join_with(spectator(), bad_link());

        churn(&mut scene, watcher, &mut Rng::new(seed), crowd);
        scene.stop_stamping();
        scene.run(150);

        assert!(scene.authority().stats().slots_reused > 100);
        scene.assert_agreed();
    }
}

/// How many frames old the oldest of an Owner's values is, in a crowd that was born together.
fn staleness(truth: i32, held: impl Iterator<Item = i32>) -> i32 {
    age_of(truth) - held.map(age_of).min().unwrap()
}

#[test]
fn nothing_starves_however_late_the_acknowledgements() {
    for delay_ms in [0, 450, 8000] {
        let mut scene = Scene::with(Settings::default().budget(20_000));
        let crowd = scene.spawn_stamped(1000);
        let (watcher, mut stamps) = (scene.watcher(), Stamps::default());

        scene.set_link(watcher, Direction::Up, rtt_ms(2 * delay_ms));
        for _ in 0..20 {
            scene.run(30);
            stamps.check(&scene, watcher, &crowd);
            let held = crowd.iter().map(|&entity| scene.position(watcher, entity).unwrap());
            let frames = staleness(scene.true_position(crowd[0]).unwrap(), held);
            assert!((1..30).contains(&frames), "{frames} frames behind at {delay_ms} ms");
        }

        scene.stop_stamping();
        scene.run(30);
        scene.assert_agreed();
    }
}

#[test]
fn a_component_with_a_rate_of_its_own_does_not_starve_under_a_budget() {
    for movers in [0, 100, 450, 1000] {
        let mut scene = Scene::with(Settings::default().budget(20_000));
        let crowd: Vec<Entity> = (0..1000).map(|_| scene.spawn((Heat(0), Stamped))).collect();
        crowd[..movers].iter().for_each(|&entity| scene.put(entity, Position(0)));
        let watcher = scene.join_with(spectator(), Conditions::default());

        scene.run(200);

        let heat = |world: &revenant::World, entity: Entity| world.get::<Heat>(entity).unwrap().0;
        let held = crowd.iter().map(|&entity| heat(scene.owner(watcher).world(), entity));
        let frames = staleness(heat(scene.truth(), crowd[0]), held);
        assert!(frames < 60, "{frames} frames behind, beside {movers} movers");
    }
}
