//! A game that acts out a plot, and writes down all that the Authority ever simulates.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use revenant::{
    Button, Component, ControlledBy, Entity, Game, Hidden, Net, OwnedBy, OwnerId, Replicated, Step,
    World, WorldError,
};

use crate::{
    ownership::{Holding, Pen, undoes_a_write},
    plots::{Beat, Name, Plot},
};

/// The frame that a plot counts from. By then an Owner has joined and its clock has settled.
pub(crate) const START: i64 = 10;

/// Every entity has one frequent value and one rare. The hundreds of each say whose it is.
#[derive(Component, Clone, Copy)]
#[net(frequent)]
struct Frequent(u16);

#[derive(Component, Clone, Copy)]
struct Rare(u16);

#[derive(Component, Clone, Copy)]
struct Fuse(u64);

#[derive(Component, Clone)]
struct Cargo(Vec<u8>);

const CARGO_BYTES: usize = 2500;

#[derive(Net, Clone, Default)]
pub(crate) struct Controls {
    pub(crate) save: Button,
    pub(crate) fire: Button,
}

pub(crate) fn values(world: &World, entity: Entity) -> [Option<u16>; 2] {
    [world.get::<Frequent>(entity).map(|v| v.0), world.get::<Rare>(entity).map(|v| v.0)]
}

/// All that an entity has: its two values, and its cargo.
pub(crate) type Contents = ([Option<u16>; 2], Option<Vec<u8>>);

/// What the pilot controls. No Owner's `step` changes any of it.
pub(crate) fn controlled(world: &World) -> BTreeMap<Entity, Contents> {
    let contents =
        |entity| (values(world, entity), world.get::<Cargo>(entity).map(|c| c.0.clone()));
    world.read::<&ControlledBy>().map(|(entity, _)| (entity, contents(entity))).collect()
}

pub(crate) fn find(world: &World, name: Name) -> Option<Entity> {
    world.read::<&Rare>().find(|(_, rare)| rare.0 / 100 == name as u16).map(|(entity, _)| entity)
}

fn body(name: Name, value: u16) -> (Frequent, Rare) {
    (Frequent(name as u16 * 100 + value), Rare(name as u16 * 100 + value))
}

#[derive(Default)]
pub(crate) struct Witness {
    /// By frame, as last simulated: who was alive after it, and whether it had a press.
    pub(crate) frames: Vec<(Vec<Entity>, bool)>,
    /// By frame, as last simulated: what the pilot controlled after it.
    pub(crate) controlled: Vec<BTreeMap<Entity, Contents>>,
    /// By frame, as last simulated: who owned the pen after it, and what that said.
    pub(crate) holdings: BTreeMap<u64, Holding>,
    pub(crate) has_undone_a_write: bool,
    /// The first frame simulated since this was last taken.
    pub(crate) earliest: Option<u64>,
    /// Every value that each entity has had, in the order of simulation.
    pub(crate) values: BTreeMap<Entity, Vec<u16>>,
}

impl Witness {
    fn note_values(&mut self, world: &World) {
        for (entity, rare) in world.read::<&Rare>() {
            let values = self.values.entry(entity).or_default();
            values.extend((values.last() != Some(&rare.0)).then_some(rare.0));
        }
    }
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) plot: &'static Plot,
    pub(crate) witness: Arc<Mutex<Witness>>,
}

impl Game for Stage {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Frequent>().add::<Replicated>()?;
        world.component::<Rare>().add::<Replicated>()?;
        world.component::<Cargo>().add::<Replicated>()?;
        world.component::<Fuse>().add::<Replicated>()?;
        world.ownable::<Pen>(|write| Some(write.new))
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        step.settle_ownership(world, |_, _, _| true);
        for (bullet, _) in world.query::<&mut Fuse>().filter(|(_, fuse)| fuse.0 == frame) {
            step.despawn(bullet);
        }
        for owner in step.owners().filter(|&owner| step.input(owner).fire.pressed()) {
            let (frequent, rare) = body(Name::Bullet, 0);
            step.spawn_for(owner, (frequent, rare, Fuse(frame + 3))).unwrap();
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        if frame == 0 {
            let [.., secret] =
                [Name::A, Name::B, Name::Secret].map(|name| world.spawn(body(name, 0)).unwrap());
            world.insert(secret, Hidden).unwrap();
        }
        for owner in step.joined().filter(|owner| owner.seat() == 0) {
            let (frequent, rare) = body(Name::Ship, 0);
            world.spawn((frequent, rare, ControlledBy(owner))).unwrap();
        }
        let saved = step.owners().any(|owner| step.input(owner).save.pressed());
        let fired = step.owners().any(|owner| step.input(owner).fire.pressed());
        let witness = &mut *self.witness.lock().unwrap();
        for (_, beat) in self.plot.beats.iter().filter(|(at, _)| START + at == frame as i64) {
            act(*beat, saved, &Vec::from_iter(step.owners()), world);
            // An entity may die in the frame that gives it a value.
            witness.note_values(world);
        }

        witness.earliest.get_or_insert(frame);
        witness.frames.truncate(frame as usize);
        witness.frames.push((world.entities().collect(), saved || fired));
        witness.controlled.truncate(frame as usize);
        witness.controlled.push(controlled(world));
        let holding = Holding::of(world);
        let first = witness.holdings.insert(frame, holding);
        witness.has_undone_a_write |= first.is_some_and(|first| undoes_a_write(first, holding));
        witness.note_values(world);
    }
}

fn act(beat: Beat, saved: bool, players: &[OwnerId], world: &mut World) {
    match beat {
        Beat::Unless(beat) if !saved => act(*beat, saved, players, world),
        Beat::Spawn(name) => _ = world.spawn(body(name, 0)).unwrap(),
        Beat::Set(name, value) => {
            world.insert(find(world, name).unwrap(), body(name, value)).unwrap()
        }
        Beat::Kill(name) => assert!(world.despawn(find(world, name).unwrap())),
        Beat::Give(name) => {
            world.insert(find(world, name).unwrap(), ControlledBy(players[0])).unwrap()
        }
        Beat::Grant(seat) => {
            let owned = (OwnedBy(players[usize::from(seat)]), Pen::default());
            world.insert(find(world, Name::A).unwrap(), owned).unwrap()
        }
        Beat::Take(name) => _ = world.remove::<ControlledBy>(find(world, name).unwrap()),
        Beat::Load(name, byte) => {
            world.insert(find(world, name).unwrap(), Cargo(vec![byte; CARGO_BYTES])).unwrap()
        }
        Beat::Scratch(name, byte) => {
            let cargo = &mut world.get_mut::<Cargo>(find(world, name).unwrap()).unwrap().0;
            (cargo[0], cargo[CARGO_BYTES - 1]) = (byte, byte);
        }
        _ => {}
    }
}
