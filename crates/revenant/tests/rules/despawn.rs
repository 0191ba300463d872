//! The four phases of a despawn, and the two ways in which a slot could come to be shared.

use revenant::{Change, Entity, Frame, Notice, Phase, Why};
use revenant_sim::{Conditions, Direction, Player};

use crate::{
    scene::{Scene, rtt_ms},
    yard::{Controls, Deed, Position, Team, Velocity, label},
};

struct Story {
    scene: Scene,
    late: Player,
    punctual: Player,
    victim: Entity,
}

/// The victim has died in frame 100 and a newcomer was born in 101. The input for 98 is on its way.
fn story(input_for_98: Controls) -> Story {
    let mut scene = Scene::new();
    let victim = scene.spawn((Position(7), label("victim")));
    scene.plan_unless_vetoed(100, Deed::Despawn(victim));
    scene.plan(101, Deed::Spawn(label("newcomer")));
    scene.authority_mut().watch_phases(true);
    let (late, punctual) = (scene.player(), scene.player());
    scene.give_late(late, 98, input_for_98);
    scene.take_notices();
    for player in [late, punctual] {
        assert_eq!(scene.take_changes(player), [Change::Appeared(victim)]);
    }
    scene.run_to(103);
    Story { scene, late, punctual, victim }
}

fn phases(notices: &[Notice]) -> Vec<Phase> {
    let phase = |notice: &Notice| match notice {
        Notice::Despawn { phase, .. } => Some(*phase),
        _ => None,
    };
    notices.iter().filter_map(phase).collect()
}

#[test]
fn rollback_revives_a_tentative_death_that_no_owner_hears_of() {
    let Story { mut scene, late, punctual, victim } = story(Controls::veto());
    let (slot, newcomer) = (scene.authority().handle(victim), scene.named("newcomer").unwrap());
    let died = Frame::new(100);
    assert!(!scene.truth().is_alive(victim) && slot.is_some());
    assert_eq!(scene.authority().tentative_deaths().collect::<Vec<_>>(), [(died, victim)]);
    assert!(scene.has(late, victim) && scene.has(punctual, victim));

    scene.release_inputs(late);
    scene.run(30);

    let notices = scene.take_notices();
    assert!(notices.contains(&Notice::RolledBack { from: Frame::new(98), to: Frame::new(103) }));
    assert!(notices.contains(&Notice::Revived { entity: victim, died }));
    assert_eq!(phases(&notices), [Phase::Tentative]);
    assert_eq!((scene.authority().handle(victim), scene.true_position(victim)), (slot, Some(7)));
    assert_ne!(scene.authority().handle(newcomer).unwrap(), slot.unwrap());
    for player in [late, punctual] {
        assert_eq!(scene.take_changes(player), [Change::Appeared(newcomer)]);
    }
    scene.assert_agreed();
}

#[test]
fn a_death_that_stands_is_sent_when_it_commits_and_then_frees_its_slot() {
    let Story { mut scene, late, punctual, victim } = story(Controls::default());
    let slot = scene.authority().handle(victim).unwrap();
    assert!(scene.has(punctual, victim));

    scene.release_inputs(late);
    scene.tick();

    assert_eq!(phases(&scene.take_notices()), [Phase::Tentative, Phase::Committed, Phase::Sent]);
    assert!(!scene.has(late, victim) && !scene.has(punctual, victim));
    assert_eq!(scene.authority().handle(victim), None);

    let heir = scene.spawn(Position(1));
    scene.run(30);

    assert_eq!(scene.authority().handle(heir), Some(slot));
    let mut changes = scene.take_changes(punctual);
    changes.retain(|change| change.entity() == victim);
    assert_eq!(changes, [Change::Vanished(victim, Why::Despawned), Change::Released(victim)]);
    scene.assert_agreed();
}

#[test]
fn a_construct_is_revived_and_destroyed_like_an_entity() {
    let mut scene = Scene::new();
    let team = scene.edit().create(Team(3)).unwrap();
    scene.plan_unless_vetoed(100, Deed::Destroy(team));
    let player = scene.player();

    scene.give_late(player, 98, Controls::veto());
    scene.run_to(103);
    assert_eq!(scene.truth().resolve(team), None);
    scene.release_inputs(player);
    scene.run(20);

    assert_eq!(scene.owner(player).world().resolve(team), Some(&Team(3)));
    assert_eq!(scene.take_changes(player), [Change::Appeared(team.id())]);

    assert!(scene.edit().destroy(team));
    scene.run(20);

    let ending = [Change::Vanished(team.id(), Why::Despawned), Change::Released(team.id())];
    assert_eq!(scene.take_changes(player), ending);
    scene.assert_agreed();
}

/// Two datagrams for each occupant of one slot. Each arrives in the period that `periods` gives it:
/// before the despawn, between the despawn and the next spawn, or after both.
fn reuse_a_slot(periods: [u32; 4], reversed: bool) {
    let mut scene = Scene::new();
    let old = scene.spawn((Position(1000), Velocity(1), label("old")));
    let watcher = scene.watcher();
    let slot = scene.authority().handle(old).unwrap();
    let mut datagrams = Vec::new();
    for text in ["old 1", "old 2"] {
        scene.put(old, label(text));
        datagrams.push(scene.capture(watcher));
    }
    let old_positions = 1000..=scene.true_position(old).unwrap();
    scene.set_link(watcher, Direction::Down, rtt_ms(400));
    scene.despawn(old);
    scene.tick();
    scene.set_link(watcher, Direction::Down, rtt_ms(800));
    let new = scene.spawn((Position(-1), label("new")));
    scene.tick();
    assert_eq!(scene.authority().handle(new), Some(slot));
    for (position, text) in [(-2, "new 1"), (-3, "new 2")] {
        scene.put(new, (Position(position), label(text)));
        datagrams.push(scene.capture(watcher));
    }

    let mut order = [0, 1, 2, 3];
    if reversed {
        order.reverse();
    }
    for (period, alive) in (0..).zip([[true, false], [false, false], [false, true]]) {
        let is_now = |game: &revenant_sim::Match<_>| {
            [old, new].map(|entity| game.owner(watcher).world().is_alive(entity)) == alive
        };
        assert!(scene.run_until(30, is_now), "{periods:?}");
        for number in order.into_iter().filter(|&number| periods[number] == period) {
            scene.deliver(watcher, &datagrams[number]);
            scene.tick();
            assert!(is_now(&scene), "{periods:?}");
            let position = scene.position(watcher, old);
            assert!(position.is_none_or(|at| old_positions.contains(&at)), "{periods:?}");
            assert!(scene.label(watcher, old).is_none_or(|text| text.starts_with("old")));
            assert!(scene.position(watcher, new).is_none_or(|at| (-3..0).contains(&at)));
            assert!(scene.label(watcher, new).is_none_or(|text| text.starts_with("new")));
        }
    }

    // No later datagram has come to put anything right.
    assert_eq!(scene.position(watcher, new), Some(-3), "{periods:?}");
    scene.assert_agreed();
}

#[test]
fn datagrams_for_both_occupants_of_a_slot_may_arrive_on_either_side_of_the_despawn() {
    for choice in 0..3u32.pow(4) {
        let periods = [0, 1, 2, 3].map(|place| choice / 3u32.pow(place) % 3);
        reuse_a_slot(periods, false);
        reuse_a_slot(periods, true);
    }
}

#[test]
fn an_owner_whose_stream_is_full_holds_no_slot() {
    let mut scene = Scene::new();
    let mut occupant = scene.spawn(label(&"x".repeat(400)));
    let (slow, _quick) = (scene.watcher(), scene.watcher());
    let slot = scene.authority().handle(occupant).unwrap();
    scene.set_link(slow, Direction::Down, Conditions::default().stream_room(0));

    for _ in 0..200 {
        scene.despawn(occupant);
        scene.tick();
        occupant = scene.spawn(label(&"x".repeat(400)));
        scene.tick();
        assert_eq!(scene.authority().handle(occupant), Some(slot));
    }

    // All 200 spawns would take 80,000 bytes.
    let backlog = scene.authority().owner_stats(scene.id(slow)).unwrap().backlog_bytes;
    assert!((1..10_000).contains(&backlog), "{backlog}");
    scene.set_link(slow, Direction::Down, Conditions::default());
    scene.run(10);
    scene.assert_agreed();
}
