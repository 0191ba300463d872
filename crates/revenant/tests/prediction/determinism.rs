//! A `step` that is not deterministic is survived in play, and named in tests.

use std::{sync::Arc, time::Duration};

use revenant::{
    Authority, Component, Error, Game, OwnerSettings, Settings, Step, World, WorldError,
    transport::Offline,
};
use revenant_sim::Match;

use crate::{game::*, rig::*};

#[test]
fn a_step_that_is_not_deterministic_converges_on_the_authority() {
    let mut game = Match::new(Skirmish { leak: Some(Arc::default()) }, Settings::default(), 1);
    let players = [1.25, -3.0].map(|margin| {
        game.join_with(OwnerSettings::default().input_margin(margin), link(150).loss(0.05))
    });
    for tick in 0..300 {
        let controls = Controls { thrust: (tick % 5) as f32 * 0.1, ..Controls::fire(1, 20) };
        players.iter().for_each(|&player| game.set_input(player, controls.clone()));
        game.tick();
    }
    players.iter().for_each(|&player| game.set_input(player, Controls::default()));
    game.run(200);

    assert!(players.iter().all(|&player| game.owner(player).stats().corrections > 50));
    assert_eq!(game.disagreement(), None);
}

#[test]
fn a_deterministic_game_passes_the_check() {
    let mut game = new_game(Settings::default().check_determinism(true));
    let player = game.join_with(OwnerSettings::default().input_margin(-2.0), link(100));
    game.spawn((Position::default(), Speed(0.1), Target));
    for tick in 0..200 {
        let controls =
            if tick % 2 == 0 { Controls::fire(2, tick % 7) } else { Controls::scan(1.0) };
        game.set_input(player, Controls { thrust: 0.3, ..controls });
        game.tick();
    }
    assert!(game.authority().stats().spawns > 150);
}

#[derive(Component, Clone, Default)]
struct Dice {
    rolls: u32,
    faces: [u32; 2],
}

/// Counts its runs outside the world, and lets that in from the tenth roll on.
#[derive(Default)]
struct Leaky(std::sync::atomic::AtomicU32);

impl Game for Leaky {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Dice>();
        Ok(())
    }

    fn step(&self, world: &mut World, _: &Step<'_, Self>) {
        for (_, mut dice) in world.query::<&mut Dice>() {
            dice.rolls += 1;
            if dice.rolls >= 10 {
                dice.faces[1] = self.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            }
        }
    }
}

#[test]
fn the_check_names_the_first_field_that_differs() {
    let settings = Settings::default().check_determinism(true);
    let mut authority = Authority::new(Leaky::default(), settings).unwrap();
    let dice = authority.world_mut().spawn(Dice::default()).unwrap();

    let mut times = (0..60).map(|tick| Duration::from_secs(1) / 60 * tick);
    let error = times.find_map(|now| authority.update(now, &mut Offline).err());

    let Some(Error::Nondeterministic(difference)) = error else { panic!("{error:?}") };
    assert_eq!(
        difference.to_string(),
        format!("after frame 9, {dice} Dice.faces[1] was 0 and then 1")
    );
}
