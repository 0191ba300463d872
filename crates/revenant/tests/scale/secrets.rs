//! An Owner learns nothing of an entity that it may not see. Most tests play a match twice with
//! different secrets, and compare every byte that the Owner is sent.

use revenant::{Change, ChildOf, Entity, Hidden, InRooms, Room, Settings, Viewpoint, Why};
use revenant_sim::{Direction, Player, Rng, Sent};

use crate::game::*;

/// What an Owner is sent while `script` runs, with a horizon that trails or one that does not.
fn overheard(settings: Settings, late: bool, script: impl Fn(&mut Play, Player)) -> Vec<Sent> {
    let mut play = start(settings.grid(grid(100.0, 0.0)));
    let player = if late { join_late(&mut play) } else { play.join(link(40)) };
    let id = play.id(player);
    play.authority_mut().set_viewpoint(id, Viewpoint::Point([0.0; 2])).unwrap();
    record(&play, player);
    script(&mut play, player);
    play.run(30);
    recorded(&play, player)
}

#[track_caller]
fn assert_kept(settings: Settings, script: impl Fn(&mut Play, Player, u8)) {
    for late in [false, true] {
        let [one, other] = [1, 2].map(|secret| {
            overheard(settings.clone(), late, |play, player| script(play, player, secret))
        });
        assert!(one == other, "the secret changed what was sent (late inputs: {late})");
    }
}

fn write_secret(play: &mut Play, entity: Entity, secret: u8) {
    let values = (Position([f32::from(secret); 2]), Health(secret.into()));
    world(play).insert(entity, values).unwrap();
}

type Veil = fn(&mut Play, Player, Entity);

const VEILS: [Veil; 5] = [
    |play, _, entity| world(play).insert(entity, Hidden).unwrap(),
    |play, _, entity| world(play).insert(entity, InRooms(vec![Room(7)])).unwrap(),
    |play, _, entity| {
        let chest = spawn(play, Hidden);
        world(play).set_parent(entity, chest).unwrap();
    },
    |play, _, entity| world(play).get_mut::<Position>(entity).unwrap().0[0] += 500.0,
    |play, player, entity| {
        let id = play.id(player);
        play.authority_mut().hide(id, entity).unwrap();
    },
];

#[test]
fn a_secret_in_plain_view_does_change_the_bytes() {
    let [one, other] = [1, 2].map(|secret| {
        overheard(Settings::default(), false, |play, _| {
            let entity = spawn(play, ());
            write_secret(play, entity, secret);
        })
    });
    assert!(one != other);
}

#[test]
fn the_whole_life_of_a_hidden_entity_sends_not_a_byte() {
    for veil in VEILS {
        let busy = overheard(Settings::default(), true, |play, player| {
            let entity = spawn(play, (Position([0.0; 2]), Health(1), Label("x".repeat(2000))));
            veil(play, player, entity);
            world(play).insert(entity, Beacon(entity)).unwrap();
            play.run(20);
            world(play).insert(entity, (Health(2), Restless, Label("y".repeat(2000)))).unwrap();
            play.run(20);
            world(play).remove::<Health>(entity);
            play.run(20);
            world(play).despawn(entity);
        });
        assert!(busy == overheard(Settings::default(), true, |play, _| play.run(60)));
    }
}

#[test]
fn values_from_the_frame_in_which_an_entity_is_hidden_are_not_sent() {
    for veil in VEILS {
        assert_kept(Settings::default(), |play, player, secret| {
            let entity = spawn(play, (Position([0.0; 2]), Health(0)));
            let child = spawn(play, (ChildOf(entity), Health(0)));
            play.run(20);
            assert!(has(play, player, entity) && has(play, player, child));
            write_secret(play, entity, secret);
            write_secret(play, child, secret);
            veil(play, player, entity);
        });
    }
}

#[test]
fn an_entity_that_dies_as_it_is_hidden_keeps_its_death_and_last_values() {
    for veil in VEILS {
        assert_kept(Settings::default(), |play, player, secret| {
            let entity = spawn(play, (Position([0.0; 2]), Health(0)));
            play.run(20);
            write_secret(play, entity, secret);
            veil(play, player, entity);
            world(play).despawn(entity);
            play.run(30);
            assert!(play.take_changes(player).contains(&Change::Vanished(entity, Why::OutOfView)));
        });
    }
}

#[test]
fn values_from_before_an_entity_is_revealed_are_not_sent() {
    for (phase, hidden_ticks) in [(0, 1), (1, 1), (2, 1), (0, 3), (0, 20)] {
        assert_kept(Settings::default().send_rate(20), |play, player, secret| {
            play.run(phase);
            let entity = spawn(play, Hidden);
            write_secret(play, entity, secret);
            play.run(hidden_ticks);
            write_secret(play, entity, 0);
            world(play).remove::<Hidden>(entity);
            play.run(30);
            assert!(has(play, player, entity));
        });
    }
}

#[test]
fn references_and_events_do_not_name_a_hidden_entity() {
    assert_kept(Settings::default(), |play, player, secret| {
        let hidden = [(); 3].map(|()| spawn(play, Hidden))[usize::from(secret)];
        let ship = spawn_ship(play, player);
        let echo = spawn(play, Beacon(hidden));
        for holder in [ship, echo] {
            world(play).insert(holder, Target(hidden)).unwrap();
        }
        play.run(30);
        for holder in [ship, echo] {
            assert_eq!(value(play, player, holder), Some(Target(Entity::NONE)));
        }
        let pings: Vec<Ping> = play.owner(player).events().map(|report| report.event).collect();
        assert_eq!(pings, [Ping(Entity::NONE)]);
    });
}

#[test]
fn a_reference_follows_its_target_in_and_out_of_view() {
    let mut play = start(Settings::default());
    let [trusted, other] = [(); 2].map(|()| play.join(link(40)));
    let target = spawn(&mut play, Hidden);
    let holder = spawn(&mut play, Target(target));
    let read = |play: &mut Play| {
        play.run(20);
        [trusted, other].map(|player| value::<Target>(play, player, holder).unwrap().0)
    };
    assert_eq!(read(&mut play), [Entity::NONE; 2]);

    let id = play.id(trusted);
    play.authority_mut().show(id, target).unwrap();
    assert_eq!(read(&mut play), [target, Entity::NONE]);
    play.authority_mut().reset_visibility(id, target).unwrap();
    assert_eq!(read(&mut play), [Entity::NONE; 2]);
}

#[test]
fn references_that_move_between_targets_still_follow_them() {
    let (mut play, mut rng) = (start(Settings::default()), Rng::new(1));
    play.join(link(20));
    let entities = [(); 12].map(|()| spawn(&mut play, ()));
    let (targets, holders) = entities.split_at(3);
    for _ in 0..200 {
        let (target, holder) = (targets[rng.index(3)], holders[rng.index(holders.len())]);
        match rng.below(4) {
            0 => world(&mut play).toggle::<Hidden>(target, rng.chance(0.5)).unwrap(),
            1 => drop(world(&mut play).remove::<Target>(holder)),
            _ => world(&mut play).insert(holder, Target(target)).unwrap(),
        }
        play.run(5);
        assert_eq!(play.disagreement(), None);
    }
}

/// Has the Authority throw a switch on a guess that a late input then proves wrong.
fn mispredict(play: &mut Play, player: Player, entity: Entity, hides: bool) {
    let (frame, unless) = (play.owner(player).present().number() + 12, play.id(player));
    world(play).insert(entity, Switch { frame, unless, hides }).unwrap();
    assert!(play.run_until(30, |play| play.owner(player).present().number() == frame));
    play.set_input(player, 1);
    let is_thrown = |play: &Play| play.authority().world().has::<Hidden>(entity) == hides;
    assert!(play.run_until(30, is_thrown));
    assert!(play.run_until(30, |play| !is_thrown(play)));
    play.run(30);
}

#[test]
fn a_reveal_that_is_rolled_back_shows_nothing() {
    let mut play = start(Settings::default());
    let player = join_late(&mut play);
    let entity = spawn(&mut play, (Health(1), Hidden));
    play.run(20);
    let before = play.network().traffic(play.link(player), Direction::Down);

    mispredict(&mut play, player, entity, false);

    let after = play.network().traffic(play.link(player), Direction::Down);
    assert_eq!((play.take_changes(player), after.stream_bytes), (vec![], before.stream_bytes));
}

#[test]
fn a_hide_that_is_rolled_back_shows_the_entity_again() {
    let mut play = start(Settings::default());
    let player = join_late(&mut play);
    let entity = spawn(&mut play, Health(1));
    play.run(20);

    mispredict(&mut play, player, entity, true);

    assert_eq!(value(&play, player, entity), Some(Health(1)));
    assert!(play.owner(player).view().contains(entity));
}
