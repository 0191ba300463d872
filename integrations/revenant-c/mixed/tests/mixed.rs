//! A C player and a Rust player on one Rust server.

use std::time::Duration;

use revenant::{glam::Vec2, *};
use revenant_c_mixed::{CPlayer, transport_handle};
use revenant_sim::{Conditions, Network};

/// Every speed is a multiple of the precision, so an Echo is exact and checksums can be compared.
#[derive(Component, Clone)]
#[net(frequent)]
struct Position {
    #[net(precision = 0.25, lerp)]
    at: Vec2,
}

#[derive(Net, Clone, PartialEq)]
enum Team {
    Red,
    Blue,
}

#[derive(Component, Clone)]
struct Pilot {
    name: String,
    team: Team,
    shots: Vec<Entity>,
}

#[derive(Net, Default)]
struct Controls {
    speed: f32,
    fire: Button,
}

struct Dogfight;

impl Game for Dogfight {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Pilot>().add::<Replicated>()?;
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut position, mut pilot, by)) in
            world.query::<(&mut Position, &mut Pilot, &ControlledBy)>()
        {
            position.at.x += step.input(by).speed;
            if step.input(by).fire.pressed() {
                pilot.shots = vec![step.spawn_for(by, position.clone()).unwrap()];
                pilot.team = if pilot.team == Team::Red { Team::Blue } else { Team::Red };
            }
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            let pilot = Pilot { name: format!("{owner} ✈"), team: Team::Red, shots: Vec::new() };
            step.spawn((Position { at: Vec2::Y }, pilot, ControlledBy(owner))).unwrap();
        }
    }
}

#[test]
fn all_three_worlds_agree_when_a_fifth_of_the_packets_are_lost() {
    for seed in 1..=10 {
        let network = Network::new(seed);
        let lossy = Conditions::default()
            .rtt(Duration::from_millis(100))
            .jitter(Duration::from_millis(20))
            .loss(0.2);
        let mut listener = network.listener();
        let mut server = Authority::new(Dogfight, Settings::default()).unwrap();
        let mut link = network.connect(lossy);
        let mut rust_player = Owner::new(Dogfight, OwnerSettings::default()).unwrap();
        let mut c_player = CPlayer::new(transport_handle(network.connect(lossy)));

        // Twenty seconds of play, and three of rest.
        for tick in 0..23 * 60_u32 {
            let now = Duration::from_secs(tick.into()) / 60;
            let is_playing = tick < 20 * 60;
            let speed = if is_playing { (tick / 7 % 5) as f32 * 0.25 } else { 0.0 };
            network.advance_to(now);
            server.update(now, &mut listener).unwrap();
            let fire = Button::new(false, is_playing && tick % 23 == 0);
            rust_player.update(now, &mut link, Controls { speed: -speed, fire }).unwrap();
            c_player.update(now.as_secs_f64(), speed, is_playing && tick % 19 == 0);
        }

        assert!(server.world().read::<&Position>().count() > 90, "seed {seed}");
        assert!(c_player.spawns_kept() > 45, "seed {seed}");
        assert_eq!(rust_player.world().checksum(), server.world().checksum(), "seed {seed}");
        assert_eq!(c_player.checksum(), server.world().checksum(), "seed {seed}");
    }
}
