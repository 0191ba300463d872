//! Interest by distance, at its edges.

use revenant::{Authority, Change, Component, Grid, OwnerSettings, Settings, Viewpoint, Why};
use revenant_sim::Player;

use crate::game::*;

fn look_from(play: &mut Play, player: Player, point: [f32; 2]) {
    let id = play.id(player);
    play.authority_mut().set_viewpoint(id, Viewpoint::Point(point)).unwrap();
}

#[test]
fn an_entity_at_the_edge_does_not_flicker() {
    let mut play = start(Settings::default().grid(grid(10.0, 2.0)));
    let player = play.join(link(20));
    spawn_ship(&mut play, player);
    let entity = spawn(&mut play, Position([11.0, 0.0]));
    let mut visit = |path: &[f32]| {
        for &x in path {
            world(&mut play).insert(entity, Position([x, 0.0])).unwrap();
            play.run(15);
        }
        changes_of(&mut play, player, entity)
    };

    assert_eq!(visit(&[11.0, 10.1]), []);
    assert_eq!(visit(&[10.0, 11.9, 9.0, 12.0]), [Change::Appeared(entity)]);
    let gone = [Change::Vanished(entity, Why::OutOfView), Change::Released(entity)];
    assert_eq!(visit(&[12.1, 10.1]), gone);
}

#[test]
fn the_radius_is_the_same_in_every_direction_and_place() {
    let mut play = start(Settings::default().grid(grid(8.0, 0.0)));
    let player = play.join(link(0));
    for [x, y] in [[0.0, 0.0], [-8.0, 8.0], [-4000.0, 16.0], [1e6, -1e6]] {
        look_from(&mut play, player, [x, y]);
        for (distance, seen) in [(8.0, true), (8.25, false)] {
            let around = [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]
                .map(|[dx, dy]| spawn(&mut play, Position([x + dx * distance, y + dy * distance])));
            play.run(3);
            assert_eq!(around.map(|entity| has(&play, player, entity)), [seen; 4], "at {x}, {y}");
        }
    }
}

#[test]
fn a_position_that_is_no_number_is_near_no_one() {
    let mut play = start(Settings::default().grid(grid(8.0, 1.0)));
    let player = play.join(link(0));
    look_from(&mut play, player, [0.0; 2]);
    let entities =
        [f32::NAN, f32::INFINITY, f32::MIN].map(|x| (spawn(&mut play, Position([0.0; 2])), x));
    play.run(3);
    assert!(entities.iter().all(|&(entity, _)| has(&play, player, entity)));

    for (entity, x) in entities {
        world(&mut play).insert(entity, Position([x; 2])).unwrap();
    }
    play.run(3);
    assert!(entities.iter().all(|&(entity, _)| !has(&play, player, entity)));
}

#[test]
fn a_seat_that_changes_hands_between_two_sends_looks_afresh() {
    let mut play = start(Settings::default().send_rate(2).grid(grid(10.0, 5.0)));
    let watcher = OwnerSettings::default().spectator(true);
    let first = play.join_with(watcher.clone(), link(0));
    let [near, edge] = [1.0, 9.0].map(|x| spawn(&mut play, Position([x, 0.0])));
    look_from(&mut play, first, [0.0; 2]);
    assert!(play.run_until(2 * SECOND, |play| has(play, first, edge)));

    let seat = play.id(first).seat();
    play.leave(first);
    play.tick();
    play.add(watcher, link(0));
    play.run(3);
    let second = play.authority().owners().next().unwrap();
    play.authority_mut().set_viewpoint(second, Viewpoint::Point([-3.0, 0.0])).unwrap();
    play.run(SECOND);

    assert_eq!(second.seat(), seat);
    assert_eq!(
        [near, edge].map(|entity| play.authority().is_visible(second, entity)),
        [true, false]
    );
}

#[test]
fn a_grid_over_an_unregistered_component_is_refused() {
    #[derive(Component, Clone)]
    struct Elsewhere([f32; 2]);

    let settings = Settings::default().grid(Grid::new(5.0, |place: &Elsewhere| place.0));
    let error = Authority::new(Field, settings).unwrap_err();
    assert!(error.to_string().contains("Elsewhere"), "{error}");
}
