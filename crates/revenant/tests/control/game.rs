//! A field with a walker for each player, things to carry, and sparks that concern nobody.

use revenant::{
    Button, Component, ControlledBy, ControllerOnly, Entity, Game, Net, Replicated, Step, World,
    WorldError,
};
use revenant_sim::InputLog;

/// How far a walker goes in one frame.
pub(crate) const STRIDE: f32 = 0.125;
/// Ten births a second, and as many deaths.
const SPARK_INTERVAL_FRAMES: u64 = 6;
const LIFE_FRAMES: u64 = 30;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.01, lerp)] pub(crate) f32);

#[derive(Component, Clone, PartialEq)]
pub(crate) struct Cargo(pub(crate) Vec<u8>);

/// Cargo that only its controller knows of.
#[derive(Component, Clone, PartialEq)]
pub(crate) struct Stash(pub(crate) Vec<u8>);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Belt(#[net(max = 3)] pub(crate) Vec<u8>);

/// A belt that only its controller knows of.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Pouch(#[net(max = 3)] pub(crate) Vec<u8>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Item {
    pub(crate) taken: bool,
}

/// It clinks once, on the Authority alone.
#[derive(Component, Clone)]
pub(crate) struct Noisy;

/// A spark or a bullet.
#[derive(Component, Clone)]
struct Fleeting {
    dies: u64,
}

#[derive(Net)]
pub(crate) struct Take(pub(crate) Entity);

#[derive(Net)]
pub(crate) struct Letter(pub(crate) Vec<u8>);

/// A message that names an entity.
#[derive(Net)]
pub(crate) struct LookAt(pub(crate) Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target(pub(crate) Entity);

/// The sound of an item being taken.
#[derive(Net)]
pub(crate) struct Clink;

#[derive(Net, Clone, Default)]
pub(crate) struct Controls {
    /// Another in each tick, so that no guess of the Authority's passes for the input.
    pub(crate) number: u8,
    pub(crate) walk: bool,
    pub(crate) trigger: Button,
}

#[derive(Clone, Default)]
pub(crate) struct Field {
    pub(crate) log: InputLog,
    /// Whether the Authority keeps spawning and despawning sparks.
    pub(crate) sparks: bool,
    /// Whether the trigger fires a predicted bullet.
    pub(crate) bullets: bool,
}

impl Game for Field {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Cargo>().add::<Replicated>()?;
        world.component::<Belt>().add::<Replicated>()?;
        world.component::<Item>().add::<Replicated>()?;
        world.component::<Fleeting>().add::<Replicated>()?;
        world.component::<Stash>().add::<ControllerOnly>()?;
        world.component::<Pouch>().add::<ControllerOnly>()?;
        world.component::<Noisy>();
        world.command::<Take>()?;
        world.component::<Target>().add::<Replicated>()?;
        world.message::<Letter>()?;
        world.message::<LookAt>()?;
        world.event::<Clink>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        self.log.note(step);
        let frame = step.frame().number();
        for (_, (mut position, walker)) in world.query::<(&mut Position, &ControlledBy)>() {
            let controls = step.input(walker);
            if controls.walk {
                position.0 += STRIDE;
            }
            if self.bullets && controls.trigger.pressed() {
                step.spawn_for(walker, Fleeting { dies: frame + LIFE_FRAMES }).unwrap();
            }
        }
        for (entity, _) in world.read::<&Fleeting>().filter(|(_, it)| it.dies <= frame) {
            step.despawn(entity);
        }
        for (_, Take(target)) in step.commands() {
            if let Some(item) = world.get_mut::<Item>(target).filter(|item| !item.taken) {
                item.taken = true;
                step.emit(target, Clink).unwrap();
            }
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (entity, _) in world.read::<&Noisy>() {
            step.emit(entity, Clink).unwrap();
            step.remove::<Noisy>(entity);
        }
        for owner in step.joined() {
            step.spawn((Position(0.0), ControlledBy(owner))).unwrap();
        }
        let frame = step.frame().number();
        if self.sparks && frame.is_multiple_of(SPARK_INTERVAL_FRAMES) {
            step.spawn(Fleeting { dies: frame + LIFE_FRAMES }).unwrap();
        }
    }
}
