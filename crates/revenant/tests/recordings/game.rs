//! A game that uses all that a recording holds. `duel-v1.rvnt` is of it, so it must not change.

use std::time::Duration;

use revenant::{
    Button, Component, ControlledBy, Entity, Game, Net, OwnerSettings, Replicated, Settings, Step,
    World, WorldError,
};
use revenant_sim::{Conditions, Match, Rng};

use crate::tape::Tape;

#[derive(Component, Clone, Copy)]
#[net(frequent)]
pub(crate) struct Place(#[net(precision = 0.01, lerp)] pub(crate) f32);

#[derive(Component, Clone)]
pub(crate) struct Shot {
    dies: u64,
}

/// Never sent.
#[derive(Component, Clone)]
pub(crate) struct Aim(f32);

#[derive(Component, Clone)]
pub(crate) struct Tally(pub(crate) u32);

#[derive(Net, Clone)]
pub(crate) struct Shove(pub(crate) Entity);

#[derive(Net, Clone, Default)]
pub(crate) struct Controls {
    pub(crate) walk: i8,
    pub(crate) fire: Button,
}

#[derive(Clone, Default)]
pub(crate) struct Duel {
    /// From this frame on walking is faster, as in another build of the game.
    pub(crate) patched_from: Option<u64>,
}

impl Game for Duel {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Place>().add::<Replicated>()?;
        world.component::<Shot>().add::<Replicated>()?;
        world.component::<Aim>();
        world.construct::<Tally>()?;
        world.command::<Shove>()?;
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        let drift = if self.patched_from.is_some_and(|from| frame >= from) { 0.5 } else { 0.0 };
        for (fighter, (mut place, pilot)) in world.query::<(&mut Place, &ControlledBy)>() {
            let controls = step.input(pilot);
            place.0 += f32::from(controls.walk) + drift;
            if controls.fire.pressed() {
                let dies = frame + 30 + u64::from(step.random(fighter).below(20));
                let _ = step.spawn_for(pilot, (*place, Shot { dies }));
            }
        }
        for (shot, _) in world.read::<&Shot>().filter(|(_, shot)| frame >= shot.dies) {
            step.despawn(shot);
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            let _ = step.spawn((Place(0.0), ControlledBy(owner), Aim(0.0)));
        }
        for (_, Shove(target)) in step.commands::<Shove>() {
            if let Some(place) = world.get_mut::<Place>(target) {
                place.0 += 100.0;
            }
        }
        for (fighter, pilot) in world.read::<&ControlledBy>() {
            if step.left().any(|owner| owner == pilot.0) {
                step.despawn(fighter);
            } else if step.input(pilot).fire.pressed() {
                let others = world.read::<&ControlledBy>().map(|(other, _)| other);
                let seen = others.filter_map(|other| step.seen::<Place>(world, pilot, other));
                let _ = step.insert(fighter, Aim(seen.map(|place| place.0).sum()));
            }
        }
    }
}

pub(crate) fn recorded(settings: Settings, seed: u64) -> (Match<Duel>, Tape) {
    let (mut game, tape) = (Match::new(Duel::default(), settings, seed), Tape::default());
    game.authority_mut().record(tape.clone()).unwrap();
    (game, tape)
}

/// Plays with late inputs, commands, changes from outside `step`, and a seat that changes hands.
pub(crate) fn play(game: &mut Match<Duel>, seed: u64, ticks: u32) {
    let mut rng = Rng::new(seed);
    let tally = game.authority_mut().world_mut().create(Tally(0)).unwrap();
    let link = Conditions::default().rtt(Duration::from_millis(60)).loss(0.05);
    let leaver = game.add(OwnerSettings::default(), link);
    game.add(OwnerSettings::default().input_margin(-3.0), link);
    let mut rocks = Vec::new();
    for tick in 0..ticks {
        if tick == ticks / 2 {
            game.leave(leaver);
        } else if tick == ticks * 4 / 5 {
            game.add(OwnerSettings::default(), link);
        }
        for player in game.players() {
            if rng.chance(0.2) {
                let fire = Button::new(false, rng.chance(0.5));
                game.set_input(player, Controls { walk: rng.below(5) as i8 - 2, fire });
            }
            if let Some(&rock) = rocks.last().filter(|_| rng.chance(0.05)) {
                game.owner_mut(player).command(&Shove(rock)).unwrap();
            }
        }
        let world = game.authority_mut().world_mut();
        if rng.chance(0.1) {
            rocks.push(world.spawn((Place(tick as f32), Aim(1.0))).unwrap());
            world.resolve_mut(tally).unwrap().0 += 1;
        }
        if let Some(&rock) = rocks.first().filter(|_| rng.chance(0.1))
            && world.remove::<Aim>(rock).is_none()
        {
            world.despawn(rocks.remove(0));
        }
        game.tick();
    }
}

/// The bytes of a whole short match.
pub(crate) fn finished(seed: u64, ticks: u32) -> Vec<u8> {
    let (mut game, tape) = recorded(Settings::default().seed(seed), seed);
    play(&mut game, seed, ticks);
    game.authority_mut().finish_recording().unwrap();
    tape.bytes()
}
