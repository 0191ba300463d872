//! Things that move along a line, and a gun that notes what its holder saw.

use std::sync::{Arc, Mutex};

use revenant::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.001, lerp, teleport = 5.0)] pub(crate) f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent, every = 6)]
pub(crate) struct LazyPosition(#[net(precision = 0.001, lerp)] pub(crate) f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent, every = 16)]
pub(crate) struct Fuel(pub(crate) u32);

/// A rare component that glides.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gauge(#[net(lerp)] pub(crate) f32);

/// How far either position moves in a frame.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Speed(pub(crate) f32);

/// Moves only in one frame out of this many, by that many frames' worth.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stride(pub(crate) u8);

/// Its entity stops here, and loses its health.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mine(pub(crate) f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Health(pub(crate) u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Aim(pub(crate) Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Score(pub(crate) u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Noise(pub(crate) u32);

/// Makes the Authority add one to its entity's health in the next frame, and report it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Heal;

#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Healed(pub(crate) u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target;

#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Controls {
    pub(crate) fire: Button,
    /// Numbers the shot.
    pub(crate) shot: u32,
    #[net(sum, precision = 0.01)]
    pub(crate) turn: f32,
}

/// What an entity looked like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sighting {
    pub(crate) place: Option<f32>,
    pub(crate) health: Option<Health>,
    pub(crate) parent: Option<ChildOf>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shot {
    pub(crate) number: u32,
    pub(crate) target: Entity,
    pub(crate) is_authority: bool,
    pub(crate) seen: Sighting,
}

#[derive(Clone, Default)]
pub(crate) struct Stage {
    pub(crate) shots: Arc<Mutex<Vec<Shot>>>,
}

fn advance(world: &mut World, entity: Entity, by: f32) {
    let stop = world.get::<Mine>(entity).map_or(f32::MAX, |mine| mine.0);
    let mut has_arrived = false;
    let mut advance = |x: &mut f32| {
        has_arrived = *x < stop && *x + by >= stop;
        *x = (*x + by).min(stop);
    };
    if let Some(Position(x)) = world.get_mut(entity) {
        advance(x);
    }
    if let Some(LazyPosition(x)) = world.get_mut(entity) {
        advance(x);
    }
    if has_arrived {
        world.insert(entity, Health(0)).unwrap();
    }
}

impl Game for Stage {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<LazyPosition>().add::<Replicated>()?;
        world.component::<Fuel>().add::<Replicated>()?;
        world.component::<Gauge>().add::<Replicated>()?;
        world.component::<Speed>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Aim>().add::<Replicated>()?;
        world.component::<Noise>().add::<Replicated>()?;
        world.component::<Target>().add::<Replicated>()?;
        world.component::<Stride>();
        world.component::<Mine>().add::<Replicated>()?;
        world.component::<Heal>();
        world.construct::<Score>()?;
        world.component::<MovesEvery>();
        world.component::<SentEvery>();
        world.component::<Jumps>();
        world.attachment(|_, car| Some(Position(car.get::<Position>()?.0 - 1.0)))?;
        world.event::<Healed>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.owners().filter(|&owner| step.input(owner).fire.pressed()) {
            for (target, _) in world.read::<&Target>() {
                let place = step.seen::<Position>(world, owner, target).map(|place| place.0);
                let lazy = step.seen::<LazyPosition>(world, owner, target).map(|place| place.0);
                let seen = Sighting {
                    place: place.or(lazy),
                    health: step.seen(world, owner, target),
                    parent: step.seen(world, owner, target),
                };
                let (number, is_authority) = (step.input(owner).shot, step.is_authority());
                self.shots.lock().unwrap().push(Shot { number, target, is_authority, seen });
            }
        }
        for (_, (mut gauge, pilot)) in world.query::<(&mut Gauge, &ControlledBy)>() {
            gauge.0 += step.input(pilot).turn;
        }
        for (entity, speed) in
            Vec::from_iter(world.read::<&Speed>().map(|(id, speed)| (id, speed.0)))
        {
            let stride = world.get::<Stride>(entity).map_or(1, |stride| stride.0);
            if step.frame().number().is_multiple_of(stride.into()) {
                advance(world, entity, speed * f32::from(stride));
            }
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (entity, mut noise) in world.query::<&mut Noise>() {
            noise.0 = step.random(entity).bits() as u32 & 0xff_ffff;
        }
        for (entity, (mut health, _)) in world.query::<(&mut Health, &Heal)>() {
            health.0 += 1;
            step.emit(entity, Healed(health.0)).unwrap();
            step.remove::<Heal>(entity);
        }
    }
}
