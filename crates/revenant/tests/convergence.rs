//! A small shooter under every kind of link comes to rest in agreement.

use std::time::Duration;

use revenant::{
    Button, Component, ControlledBy, Entity, Game, Net, OwnerSettings, Replicated, Settings, Step,
    World, WorldError,
};
use revenant_sim::{Conditions, Match, Rng};

#[derive(Component, Clone, Copy, Debug)]
#[net(frequent)]
struct Position(#[net(precision = 0.01, lerp)] [f32; 2]);

#[derive(Component, Clone)]
struct Bullet {
    from: Entity,
    dies: u64,
}

#[derive(Component, Clone)]
struct Label(String);

#[derive(Net, Clone, Default)]
struct Controls {
    thrust: i8,
    fire: Button,
}

#[derive(Clone)]
struct Shooter;

impl Game for Shooter {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Bullet>().add::<Replicated>()?;
        world.component::<Label>().add::<Replicated>()?;
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (entity, (mut position, bullet)) in world.query::<(&mut Position, &Bullet)>() {
            position.0[1] += 0.3;
            if step.frame().number() >= bullet.dies {
                step.despawn(entity);
            }
        }
        for (ship, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
            let controls = step.input(pilot);
            position.0[0] += f32::from(controls.thrust) * step.seconds();
            if controls.fire.pressed() {
                let dies = step.frame().number() + u64::from(step.random(ship).below(40));
                step.spawn_for(pilot, (*position, Bullet { from: ship, dies })).unwrap();
            }
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Position([0.0; 2]), ControlledBy(owner), Label(owner.to_string())))
                .unwrap();
        }
    }
}

fn play(game: &mut Match<Shooter>, rng: &mut Rng, ticks: u32) {
    let mut drifters = Vec::new();
    for _ in 0..ticks {
        for player in game.players() {
            if rng.chance(0.2) {
                let fire = Button::new(false, rng.chance(0.5));
                game.set_input(player, Controls { thrust: rng.below(9) as i8 - 4, fire });
            }
        }
        let world = game.authority_mut().world_mut();
        for _ in 0..rng.below(6) {
            let label = Label("x".repeat(if rng.chance(0.02) { 3000 } else { rng.index(20) }));
            drifters
                .push(world.spawn((Position([rng.fraction() as f32 * 99.0; 2]), label)).unwrap());
        }
        drifters.retain(|&drifter| !rng.chance(0.01) || !world.despawn(drifter));
        for &drifter in drifters.iter().filter(|drifter| drifter.index() % 3 > 0) {
            world.get_mut::<Position>(drifter).unwrap().0[0] += 0.1;
        }
        game.tick();
    }
    for player in game.players() {
        game.set_input(player, Controls::default());
    }
}

#[test]
fn worlds_agree_after_loss_reordering_and_late_inputs() {
    for seed in 0..30 {
        let mut rng = Rng::new(seed);
        let settings = Settings::default().send_rate([60, 60, 20][rng.index(3)]);
        let settings = if seed % 4 == 3 { settings.budget(20_000) } else { settings };
        let mut game = Match::new(Shooter, settings, seed);
        for margin in [1.25, -3.0, 1.25] {
            let link = Conditions::default()
                .rtt(rng.duration(Duration::from_millis(250)))
                .jitter(rng.duration(Duration::from_millis(40)))
                .loss(rng.fraction() * 0.15)
                .duplication(0.05);
            game.join_with(OwnerSettings::default().input_margin(margin), link);
        }
        play(&mut game, &mut rng, 400);
        game.run(400);

        assert_eq!(game.disagreement(), None, "seed {seed}");
        let stats = game.authority().stats();
        assert!(stats.rollbacks > 0 && stats.slots_reused > 0, "seed {seed}: {stats:?}");
        for player in game.players() {
            assert_eq!(game.take_errors(player), [], "seed {seed}");
        }
    }
}

#[test]
fn a_punctual_owner_is_never_corrected() {
    let mut game = Match::new(Shooter, Settings::default(), 1);
    let player = game.join(Conditions::default().rtt(Duration::from_millis(150)));
    play(&mut game, &mut Rng::new(1), 1000);
    game.run(100);

    let stats = game.owner(player).stats();
    assert_eq!(
        (stats.corrections, game.authority().stats().rollbacks),
        (0, 0),
        "{:?}",
        game.take_owner_notices(player)
    );
    assert!(
        stats.predicted_spawns > 50 && stats.predicted_spawns_kept == stats.predicted_spawns,
        "{stats:?}"
    );
}
