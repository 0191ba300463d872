//! What becomes of a prediction when its Owner changes links.

use revenant::{
    Change::{Released, Revived, Vanished},
    EventStatus::{Cancelled, Confirmed, Predicted},
    OwnerSettings, Settings, Status,
    Why::Despawned,
};
use revenant_sim::{Direction, Player, Rng};

use crate::{game::*, rig::*};

/// A match whose horizon trails by about twenty frames, and an Owner on a fast link.
fn behind_a_laggard() -> (Game, Player) {
    let mut game = new_game(Settings::default().window(ms(500)));
    let player = game.join(link(20));
    game.join_with(OwnerSettings::default().input_margin(-20.0), link(400));
    game.run(120);
    assert!(game.authority().stats().horizon_lag_frames >= 15);
    (game, player)
}

#[test]
fn an_owner_reconnects_while_the_horizon_trails_however_much_it_predicts() {
    for bytes in [0, 5000, 30_000] {
        let ((mut game, player), mut rng) = (behind_a_laggard(), Rng::new(1));
        let ship = game.ship(player);
        game.insert(ship, Cargo((0..bytes).map(|_| rng.next_u64() as u8).collect()));
        game.run(60);

        game.reconnect(player, link(20));
        game.run(90);

        assert_eq!(game.take_errors(player), [], "{bytes} bytes");
        let owner = game.owner(player);
        assert!(owner.status() == Status::Playing && owner.is_predicted(ship), "{bytes} bytes");
        assert_eq!(owner.stats().datagrams_refused, 0, "{bytes} bytes");
    }
}

#[test]
fn an_event_that_commits_after_a_reconnection_is_settled_once() {
    for (arrives, verdict) in [(true, Confirmed), (false, Cancelled)] {
        let (mut game, player) = behind_a_laggard();
        game.network().drop_datagrams(game.link(player), Direction::Up, !arrives);
        game.set_input(player, Controls::fire(0, 0));
        let mut reports = game.run_for_events::<Shot>(player, 3);

        game.reconnect(player, link(20));
        reports.extend(game.run_for_events::<Shot>(player, 90));

        let statuses: Vec<_> = reports.iter().map(|report| (report.status, report.first)).collect();
        assert_eq!(statuses, [(Predicted, true), (verdict, false)]);
    }
}

#[test]
fn a_death_predicted_on_a_failing_link_is_settled_by_the_next() {
    for arrives in [false, true] {
        let (mut game, player, ship) = alone(100);
        game.owner_mut(player).world_mut().insert(ship, Sprite(7)).unwrap();
        game.network().drop_datagrams(game.link(player), Direction::Up, !arrives);
        game.network().drop_datagrams(game.link(player), Direction::Down, true);
        game.set_input(player, Controls::scuttle());
        game.run(10);

        game.reconnect(player, link(100));
        game.run(90);

        let end = if arrives { Released(ship) } else { Revived(ship) };
        assert_eq!(game.take_changes(player), [Vanished(ship, Despawned), end]);
        assert_eq!(game.owner(player).world().get(ship), (!arrives).then_some(&Sprite(7)));
        assert_eq!(game.disagreement(), None);
    }
}
