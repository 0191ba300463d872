//! The game says who predicts an entity, and changes its mind.

use revenant::{
    Button, Change, ControlledBy, Entity, Grid, Hidden, Layout, OwnerSettings, PredictedBy,
    PredictedByAll, Settings, Viewpoint, Why,
};
use revenant_sim::{Match, Player};

use crate::game::*;

fn press(play: &mut Play, player: Player, controls: Controls) -> Vec<Entity> {
    play.take_changes(player);
    play.set_input(player, controls);
    play.tick();
    play.take_changes(player).into_iter().map(Change::entity).collect()
}

#[test]
fn a_door_opens_in_the_frame_of_the_press_and_a_bystander_is_not_corrected() {
    let mut play = start();
    let [near, far] = [(); 2].map(|()| play.join(link(120)));
    let predictors = PredictedBy(vec![play.id(near)]);
    let door = spawn(&mut play, (Door(false), predictors));
    play.run(30);

    press(&mut play, near, Controls { target: door, toggle: Button::tap(), ..Controls::default() });

    assert_eq!(held(&play, near, door), Some(Door(true)));
    assert_eq!(truth(&play, door), Some(Door(false)));
    play.run(30);
    assert_eq!(held(&play, far, door), Some(Door(true)));
    assert!(!play.owner(far).is_predicted(door));
    assert_eq!([corrections(&play, near), corrections(&play, far)], [0, 0]);
}

#[test]
fn an_entity_passes_between_predictors_on_a_bad_link_without_a_flicker_or_a_correction() {
    for seed in 0..6 {
        let mut play =
            Match::new(Depot, Settings::default().send_rate(60 / (1 + seed as u32 % 3)), seed);
        let players = [(); 3].map(|()| play.join(bad_link()));
        let ids = players.map(|player| play.id(player));
        let door = spawn(&mut play, Door(false));
        for turn in 0..40usize {
            let chosen =
                (0..3).filter(|place| (turn * 5) >> place & 1 == 1).map(|place| ids[place]);
            world(&mut play).set_predictors(door, chosen).unwrap();
            play.run(1 + turn as u64 % 17);
        }
        world(&mut play).set_predictors(door, [ids[1]]).unwrap();
        play.run(90);

        assert_eq!(
            players.map(|player| play.owner(player).is_predicted(door)),
            [false, true, false]
        );
        for player in players {
            assert_eq!(play.take_changes(player), [Change::Appeared(door)]);
            assert_eq!(corrections(&play, player), 0);
        }
        assert_eq!(play.disagreement(), None);
    }
}

#[test]
fn naming_a_predictor_does_not_show_it_a_hidden_entity() {
    let mut play = start();
    let player = play.join(link(40));
    let predictors = PredictedBy(vec![play.id(player)]);
    let door = spawn(&mut play, (Door(false), Hidden, predictors));
    play.run(30);

    assert_eq!(held::<Door>(&play, player, door), None);
}

#[test]
fn things_that_are_let_go_leave_view_like_anyone_elses() {
    let grid = Grid::new_3d(10.0, |position: &Position| position.0);
    let mut play = Match::new(Depot, Settings::default().grid(grid), 1);
    let player = play.join(link(100));
    let id = play.id(player);
    play.authority_mut().set_viewpoint(id, Viewpoint::Point3([0.0; 3])).unwrap();
    let place = Controls { place: Button::tap(), ..Controls::default() };
    let things: Vec<Entity> = (0..200).flat_map(|_| press(&mut play, player, place)).collect();
    play.run(30);
    assert_eq!(play.owner(player).predicted().count(), 200);

    for &thing in &things {
        world(&mut play).insert(thing, PredictedBy::NO_ONE).unwrap();
    }
    play.run(30);
    assert_eq!(
        (play.owner(player).predicted().count(), play.owner(player).world().len()),
        (0, 200)
    );
    assert_eq!(play.take_changes(player), []);

    play.authority_mut().set_viewpoint(id, Viewpoint::Point3([500.0; 3])).unwrap();
    play.run(30);
    assert!(play.owner(player).world().is_empty());
    assert!(play.take_changes(player).contains(&Change::Vanished(things[0], Why::OutOfView)));
    assert_eq!(corrections(&play, player), 0);
}

#[test]
fn a_spawn_that_is_let_go_at_birth_does_not_flicker_when_its_group_overtakes_the_stream() {
    for seed in 0..8 {
        let mut play = Match::new(Depot, Settings::default(), seed);
        let player = play.join(link(120).loss(0.1));
        for _ in 0..20 {
            let appeared = press(
                &mut play,
                player,
                Controls { discard: Button::tap(), ..Controls::default() },
            );
            play.run(60);

            let changes = play.take_changes(player);
            assert_eq!(
                appeared.len() + changes.len(),
                1,
                "seed {seed}: {appeared:?}, then {changes:?}"
            );
        }
        assert_eq!((play.owner(player).predicted().count(), corrections(&play, player)), (0, 0));
    }
}

#[test]
fn a_seat_is_given_again_once_all_that_it_spawned_has_been_let_go() {
    let layout = Layout::default().seats(1);
    let mut play = Match::new(Depot, Settings::default().layout(layout), 1);
    let first = play.join(link(40));
    let left_behind =
        press(&mut play, first, Controls { discard: Button::tap(), ..Controls::default() })[0];
    play.run(30);
    play.leave(first);
    play.run(30);

    let second = play.join(link(40));
    let placed =
        press(&mut play, second, Controls { place: Button::tap(), ..Controls::default() })[0];
    play.run(30);

    assert_eq!(Vec::from_iter(play.owner(second).predicted()), [placed]);
    assert!(play.owner(second).world().is_alive(left_behind));
    assert_eq!((play.disagreement(), corrections(&play, second)), (None, 0));

    world(&mut play).remove::<PredictedBy>(left_behind);
    world(&mut play).insert(left_behind, Hidden).unwrap();
    play.run(30);
    assert!(!play.owner(second).world().is_alive(left_behind), "it is not the new Owner's");
}

#[test]
fn a_controller_predicts_whatever_the_list_says() {
    let mut play = start();
    let player = play.join(link(40));
    let id = play.id(player);
    let cart = spawn(&mut play, (Position([0.0; 3]), ControlledBy(id), PredictedBy::NO_ONE));
    play.run(30);

    assert!(play.owner(player).is_predicted(cart));
}

#[test]
fn a_thousand_resting_things_that_a_player_predicts_add_no_bytes() {
    let [none, many] = [0, 1000].map(|count| {
        let mut play = start();
        let player = play.join(link(100));
        let id = play.id(player);
        let doors = world(&mut play).spawn_batch((0..count).map(|_| Door(false))).unwrap();
        play.between_updates(move |authority| {
            for &door in &doors {
                authority.world_mut().set_predictors(door, [id]).unwrap();
            }
        });
        play.run(200);
        assert_eq!(play.owner(player).predicted().count(), count);
        bytes_in(&mut play, player, 120)
    });

    assert_eq!(many, none);
}

#[test]
fn the_authority_says_who_predicts_an_entity_and_what_each_sees_of_it() {
    let mut play = start();
    let [driver, bystander] = [(); 2].map(|()| play.join(link(40))).map(|player| play.id(player));
    let spectator = play.join_with(OwnerSettings::default().spectator(true), link(40));
    let spectator = play.id(spectator);
    let cart = spawn(&mut play, (Door(false), Fuel(3), ControlledBy(driver)));
    let ball = spawn(&mut play, (Door(false), PredictedByAll));
    play.authority_mut().hide(bystander, ball).unwrap();

    play.run(30);

    let authority = play.authority();
    let owners = [driver, bystander, spectator];
    assert_eq!(owners.map(|owner| authority.is_predicted_by(owner, cart)), [true, false, false]);
    assert_eq!(owners.map(|owner| authority.is_predicted_by(owner, ball)), [true, false, false]);
    let seen = |owner, entity| Vec::from_iter(authority.visible_components(owner, entity));
    assert_eq!(seen(driver, cart), ["ControlledBy", "Door", "Fuel"]);
    assert_eq!(seen(bystander, cart), ["ControlledBy", "Door"]);
    assert!(seen(bystander, ball).is_empty());
}
