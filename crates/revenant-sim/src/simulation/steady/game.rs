//! The steady match's game: a runner for each player, Predicted state at rest, and sparks that
//! concern nobody.

use revenant::{
    Button, Component, ControlledBy, ControllerOnly, Game, Net, Replicated, Step, World, WorldError,
};

use crate::InputLog;

/// Ten births a second, and as many deaths.
const SPARK_INTERVAL_FRAMES: u64 = 6;
const SPARK_LIFE_FRAMES: u64 = 30;

#[derive(Component, Clone)]
#[net(frequent)]
pub(super) struct Distance(u32);

#[derive(Component, Clone, PartialEq)]
pub(super) struct Cargo(pub(super) Vec<u8>);

#[derive(Component, Clone, PartialEq)]
pub(super) struct Secret(pub(super) Vec<u8>);

#[derive(Component, Clone)]
struct Spark {
    dies: u64,
}

/// Keeps the stream to the Authority in use.
#[derive(Net)]
pub(super) struct Chat;

#[derive(Net, Clone, Default)]
pub(super) struct Controls {
    /// Another in each tick, so that no guess of the Authority's is right.
    pub(super) stride: u8,
    pub(super) jump: Button,
}

#[derive(Clone)]
pub(super) struct Track(pub(super) InputLog);

impl Game for Track {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Distance>().add::<Replicated>()?;
        world.component::<Cargo>().add::<Replicated>()?;
        world.component::<Spark>().add::<Replicated>()?;
        world.component::<Secret>().add::<ControllerOnly>()?;
        world.message::<Chat>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        self.0.note(step);
        for (_, (mut distance, runner)) in world.query::<(&mut Distance, &ControlledBy)>() {
            let controls = step.input(runner);
            distance.0 += u32::from(controls.stride) + u32::from(controls.jump.pressed());
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Distance(0), ControlledBy(owner))).expect("the range has room");
        }
        let frame = step.frame().number();
        if frame.is_multiple_of(SPARK_INTERVAL_FRAMES) {
            step.spawn(Spark { dies: frame + SPARK_LIFE_FRAMES }).expect("the range has room");
        }
        for (spark, _) in world.read::<&Spark>().filter(|(_, spark)| spark.dies <= frame) {
            step.despawn(spark);
        }
    }
}
