//! The game of `derived.rs`, with types that are described at run time.

use revenant::{
    glam::{Quat, Vec2},
    schema::{Hints, Shape},
    *,
};

use crate::derived::{Controls, Gait, Pose, START};

#[derive(Clone)]
pub(crate) struct Described {
    pub(crate) pose: RuntimeType,
    pub(crate) diary: RuntimeType,
    pub(crate) fuse: RuntimeType,
    pub(crate) controls: RuntimeType,
    pub(crate) fired: RuntimeType,
    pub(crate) rename: RuntimeType,
    pub(crate) controlled_by: RuntimeType,
}

pub(crate) fn record<const N: usize>(name: &str, fields: [(&str, Shape); N]) -> RuntimeType {
    RuntimeType::new(Shape::record(name, fields)).unwrap()
}

pub(crate) fn plain<T: Net>() -> Shape {
    T::shape(Hints::NONE)
}

impl Described {
    pub(crate) fn new() -> Self {
        let gliding = Hints::NONE.lerp();
        let pose = [
            ("at", Vec2::shape(gliding.precision(0.01).teleport(50.0))),
            ("heading", f32::shape(gliding.angle().bits(9))),
            ("tilt", Quat::shape(gliding.bits(10))),
            ("gait", Shape::enumeration("Gait", ["Stands", "Walks", "Runs"])),
        ];
        let diary = [
            ("title", String::shape(Hints::NONE.max(16))),
            ("shots", Shape::list(plain::<Entity>(), None)),
        ];
        let controls = [
            ("speed", f32::shape(Hints::NONE.precision(0.25))),
            ("turn", f32::shape(Hints::NONE.precision(0.125)).summed()),
            ("fire", plain::<Button>()),
        ];
        Self {
            pose: record("Pose", pose).frequent().unwrap(),
            diary: record("Diary", diary),
            fuse: record("Fuse", [("0", plain::<u8>())]),
            controls: record("Controls", controls),
            fired: record("Fired", [("0", plain::<Entity>())]),
            rename: record("Rename", [("0", plain::<String>())]),
            controlled_by: RuntimeType::of::<ControlledBy>().unwrap(),
        }
    }
}

fn floats<const N: usize>(packed: &[u8]) -> [f32; N] {
    std::array::from_fn(|index| f32::from_le_bytes(packed.as_chunks().0[index]))
}

pub(crate) fn pack_pose(pose: &Pose) -> Vec<u8> {
    let floats = pose.at.to_array().into_iter().chain([pose.heading]).chain(pose.tilt.to_array());
    floats.flat_map(f32::to_le_bytes).chain((pose.gait as u32).to_le_bytes()).collect()
}

fn unpack_pose(packed: &[u8]) -> Pose {
    let [x, y, heading, tilt @ ..] = floats::<7>(packed);
    let gait = [Gait::Stands, Gait::Walks, Gait::Runs][usize::from(packed[28])];
    Pose { at: Vec2::new(x, y), heading, tilt: Quat::from_array(tilt), gait }
}

pub(crate) fn pack_text(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}

pub(crate) fn pack_list(entities: &[Entity]) -> Vec<u8> {
    let each = entities.iter().flat_map(|entity| entity.to_bits().to_le_bytes());
    (entities.len() as u32).to_le_bytes().into_iter().chain(each).collect()
}

pub(crate) fn pack_controls(controls: &Controls) -> RuntimeInput {
    let Controls { speed, turn, fire } = controls;
    let fire = [u8::from(fire.held()), u8::from(fire.pressed())];
    RuntimeInput::new(&[&speed.to_le_bytes()[..], &turn.to_le_bytes(), &fire].concat())
}

fn unpack_controls(packed: &[u8]) -> Controls {
    let [speed, turn] = floats(packed);
    Controls { speed, turn, fire: Button::new(packed[8] == 1, packed[9] == 1) }
}

impl Game for Described {
    type Input = RuntimeInput;

    fn register(_: &mut World) -> Result<(), WorldError> {
        Ok(())
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        for component in [&self.pose, &self.diary, &self.fuse] {
            world.runtime_component(component)?.add::<Replicated>()?;
        }
        world.runtime_input(&self.controls)?;
        world.runtime_event(&self.fired)?;
        world.runtime_command(&self.rename)?;
        world.runtime_message(&self.rename)
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let simulated =
            world.packed(&self.fuse).iter().filter(|(shot, _)| world.is_simulated(*shot));
        let fuses = simulated.map(|(shot, fuse)| (shot, fuse[0] - 1));
        for (shot, fuse) in fuses.collect::<Vec<_>>() {
            world.packed_mut(&self.fuse).unwrap().insert(shot, &[fuse]).unwrap();
            if fuse == 0 {
                step.despawn(shot);
            }
        }
        let mut hero = Entity::NONE;
        while let Some(next) = world.packed(&self.pose).next_after(hero) {
            hero = next;
            if world.is_simulated(hero) {
                self.play(world, step, hero);
            }
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            let by = [owner.seat().to_le_bytes(), owner.generation().to_le_bytes()].concat();
            let diary = [pack_text("new"), pack_list(&[])].concat();
            let pose = pack_pose(&START);
            let values = [(&self.pose, &*pose), (&self.diary, &diary), (&self.controlled_by, &by)];
            step.spawn_packed(world, None, &values).unwrap();
        }
    }
}

impl Described {
    fn play(&self, world: &mut World, step: &Step<'_, Self>, hero: Entity) {
        let ControlledBy(owner) = *world.get(hero).unwrap();
        let controls = unpack_controls(step.input(owner).bytes());
        let mut pose = unpack_pose(&world.packed(&self.pose).get(hero).unwrap());
        pose.advance(&controls);
        world.packed_mut(&self.pose).unwrap().insert(hero, &pack_pose(&pose)).unwrap();

        let mut title = world.packed(&self.diary).get(hero).unwrap().into_owned();
        let mut shots = title.split_off(4 + usize::from(title[0]));
        if controls.fire.pressed() {
            let shot = step.spawn_packed(world, Some(owner), &[(&self.fuse, &[40])]).unwrap();
            shots = pack_list(&[shot; 2]);
            step.emit_packed(hero, &self.fired, &shot.to_bits().to_le_bytes()).unwrap();
        }
        for (_, new) in step.commands_packed(&self.rename).filter(|(from, _)| *from == owner) {
            title = new;
        }
        world.packed_mut(&self.diary).unwrap().insert(hero, &[title, shots].concat()).unwrap();
    }
}
