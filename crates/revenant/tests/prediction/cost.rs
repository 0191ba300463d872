//! What a replay costs, counted in the values that it visits and copies.

use std::{cell::Cell, time::Duration};

use revenant::{
    Authority, Component, Game, Owner, OwnerSettings, PredictedByAll, Replicated, Settings, Step,
    World, WorldError,
};
use revenant_sim::Network;

use crate::rig::link;

thread_local! {
    static WORK: Cell<u64> = const { Cell::new(0) };
}

#[derive(Component)]
#[net(frequent)]
struct Counter(u32);

impl Clone for Counter {
    fn clone(&self) -> Self {
        WORK.set(WORK.get() + 1);
        Self(self.0)
    }
}

struct Counting;

impl Game for Counting {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Counter>().add::<Replicated>().map(drop)
    }

    fn step(&self, world: &mut World, _: &Step<'_, Self>) {
        for (_, mut counter) in world.query::<&mut Counter>() {
            WORK.set(WORK.get() + 1);
            counter.0 += 1;
        }
    }
}

/// The frames that an Owner replays and the work it does, in 60 frames with one Predicted entity.
fn measure(echoes: usize, wrong: bool) -> (u64, u64) {
    let network = Network::new(1);
    let (mut listener, mut endpoint) = (network.listener(), network.connect(link(150)));
    let mut authority = Authority::new(Counting, Settings::default()).unwrap();
    let mut owner = Owner::new(Counting, OwnerSettings::default()).unwrap();
    let ball = authority.world_mut().spawn((Counter(0), PredictedByAll)).unwrap();
    for _ in 0..echoes {
        authority.world_mut().spawn(Counter(0)).unwrap();
    }

    let (mut replayed, mut work) = (0, 0);
    for tick in 0..300 {
        let now = Duration::from_secs(1) / 60 * tick;
        network.advance_to(now);
        if wrong {
            authority.world_mut().get_mut::<Counter>(ball).unwrap().0 += 1;
        }
        authority.update(now, &mut listener).unwrap();
        let before = (owner.stats().frames_replayed, WORK.get());
        owner.update(now, &mut endpoint, ()).unwrap();
        if tick >= 240 {
            replayed += owner.stats().frames_replayed - before.0;
            work += WORK.get() - before.1;
        }
    }
    assert_eq!(owner.world().read::<&Counter>().count(), echoes + 1);
    (replayed, work)
}

#[test]
fn a_right_prediction_is_not_replayed() {
    assert_eq!(measure(100, false), (0, 2 * 60), "one visit and one saved value a frame");
}

#[test]
fn a_replay_costs_the_same_among_ten_echoes_as_among_five_thousand() {
    let (replayed, work) = measure(10, true);
    assert!(replayed >= 60 * 9);
    assert_eq!(measure(5000, true), (replayed, work));
}
