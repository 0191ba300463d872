//! A reference in a message that waits to be sent follows its birth.

use revenant::{Delivery, Entity, OutsideCall};

use crate::{
    lair::Behold,
    scene::{DISPLACED, REDONE, Scene, UNDONE},
};

/// Sends the boss's id, and returns what the watcher reads while the presses arrive.
fn send_boss(scene: &mut Scene, presses: u64, delivery: Delivery) -> Vec<Behold> {
    let watcher = scene.watcher_id();
    let boss = scene.id("boss");
    scene.authority().send([watcher], &Behold(boss), delivery).unwrap();
    let mut read = Vec::new();
    for tick in 0..20 {
        if tick < presses {
            scene.press_arrives();
        } else {
            scene.game.tick();
        }
        read.extend(scene.game.owner(scene.watcher).messages::<Behold>());
    }
    read
}

#[test]
fn a_message_names_the_birth_that_it_was_sent_about() {
    let cases = [
        (DISPLACED, 1, Delivery::Reliable),
        (DISPLACED, 1, Delivery::Unreliable),
        (REDONE, 2, Delivery::Reliable),
    ];
    for (script, presses, delivery) in cases {
        let mut scene = Scene::new(script, presses);

        let read = send_boss(&mut scene, presses, delivery);

        assert_eq!(read, [Behold(scene.id("boss"))], "{delivery:?}");
    }
}

#[test]
fn a_message_about_an_undone_birth_names_none_and_is_reported() {
    let mut scene = Scene::new(UNDONE, 1);
    let boss = scene.id("boss");

    let read = send_boss(&mut scene, 1, Delivery::Reliable);

    assert_eq!(read, [Behold(Entity::NONE)]);
    assert_eq!(scene.dropped(), [(boss, OutsideCall::MessageReference)]);
}
