//! Favoured entities go first, in proportion, and inside the budget.

use revenant::{Entity, Settings};
use revenant_sim::Player;

use crate::game::*;

fn favour(play: &mut Play, player: Player, entities: &[Entity], weight: f32) {
    let id = play.id(player);
    for &entity in entities {
        play.authority_mut().set_priority(id, entity, weight).unwrap();
    }
}

fn mean(counts: &[u64]) -> f64 {
    counts.iter().sum::<u64>() as f64 / counts.len() as f64
}

#[test]
fn favoured_entities_are_sent_in_proportion_to_their_weights() {
    let mut play = start(Settings::default().budget(20_000));
    let crowd = spawn_restless(&mut play, 2000);
    let [player, other] = [(); 2].map(|()| play.join(link(50)));
    for (entities, weight) in crowd.chunks(40).zip([1.0, 2.0, 4.0]) {
        favour(&mut play, player, entities, weight);
    }
    play.run(SECOND);

    let updates = count_updates(&mut play, player, &crowd, 20 * SECOND);

    // Each also has its turn with all the others.
    let turns = mean(&updates[120..]);
    let [one, two, four] = [0, 40, 80].map(|first| mean(&updates[first..first + 40]) - turns);
    assert!((two / one - 2.0).abs() < 0.2 && (four / one - 4.0).abs() < 0.4, "{one} {two} {four}");
    assert!(one > 3.0 * turns && updates.iter().all(|&count| count >= 5), "{one} and {turns}");
    let unfavoured = count_updates(&mut play, other, &crowd, 5 * SECOND);
    assert!(mean(&unfavoured[80..120]) < 1.2 * mean(&unfavoured[120..]));
}

#[test]
fn weights_may_be_set_in_every_frame() {
    let mut play = start(Settings::default().budget(10_000));
    let crowd = spawn_restless(&mut play, 200);
    let player = play.join(link(50));

    let mut updates = [0; 2];
    for _ in 0..10 * SECOND {
        favour(&mut play, player, &crowd[..100], 3.0);
        favour(&mut play, player, &crowd[100..], 1.0);
        let counts = count_updates(&mut play, player, &crowd, 1);
        updates =
            [0, 1].map(|half| updates[half] + counts[half * 100..][..100].iter().sum::<u64>());
    }

    assert!((1.7..3.0).contains(&(updates[0] as f64 / updates[1] as f64)), "{updates:?}");
}

#[test]
fn a_weight_outlasts_a_reconnection_until_zero_ends_it() {
    let mut play = start(Settings::default().budget(10_000));
    let player = play.join(link(50));
    let crowd = spawn_restless(&mut play, 500);
    favour(&mut play, player, &crowd[499..], 1.0);
    play.reconnect(player, link(50));
    play.run(4 * SECOND);
    assert!(count_updates(&mut play, player, &crowd[499..], SECOND)[0] >= 55);

    favour(&mut play, player, &crowd[499..], 0.0);
    play.run(10);
    assert!(count_updates(&mut play, player, &crowd[499..], SECOND)[0] <= 10);
}

#[test]
fn a_favoured_entity_is_spawned_before_the_crowd() {
    let mut play = start(Settings::default().budget(10_000));
    let player = play.join(link(50));
    let crowd = spawn_restless(&mut play, 5000);
    favour(&mut play, player, &crowd[4000..4001], 1.0);

    play.run(10);

    assert!(has(&play, player, crowd[4000]) && !has(&play, player, crowd[3999]));
}

#[test]
fn favoured_entities_that_all_change_at_once_stay_inside_the_budget() {
    let mut play = start(Settings::default().budget(20_000));
    let crowd = spawn_restless(&mut play, 500);
    let player = play.join(link(50));
    favour(&mut play, player, &crowd[..40], 1.0);
    crowd[..40].iter().for_each(|&entity| _ = world(&mut play).remove::<Restless>(entity));

    let mut meter = Meter::default();
    for tick in 0..10 * SECOND {
        for &entity in crowd[..40].iter().filter(|_| tick % 240 == 100) {
            world(&mut play).insert(entity, Label(format!("{tick:400}"))).unwrap();
        }
        play.tick();
        meter.read(&play, player);
    }

    meter.assert_within(20_000, 60);
    assert!(crowd[..40].iter().all(|&entity| value::<Label>(&play, player, entity).is_some()));
}
