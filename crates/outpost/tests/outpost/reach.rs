//! Loot and gates.

use glam::Vec3;
use outpost::{Controls, Gate, Inventory, Loot, Outpost, Site};
use revenant::{Button, Entity};
use revenant_sim::{Direction, Player};

use crate::field::*;

fn interact(field: &mut Field, player: Player) {
    field.set_input(player, Controls { interact: Button::tap(), ..Controls::default() });
}

/// Runs until a player has predicted one more frame.
fn one_frame(field: &mut Field, player: Player) {
    let present = field.owner(player).present();
    assert!(field.run_until(2, |field| field.owner(player).present() > present));
}

fn coin_at(field: &mut Field, at: Vec3) -> Entity {
    field
        .authority_mut()
        .world_mut()
        .spawn((Loot(Inventory { coins: 1, grenades: 0 }), Site(at)))
        .unwrap()
}

fn carried(field: &Field, player: Player) -> u32 {
    field.owner(player).view().get::<Inventory>(soldier(field, player)).unwrap().coins
}

#[test]
fn a_pickup_and_a_gate_show_in_the_frame_of_the_press_and_correct_no_one() {
    let mut field = open(EMPTY, 1);
    let [taker, bystander] = join(&mut field);
    let (gate, (_, &Site(by_the_gate))) =
        field.authority().world().read::<(&Gate, &Site)>().next().unwrap();
    let at = by_the_gate + Vec3::X * 1.5;
    put(&mut field, taker, at);
    put(&mut field, bystander, at + Vec3::X * 15.0);
    let coin = coin_at(&mut field, at);
    field.run(120);
    let corrections =
        |field: &Field| [taker, bystander].map(|player| field.owner(player).stats().corrections);
    let before = corrections(&field);

    interact(&mut field, taker);
    one_frame(&mut field, taker);
    assert_eq!((field.owner(taker).view().contains(coin), carried(&field, taker)), (false, 1));
    interact(&mut field, taker);
    one_frame(&mut field, taker);
    assert_eq!(field.owner(taker).view().get(gate), Some(Gate { is_open: true }));

    field.run(60);
    let view = field.owner(bystander).view();
    assert_eq!((view.contains(coin), view.get(gate)), (false, Some(Gate { is_open: true })));
    assert_eq!(corrections(&field), before);
}

#[test]
fn contested_loot_goes_to_exactly_one_player() {
    let mut field = open(EMPTY, 2);
    let players: [Player; 3] = join(&mut field);
    for player in players {
        put(&mut field, player, Vec3::splat(80.0).with_y(0.0));
    }
    for round in 1..=40u32 {
        coin_at(&mut field, Vec3::splat(80.0).with_y(0.0));
        field.run(5 + u64::from(round));
        for (position, player) in (0..).zip(players) {
            interact(&mut field, player);
            field.run(u64::from((round + position) % 3));
        }
        field.run(45);

        assert_eq!(field.authority().world().read::<&Loot>().count(), 0, "round {round}");
        assert_eq!(coins(field.authority().world()), round);
        assert_eq!(players.map(|player| carried(&field, player)).iter().sum::<u32>(), round);
    }
}

#[test]
fn a_thousand_piles_at_rest_add_no_bytes() {
    let [none, thousand] = [0, 1000].map(|loot| {
        let mut field = open(Outpost { monsters: 0, loot }, 1);
        let player = field.join_with(logged_in(), poor_link().loss(0.0));
        field.run(300);
        let sent =
            |field: &Field| field.network().traffic(field.link(player), Direction::Down).bytes();
        let before = sent(&field);
        field.run(600);
        assert_eq!(field.owner(player).world().read::<&Loot>().count() > 100, loot > 0);
        sent(&field) - before
    });

    assert_eq!(thousand, none);
}
