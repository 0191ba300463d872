//! The types that an example in the manual or in rustdoc may use without declaring them.

use std::time::Duration;

pub use revenant::glam::{Quat, Vec2, Vec3};
use revenant::{
    Authority, Button, Component, ControlledBy, ControllerOnly, Entity, Game, Net, Owner, OwnerId,
    OwnerSettings, Replicated, Settings, Step, World, WorldError, transport::Memory,
};

/// Where an entity is.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[net(frequent)]
pub struct Position(#[net(precision = 0.01, lerp)] pub Vec2);

/// How many hits a ship can still take.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub u32);

/// A ship's shots, which only its pilot is sent.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Ammo(pub u32);

/// Marks a bullet.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Bullet;

/// What a client draws for an entity.
#[derive(Component, Debug)]
#[net(local)]
pub struct Sprite(pub &'static str);

/// A Construct.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Score(pub u32);

/// An event.
#[derive(Net, Clone, Debug)]
pub struct Shot;

/// A command.
#[derive(Net, Clone, Debug)]
pub struct Reload;

/// A message.
#[derive(Net, Clone, Debug, PartialEq)]
pub struct Chat(pub String);

/// What a player does in one frame.
#[derive(Net, Clone, Copy, Debug, Default)]
pub struct Controls {
    /// Where to fly.
    pub heading: Vec2,
    /// The trigger.
    pub fire: Button,
}

/// Ships that fly and fire.
#[derive(Clone, Copy, Debug)]
pub struct Shooter;

impl Game for Shooter {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Bullet>().add::<Replicated>()?;
        world.component::<Ammo>().add::<ControllerOnly>()?;
        world.component::<Sprite>();
        world.construct::<Score>()?;
        world.event::<Shot>()?;
        world.command::<Reload>()?;
        world.message::<Chat>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let ships = world.query::<(&mut Position, &mut Ammo, &ControlledBy)>();
        for (ship, (mut position, mut ammo, pilot)) in ships {
            let controls = step.input(pilot);
            position.0 += controls.heading.normalize_or_zero() * step.seconds();
            if step.commands::<Reload>().any(|(sender, _)| sender == pilot.0) {
                ammo.0 = 10;
            }
            if controls.fire.pressed() && ammo.0 > 0 {
                ammo.0 -= 1;
                step.spawn_for(pilot, (Bullet, *position)).ok();
                step.emit(ship, Shot).expect("it is registered");
            }
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            let ship = (Position::default(), Health(3), Ammo(5), ControlledBy(owner));
            step.spawn(ship).expect("the range has room");
        }
    }
}

/// A world of its own, with the game's types registered.
pub fn world() -> World {
    let mut world = World::new();
    Shooter::register(&mut world).expect("the types are valid");
    world
}

/// An Authority, an Owner who is playing on it, and the link between them.
pub fn playing() -> (Authority<Shooter>, Owner<Shooter>, Link) {
    let mut authority = Authority::new(Shooter, Settings::default()).expect("they are valid");
    let mut owner = Owner::new(Shooter, OwnerSettings::default()).expect("they are valid");
    let (listener, client) = Memory::pair();
    let mut link = Link { listener, client, now: Duration::ZERO, controls: Controls::default() };
    link.run(&mut authority, &mut owner, 60);
    (authority, owner, link)
}

/// An Owner's id, and its ship.
pub fn pilot(owner: &Owner<Shooter>) -> (OwnerId, Entity) {
    let id = owner.id().expect("it is playing");
    (id, owner.world().controlled_by(id).next().expect("it has a ship"))
}

/// Both ends of a link in memory, and the clock.
pub struct Link {
    listener: Memory,
    client: Memory,
    now: Duration,
    /// The Owner's next input.
    pub controls: Controls,
}

impl Link {
    /// Updates both ends once for each frame.
    pub fn run(
        &mut self,
        authority: &mut Authority<Shooter>,
        owner: &mut Owner<Shooter>,
        frames: u32,
    ) {
        for _ in 0..frames {
            self.now += Duration::from_secs(1) / 60;
            authority.update(self.now, &mut self.listener).expect("nothing is checked");
            let controls = std::mem::take(&mut self.controls);
            owner.update(self.now, &mut self.client, controls).expect("the link is perfect");
        }
    }
}
