//! Predicted entities that are too large for one datagram.

use revenant::Settings;
use revenant_sim::{Conditions, Direction, Rng, Traffic};

use crate::{game::*, rig::*};

const TICKS: u64 = 240;

/// Gives a ship cargo, shoves it once, and returns the traffic while that is corrected.
fn correct_a_ship_with_cargo(bytes: usize, conditions: Conditions) -> Traffic {
    let mut game = new_game(Settings::default());
    let player = game.join(conditions);
    let (ship, mut rng) = (game.ship(player), Rng::new(1));
    game.insert(ship, Cargo((0..bytes).map(|_| rng.next_u64() as u8).collect()));
    game.run(120);
    game.take_corrections(player);
    let before = game.network().traffic(game.link(player), Direction::Down);

    game.shove(ship, 3.0);
    game.run(TICKS);

    let corrections = game.take_corrections(player);
    let named: Vec<_> = corrections.iter().map(|c| &c.difference.component[..]).collect();
    assert_eq!(named, ["Position"]);
    assert_eq!(x_in(game.owner(player).world(), ship), 3.0);
    assert_eq!(game.take_errors(player), []);
    let mut traffic = game.network().traffic(game.link(player), Direction::Down);
    traffic.datagrams -= before.datagrams;
    traffic.stream_bytes -= before.stream_bytes;
    traffic
}

#[test]
fn a_group_that_spans_datagrams_is_used_only_when_whole() {
    let traffic = correct_a_ship_with_cargo(5000, link(100).jitter(ms(20)).loss(0.1));
    assert!(traffic.datagrams >= 5 * TICKS, "{traffic:?}");
}

#[test]
fn a_group_of_thirty_datagrams_does_not_wait_for_the_stream() {
    let traffic = correct_a_ship_with_cargo(30_000, link(100));
    assert!(traffic.datagrams >= 25 * TICKS && traffic.stream_bytes == 0, "{traffic:?}");
}

#[test]
fn a_stalled_stream_makes_no_bullet_flicker() {
    let (mut game, player, _) = alone(100);
    game.network().stall_stream(game.link(player), Direction::Down, true);
    game.set_input(player, Controls::fire(3, 200));
    game.run(40);
    game.network().stall_stream(game.link(player), Direction::Down, false);
    game.run(40);

    let changes = game.take_changes(player);
    assert_eq!((appeared(&changes).len(), changes.len()), (3, 3), "{changes:?}");
    assert_eq!(game.take_corrections(player), []);
}

#[test]
fn an_owner_stops_at_its_prediction_limit_and_carries_on_afterwards() {
    let mut game = new_game(Settings::default().prediction_limit(ms(500)));
    let player = game.join(link(100));
    game.network().drop_datagrams(game.link(player), Direction::Down, true);
    game.run(120);
    assert_eq!(game.owner(player).stats().frames_ahead, 30);

    game.network().drop_datagrams(game.link(player), Direction::Down, false);
    game.run(30);
    game.set_input(player, Controls::thrust(1.0));
    game.run(10);
    game.set_input(player, Controls::default());
    game.run(30);
    assert_near(game.true_x(game.ship(player)), 10.0, 1.0);
    assert_eq!(game.disagreement(), None);
}
