//! Random scripts, whose births two replays add, undo, move and bring back.

use revenant::{Entity, OutsideCall};
use revenant_sim::Rng;

use crate::{
    lair::{Bag, Cue, Deed, Give, Name, named},
    scene::{BORN, Scene},
};

const NAMES: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
const COUNTS: [&[u32]; 7] = [&[0], &[1], &[2], &[0, 1], &[0, 2], &[1, 2], &[0, 1, 2]];

fn script(rng: &mut Rng) -> Vec<Cue> {
    let cue = |name| {
        let frame = BORN - 1 + rng.below(3);
        let deed = if rng.chance(0.8) { Deed::Monster(name, 0) } else { Deed::Statue(name, 0) };
        (frame, COUNTS[rng.index(COUNTS.len())], deed)
    };
    NAMES.map(cue).to_vec()
}

/// Gives each living monster its own name, and returns them all.
fn give_names(scene: &mut Scene) -> Vec<String> {
    let names = scene.truth().read::<&Name>().map(|(entity, name)| (entity, name.0.clone()));
    let names: Vec<(Entity, String)> = names.collect();
    for (entity, name) in &names {
        scene.authority().command(&Give(*entity, name.clone())).unwrap();
    }
    names.into_iter().map(|(_, name)| name).collect()
}

#[test]
fn each_call_ends_on_its_own_birth_or_is_reported() {
    let mut reported = 0;
    for seed in 0..60 {
        let mut scene = Scene::new(&script(&mut Rng::new(seed)), 2);
        let mut given = give_names(&mut scene);
        scene.press_arrives();
        given.extend(give_names(&mut scene));

        scene.finish();

        for (_, (name, bag)) in scene.truth().read::<(&Name, &Bag)>() {
            let own: Vec<String> =
                given.iter().filter(|given| **given == name.0).cloned().collect();
            assert_eq!(bag.0, own, "seed {seed}");
        }
        let is_any_lost = given.iter().any(|name| named(scene.truth(), name).is_none());
        let dropped = scene.dropped();
        assert_eq!(!dropped.is_empty(), is_any_lost, "seed {seed}");
        assert!(dropped.iter().all(|(_, call)| *call == OutsideCall::CommandReference));
        reported += dropped.len();
    }
    assert!(reported > 100, "{reported}");
}
