//! A small game with derived types. `described.rs` has the same one.

use revenant::{
    glam::{Quat, Vec2},
    *,
};

#[derive(Component, Clone, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Pose {
    #[net(precision = 0.01, lerp, teleport = 50.0)]
    pub(crate) at: Vec2,
    #[net(angle, bits = 9, lerp)]
    pub(crate) heading: f32,
    #[net(bits = 10, lerp)]
    pub(crate) tilt: Quat,
    pub(crate) gait: Gait,
}

#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gait {
    Stands,
    Walks,
    Runs,
}

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Diary {
    #[net(max = 16)]
    pub(crate) title: String,
    pub(crate) shots: Vec<Entity>,
}

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Fuse(pub(crate) u8);

#[derive(Net, Clone, Debug, Default, PartialEq)]
pub(crate) struct Controls {
    #[net(precision = 0.25)]
    pub(crate) speed: f32,
    #[net(sum, precision = 0.125)]
    pub(crate) turn: f32,
    pub(crate) fire: Button,
}

#[derive(Net, Debug, PartialEq)]
pub(crate) struct Fired(pub(crate) Entity);

#[derive(Net, Debug, PartialEq)]
pub(crate) struct Rename(pub(crate) String);

pub(crate) const START: Pose =
    Pose { at: Vec2::ZERO, heading: 0.0, tilt: Quat::IDENTITY, gait: Gait::Stands };

impl Pose {
    pub(crate) fn advance(&mut self, controls: &Controls) {
        self.heading += controls.turn;
        self.at += Vec2::new(controls.speed, self.heading * 0.01);
        self.tilt = Quat::from_rotation_z(self.heading);
        self.gait = [Gait::Stands, Gait::Walks, Gait::Runs][controls.speed as usize % 3];
    }
}

pub(crate) struct Derived;

impl Game for Derived {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Pose>().add::<Replicated>()?;
        world.component::<Diary>().add::<Replicated>()?;
        world.component::<Fuse>().add::<Replicated>()?;
        world.event::<Fired>()?;
        world.command::<Rename>()?;
        world.message::<Rename>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (shot, mut fuse) in world.query::<&mut Fuse>() {
            fuse.0 -= 1;
            if fuse.0 == 0 {
                step.despawn(shot);
            }
        }
        for (hero, (mut pose, mut diary, by)) in
            world.query::<(&mut Pose, &mut Diary, &ControlledBy)>()
        {
            pose.advance(step.input(by));
            if step.input(by).fire.pressed() {
                let shot = step.spawn_for(by, Fuse(40)).unwrap();
                diary.shots = vec![shot; 2];
                step.emit(hero, Fired(shot)).unwrap();
            }
            for (_, Rename(title)) in step.commands().filter(|(from, _)| *from == by.0) {
                diary.title = title;
            }
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            let diary = Diary { title: "new".into(), shots: Vec::new() };
            step.spawn((START, diary, ControlledBy(owner))).unwrap();
        }
    }
}
