//! Every correction says why, and takes nothing that it should leave.

use revenant::{Change, Difference, Settings};
use revenant_sim::Direction;

use crate::{game::*, rig::*};

#[test]
fn a_correction_names_the_frame_the_entity_the_field_and_both_values() {
    let (mut game, player, ship) = alone(150);
    let frame = game.authority().present();
    game.shove(ship, 2.5);
    game.run(60);

    let [correction] = &game.take_corrections(player)[..] else { panic!("one correction") };
    let Difference { component, field, first, second, .. } = &correction.difference;
    assert_eq!((correction.difference.frame, correction.difference.entity), (frame, ship));
    assert_eq!([component, field, first, second], ["Position", "x", "0.0", "2.5"]);
    assert!(!correction.input_differed);
    assert_eq!(game.disagreement(), None);
}

#[test]
fn a_correction_names_a_component_that_only_one_side_has() {
    let (mut game, player, ship) = alone(150);
    game.insert(ship, Speed(0.0));
    game.run(60);

    let [correction] = &game.take_corrections(player)[..] else { panic!("one correction") };
    let Difference { component, first, .. } = &correction.difference;
    assert_eq!([component, first], ["Speed", "absent"]);
}

#[test]
fn a_correction_says_when_the_input_had_not_arrived() {
    let (mut game, player, _) = alone(100);
    game.network().drop_next(game.link(player), Direction::Up, 20);
    game.set_input(player, Controls::thrust(1.0));
    game.run(60);

    let corrections = game.take_corrections(player);
    assert!(!corrections.is_empty() && corrections.iter().all(|c| c.input_differed));
    assert_eq!(corrections.len() as u64, game.owner(player).stats().corrections);
}

#[test]
fn a_wrong_birth_is_a_correction_even_if_it_is_dead_by_the_next_snapshot() {
    let mut game = new_game(Settings::default().send_rate(10));
    let player = game.join(link(150));
    game.insert(game.ship(player), Jammed);

    // One shot in each phase of the six frames between snapshots.
    for _ in 0..6 {
        game.take_changes(player);
        game.set_input(player, Controls::fire(1, 1));
        game.run(61);

        let [bullet] = appeared(&game.take_changes(player))[..] else { panic!("one bullet") };
        let named: Vec<_> =
            game.take_corrections(player).iter().map(|c| c.difference.entity).collect();
        assert_eq!(named, [bullet]);
    }
}

#[test]
fn a_death_that_was_not_predicted_is_a_correction() {
    let (mut game, player, ship) = alone(150);
    game.authority_mut().world_mut().despawn(ship);
    game.run(60);

    let [correction] = &game.take_corrections(player)[..] else { panic!("one correction") };
    let Difference { entity, first, second, .. } = &correction.difference;
    assert_eq!((*entity, &first[..], &second[..]), (ship, "alive", "not alive"));
    assert!(matches!(game.take_changes(player)[..], [Change::Vanished(..), Change::Released(_)]));
}

#[test]
fn a_correction_keeps_the_components_that_are_not_sent() {
    let (mut game, player, ship) = alone(150);
    game.owner_mut(player).world_mut().insert(ship, (Age(0), Sprite(7))).unwrap();
    let start = game.owner(player).present();
    game.run(30);
    for _ in 0..30 {
        game.shove(ship, 1.0);
        game.run(2);
    }

    let owner = game.owner(player);
    assert!(owner.stats().corrections > 20);
    assert_eq!(owner.world().get(ship), Some(&Age(owner.present().since(start))));
    assert_eq!(owner.world().get(ship), Some(&Sprite(7)));
}
