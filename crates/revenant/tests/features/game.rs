//! A depot with carts that players push, doors that they open, and things that they drop.

use std::time::Duration;

use revenant::{
    Bundle, Button, Component, ControlledBy, Entity, Game, Net, OwnedBy, OwnerId, OwnerSettings,
    PredictedBy, RelayedInputs, Replicated, SentEvery, Settings, Step, World, WorldError,
};
use revenant_sim::{Conditions, Direction, Match, Player, Sent};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.01, lerp)] pub(crate) [f32; 3]);

/// A second kind of position.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Site(pub(crate) [f32; 3]);

/// Moves by this much along x in each frame, and sways along y.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Drift(pub(crate) f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Door(pub(crate) bool);

/// Restricted, and rare or large.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Plan(pub(crate) Vec<u8>);

/// Restricted and frequent.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Fuel(pub(crate) i32);

/// Ownable. It is kept within 100 of zero, and never 13.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Hand(#[net(precision = 0.01, lerp)] pub(crate) f32);

/// What an Owner's `step` last read of its controller's input. It is never sent.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Heard(pub(crate) Controls);

/// No one may come to own it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bolted;

#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Controls {
    pub(crate) push: i8,
    /// It is never relayed.
    pub(crate) secret: u8,
    pub(crate) target: Entity,
    /// Opens or shuts the target.
    pub(crate) toggle: Button,
    /// Drops a thing, which is let go at once or stays Predicted.
    pub(crate) discard: Button,
    pub(crate) place: Button,
    /// Reports where the target was seen.
    pub(crate) look: Button,
}

/// Jumps the sender's carts forward.
#[derive(Net)]
pub(crate) struct Boost;

#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spotted(pub(crate) [f32; 3]);

#[derive(Clone)]
pub(crate) struct Depot;

impl Game for Depot {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Site>().add::<Replicated>()?;
        world.component::<Door>().add::<Replicated>()?;
        world.component::<Drift>();
        world.component::<Heard>();
        world.component::<Bolted>();
        world.component::<PredictedBy>();
        world.component::<RelayedInputs>();
        world.component::<SentEvery>();
        world.restrict::<Plan>()?;
        world.restrict::<Fuel>()?;
        world.ownable::<Hand>(|write| {
            (write.new.0 != 13.0).then(|| Hand(write.new.0.clamp(-100.0, 100.0)))
        })?;
        world.command::<Boost>()?;
        world.event::<Spotted>()
    }

    fn relay(&self, input: Controls) -> Controls {
        Controls { secret: 0, ..input }
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let boosted: Vec<OwnerId> = step.commands::<Boost>().map(|(owner, _)| owner).collect();
        for (cart, (mut position, driver)) in world.query::<(&mut Position, &ControlledBy)>() {
            let input = step.input(driver);
            if input.push != 0 || boosted.contains(&driver.0) {
                position.0[0] +=
                    f32::from(input.push) / 100.0 + f32::from(boosted.contains(&driver.0));
            }
            step.insert(cart, Heard(*input)).unwrap();
        }
        for owner in step.owners() {
            let input = step.input(owner);
            if input.toggle.pressed()
                && let Some(door) = world.get_mut::<Door>(input.target)
            {
                door.0 = !door.0;
            }
            if input.discard.pressed() {
                step.spawn_for(owner, (Position([0.0; 3]), PredictedBy::NO_ONE)).unwrap();
            }
            if input.place.pressed() {
                step.spawn_for(owner, Position([0.0; 3])).unwrap();
            }
            if input.look.pressed()
                && let Some(Position(seen)) = step.seen(world, owner, input.target)
            {
                step.emit(Entity::NONE, Spotted(seen)).unwrap();
            }
        }
        step.settle_ownership(world, |world, _, entity| {
            !world.has::<Bolted>(entity) && !world.has::<OwnedBy>(entity)
        });
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (entity, (mut position, drift)) in world.query::<(&mut Position, &Drift)>() {
            position.0[0] += drift.0;
            position.0[1] =
                (step.frame().number() as f32 / 20.0 + entity.index() as f32).sin() * 3.0;
        }
    }
}

pub(crate) type Play = Match<Depot>;

pub(crate) fn start() -> Play {
    Match::new(Depot, Settings::default(), 1)
}

pub(crate) fn link(round_trip_ms: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(round_trip_ms))
}

pub(crate) fn bad_link() -> Conditions {
    link(120)
        .jitter(Duration::from_millis(10))
        .loss(0.1)
        .reordering(0.05, Duration::from_millis(40))
}

/// A player whose inputs come late, so that the horizon trails the present.
pub(crate) fn join_late(play: &mut Play) -> Player {
    play.join_with(OwnerSettings::default().input_margin(-3.0), link(40))
}

pub(crate) fn world(play: &mut Play) -> &mut World {
    play.authority_mut().world_mut()
}

pub(crate) fn spawn(play: &mut Play, bundle: impl Bundle) -> Entity {
    world(play).spawn(bundle).unwrap()
}

pub(crate) fn truth<T: Component + Clone>(play: &Play, entity: Entity) -> Option<T> {
    play.authority().world().get(entity).cloned()
}

pub(crate) fn held<T: Component + Clone>(play: &Play, player: Player, entity: Entity) -> Option<T> {
    play.owner(player).world().get(entity).cloned()
}

pub(crate) fn corrections(play: &Play, player: Player) -> u64 {
    play.owner(player).stats().corrections
}

/// All that a player is sent while `script` runs.
pub(crate) fn overhear(
    play: &mut Play,
    player: Player,
    script: impl FnOnce(&mut Play),
) -> Vec<Sent> {
    let link = play.link(player);
    play.network().record(link, Direction::Down, true);
    script(play);
    play.network().take_recorded(link, Direction::Down)
}

/// The bytes that a player is sent in this many ticks.
pub(crate) fn bytes_in(play: &mut Play, player: Player, ticks: u64) -> u64 {
    let sent = |play: &Play| play.network().traffic(play.link(player), Direction::Down).bytes();
    let before = sent(play);
    play.run(ticks);
    sent(play) - before
}
