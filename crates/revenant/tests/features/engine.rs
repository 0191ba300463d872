//! An engine runs the frames on a store of its own, and is told only what that lacks.

use std::{collections::BTreeMap, time::Duration};

use revenant::{
    Authority, ControlledBy, Engine, Entity, Owner, OwnerSettings, Settings, Step, World,
    disagreement,
};
use revenant_sim::Network;

use crate::game::*;

/// Pushes carts as the depot does, and reads no position from the world unless that is stale.
#[derive(Default)]
struct Carts {
    positions: BTreeMap<u32, (Entity, Position)>,
    copied_in: usize,
}

impl Carts {
    fn catch_up(&mut self, world: &mut World) {
        let mut indexes = Vec::new();
        let mut stale = Vec::new();
        world.take_stale_lives(&mut indexes);
        world.take_stale::<Position>(&mut stale);
        for index in indexes {
            self.positions.remove(&index);
            stale.extend(world.entity_at(index).filter(|&entity| world.is_simulated(entity)));
        }
        for entity in stale {
            self.copied_in += 1;
            self.positions.extend(world.get(entity).map(|&at| (entity.index(), (entity, at))));
        }
    }
}

impl Engine<Depot> for Carts {
    fn step(&mut self, world: &mut World, step: &Step<'_, Depot>) {
        self.catch_up(world);
        for (cart, position) in self.positions.values_mut() {
            let push = world.get::<ControlledBy>(*cart).map_or(0, |by| step.input(by).push);
            if push != 0 {
                position.0[0] += f32::from(push);
                world.insert(*cart, *position).unwrap();
            }
        }
        world.forget_stale::<Position>();
    }
}

#[test]
fn engines_follow_rollbacks_corrections_and_outside_changes_without_copying_what_rests() {
    let network = Network::new(1);
    let (mut listener, mut client) = (network.listener(), network.connect(link(60)));
    let mut authority = Authority::new(Depot, Settings::default()).unwrap();
    let mut owner = Owner::new(Depot, OwnerSettings::default().input_margin(-3.0)).unwrap();
    let (mut theirs, mut ours) = (Carts::default(), Carts::default());
    authority.world_mut().spawn_batch((0..5000).map(|_| Position([1.0; 3]))).unwrap();
    let cart = authority.world_mut().spawn(Position([0.0; 3])).unwrap();
    let mut before_the_push = 0;

    for tick in 0..600u32 {
        let world = authority.world_mut();
        match tick {
            60 => world.insert(cart, ControlledBy(owner.id().unwrap())).unwrap(),
            200 => world.insert(cart, Position([0.0, 7.0, 0.0])).unwrap(),
            300 => before_the_push = owner.stats().corrections,
            _ => {}
        }
        let push = if (300..400).contains(&tick) { 1 + (tick % 2) as i8 } else { 0 };
        network.advance_to(Duration::from_secs(tick.into()) / 60);
        authority.update_with(network.now(), &mut listener, &mut theirs).unwrap();
        let controls = Controls { push, ..Controls::default() };
        owner.update_with(network.now(), &mut client, controls, &mut ours).unwrap();
    }

    assert!(authority.stats().rollbacks > 90);
    let Position([x, y, _]) = *authority.world().get(cart).unwrap();
    assert!((140.0..160.0).contains(&x) && y == 7.0, "{x}, {y}");
    assert_eq!((before_the_push, owner.stats().corrections), (1, 1));
    assert_eq!(disagreement(&authority, &owner), None);
    assert!(theirs.copied_in < 2 * 5001 + 200 && ours.copied_in < 10, "{}", ours.copied_in);
}
