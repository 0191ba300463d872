//! A small game on the public API, tested as a user would test theirs.

mod game;

use std::time::Duration;

use game::{Act, Chat, Inventory, LAST_CROSSING, Loot, Plan, Position, River, Team, room_of};
use revenant::{Delivery, Entity, Settings};
use revenant_sim::{Conditions, Match, Player};

/// The first and the third player are on one team.
fn start() -> (Match<River>, [Player; 3]) {
    let mut game = Match::new(River, Settings::default().check_determinism(true), 1);
    game::set_up(game.authority_mut().world_mut()).unwrap();
    game.between_updates(|authority| game::serve(authority).unwrap());
    let link = Conditions::default().rtt(Duration::from_millis(100)).loss(0.03);
    let players = [(); 3].map(|()| game.join(link));
    (game, players)
}

fn carried(game: &Match<River>, player: Player) -> Vec<Entity> {
    game.owner(player).world().read::<&Inventory>().flat_map(|(_, held)| held.0.clone()).collect()
}

#[test]
fn a_rider_steps_off_a_moving_platform_without_a_correction() {
    let (mut game, [rider, ..]) = start();
    let body = game.owner(rider).world().controlled_by(game.id(rider)).next().unwrap();
    let at = |game: &Match<River>| game.owner(rider).world().get::<Position>(body).unwrap().0;
    let (boarded, corrections) = (at(&game), game.owner(rider).stats().corrections);

    game.run(100);
    assert_ne!(at(&game), boarded, "the ferry carries it");
    game.set_input(rider, 3);
    game.run(120);
    game.set_input(rider, 0);
    game.run(LAST_CROSSING);

    assert!(at(&game) > 4.0);
    assert_eq!(game.owner(rider).stats().corrections, corrections);
    assert_eq!(game.disagreement(), None);
}

#[test]
fn loot_that_two_take_at_once_goes_to_one_and_is_banked_once() {
    let (mut game, [first, second, _]) = start();
    let loot = game.authority_mut().world_mut().spawn(Loot).unwrap();
    game.run(30);

    for player in [first, second] {
        game.owner_mut(player).command(&Act::Take(loot)).unwrap();
    }
    game.run(2);
    assert_eq!([first, second].map(|player| carried(&game, player)), [[loot], [loot]]);
    game.run(60);
    assert_eq!([first, second].map(|player| carried(&game, player)).concat(), [loot]);

    for player in [first, second] {
        game.owner_mut(player).command(&Act::Bank(loot)).unwrap();
    }
    game.run(LAST_CROSSING);
    let teams = game.owner(second).world().constructs::<Team>();
    assert_eq!(teams.map(|(_, team)| team.score).sum::<u32>(), 1);
    assert_eq!(game.disagreement(), None);
}

#[test]
fn a_team_sees_only_its_own_plan() {
    let (game, players) = start();
    for player in players {
        let plans = game.owner(player).world().read::<&Plan>();
        assert_eq!(Vec::from_iter(plans.map(|(_, plan)| plan.0)), [room_of(game.id(player))]);
    }
}

#[test]
fn team_chat_reaches_only_the_team() {
    let (mut game, players @ [speaker, _, ally]) = start();
    game.owner_mut(speaker).send(&Chat("now".into()), Delivery::Reliable).unwrap();

    let mut heard = Vec::new();
    for _ in 0..60 {
        game.tick();
        for player in players {
            heard.extend(game.owner(player).messages().map(|Chat(text)| (player, text)));
        }
    }
    heard.sort();
    assert_eq!(heard, [(speaker, "now".into()), (ally, "now".into())]);
}
