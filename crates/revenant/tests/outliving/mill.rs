//! A game with each kind of state that a save holds. `mill-v1.save` is of it, so it must not change.

use std::time::Duration;

use revenant::{
    Authority, Button, Component, ControlledBy, Entity, Game, Net, Replicated, Settings, Step,
    World, WorldError, transport::Offline,
};
use revenant_sim::{Conditions, Match};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Place(#[net(precision = 0.01, lerp)] pub(crate) f32);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Sack {
    pub(crate) rests_on: Entity,
    pub(crate) bursts: u64,
}

/// Never sent.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Weight(pub(crate) u32);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Ledger(pub(crate) u32);

#[derive(Component)]
#[net(local)]
pub(crate) struct Sprite;

/// A resource that is saved.
#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Grain(pub(crate) u32);

/// The Authority's own command.
#[derive(Net, Clone)]
pub(crate) struct Deliver(pub(crate) u32);

#[derive(Net, Clone, Copy, Default)]
pub(crate) struct Controls {
    pub(crate) walk: i8,
    pub(crate) throw: Button,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Mill {
    /// As in a build with other rules.
    pub(crate) is_patched: bool,
}

pub(crate) const MILL: Mill = Mill { is_patched: false };

impl Game for Mill {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Place>().add::<Replicated>()?;
        world.component::<Sack>().add::<Replicated>()?;
        world.component::<Weight>();
        world.component::<Sprite>();
        world.construct::<Ledger>()?;
        world.authority_command::<Deliver>()?;
        world.save_resource::<Grain>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        for (miller, (mut place, pilot)) in world.query::<(&mut Place, &ControlledBy)>() {
            let controls = step.input(pilot);
            place.0 += f32::from(controls.walk) / 3.0;
            if controls.throw.pressed() {
                step.spawn_for(pilot, (*place, Sack { rests_on: miller, bursts: frame + 20 }))
                    .unwrap();
            }
        }
        for (sack, _) in world.read::<&Sack>().filter(|(_, sack)| frame >= sack.bursts) {
            step.despawn(sack);
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Place(0.0), ControlledBy(owner))).unwrap();
        }
        let mut random = step.random(Entity::NONE);
        let Grain(mut grain) = world.resource().copied().unwrap_or_default();
        grain += random.below(9) + u32::from(self.is_patched);
        grain += step.authority_commands().map(|Deliver(more)| more).sum::<u32>();
        world.insert_resource(Grain(grain));
        if grain.is_multiple_of(3) {
            let rests_on = world.entities().last().unwrap_or(Entity::NONE);
            let sack =
                Sack { rests_on, bursts: step.frame().number() + 30 + u64::from(grain % 40) };
            step.spawn((Place(grain as f32 / 7.0), sack, Weight(grain))).unwrap();
        }
    }
}

pub(crate) fn throwing() -> Controls {
    Controls { walk: 1, throw: Button::tap() }
}

pub(crate) fn link() -> Conditions {
    Conditions::default().rtt(Duration::from_millis(60)).loss(0.03)
}

/// A match in which two have played for long enough that ids have been reused.
pub(crate) fn played(seed: u64) -> Match<Mill> {
    let mut game = Match::new(MILL, Settings::default().seed(seed), seed);
    game.authority_mut().world_mut().create(Ledger(5)).unwrap();
    let players = [game.join(link()), game.join(link())];
    for round in 0..40 {
        game.set_input(players[round % 2], throwing());
        game.run(7);
    }
    game
}

/// Simulates one frame with nobody connected.
pub(crate) fn run_frame<G: Game>(authority: &mut Authority<G>) {
    let present = authority.present();
    while authority.present() == present {
        authority.update(authority.next_frame_at(), &mut Offline).unwrap();
    }
}
