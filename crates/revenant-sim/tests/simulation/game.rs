//! A small game, such as a user might check.

use revenant::{
    Button, Component, ControlledBy, ControllerOnly, Game, Replicated, Step, World, WorldError,
};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Score(pub(crate) u32);

#[derive(Component, Clone)]
pub(crate) struct Map(pub(crate) String);

#[derive(Component, Clone)]
pub(crate) struct Ammo(pub(crate) u8);

#[derive(Component, Clone)]
pub(crate) struct Round(pub(crate) u8);

#[derive(Component, Clone)]
struct Bullet {
    dies: u64,
}

#[derive(Clone)]
pub(crate) struct Gallery;

impl Game for Gallery {
    type Input = Button;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Score>().add::<Replicated>()?;
        world.component::<Map>().add::<Replicated>()?;
        world.component::<Bullet>().add::<Replicated>()?;
        world.component::<Ammo>().add::<ControllerOnly>()?;
        world.construct::<Round>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        for (bullet, _) in world.read::<&Bullet>().filter(|(_, bullet)| frame >= bullet.dies) {
            step.despawn(bullet);
        }
        for (_, pilot) in world.read::<&ControlledBy>() {
            if step.input(pilot).pressed() {
                step.spawn_for(pilot, Bullet { dies: frame + 40 }).unwrap();
            }
        }
    }
}
