//! Who gets in, and who is told what.

use glam::Vec3;
use outpost::{Health, Inventory, Ping, PingAt};
use revenant::{Cause, OwnerSettings};
use revenant_sim::Direction;

use crate::field::*;

#[test]
fn a_bad_token_gets_no_seat_and_not_one_byte() {
    let mut field = open(EMPTY, 1);
    let player = field.add(OwnerSettings::default().token("guess"), poor_link());
    for _ in 0..120 {
        field.tick();
        assert_eq!(field.authority().owners().count(), 0);
    }

    assert_eq!(field.owner(player).cause(), Some(Cause::NotAdmitted));
    assert_eq!(field.network().traffic(field.link(player), Direction::Down).bytes(), 0);
}

#[test]
fn pockets_are_private_and_health_and_pings_stay_in_the_team() {
    let mut field = open(EMPTY, 1);
    let [red, blue, mate] = join(&mut field);
    let spectator = field.join_with(logged_in().spectator(true), poor_link());
    put(&mut field, blue, Vec3::new(-50.0, 0.0, 0.0));
    field.owner_mut(red).command(&PingAt(Vec3::splat(110.0))).unwrap();
    field.run(90);

    let soldier = soldier(&field, red);
    let worlds = [red, mate, spectator, blue].map(|player| field.owner(player).world());
    assert_eq!(worlds.map(|world| world.is_alive(soldier)), [true; 4]);
    assert_eq!(worlds.map(|world| world.has::<Inventory>(soldier)), [true, false, true, false]);
    assert_eq!(worlds.map(|world| world.has::<Health>(soldier)), [true, true, true, false]);
    assert_eq!(worlds.map(|world| world.read::<&Ping>().count()), [1, 1, 1, 0]);
}
