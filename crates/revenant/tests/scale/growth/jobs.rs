//! Jobs of any size, each of which checks its own result.

use std::time::Duration;

use revenant::{
    ChildOf, Component, Entity, Game, Layout, Replicated, Settings, Step, World, WorldError,
};
use revenant_sim::{Conditions, Match};

#[derive(Component, Clone, Copy)]
struct Doomed;

#[derive(Component, Clone, Copy)]
struct Shot;

#[derive(Clone)]
struct Jobs;

impl Game for Jobs {
    /// How many shots to fire.
    type Input = u32;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Doomed>();
        world.component::<Shot>().add::<Replicated>().map(drop)
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (parent, _) in world.read::<&Doomed>() {
            step.despawn(parent);
        }
        for (parent, _) in world.read::<&Doomed>() {
            step.spawn(ChildOf(parent)).unwrap();
        }
        for owner in step.owners() {
            for _ in 0..*step.input(owner) {
                step.spawn_for(owner, Shot).unwrap();
            }
        }
    }
}

/// Queues a child for each of this many parents, in the frame that despawns those.
pub(crate) fn orphans(count: u32) {
    let mut play = Match::new(Jobs, Settings::default(), 1);
    for _ in 0..count {
        play.authority_mut().world_mut().spawn(Doomed).unwrap();
    }

    play.run(3);

    assert_eq!(play.authority().world().entities().count(), 0);
}

/// Builds half of a chain downwards and half upwards, and joins the two.
pub(crate) fn chain(depth: u32) {
    let mut world = World::new();
    let chain = Vec::from_iter((0..depth).map(|_| world.spawn(()).unwrap()));
    let (upper, lower) = chain.split_at(chain.len() / 2);
    let joint = &chain[upper.len() - 1..][..2];
    for pair in upper.windows(2).chain(lower.windows(2).rev()).chain([joint]) {
        world.set_parent(pair[1], pair[0]).unwrap();
    }

    let (top, bottom) = (chain[0], chain[chain.len() - 1]);
    assert_eq!(world.set_parent(top, bottom), Err(WorldError::Cycle(top, bottom)));
    world.despawn(top);
    assert_eq!(world.entities().count(), 0);
}

/// Has an Owner predict this many spawns in each of ten frames.
pub(crate) fn volleys(shots: u32) {
    let layout = Layout::default().seats(4).seat_ids(0xC0_0000, 1 << 20);
    let mut play = Match::new(Jobs, Settings::default().layout(layout), 1);
    let player = play.join(Conditions::default().rtt(Duration::from_millis(100)));
    play.run(30);

    play.set_input(player, shots);
    play.run(10);
    play.set_input(player, 0);
    play.run(90);

    let stats = play.owner(player).stats();
    assert!(stats.predicted_spawns >= 9 * u64::from(shots), "{stats:?}");
    assert_eq!(stats.predicted_spawns_kept, stats.predicted_spawns);
    assert!(play.disagreement().is_none());
}

/// Sends this many entities whose ids are 4,096 apart and in no order, and despawns them.
pub(crate) fn scattered_ids(count: u32) {
    const FIRST: u32 = 0x800_0000;
    let layout = Layout::default().outside(FIRST..=0xF000_0000);
    let mut play = Match::new(Jobs, Settings::default().layout(layout), 1);
    let player = play.join(Conditions::default());
    let shuffled = (0..u64::from(count)).map(|place| (place * 7919 % u64::from(count)) as u32);
    let ids = Vec::from_iter(shuffled.map(|place| Entity::new(FIRST + place * 4096, 0)));
    let count_held = |play: &Match<Jobs>| play.owner(player).world().entities().count();

    for &id in &ids {
        play.authority_mut().world_mut().make_alive(id).unwrap();
    }
    play.run(40);
    assert_eq!(count_held(&play), ids.len());

    for &id in &ids {
        play.authority_mut().world_mut().despawn(id);
    }
    play.run(40);
    assert_eq!(count_held(&play), 0);
}
