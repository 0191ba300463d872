//! The workload's three components, as derived types and as types described at run time.

use std::marker::PhantomData;

use revenant::{
    Component, Entity, Grid, Net, Replicated, RuntimeType, World, WorldError,
    schema::{Hints, Shape},
};
use workload::{Replica, STEPS_PER_METRE, State, quantise3};

use crate::poses::Pose;

pub trait Types: Default + Send + Sync + 'static {
    fn register(&self, world: &mut World) -> Result<(), WorldError>;
    fn grid(&self, radius: f32) -> Grid;
    fn spawn(&mut self, world: &mut World, state: &State) -> Entity;
    fn set_poses<'a>(
        &mut self,
        world: &mut World,
        moved: impl Iterator<Item = (Entity, &'a State)>,
    );
    fn set_health(&mut self, world: &mut World, entity: Entity, health: u16);
    fn replicas(&self, world: &World) -> Vec<Replica>;
}

#[derive(Component, Clone, Copy)]
struct Health(u16);

#[derive(Component, Clone)]
struct Label(String);

pub struct Derived<P>(PhantomData<P>);

impl<P> Default for Derived<P> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<P: Pose> Types for Derived<P> {
    fn register(&self, world: &mut World) -> Result<(), WorldError> {
        world.component::<P>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Label>().add::<Replicated>()?;
        Ok(())
    }

    fn grid(&self, radius: f32) -> Grid {
        Grid::new(radius, |pose: &P| [pose.position()[0], pose.position()[1]])
    }

    fn spawn(&mut self, world: &mut World, state: &State) -> Entity {
        world.spawn((P::of(state), Health(state.health), Label(state.label.clone()))).unwrap()
    }

    fn set_poses<'a>(
        &mut self,
        world: &mut World,
        moved: impl Iterator<Item = (Entity, &'a State)>,
    ) {
        world.insert_batch(moved.map(|(entity, state)| (entity, P::of(state)))).unwrap();
    }

    fn set_health(&mut self, world: &mut World, entity: Entity, health: u16) {
        world.get_mut::<Health>(entity).unwrap().0 = health;
    }

    fn replicas(&self, world: &World) -> Vec<Replica> {
        let entities = world.read::<(&P, &Health, &Label)>();
        let replicas = entities.map(|(_, (pose, health, label))| Replica {
            label: label.0.clone(),
            position: quantise3(pose.position()),
            heading: pose.heading(),
            health: health.0,
        });
        replicas.collect()
    }
}

/// What [`Derived`] has with the narrow pose. Packing the values is inside the timing.
pub struct Described {
    pose: RuntimeType,
    health: RuntimeType,
    label: RuntimeType,
    moved: Vec<Entity>,
    poses: Vec<[u8; 14]>,
}

impl Default for Described {
    fn default() -> Self {
        let metres = f32::shape(Hints::NONE.precision(1.0 / f64::from(STEPS_PER_METRE)).lerp());
        let pose =
            [("position", Shape::array(metres, 3)), ("heading", u16::shape(Hints::NONE.bits(10)))];
        let wrapper = |name: &str, inner: Shape| {
            RuntimeType::new(Shape::record(name, [("0", inner)])).unwrap()
        };
        Self {
            pose: RuntimeType::new(Shape::record("Narrow", pose)).unwrap().frequent().unwrap(),
            health: wrapper("Health", u16::shape(Hints::NONE)),
            label: wrapper("Label", String::shape(Hints::NONE)),
            moved: Vec::new(),
            poses: Vec::new(),
        }
    }
}

fn pack_pose(state: &State) -> [u8; 14] {
    let mut packed = [0; 14];
    packed[..12].copy_from_slice(state.position.map(f32::to_le_bytes).as_flattened());
    packed[12..].copy_from_slice(&state.heading.to_le_bytes());
    packed
}

fn position_in<const AXES: usize>(pose: &[u8]) -> [f32; AXES] {
    std::array::from_fn(|axis| f32::from_le_bytes(pose.as_chunks().0[axis]))
}

impl Types for Described {
    fn register(&self, world: &mut World) -> Result<(), WorldError> {
        for described in [&self.pose, &self.health, &self.label] {
            world.runtime_component(described)?.add::<Replicated>()?;
        }
        Ok(())
    }

    fn grid(&self, radius: f32) -> Grid {
        Grid::over_packed(radius, &self.pose, position_in::<2>)
    }

    fn spawn(&mut self, world: &mut World, state: &State) -> Entity {
        let label = [&(state.label.len() as u32).to_le_bytes(), state.label.as_bytes()].concat();
        let pose = pack_pose(state);
        let health = state.health.to_le_bytes();
        world
            .spawn_packed(&[(&self.pose, &pose), (&self.health, &health), (&self.label, &label)])
            .unwrap()
    }

    fn set_poses<'a>(
        &mut self,
        world: &mut World,
        moved: impl Iterator<Item = (Entity, &'a State)>,
    ) {
        self.moved.clear();
        self.poses.clear();
        for (entity, state) in moved {
            self.moved.push(entity);
            self.poses.push(pack_pose(state));
        }
        world
            .packed_mut(&self.pose)
            .unwrap()
            .insert_batch(&self.moved, self.poses.as_flattened())
            .unwrap();
    }

    fn set_health(&mut self, world: &mut World, entity: Entity, health: u16) {
        world.packed_mut(&self.health).unwrap().insert(entity, &health.to_le_bytes()).unwrap();
    }

    fn replicas(&self, world: &World) -> Vec<Replica> {
        let replicas = world.packed(&self.pose).iter().map(|(entity, pose)| {
            let health = world.packed(&self.health).get(entity).unwrap();
            let label = world.packed(&self.label).get(entity).unwrap();
            Replica {
                label: String::from_utf8(label[4..].to_vec()).unwrap(),
                position: quantise3(position_in(&pose)),
                heading: u16::from_le_bytes([pose[12], pose[13]]),
                health: u16::from_le_bytes([health[0], health[1]]),
            }
        });
        replicas.collect()
    }
}
