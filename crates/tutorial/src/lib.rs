//! Squares that shoot. `docs/tutorial.md` quotes this crate, and a test keeps the two alike.

use revenant::{glam::Vec2, *};

/// Where a square or a bullet is.
#[derive(Component, Clone, Copy)]
#[net(frequent)]
pub struct Position(#[net(precision = 0.01, lerp)] pub Vec2);

/// What a player does in one frame.
#[derive(Net, Clone, Default)]
pub struct Controls {
    /// Where to move, and to aim.
    pub heading: Vec2,
    /// The trigger.
    pub fire: Button,
}

/// Never changes, so it is sent once.
#[derive(Component, Clone)]
pub struct Bullet {
    shooter: Entity,
    velocity: Vec2,
    expires: Frame,
}

/// Only its own player needs it.
#[derive(Component, Clone, Default)]
struct Gun {
    ready: Frame,
}

/// How often a square has been hit.
#[derive(Component, Clone)]
pub struct Wounds(pub u32);

/// An event, to play a sound for.
#[derive(Net)]
pub struct Shot;

/// The rules.
#[derive(Clone)]
pub struct Duel;

impl Game for Duel {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Bullet>().add::<Replicated>()?;
        world.component::<Wounds>().add::<Replicated>()?;
        world.component::<Gun>().add::<ControllerOnly>()?;
        world.event::<Shot>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        walk_and_shoot(world, step);
        fly(world, step);
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        come_and_go(world, step);
        hit(world, step);
    }
}

fn walk_and_shoot(world: &mut World, step: &Step<'_, Duel>) {
    let squares = world.query::<(&mut Position, &mut Gun, &ControlledBy)>();
    for (square, (mut position, mut gun, player)) in squares {
        let controls = step.input(player);
        // An input can hold anything, NaN included.
        let heading = controls.heading.normalize_or_zero();
        position.0 += heading * step.seconds();

        if controls.fire.pressed() && step.frame() >= gun.ready {
            gun.ready = step.frame() + 10;
            let velocity = heading.normalize_or(Vec2::X) * 10.0;
            let bullet = Bullet { shooter: square, velocity, expires: step.frame() + 60 };
            step.spawn_for(player, (bullet, *position)).expect("the player has an id free");
            step.emit(square, Shot).expect("it is registered");
        }
    }
}

fn fly(world: &mut World, step: &Step<'_, Duel>) {
    for (id, (mut position, bullet)) in world.query::<(&mut Position, &Bullet)>() {
        position.0 += bullet.velocity * step.seconds();
        if step.frame() >= bullet.expires {
            step.despawn(id);
        }
    }
}

fn hit(world: &World, step: &Step<'_, Duel>) {
    for (square, (position, wounds)) in world.read::<(&Position, &Wounds)>() {
        let mut count = wounds.0;
        for (id, (at, bullet)) in world.read::<(&Position, &Bullet)>() {
            if bullet.shooter != square && at.0.distance(position.0) < 0.5 {
                count += 1;
                step.insert(square, Wounds(count)).expect("it is registered");
                step.despawn(id);
            }
        }
    }
}

fn come_and_go(world: &World, step: &Step<'_, Duel>) {
    for owner in step.joined() {
        let position = Position(Vec2::X * 5.0 * f32::from(owner.seat()));
        let square = (position, Gun::default(), Wounds(0), ControlledBy(owner));
        step.spawn(square).expect("an id is free");
    }
    for square in step.left().flat_map(|owner| world.controlled_by(owner)) {
        step.despawn(square);
    }
}
