//! Values that go on the stream in chunks.

use revenant::Entity;
use revenant_sim::{Conditions, Direction, Player};

use crate::{
    scene::{Scene, spectator},
    yard::{Controls, Deed, Label, Position, label},
};

/// Takes two seconds on the narrow link.
fn scroll(letter: &str) -> Label {
    label(&letter.repeat(200_000))
}

fn narrow_scene() -> (Scene, Player, Entity) {
    let mut scene = Scene::new();
    let book = scene.spawn((Position(0), label("blank")));
    let narrow = Conditions::default().bandwidth(100_000).stream_room(4096);
    let watcher = scene.join_with(spectator(), narrow);
    (scene, watcher, book)
}

#[test]
fn despawns_and_spawns_pass_between_the_chunks_of_a_large_value() {
    let (mut scene, watcher, book) = narrow_scene();
    let victim = scene.spawn(Position(0));
    scene.run(5);
    scene.put(book, scroll("a"));
    scene.run(20);

    scene.despawn(victim);
    let newcomer = scene.spawn(Position(1));
    scene.put(book, Position(2));
    scene.run(20);

    assert!(!scene.has(watcher, victim) && scene.has(watcher, newcomer));
    assert_eq!(
        (scene.position(watcher, book), scene.label(watcher, book)),
        (Some(2), Some("blank"))
    );
    scene.run(200);
    scene.assert_agreed();
}

#[test]
fn an_entity_appears_only_with_the_whole_of_its_large_value() {
    let (mut scene, watcher, _) = narrow_scene();
    let tome = scene.spawn((Position(0), scroll("a")));

    scene.run(60);
    assert!(!scene.has(watcher, tome));
    assert!(scene.run_until(200, |game| game.owner(watcher).world().is_alive(tome)));

    scene.assert_agreed();
}

#[test]
fn a_large_value_does_not_reach_the_next_occupant_of_its_slot() {
    for heir_label in [label("small"), scroll("b")] {
        let (mut scene, watcher, book) = narrow_scene();
        let slot = scene.authority().handle(book);
        scene.put(book, scroll("a"));
        scene.run(20);
        scene.despawn(book);
        scene.tick();
        let heir = scene.spawn(heir_label.clone());

        for _ in 0..400 {
            scene.tick();
            assert!(scene.label(watcher, heir).is_none_or(|text| text == heir_label.0));
        }

        assert_eq!(scene.authority().handle(heir), slot);
        scene.assert_agreed();
    }
}

#[test]
fn a_large_value_does_not_replace_the_small_one_that_overtook_it() {
    let (mut scene, watcher, book) = narrow_scene();
    scene.put(book, scroll("a"));
    scene.run(20);

    scene.put(book, label("short"));
    scene.run(10);

    for _ in 0..200 {
        assert!(scene.label(watcher, book) == Some("short"));
        scene.tick();
    }
}

#[test]
fn a_large_value_that_keeps_changing_still_arrives() {
    let (mut scene, watcher, book) = narrow_scene();
    let mut seen: Vec<u8> = Vec::new();

    for letter in (b'a'..=b'z').cycle().take(120) {
        scene.put(book, label(&char::from(letter).to_string().repeat(20_000)));
        scene.tick();
        seen.extend(scene.label(watcher, book).map(|text| text.as_bytes()[1]));
    }
    scene.run(60);

    seen.dedup();
    assert!(seen.len() > 5, "{seen:?}");
    scene.assert_agreed();
}

#[test]
fn an_entity_born_with_a_large_value_that_has_since_shrunk_never_lacks_it() {
    let mut scene = Scene::new();
    let (late, watcher) = (scene.player(), scene.watcher());
    scene.give_late(late, 98, Controls::default());
    scene.run_to(99);
    let book = scene.spawn(scroll("a"));
    scene.plan(101, Deed::Name(book, label("short")));
    scene.run_to(103);

    scene.lose(watcher, Direction::Down, true);
    scene.release_inputs(late);
    scene.run(3);
    assert_eq!(scene.has(watcher, book), scene.label(watcher, book).is_some());

    scene.lose(watcher, Direction::Down, false);
    scene.tick();
    scene.assert_agreed();
}
