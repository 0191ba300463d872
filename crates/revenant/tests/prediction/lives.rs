//! Predicted births and deaths, and what the user is told of them.

use std::collections::BTreeMap;

use revenant::{
    Change::{Appeared, Released, Revived, Vanished},
    ChildOf, Layout, OwnerSettings, Settings,
    Why::{Despawned, Mispredicted},
};
use revenant_sim::{Direction, Match, Rng};

use crate::{game::*, rig::*};

#[test]
fn a_revived_entity_keeps_its_id_and_its_sprite() {
    let (mut game, player, ship) = alone(150);
    game.owner_mut(player).world_mut().insert(ship, Sprite(7)).unwrap();
    game.insert(ship, Jammed);

    game.set_input(player, Controls::scuttle());
    game.tick();
    assert!(!game.owner(player).world().is_alive(ship));
    game.run(60);

    assert_eq!(game.take_changes(player), [Vanished(ship, Despawned), Revived(ship)]);
    assert_eq!(game.owner(player).world().get(ship), Some(&Sprite(7)));
    assert_eq!(game.disagreement(), None);
}

#[test]
fn a_sprite_can_be_read_in_the_update_that_releases_its_entity() {
    let (mut game, player, ship) = alone(150);
    game.owner_mut(player).world_mut().insert(ship, Sprite(7)).unwrap();
    game.set_input(player, Controls::scuttle());

    assert!(game.run_until(60, |game| game.owner(player).changes().any(|c| c == Released(ship))));
    assert_eq!(game.owner(player).world().get(ship), Some(&Sprite(7)));
    game.tick();
    assert_eq!(game.owner(player).world().get::<Sprite>(ship), None);
    assert_eq!(game.owner(player).stats().corrections, 0);
}

#[test]
fn an_echo_that_is_dead_by_the_time_it_appears_can_be_given_a_sprite() {
    let mut game = new_game(Settings::default());
    let player = game.join_with(OwnerSettings::default().interpolation_margin(6.0), link(100));
    let dies = Dies(game.authority().present().number() + 3);
    let spark = game.spawn((Position::default(), dies));
    assert!(game.run_until(30, |game| game.owner(player).changes().any(|c| c == Appeared(spark))));

    let world = game.owner_mut(player).world_mut();
    assert!(!world.is_alive(spark) && world.insert(spark, (Sprite(7), Age(0))).is_err());
    world.insert(spark, Sprite(7)).unwrap();

    assert!(game.run_until(30, |game| game.owner(player).changes().any(|c| c == Released(spark))));
    assert_eq!(game.owner(player).world().get(spark), Some(&Sprite(7)));
    game.tick();
    let world = game.owner_mut(player).world_mut();
    assert!(!world.has::<Sprite>(spark) && world.insert(spark, Sprite(8)).is_err());
}

#[test]
fn a_bullet_may_die_before_its_birth_is_confirmed() {
    for send_rate in [60, 10] {
        for frames in [0, 1, 5, 10, 20] {
            let mut game = new_game(Settings::default().send_rate(send_rate));
            let player = game.join(link(167));
            game.take_changes(player);
            game.set_input(player, Controls::fire(1, frames));
            game.run(90);

            let changes = game.take_changes(player);
            let life = |&bullet| [Appeared(bullet), Vanished(bullet, Despawned), Released(bullet)];
            assert_eq!(appeared(&changes).len(), usize::from(frames > 0), "{changes:?}");
            assert_eq!(changes, appeared(&changes).iter().flat_map(life).collect::<Vec<_>>());
            assert_eq!(game.owner(player).stats().frames_replayed, 0, "{frames} frames");
            assert_eq!(game.take_errors(player), []);
        }
    }
}

#[test]
fn of_two_volleys_in_one_frame_the_refused_one_is_cancelled_pellet_by_pellet() {
    let mut game = new_game(Settings::default());
    let [keeper, loser] = [(); 2].map(|()| game.join(link(150)));
    game.insert(game.ship(loser), Jammed);
    game.run(60);
    assert_eq!(game.owner(keeper).present(), game.owner(loser).present());
    for player in [keeper, loser] {
        game.take_changes(player);
        game.set_input(player, Controls::fire(8, 200));
    }
    game.tick();
    let [kept, lost] = [keeper, loser].map(|player| appeared(&game.take_changes(player)));
    game.run(60);

    let pellets: Vec<_> = game.authority().world().read::<&Dies>().map(|(id, _)| id).collect();
    assert_eq!((kept.len(), lost.len()), (8, 8));
    assert_eq!(pellets, kept);
    assert_eq!(game.take_changes(keeper), []);
    let changes = game.take_changes(loser);
    assert_eq!(appeared(&changes), kept);
    for pellet in lost {
        assert_eq!(story_of(pellet, &changes), [Vanished(pellet, Mispredicted), Released(pellet)]);
    }
}

#[test]
fn an_id_that_a_replay_gives_to_another_birth_vanishes_and_appears_without_gliding() {
    let (mut game, player, ship) = alone(200);
    game.insert(ship, Jammed);
    game.set_input(player, Controls::fire(1, 200));
    game.run(9);
    game.authority_mut().world_mut().remove::<Jammed>(ship);
    game.set_input(player, Controls::fire(1, 200));
    game.tick();
    let [first, second] = appeared(&game.take_changes(player))[..] else { panic!("two bullets") };

    assert!(game.run_until(30, |game| game.owner(player).stats().corrections > 0));
    let x = x_in(game.owner(player).world(), first);
    assert_near(game.drawn_x(player, first).unwrap(), x, 0.5);
    game.run(60);

    let changes = game.take_changes(player);
    assert_eq!(story_of(first, &changes), [Vanished(first, Mispredicted), Appeared(first)]);
    assert_eq!(story_of(second, &changes), [Vanished(second, Mispredicted), Released(second)]);
    assert!(game.authority().world().is_alive(first));
}

#[test]
fn an_id_that_the_authority_gave_to_an_echo_ends_as_that_echo() {
    let mut mistakes = 0;
    // The shot comes before the Echo's birth, before its spawn arrives, or after that.
    for (shot_tick, silent_ticks) in (0..16).flat_map(|tick| [0, 16, 30].map(|gap| (tick, gap))) {
        let case = format!("a shot at tick {shot_tick}, with {silent_ticks} ticks of silence");
        let mut game = new_game(Settings::default());
        let [giver, taker] = [(); 2].map(|()| game.join(link(100)));
        game.take_changes(giver);
        for tick in 0..90 {
            if tick == 6 {
                game.insert(game.ship(giver), Gift(game.id(taker)));
            }
            if tick == shot_tick {
                game.set_input(giver, Controls::fire(1, 30));
            }
            game.network().drop_datagrams(game.link(giver), Direction::Down, tick < silent_ticks);
            game.tick();
        }
        game.run(60);

        assert_eq!(game.disagreement(), None, "{case}");
        let (gift, _) = game.authority().world().read::<&Target>().next().unwrap();
        let story = story_of(gift, &game.take_changes(giver));
        let (last, earlier) = story.split_last().unwrap();
        assert_eq!(*last, Appeared(gift), "{case}: {story:?}");
        let was_mistaken = game.owner(giver).stats().predicted_spawns_kept == 0;
        assert_eq!(was_mistaken, !earlier.is_empty(), "{case}: {story:?}");
        mistakes += u32::from(was_mistaken);
    }
    assert!(mistakes > 0);
}

#[test]
fn a_despawned_tree_reports_each_node_once_and_frees_every_id() {
    // The ids decide whether the parent's despawn or the child's comes first in the batch.
    for order in [[0, 1, 2], [2, 1, 0]] {
        let mut game = new_game(
            Settings::default()
                .layout(Layout::default().outside(2000..=2002).authority(3000..=3999)),
        );
        let player = game.join(link(100));
        let nodes = [(); 3].map(|()| game.spawn(Position::default()));
        let [root, branch, leaf] = order.map(|position| nodes[position]);
        game.insert(branch, ChildOf(root));
        game.insert(leaf, ChildOf(branch));
        game.run(30);
        let glow = game.owner_mut(player).world_mut().spawn_local(ChildOf(leaf)).unwrap();
        game.take_changes(player);

        game.authority_mut().world_mut().despawn(root);
        game.run(200);

        let changes = game.take_changes(player);
        assert_eq!(changes.len(), 6, "{changes:?}");
        for node in nodes {
            assert_eq!(story_of(node, &changes), [Vanished(node, Despawned), Released(node)]);
        }
        assert!(!game.owner(player).world().is_alive(glow));
        assert_eq!(game.authority().stats().slots_in_use, 1, "only the ship's");
        assert!(nodes.iter().all(|_| game.spawn(()).version() == 1));
    }
}

#[test]
fn a_predicted_death_keeps_a_local_child_until_it_is_final() {
    for refused in [true, false] {
        let (mut game, player, ship) = alone(150);
        let glow = game.owner_mut(player).world_mut().spawn_local(ChildOf(ship)).unwrap();
        if refused {
            game.insert(ship, Jammed);
        }
        game.set_input(player, Controls::scuttle());
        game.run(60);

        assert_eq!(game.owner(player).world().is_alive(glow), refused);
    }
}

#[test]
fn every_story_is_well_formed_on_a_bad_link() {
    for seed in 0..8 {
        let mut rng = Rng::new(seed);
        let settings = Settings::default().send_rate([60, 20][rng.index(2)]);
        let mut game = Match::new(Skirmish::default(), settings, seed);
        let bad = link(150).jitter(ms(40)).loss(0.1).burst_loss(0.005, 15);
        let players = [(); 2].map(|()| game.join(bad));
        game.run(60);
        for _ in 0..600 {
            let player = players[rng.index(2)];
            let ship = game.ship(player);
            match rng.below(12) {
                0 => game.insert(ship, Jammed),
                1..4 => drop(game.authority_mut().world_mut().remove::<Jammed>(ship)),
                4..8 => game.set_input(player, Controls::fire(2, rng.below(25) as u8)),
                _ => {}
            }
            game.tick();
        }
        game.run(300);

        assert_eq!(game.disagreement(), None, "seed {seed}");
        for player in players {
            let mut last = BTreeMap::new();
            for change in game.take_changes(player) {
                let follows = matches!(
                    (last.insert(change.entity(), change), change),
                    (None | Some(Vanished(..) | Released(_)), Appeared(_))
                        | (Some(Appeared(_) | Revived(_)), Vanished(..))
                        | (Some(Vanished(..)), Revived(_) | Released(_))
                );
                assert!(follows, "seed {seed}: {change:?}");
            }
            last.retain(|_, change| !matches!(change, Released(_)));
            assert_eq!(last.len(), 2, "seed {seed}: only the ships remain, of {last:?}");
            assert!(game.owner(player).stats().corrections > 0);
        }
    }
}
