//! A restricted component reaches only those that its entity names, on every path.

use revenant::{
    ControlledBy, Entity, OwnerSettings, PredictedBy, PredictedByAll, Replicated, Room, Settings,
    VisibleTo, World,
};
use revenant_sim::{Match, Player, Rng};

use crate::game::*;

const RED: Room = Room(1);

fn secrets(secret: u8, plan_bytes: usize) -> (Plan, Fuel) {
    (Plan(vec![secret; plan_bytes]), Fuel(secret.into()))
}

fn both(plan: VisibleTo<Plan>, fuel: VisibleTo<Fuel>) -> (VisibleTo<Plan>, VisibleTo<Fuel>) {
    (plan, fuel)
}

fn public() -> (VisibleTo<Plan>, VisibleTo<Fuel>) {
    both(VisibleTo::everyone(), VisibleTo::everyone())
}

fn private() -> (VisibleTo<Plan>, VisibleTo<Fuel>) {
    both(VisibleTo::no_one(), VisibleTo::no_one())
}

#[test]
fn each_kind_of_viewer_gets_the_component_and_no_one_else() {
    let mut play = start();
    let [controller, mate, friend, enemy] = [(); 4].map(|()| play.join(link(40)));
    let (mate_id, friend_id) = (play.id(mate), play.id(friend));
    play.authority_mut().enter_room(mate_id, RED).unwrap();
    let viewers = VisibleTo::<Fuel>::no_one().controller().room(RED).owner(friend_id).spectators();
    let controlled = ControlledBy(play.id(controller));
    let truck = spawn(&mut play, (controlled, secrets(5, 3), viewers));
    let spectator = play.join_with(OwnerSettings::default().spectator(true), link(40));
    let players = [controller, mate, friend, spectator, enemy];

    assert_eq!(
        players.map(|player| held::<Fuel>(&play, player, truck).is_some()),
        [true, true, true, true, false]
    );
    assert_eq!(
        players.map(|player| held::<Plan>(&play, player, truck).is_some()),
        [true, false, false, false, false]
    );
    assert!(play.authority().is_component_visible::<Fuel>(mate_id, truck));

    play.authority_mut().leave_room(mate_id, RED).unwrap();
    play.run(20);
    assert_eq!(held::<Fuel>(&play, mate, truck), None);
    assert!(!play.authority().is_component_visible::<Fuel>(mate_id, truck));
    assert_eq!(play.disagreement(), None);
}

/// Plays a script with two secrets, on each path, and compares all that the player is sent.
#[track_caller]
fn assert_kept(script: impl Fn(&mut Play, Entity, u8, usize)) {
    for (is_late, is_predicted, plan_bytes) in
        (0..8).map(|case| (case & 1 > 0, case & 2 > 0, if case & 4 > 0 { 2000 } else { 3 }))
    {
        let [one, other] = [1, 2].map(|secret| {
            let mut play = Match::new(Depot, Settings::default().compact(is_late), 1);
            let player = if is_late { join_late(&mut play) } else { play.join(link(40)) };
            overhear(&mut play, player, |play| {
                let entity = spawn(play, Position([0.0; 3]));
                if is_predicted {
                    world(play).insert(entity, PredictedByAll).unwrap();
                }
                script(play, entity, secret, plan_bytes);
                play.run(40);
            })
        });
        assert!(one == other, "late: {is_late}, predicted: {is_predicted}, {plan_bytes} bytes");
    }
}

#[test]
#[should_panic(expected = "late: false")]
fn a_secret_in_plain_view_does_change_the_bytes() {
    assert_kept(|play, entity, secret, bytes| {
        world(play).insert(entity, (secrets(secret, bytes), public())).unwrap()
    });
}

#[test]
fn neither_a_hidden_value_nor_the_time_of_its_changes_is_sent() {
    assert_kept(|play, entity, secret, bytes| {
        for tick in 0..60 {
            if tick % (secret + 1) == 0 {
                world(play).insert(entity, secrets(tick + secret, bytes)).unwrap();
            }
            play.tick();
        }
        world(play).despawn(entity);
    });
}

#[test]
fn a_value_from_the_frame_in_which_it_is_hidden_is_not_sent() {
    assert_kept(|play, entity, secret, bytes| {
        world(play).insert(entity, (secrets(0, bytes), public())).unwrap();
        play.run(30);
        world(play).insert(entity, (secrets(secret, bytes), private())).unwrap();
    });
}

#[test]
fn a_value_from_before_a_reveal_is_not_sent_even_if_the_entity_was_born_with_it() {
    for wait in [1, 30] {
        assert_kept(|play, entity, secret, bytes| {
            world(play).insert(entity, secrets(secret, bytes)).unwrap();
            play.run(wait);
            world(play).insert(entity, (secrets(0, bytes), public())).unwrap();
        });
    }
}

fn flip(play: &mut Play, rng: &mut Rng, entity: Entity, players: &[Player]) {
    let id = play.id(players[rng.below(players.len() as u64) as usize]);
    let world = world(play);
    match rng.below(7) {
        0 => world.insert(entity, public()).unwrap(),
        1 => world.insert(entity, private()).unwrap(),
        2 => world
            .insert(
                entity,
                both(VisibleTo::no_one().owner(id), VisibleTo::no_one().owner(id).controller()),
            )
            .unwrap(),
        3 => world.insert(entity, ControlledBy(id)).unwrap(),
        4 => world.insert(entity, PredictedBy(vec![id])).unwrap(),
        5 => world.remove_bundle::<(Plan, Fuel, ControlledBy)>(entity),
        _ => {
            let mut plan = vec![0; [3, 600, 3000][rng.below(3) as usize]];
            plan[1] = rng.below(200) as u8;
            world.insert(entity, (Plan(plan), Fuel(rng.below(1000) as i32))).unwrap();
        }
    }
}

#[test]
fn worlds_agree_after_sight_comes_and_goes_on_a_bad_link() {
    for seed in 0..12 {
        let mut play =
            Match::new(Depot, Settings::default().send_rate(60 / (1 + seed as u32 % 3)), seed);
        let players = [play.join(bad_link()), play.join(bad_link()), join_late(&mut play)];
        let entities = world(&mut play).spawn_batch((0..4).map(|_| secrets(1, 3))).unwrap();
        let mut rng = Rng::new(seed);
        for _ in 0..4 {
            for _ in 0..150 {
                let entity = entities[rng.below(4) as usize];
                flip(&mut play, &mut rng, entity, &players);
                for (_, mut fuel) in world(&mut play).query::<&mut Fuel>() {
                    fuel.0 += 3;
                }
                play.tick();
            }
            play.run(120);
            assert_eq!(play.disagreement(), None, "seed {seed}");
        }
        for player in players {
            assert_eq!(play.take_errors(player), []);
            assert_eq!(play.owner(player).stats().groups_refused, 0);
        }
    }
}

#[test]
fn the_next_owner_of_a_seat_inherits_no_sight() {
    let mut play = start();
    let first = play.join(link(40));
    let id = play.id(first);
    let safe = spawn(&mut play, (Fuel(1), VisibleTo::<Fuel>::no_one().owner(id)));
    play.run(20);
    play.leave(first);
    play.run(20);

    let second = play.join(link(40));

    assert_eq!(play.id(second).seat(), id.seat());
    assert_eq!(held::<Fuel>(&play, second, safe), None);
}

#[test]
fn viewers_of_a_component_that_is_not_restricted_are_refused_with_the_cure() {
    let mut world = World::new();
    world.component::<Fuel>().add::<Replicated>().unwrap();
    let secret = (Fuel(1), VisibleTo::<Fuel>::no_one());
    let cure = format!("`world.restrict::<{}>()`", std::any::type_name::<Fuel>());

    assert!(world.spawn(secret.clone()).unwrap_err().to_string().contains(&cure));
    world.component::<VisibleTo<Fuel>>();
    assert!(world.spawn(secret.clone()).unwrap_err().to_string().contains(&cure));
    world.restrict::<Fuel>().unwrap();
    assert!(world.spawn(secret).is_ok());
}
