//! The captured match's game, and what its server does between updates.

use std::time::Duration;

use revenant::{
    Authority, Button, Component, ControlledBy, ControllerOnly, Delivery, Entity, Game, Net,
    Replicated, Settings, Step, World, WorldError, transport::Transport,
};

pub(crate) const TICKS: u16 = 300;
const BULLET_FRAMES: u64 = 20;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.01, lerp)] pub(crate) f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ammo(pub(crate) u8);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Name(pub(crate) String);

#[derive(Component, Clone)]
pub(crate) struct Cart;

/// Too large for a datagram.
#[derive(Component, Clone)]
pub(crate) struct Map(Vec<u8>);

#[derive(Component, Clone)]
struct Bullet {
    dies: u64,
}

#[derive(Component, Clone)]
struct Round(u8);

#[derive(Net)]
pub(crate) struct Rename(pub(crate) String);

#[derive(Net)]
pub(crate) struct Chat(pub(crate) String);

#[derive(Net)]
pub(crate) struct Bang;

#[derive(Net, Clone, Copy, Default)]
pub(crate) struct Controls {
    pub(crate) walk: bool,
    pub(crate) fire: Button,
}

pub(crate) struct Range;

impl Game for Range {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Name>().add::<Replicated>()?;
        world.component::<Cart>().add::<Replicated>()?;
        world.component::<Map>().add::<Replicated>()?;
        world.component::<Bullet>().add::<Replicated>()?;
        world.component::<Ammo>().add::<ControllerOnly>()?;
        world.construct::<Round>()?;
        world.command::<Rename>()?;
        world.message::<Chat>()?;
        world.event::<Bang>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        for (_, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
            if step.input(pilot).walk {
                position.0 += 0.25;
            }
        }
        for (gunner, (mut ammo, pilot)) in world.query::<(&mut Ammo, &ControlledBy)>() {
            if step.input(pilot).fire.pressed() {
                ammo.0 -= 1;
                step.spawn_for(pilot, Bullet { dies: frame + BULLET_FRAMES }).unwrap();
                step.emit(gunner, Bang).unwrap();
            }
        }
        for (bullet, _) in world.read::<&Bullet>().filter(|(_, bullet)| bullet.dies <= frame) {
            step.despawn(bullet);
        }
        for (_, Rename(name)) in step.commands() {
            if let Some(gunner) = gunner(world) {
                step.insert(gunner, Name(name)).unwrap();
            }
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Position(0.0), Ammo(10), ControlledBy(owner))).unwrap();
        }
    }
}

/// The one player's own entity.
pub(crate) fn gunner(world: &World) -> Option<Entity> {
    world.read::<&Ammo>().next().map(|(entity, _)| entity)
}

pub(crate) fn cart(world: &World) -> Option<Entity> {
    world.read::<&Cart>().next().map(|(entity, _)| entity)
}

pub(crate) fn time_of(tick: u16) -> Duration {
    Duration::from_secs(tick.into()) / 60
}

/// Each setting that a welcome carries is given, so that the capture outlives a change of default.
pub(crate) fn settings() -> Settings {
    Settings::default()
        .frame_rate(60)
        .send_rate(60)
        .seed(1)
        .window(Duration::from_millis(100))
        .input_hold(Duration::from_millis(250))
        .lag_compensation(Duration::from_millis(400))
        .prediction_limit(Duration::from_secs(1))
}

pub(crate) fn authority() -> Authority<Range> {
    Authority::new(Range, settings()).unwrap()
}

/// One tick of the server's loop.
pub(crate) fn serve(authority: &mut Authority<Range>, tick: u16, transport: &mut impl Transport) {
    for (_, chat) in authority.messages::<Chat>() {
        let delivery = if chat.0 == "psst" { Delivery::Unreliable } else { Delivery::Reliable };
        authority.broadcast(&chat, delivery).unwrap();
    }
    edit(authority, tick).unwrap();
    authority.update(time_of(tick), transport).unwrap();
}

/// Loads a level, and lends the player a cart for a second.
fn edit(authority: &mut Authority<Range>, tick: u16) -> Result<(), WorldError> {
    let world = authority.world_mut();
    match tick {
        0 => {
            world.create(Round(1))?;
            world.spawn((Cart, Position(100.0)))?;
        }
        40 => {
            world.spawn(Map((0..3000).map(|place| (place % 251) as u8).collect()))?;
        }
        120 => {
            let pilot = *world.get::<ControlledBy>(gunner(world).unwrap()).unwrap();
            world.insert(cart(world).unwrap(), pilot)?;
        }
        180 => {
            world.remove::<ControlledBy>(cart(world).unwrap());
        }
        _ => {}
    }
    Ok(())
}
