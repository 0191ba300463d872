//! An event is Predicted, then Confirmed or Cancelled, and is never reported twice.

use revenant::{
    EventReport,
    EventStatus::{self, Cancelled, Confirmed, Predicted},
    OwnerSettings, Settings,
};

use crate::{game::*, rig::*};

fn statuses<E>(reports: &[EventReport<E>]) -> Vec<(EventStatus, bool)> {
    reports.iter().map(|report| (report.status, report.first)).collect()
}

#[test]
fn an_event_is_predicted_and_confirmed_once_however_often_it_is_replayed() {
    let (mut game, player, ship) = alone(200);
    let mut reports = Vec::new();
    for tick in 0..60 {
        if tick == 20 {
            game.set_input(player, Controls::fire(1, 5));
        }
        game.shove(ship, 1.0);
        reports.extend(game.run_for_events::<Shot>(player, 1));
    }

    assert!(game.owner(player).stats().corrections > 40);
    assert_eq!(statuses(&reports), [(Predicted, true), (Confirmed, false)]);
    assert_eq!((reports[0].frame, reports[0].source), (reports[1].frame, ship));
}

#[test]
fn an_event_that_did_not_happen_is_cancelled() {
    let (mut game, player, ship) = alone(150);
    game.insert(ship, Jammed);
    game.set_input(player, Controls::fire(1, 5));

    let reports = game.run_for_events::<Shot>(player, 60);
    assert_eq!(statuses(&reports), [(Predicted, true), (Cancelled, false)]);
}

#[test]
fn an_event_from_a_late_input_reaches_an_observer_once_and_not_before_its_view() {
    let mut game = new_game(Settings::default());
    let shooter = game.join_with(OwnerSettings::default().input_margin(-3.0), link(100));
    let observer = game.join_with(OwnerSettings::default().interpolation_margin(10.0), link(100));
    game.set_input(shooter, Controls::fire(1, 5));

    let mut reports = Vec::new();
    for _ in 0..60 {
        for report in game.run_for_events::<Shot>(observer, 1) {
            let behind = game.owner(observer).view().time() - report.frame.number() as f64;
            assert!((0.0..1.2).contains(&behind), "{behind}");
            reports.push(report);
        }
    }
    assert!(game.authority().stats().rollbacks > 0);
    assert_eq!(statuses(&reports), [(Confirmed, true)]);
}

#[test]
fn the_event_of_an_entity_born_and_dead_in_one_frame_arrives_once() {
    for send_rate in [60, 10] {
        let mut game = new_game(Settings::default().send_rate(send_rate));
        let [shooter, observer] = [(); 2].map(|()| game.join(link(100)));
        game.take_changes(observer);
        game.set_input(shooter, Controls::fire(1, 0));

        let (mut own, mut observed) = (Vec::new(), Vec::new());
        for _ in 0..90 {
            own.extend(game.run_for_events::<Hit>(shooter, 1));
            observed.extend(game.owner(observer).events::<Hit>());
        }

        assert_eq!(statuses(&own), [(Predicted, true), (Confirmed, false)]);
        assert_eq!(statuses(&observed), [(Confirmed, true)]);
        assert_eq!(game.take_changes(observer), []);
    }
}

#[test]
fn equal_events_in_one_frame_are_told_apart() {
    let (mut game, player, ship) = alone(100);
    let twin = game.spawn((Position::default(), Score(0), revenant::ControlledBy(game.id(player))));
    game.run(30);
    game.set_input(player, Controls::fire(0, 0));

    let reports = game.run_for_events::<Shot>(player, 60);
    for source in [ship, twin] {
        let own: Vec<_> = reports.iter().filter(|r| r.source == source).cloned().collect();
        assert_eq!(statuses(&own), [(Predicted, true), (Confirmed, false)]);
    }
}
