//! The game that the rules are tested on. A test scripts it with a [`Plan`], which an input can veto.

use revenant::{
    Button, Component, Construct, ControlledBy, Entity, Game, Net, OwnerId, Replicated, Step,
    World, WorldError,
};

pub(crate) const BULLET_FRAMES: u64 = 30;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(pub(crate) i32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent, every = 4)]
pub(crate) struct Heat(pub(crate) i32);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Label(pub(crate) String);

pub(crate) fn label(text: &str) -> Label {
    Label(text.to_owned())
}

#[derive(Component, Clone)]
pub(crate) struct Bullet {
    dies: u64,
}

#[derive(Component, Clone)]
pub(crate) struct Velocity(pub(crate) i32);

/// Moves by the sum of every Owner's push.
#[derive(Component, Clone)]
pub(crate) struct Pushed;

/// Its `Position` and `Heat` get a new [`stamp`] in each frame.
#[derive(Component, Clone)]
pub(crate) struct Stamped;

/// A Construct.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Team(pub(crate) u8);

#[derive(Component, Clone)]
pub(crate) struct Round;

/// A value that tells how old it is, and is unlikely to come out of a wrong decoding.
pub(crate) fn stamp(entity: Entity, age: i32) -> i32 {
    let noise = (entity.to_bits() ^ (age as u64) << 48).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    age << 12 | ((noise ^ noise >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 52) as i32
}

pub(crate) fn age_of(stamp: i32) -> i32 {
    stamp >> 12
}

#[derive(Net, Clone, Debug, Default, PartialEq)]
pub(crate) struct Controls {
    pub(crate) push: i8,
    pub(crate) fire: Button,
    pub(crate) veto: Button,
    /// Only makes the input larger.
    pub(crate) ballast: Vec<u8>,
}

impl Controls {
    pub(crate) fn push(push: i8) -> Self {
        Self { push, ..Self::default() }
    }

    pub(crate) fn fire() -> Self {
        Self { fire: Button::tap(), ..Self::default() }
    }

    pub(crate) fn veto() -> Self {
        Self { veto: Button::tap(), ..Self::default() }
    }
}

#[derive(Clone)]
pub(crate) enum Deed {
    Spawn(Label),
    Despawn(Entity),
    CreateTeam,
    CreateRound,
    Destroy(Construct<Team>),
    Move(Entity, i32),
    Name(Entity, Label),
    Unname(Entity),
}

/// What the Authority does, and in which frames.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub(crate) certain: Vec<(u64, Deed)>,
    pub(crate) unless_vetoed: Vec<(u64, Deed)>,
}

/// What `authority_step` was given. It rolls back, so it ends up as the committed history.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Log {
    /// Those that are not the default.
    pub(crate) inputs: Vec<(u64, OwnerId, Controls)>,
    pub(crate) joins: Vec<(u64, OwnerId)>,
    pub(crate) leaves: Vec<(u64, OwnerId)>,
}

#[derive(Clone)]
pub(crate) struct Yard;

impl Game for Yard {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Heat>().add::<Replicated>()?;
        world.component::<Label>().add::<Replicated>()?;
        world.component::<Bullet>().add::<Replicated>()?;
        world.component::<Velocity>();
        world.component::<Pushed>();
        world.component::<Stamped>();
        world.insert_resource(Plan::default());
        world.insert_resource(Log::default());
        world.construct::<Round>()?;
        world.construct::<Team>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        for (entity, (_, bullet)) in world.query::<(&mut Position, &Bullet)>() {
            if frame >= bullet.dies {
                step.despawn(entity);
            }
        }
        for (ship, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
            let controls = step.input(pilot);
            position.0 += i32::from(controls.push);
            if controls.fire.pressed() {
                let muzzle = Position(position.0 + step.random(ship).below(100) as i32);
                step.spawn_for(pilot, (muzzle, Bullet { dies: frame + BULLET_FRAMES })).unwrap();
            }
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        keep_log(world, step);
        move_things(world, step);
        follow_plan(world, step);
    }
}

fn keep_log(world: &mut World, step: &Step<'_, Yard>) {
    let frame = step.frame().number();
    for owner in step.owners().filter(|&owner| *step.input(owner) != Controls::default()) {
        world.resource_mut::<Log>().unwrap().inputs.push((frame, owner, step.input(owner).clone()));
    }
    for owner in step.joined() {
        world.resource_mut::<Log>().unwrap().joins.push((frame, owner));
    }
    for owner in step.left() {
        world.resource_mut::<Log>().unwrap().leaves.push((frame, owner));
    }
}

fn move_things(world: &mut World, step: &Step<'_, Yard>) {
    let push: i32 = step.owners().map(|owner| i32::from(step.input(owner).push)).sum();
    for (_, (mut position, velocity)) in world.query::<(&mut Position, &Velocity)>() {
        position.0 += velocity.0;
    }
    for (_, (mut position, _)) in world.query::<(&mut Position, &Pushed)>() {
        position.0 += push;
    }
    for (entity, (mut position, _)) in world.query::<(&mut Position, &Stamped)>() {
        position.0 = stamp(entity, age_of(position.0) + 1);
    }
    for (entity, (mut heat, _)) in world.query::<(&mut Heat, &Stamped)>() {
        heat.0 = stamp(entity, age_of(heat.0) + 1);
    }
}

fn follow_plan(world: &mut World, step: &Step<'_, Yard>) {
    if step.owners().any(|owner| step.input(owner).veto.pressed()) {
        world.resource_mut::<Plan>().unwrap().unless_vetoed.clear();
    }
    let plan = world.resource::<Plan>().unwrap();
    let deeds = plan.certain.iter().chain(&plan.unless_vetoed);
    for (_, deed) in deeds.filter(|(frame, _)| *frame == step.frame().number()) {
        match deed.clone() {
            Deed::Spawn(label) => drop(step.spawn((Position(0), label)).unwrap()),
            Deed::Despawn(entity) => step.despawn(entity),
            Deed::CreateTeam => drop(step.create(Team(0)).unwrap()),
            Deed::CreateRound => drop(step.create(Round).unwrap()),
            Deed::Destroy(team) => step.destroy(team),
            Deed::Move(entity, to) => step.insert(entity, Position(to)).unwrap(),
            Deed::Name(entity, label) => step.insert(entity, label).unwrap(),
            Deed::Unname(entity) => step.remove::<Label>(entity),
        }
    }
}
