//! The number of threads changes no byte.

use revenant::{OwnerSettings, Settings};
use revenant_sim::{Rng, Sent};

use crate::game::*;

const OWNERS: usize = 33;

/// All that each Owner is sent after its welcome, which holds a random key.
fn play_out(settings: Settings) -> (Vec<Vec<Sent>>, Vec<u64>) {
    let (mut play, mut rng) = (start(settings), Rng::new(5));
    let mut crowd = spawn_restless(&mut play, 300);
    let players: Vec<_> = (0..OWNERS as u64)
        .map(|number| play.add(OwnerSettings::default(), link(number * 4).loss(0.05)))
        .collect();
    let seated = |play: &Play| players.iter().all(|&player| play.owner(player).id().is_some());
    assert!(play.run_until(5 * SECOND, seated));
    for (number, &player) in players.iter().enumerate() {
        let id = play.id(player);
        spawn_ship(&mut play, player);
        play.authority_mut().set_budget(id, (number % 3 == 0).then_some(8_000)).unwrap();
        play.authority_mut().set_priority(id, crowd[number], 2.0).unwrap();
        record(&play, player);
    }
    for _ in 0..2 * SECOND {
        play.set_input(players[rng.index(OWNERS)], rng.below(99) as i8);
        let old = crowd.swap_remove(rng.index(crowd.len()));
        world(&mut play).despawn(old);
        let [holder, target] = [(); 2].map(|()| crowd[rng.index(crowd.len())]);
        world(&mut play).insert(holder, Target(target)).unwrap();
        crowd.extend(spawn_restless(&mut play, 1));
        play.tick();
    }
    let component_bytes = play.authority().component_bytes().map(|(_, bytes)| bytes).collect();
    (players.iter().map(|&player| recorded(&play, player)).collect(), component_bytes)
}

#[test]
fn any_number_of_threads_sends_the_same_bytes_as_one() {
    for settings in [Settings::default(), Settings::default().grid(grid(15.0, 2.0))] {
        let [one, two, four] = [1, 2, 4].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| play_out(settings.clone()))
        });
        assert!(one.0.iter().all(|sent| sent.len() >= 100));
        assert!(one == two && one == four);
    }
}
