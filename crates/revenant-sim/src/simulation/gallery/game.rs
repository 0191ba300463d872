//! A game of the things that are hard to draw, each on a schedule of its own.

use revenant::{
    AttachedTo, ChildOf, Component, ControlledBy, Entity, Game, Jumps, MovesEvery, Net, Replicated,
    Step, World, WorldError,
};

/// How far anything moves in a frame.
pub(super) const SPEED: f32 = 0.25;
pub(super) const BLINK: f32 = 2.0;
pub(super) const PRECISION: f64 = 0.001;
/// The frames of one leg of an actor's schedule. A turn under the budget is far shorter.
const LEG_FRAMES: u64 = 100;
const MOVE_FRAMES: u8 = 6;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(super) struct Position(#[net(precision = PRECISION, lerp)] pub(super) f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent, every = 4)]
pub(super) struct SlowPosition(#[net(precision = PRECISION, lerp)] pub(super) f32);

/// Takes up the budget.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(super) struct Noise(pub(super) u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(super) struct Stops(u32);

/// A frequent component that comes and goes.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(super) struct Resting(u8);

/// Rolls in `step`, so that it can be predicted.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Wheels;

#[derive(Net, Clone, Copy, Debug)]
pub(super) struct Stopped;

#[derive(Net, Clone, Copy, Debug, PartialEq)]
enum Role {
    /// Dashes to a wall, rests, and dashes back.
    Shuttle,
    /// Walks on, in one frame out of several.
    Monster,
    /// Is put on a ship and taken off again.
    Crate(Entity),
    /// Runs on, and now and then blinks a short way.
    Blinker,
    /// Is driven by the Owner and by nobody, by turns.
    Car,
    /// Runs along with a car, and is attached to it in most legs.
    Rider(Entity),
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Actor {
    role: Role,
    phase: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Gallery;

/// Spawns one of each kind of actor, and returns them. `phase` says where each starts in its schedule.
pub(super) fn populate(
    world: &mut World,
    mut phase: impl FnMut() -> u64,
) -> Result<Vec<Entity>, WorldError> {
    let mut actor = |role: Role| Actor { role, phase: phase() };
    let ship = world.spawn(Position(100.0))?;
    let slow_ship = world.spawn(SlowPosition(100.0))?;
    let car = world.spawn((actor(Role::Car), Position(0.0), Wheels))?;
    Ok(vec![
        car,
        world.spawn((actor(Role::Rider(car)), Position(-1.0)))?,
        world.spawn((actor(Role::Shuttle), Position(0.0), Stops(0)))?,
        world.spawn((actor(Role::Shuttle), SlowPosition(0.0), Stops(0)))?,
        world.spawn((actor(Role::Monster), Position(0.0), MovesEvery(MOVE_FRAMES)))?,
        world.spawn((actor(Role::Crate(ship)), Position(101.0)))?,
        world.spawn((actor(Role::Crate(ship)), SlowPosition(101.0)))?,
        world.spawn((actor(Role::Crate(slow_ship)), Position(101.0)))?,
        world.spawn((actor(Role::Blinker), Position(0.0)))?,
    ])
}

/// Changes whichever position an entity has.
fn shift(world: &mut World, entity: Entity, change: impl Fn(f32) -> f32) {
    if let Some(Position(x)) = world.get_mut(entity) {
        *x = change(*x);
    }
    if let Some(SlowPosition(x)) = world.get_mut(entity) {
        *x = change(*x);
    }
}

fn act(
    entity: Entity,
    actor: Actor,
    world: &mut World,
    step: &Step<'_, Gallery>,
) -> Result<(), WorldError> {
    let frame = step.frame().number() + actor.phase;
    let leg = frame / LEG_FRAMES;
    let is_new_leg = frame.is_multiple_of(LEG_FRAMES);
    match actor.role {
        Role::Shuttle if leg.is_multiple_of(2) => {
            let speed = if leg.is_multiple_of(4) { SPEED } else { -SPEED };
            shift(world, entity, |x| x + speed);
            world.remove::<Resting>(entity);
        }
        Role::Shuttle if is_new_leg => {
            world.insert(entity, (Stops(leg as u32), Resting(1)))?;
            step.emit(entity, Stopped)?;
        }
        Role::Monster if frame.is_multiple_of(MOVE_FRAMES.into()) => {
            shift(world, entity, |x| x + SPEED * f32::from(MOVE_FRAMES));
        }
        Role::Crate(ship) if is_new_leg => {
            let is_aboard = world.remove::<ChildOf>(entity).is_none();
            if is_aboard {
                world.set_parent(entity, ship)?;
            }
            shift(world, entity, |_| if is_aboard { 1.0 } else { 101.0 });
        }
        Role::Blinker if is_new_leg => {
            shift(world, entity, |x| x + BLINK);
            step.jump(entity)?;
        }
        Role::Blinker => shift(world, entity, |x| x + SPEED),
        Role::Car if is_new_leg && leg.is_multiple_of(2) => {
            if world.remove::<ControlledBy>(entity).is_none()
                && let Some(owner) = step.owners().next()
            {
                world.insert(entity, ControlledBy(owner))?;
            }
        }
        Role::Rider(car) => {
            shift(world, entity, |x| x + SPEED);
            if leg.is_multiple_of(4) {
                world.remove::<AttachedTo>(entity);
            } else if !world.has::<AttachedTo>(entity) {
                world.insert(entity, AttachedTo(car))?;
            }
        }
        Role::Shuttle | Role::Monster | Role::Crate(_) | Role::Car => {}
    }
    Ok(())
}

impl Game for Gallery {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<SlowPosition>().add::<Replicated>()?;
        world.component::<Noise>().add::<Replicated>()?;
        world.component::<Stops>().add::<Replicated>()?;
        world.component::<Resting>().add::<Replicated>()?;
        world.component::<Wheels>().add::<Replicated>()?;
        world.component::<Actor>();
        world.component::<MovesEvery>();
        world.component::<Jumps>();
        world.attachment(|_, car| Some(Position(car.get::<Position>()?.0 - 1.0)))?;
        world.event::<Stopped>()
    }

    fn step(&self, world: &mut World, _: &Step<'_, Self>) {
        for (_, (mut position, _)) in world.query::<(&mut Position, &Wheels)>() {
            position.0 += SPEED;
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (entity, mut noise) in world.query::<&mut Noise>() {
            noise.0 = step.random(entity).bits() as u32;
        }
        let actors = Vec::from_iter(world.read::<&Actor>().map(|(entity, actor)| (entity, *actor)));
        for (entity, actor) in actors {
            act(entity, actor, world, step).expect("the gallery's types are registered");
        }
    }
}
