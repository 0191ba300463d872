//! A correction to a value that `step` has not used needs no replay.

use revenant::*;
use revenant_sim::{Direction, Match, Player};

use crate::rig::link;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Distance(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Health(u32);

/// How far to walk in a frame, by some way of reading the walker's health or none.
type Pace = fn(&mut World, Entity) -> u32;

#[derive(Clone)]
struct Walk(Pace);

impl Game for Walk {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Distance>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>().map(drop)
    }

    fn step(&self, world: &mut World, _: &Step<'_, Self>) {
        for walker in Vec::from_iter(world.read::<&Distance>().map(|(walker, _)| walker)) {
            let pace = self.0(world, walker);
            world.get_mut::<Distance>(walker).unwrap().0 += pace;
        }
    }
}

/// A walk that reads no health, with a hook that keeps it in a resource.
#[derive(Clone)]
struct Hooked;

impl Game for Hooked {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        Walk::register(world)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn corrected(&self, world: &mut World) {
        let health = world.read::<&Health>().next().map(|(_, &health)| health);
        world.insert_resource(health);
    }
}

/// Wraps a walk, with a hook that reads no component.
#[derive(Clone)]
struct Wrapper(Walk);

impl Game for Wrapper {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        Walk::register(world)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn corrected(&self, world: &mut World) {
        self.0.corrected(world);
        world.insert_resource(true);
    }
}

/// Has the Authority wound a walker five times, and returns how many frames the Owner has replayed.
fn wound<G: Game<Input = ()> + Clone>(game: &mut Match<G>) -> (Player, u64) {
    let player = game.join(link(100));
    let walker = (Distance(0), Health(9), ControlledBy(game.id(player)));
    let walker = game.authority_mut().world_mut().spawn(walker).unwrap();
    game.run(60);
    let before = game.owner(player).stats();

    for health in (4..9).rev().map(Health) {
        game.authority_mut().world_mut().insert(walker, health).unwrap();
        game.run(30);
        assert_eq!(game.owner(player).view().get(walker), Some(health));
    }

    let after = game.owner(player).stats();
    assert_eq!(after.corrections - before.corrections, 5, "each is put right at once");
    (player, after.frames_replayed - before.frames_replayed)
}

fn frames_replayed(pace: Pace) -> u64 {
    wound(&mut Match::new(Walk(pace), Settings::default(), 1)).1
}

#[test]
fn a_value_that_only_the_authority_uses_is_corrected_without_a_replay() {
    assert_eq!(frames_replayed(|_, _| 1), 0);
}

#[test]
fn a_value_that_step_reads_in_any_way_is_replayed() {
    let readers: [Pace; 6] = [
        |world, walker| world.get::<Health>(walker).unwrap().0,
        |world, walker| world.get_mut::<Health>(walker).unwrap().0,
        |world, _| world.read::<&Health>().map(|(_, health)| health.0).sum(),
        |world, _| world.query::<&mut Health>().map(|(_, health)| health.0).sum(),
        |world, walker| world.query_one::<Option<&Health>>(walker).flatten().unwrap().0,
        |world, walker| {
            world.to_json(walker).unwrap()["Health"].to_string().bytes().map(u32::from).sum()
        },
    ];
    for reader in readers {
        assert!(frames_replayed(reader) >= 5 * 6);
    }
}

#[test]
fn a_game_with_a_hook_has_it_run_after_every_correction() {
    let mut game = Match::new(Hooked, Settings::default(), 1);

    let (player, replayed) = wound(&mut game);

    assert!(replayed > 0);
    assert_eq!(game.owner(player).world().resource(), Some(&Some(Health(4))));
}

#[test]
fn so_does_a_game_whose_hook_calls_a_default_one() {
    let mut game = Match::new(Wrapper(Walk(|_, _| 1)), Settings::default(), 1);

    let (_, replayed) = wound(&mut game);

    assert!(replayed >= 5 * 6);
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Aim(Entity);

/// Burns until this frame.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Spark(u64);

/// Sparks burn out. Only the Authority touches their health, or any aim.
#[derive(Clone)]
struct Sparks {
    /// Whether each Owner strikes a spark in every frame.
    are_struck: bool,
}

impl Game for Sparks {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Spark>().add::<Replicated>()?;
        world.component::<Aim>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>().map(drop)
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        for (spark, _) in world.read::<&Spark>().filter(|(_, spark)| spark.0 <= frame) {
            step.despawn(spark);
        }
        for owner in step.owners().filter(|_| self.are_struck) {
            step.spawn_for(owner, Spark(frame + 2)).unwrap();
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (spark, _) in world.read::<&Spark>().filter(|_| self.are_struck) {
            step.insert(spark, Health(1)).unwrap();
        }
    }
}

#[test]
fn a_correction_does_not_reach_the_next_entity_at_its_index() {
    let mut game = Match::new(Sparks { are_struck: true }, Settings::default(), 1);
    let player = game.join(link(2000));
    game.run(420);
    let link = game.link(player);
    // In a silence on this link, the prediction gets further ahead of the groups than a freed index rests.
    game.network().hold_datagrams(link, Direction::Down, true);
    game.run(90);

    for datagram in game.network().take_held(link, Direction::Down).iter().take(8) {
        game.network().inject_datagram(link, Direction::Down, datagram);
        game.tick();

        let world = game.owner(player).world();
        assert_ne!(world.read::<&Spark>().count(), 0);
        assert_eq!(world.read::<(&Spark, &Health)>().count(), 0, "no group has told of these yet");
    }
}

#[test]
fn an_aim_is_taken_away_though_its_target_is_dead_in_the_prediction() {
    let mut game = Match::new(Sparks { are_struck: false }, Settings::default(), 1);
    let player = game.join(link(200));
    let controlled = ControlledBy(game.id(player));
    let last_frame = game.authority().present().number() + 63;
    let world = game.authority_mut().world_mut();
    let spark = world.spawn((Spark(last_frame), controlled)).unwrap();
    let hunter = world.spawn((Aim(spark), controlled)).unwrap();
    game.run(60);

    // When the Owner hears of this, the spark is alive in the group and dead in the present.
    game.authority_mut().world_mut().insert(hunter, Aim(Entity::NONE)).unwrap();
    game.run(60);

    assert_eq!(game.owner(player).world().get(hunter), Some(&Aim(Entity::NONE)));
}
