//! A small shooter with one of everything that prediction has to get right.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use revenant::{
    Button, Component, ControlledBy, ControllerOnly, Entity, Game, Net, OwnerId, PredictedByAll,
    Replicated, Step, With, World, WorldError,
};

/// How near to a target a scan must be aimed.
const SCAN_RADIUS: f32 = 0.03;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[net(frequent)]
pub(crate) struct Position {
    #[net(precision = 0.01, lerp, teleport = 100.0)]
    pub(crate) x: f32,
}

#[derive(Component, Clone, Copy, Debug)]
#[net(frequent)]
pub(crate) struct Heading(#[net(angle, bits = 12, lerp)] pub(crate) f32);

#[derive(Component, Clone, Copy, Debug)]
#[net(frequent, every = 8)]
pub(crate) struct Fuel(#[net(precision = 0.01, lerp)] pub(crate) f32);

/// What is added to the position, the heading and the fuel in each frame.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct Speed(pub(crate) f32);

/// The frame in which an entity despawns.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct Dies(pub(crate) u64);

#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct Target;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Score(pub(crate) u32);

/// Bytes that all change in every frame.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Cargo(pub(crate) Vec<u8>);

/// Stops a ship from firing and scuttling. It is not sent, so an Owner predicts both anyway.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct Jammed;

/// Has the Authority spawn a target from a ship's pilot's range, for this Owner to control.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct Gift(pub(crate) OwnerId);

/// Counts frames, and is not sent.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Age(pub(crate) u64);

#[derive(Component, Debug, PartialEq)]
#[net(local)]
pub(crate) struct Sprite(pub(crate) u32);

#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shot;

#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hit(pub(crate) Entity);

/// The view time of the last scan, as a resource.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScannedAt(pub(crate) f64);

#[derive(Net, Clone, Debug, Default)]
pub(crate) struct Controls {
    /// How far the ship moves in this frame.
    pub(crate) thrust: f32,
    pub(crate) fire: Button,
    pub(crate) pellets: u8,
    pub(crate) pellet_frames: u8,
    /// A hitscan shot at `aim`.
    pub(crate) scan: Button,
    pub(crate) aim: f32,
    pub(crate) scuttle: Button,
    /// Turns every ball round.
    pub(crate) kick: Button,
    pub(crate) chatter: Vec<u8>,
}

impl Controls {
    pub(crate) fn thrust(thrust: f32) -> Self {
        Self { thrust, ..Self::default() }
    }

    pub(crate) fn fire(pellets: u8, pellet_frames: u8) -> Self {
        Self { fire: Button::tap(), pellets, pellet_frames, ..Self::default() }
    }

    pub(crate) fn scan(aim: f32) -> Self {
        Self { scan: Button::tap(), aim, ..Self::default() }
    }

    pub(crate) fn scuttle() -> Self {
        Self { scuttle: Button::tap(), ..Self::default() }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Skirmish {
    /// State outside the world, which leaks into every thrust and so breaks determinism.
    pub(crate) leak: Option<Arc<AtomicU32>>,
}

impl Game for Skirmish {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Heading>().add::<Replicated>()?;
        world.component::<Fuel>().add::<Replicated>()?;
        world.component::<Speed>().add::<Replicated>()?;
        world.component::<Dies>().add::<Replicated>()?;
        world.component::<Target>().add::<Replicated>()?;
        world.component::<Cargo>().add::<Replicated>()?;
        world.component::<Score>().add::<ControllerOnly>()?;
        world.component::<Jammed>();
        world.component::<Gift>();
        world.component::<Age>();
        world.component::<Sprite>();
        world.event::<Shot>()?;
        world.event::<Hit>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        drift(world, step);
        let ships: Vec<(Entity, OwnerId)> =
            world.query::<(&mut Score, &ControlledBy)>().map(|(e, (_, by))| (e, by.0)).collect();
        for (ship, pilot) in ships {
            self.fly(world, step, ship, pilot);
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (ship, (gift, pilot)) in world.read::<(&Gift, &ControlledBy)>() {
            step.spawn_for(pilot, (Position { x: 77.0 }, Target, ControlledBy(gift.0))).unwrap();
            step.remove::<Gift>(ship);
        }
        for owner in step.joined() {
            step.spawn((Position::default(), Score(0), ControlledBy(owner))).unwrap();
        }
    }
}

fn drift(world: &mut World, step: &Step<'_, Skirmish>) {
    for (_, (mut position, speed)) in world.query::<(&mut Position, &Speed)>() {
        position.x += speed.0;
    }
    for (_, (mut heading, speed)) in world.query::<(&mut Heading, &Speed)>() {
        heading.0 += speed.0;
    }
    for (_, (mut fuel, speed)) in world.query::<(&mut Fuel, &Speed)>() {
        fuel.0 += speed.0;
    }
    for (_, mut age) in world.query::<&mut Age>() {
        age.0 += 1;
    }
    for (_, mut cargo) in world.query::<&mut Cargo>() {
        cargo.0.iter_mut().for_each(|byte| *byte = byte.wrapping_mul(5).wrapping_add(1));
    }
    for (entity, dies) in world.read::<&Dies>() {
        if step.frame().number() >= dies.0 {
            step.despawn(entity);
        }
    }
}

impl Skirmish {
    fn fly(&self, world: &mut World, step: &Step<'_, Self>, ship: Entity, pilot: OwnerId) {
        let (controls, jammed) = (step.input(pilot), world.has::<Jammed>(ship));
        let leaked = self.leak.as_ref().map_or(0, |leak| leak.fetch_add(1, Ordering::Relaxed) % 7);
        let position = world.get_mut::<Position>(ship).unwrap();
        position.x += controls.thrust * (1 + leaked) as f32;
        let muzzle = *position;

        if controls.fire.pressed() && !jammed {
            step.emit(ship, Shot).unwrap();
            for _ in 0..controls.pellets {
                let pellet = step.spawn_for(pilot, (muzzle, Speed(0.5))).unwrap();
                match u64::from(controls.pellet_frames) {
                    0 => {
                        step.emit(pellet, Hit(pellet)).unwrap();
                        step.despawn(pellet);
                    }
                    frames => step.insert(pellet, Dies(step.frame().number() + frames)).unwrap(),
                }
            }
        }
        if controls.scuttle.pressed() && !jammed {
            step.despawn(ship);
        }
        if controls.kick.pressed() {
            for (_, (mut speed, _)) in world.query::<(&mut Speed, With<PredictedByAll>)>() {
                speed.0 = -speed.0;
            }
        }
        if controls.scan.pressed() {
            scan(world, step, ship, pilot);
        }
    }
}

fn scan(world: &mut World, step: &Step<'_, Skirmish>, ship: Entity, pilot: OwnerId) {
    world.insert_resource(ScannedAt(step.view_time(pilot)));
    let is_hit = |&target: &Entity| {
        let seen = step.seen::<Position>(world, pilot, target);
        seen.is_some_and(|seen| (seen.x - step.input(pilot).aim).abs() < SCAN_RADIUS)
    };
    let hit = world.read::<&Target>().map(|(target, _)| target).find(is_hit);
    if let Some(target) = hit {
        step.emit(ship, Hit(target)).unwrap();
        world.get_mut::<Score>(ship).unwrap().0 += 1;
    }
}
