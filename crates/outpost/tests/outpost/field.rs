//! A match of Outpost with its desk, and ways to arrange things in it.

use std::time::Duration;

use glam::Vec3;
use outpost::{Desk, Inventory, Loot, Outpost, Position, Soldier, token};
use revenant::{Entity, OwnerSettings, World};
use revenant_sim::{Conditions, Match, Player};

pub(crate) type Field = Match<Outpost>;

pub(crate) const EMPTY: Outpost = Outpost { monsters: 0, loot: 0 };

pub(crate) fn poor_link() -> Conditions {
    Conditions::default()
        .rtt(Duration::from_millis(120))
        .jitter(Duration::from_millis(10))
        .loss(0.05)
}

pub(crate) fn open(game: Outpost, seed: u64) -> Field {
    let mut field = Match::new(game, Outpost::settings().seed(seed), seed);
    let mut desk = Desk::default();
    let mut now = Duration::ZERO;
    field.between_updates(move |authority| {
        now += Duration::from_secs(1) / 60;
        desk.update(authority, now).unwrap();
    });
    field
}

pub(crate) fn logged_in() -> OwnerSettings {
    OwnerSettings::default().token(token("Ada"))
}

pub(crate) fn join<const N: usize>(field: &mut Field) -> [Player; N] {
    [(); N].map(|()| field.join_with(logged_in(), poor_link()))
}

pub(crate) fn soldier(field: &Field, player: Player) -> Entity {
    Soldier::of(field.authority().world(), field.id(player)).unwrap()
}

pub(crate) fn put(field: &mut Field, player: Player, at: Vec3) {
    let soldier = soldier(field, player);
    field.authority_mut().world_mut().insert(soldier, Position(at)).unwrap();
}

/// All the coins in pockets and on the ground.
pub(crate) fn coins(world: &World) -> u32 {
    let carried = world.read::<&Inventory>().map(|(_, inventory)| inventory.coins);
    carried.chain(world.read::<&Loot>().map(|(_, loot)| loot.0.coins)).sum()
}
