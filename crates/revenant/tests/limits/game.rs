//! A small game that makes every kind of traffic, and survives any value that a peer can send.

use revenant::{
    Button, ChildOf, Component, ControlledBy, ControllerOnly, Entity, Game, Hidden, Net,
    PredictedByAll, Replicated, Step, World, WorldError,
};

#[derive(Component, Clone, Copy, Debug, Default)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.01, lerp)] pub(crate) [f32; 2]);

/// Five lanes, so that it takes two quads.
#[derive(Component, Clone, Copy, Default)]
#[net(frequent, every = 2)]
struct Spin {
    #[net(angle, bits = 10, lerp)]
    angle: f32,
    turns: u64,
    gear: Option<u8>,
}

#[derive(Component, Clone, Debug)]
pub(crate) struct Label(pub(crate) String);

#[derive(Component, Clone)]
struct Mortal {
    from: Entity,
    dies: u64,
}

#[derive(Component, Clone)]
struct Ammo(u8);

#[derive(Component, Clone)]
struct Score(u64);

#[derive(Net, Clone, Default)]
pub(crate) struct Controls {
    pub(crate) thrust: i8,
    pub(crate) fire: Button,
    pub(crate) aim: Option<Entity>,
    pub(crate) gestures: Vec<u8>,
}

#[derive(Net, Clone)]
pub(crate) struct Shot(pub(crate) String);

#[derive(Net, Clone, Default)]
pub(crate) struct Scrap(pub(crate) Option<Entity>, pub(crate) String);

#[derive(Net, Clone, Default)]
pub(crate) struct Chat(pub(crate) String, pub(crate) Vec<Thread>);

#[derive(Net, Clone, Default)]
pub(crate) struct Thread(pub(crate) Vec<Thread>);

#[derive(Clone)]
pub(crate) struct Skirmish;

impl Game for Skirmish {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Spin>().add::<Replicated>()?;
        world.component::<Label>().add::<Replicated>()?;
        world.component::<Mortal>().add::<Replicated>()?;
        world.component::<Ammo>().add::<ControllerOnly>()?;
        world.construct::<Score>()?;
        world.event::<Shot>()?;
        world.command::<Scrap>()?;
        world.message::<Chat>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        for (entity, (mut position, mortal)) in world.query::<(&mut Position, &Mortal)>() {
            position.0[1] += 0.3;
            if frame >= mortal.dies {
                step.despawn(entity);
            }
        }
        for (_, mut spin) in world.query::<&mut Spin>() {
            (spin.angle, spin.turns) = (spin.angle + 0.1, spin.turns.wrapping_add(1));
        }
        for (ship, (mut position, mut ammo, pilot)) in
            world.query::<(&mut Position, &mut Ammo, &ControlledBy)>()
        {
            let controls = step.input(pilot);
            position.0[0] += f32::from(controls.thrust) * step.seconds();
            if controls.fire.pressed() {
                ammo.0 = ammo.0.wrapping_sub(1);
                _ = step.spawn_for(pilot, (*position, Mortal { from: ship, dies: frame + 4 }));
                _ = step.emit(ship, Shot("bang".into()));
            }
        }
        for owner in step.owners() {
            let aim = step.input(owner).aim;
            if aim.and_then(|aim| step.seen::<Position>(world, owner, aim)).is_some() {
                _ = step.emit(Entity::NONE, Shot(String::new()));
            }
        }
        for (_, Scrap(target, _)) in step.commands() {
            target.into_iter().for_each(|target| step.despawn(target));
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            _ = step.spawn((Position::default(), ControlledBy(owner), Ammo(9)));
        }
        for owner in step.left() {
            let ships = world.read::<&ControlledBy>().filter(|(_, pilot)| pilot.0 == owner);
            ships.for_each(|(ship, _)| step.despawn(ship));
        }
        let frame = step.frame().number();
        let drifter = (Position::default(), Mortal { from: Entity::NONE, dies: frame + 14 });
        let spinner = world.read::<&Spin>().map(|(entity, _)| entity).next().unwrap_or_default();
        let score = world.constructs::<Score>().map(|(score, _)| score).next();
        match (frame % 16, score) {
            (0, _) => {
                if let Ok(parent) = step.spawn((drifter.0, drifter.1, Spin::default())) {
                    _ = step.spawn((ChildOf(parent), Label("moon".into())));
                }
            }
            (2, _) if frame % 64 < 32 => _ = step.spawn((drifter.0, drifter.1, PredictedByAll)),
            (3, None) => _ = step.create(Score(frame)),
            (3, Some(score)) => step.destroy(score),
            // Too long for a datagram.
            (4, _) if frame % 64 == 4 => _ = step.insert(spinner, Label("x".repeat(520))),
            (6, _) => _ = step.insert(spinner, Hidden),
            (8, _) => step.remove::<Hidden>(spinner),
            (12, _) => step.remove::<Spin>(spinner),
            _ => {}
        }
    }
}
