//! A scripted game. What happens in a frame depends on how many presses have come before it.

use revenant::{Button, Component, Entity, Game, Net, Replicated, Step, World, WorldError};

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Name(pub(crate) String);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Place(pub(crate) i32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Health(pub(crate) u16);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Targets(pub(crate) Vec<Entity>);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Bag(pub(crate) Vec<String>);

#[derive(Component, Debug, PartialEq)]
#[net(local)]
pub(crate) struct Sprite(pub(crate) &'static str);

/// A Construct.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Team {
    pub(crate) name: String,
    pub(crate) score: u32,
}

/// A message.
#[derive(Net, Clone, Debug, PartialEq)]
pub(crate) struct Behold(pub(crate) Entity);

/// A command of the Authority's, which puts a thing in an entity's bag.
#[derive(Net, Clone, Debug, PartialEq)]
pub(crate) struct Give(pub(crate) Entity, pub(crate) String);

/// An Owner's command, which puts an item in every bag.
#[derive(Net, Clone, Debug, PartialEq)]
pub(crate) struct PickUp;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Deed {
    /// A name and a place.
    Monster(&'static str, i32),
    /// The same bundle as a monster, from another call.
    Statue(&'static str, i32),
    /// It has a name, and targets the monster with the second name.
    Minion(&'static str, &'static str),
    /// It is spawned for the first Owner, with this health.
    Shot(u16),
    Rock,
    Team(&'static str),
    Kill(&'static str),
}

/// A frame, the counts of presses with which the deed is done, and the deed.
pub(crate) type Cue = (u64, &'static [u32], Deed);

pub(crate) const ALWAYS: &[u32] = &[0, 1, 2];

#[derive(Clone)]
struct Presses(u32);

#[derive(Clone, Default)]
pub(crate) struct Lair(pub(crate) Vec<Cue>);

pub(crate) fn named(world: &World, name: &str) -> Option<Entity> {
    world.read::<&Name>().find(|(_, found)| found.0 == name).map(|(entity, _)| entity)
}

impl Lair {
    /// All that is sent.
    pub(crate) fn register_sent(world: &mut World) -> Result<(), WorldError> {
        world.component::<Name>().add::<Replicated>()?;
        world.component::<Place>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Targets>().add::<Replicated>()?;
        world.component::<Bag>().add::<Replicated>()?;
        world.construct::<Team>()?;
        world.command::<PickUp>()?;
        world.message::<Behold>()
    }
}

impl Game for Lair {
    type Input = Button;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Sprite>();
        world.insert_resource(Presses(0));
        world.authority_command::<Give>()?;
        Self::register_sent(world)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for _ in step.commands::<PickUp>() {
            for (_, mut bag) in world.query::<&mut Bag>() {
                bag.0.push("item".into());
            }
        }
        for Give(to, thing) in step.authority_commands() {
            if let Some(bag) = world.get_mut::<Bag>(to) {
                bag.0.push(thing);
            }
        }

        let presses = world.resource_mut::<Presses>().unwrap();
        presses.0 += step.owners().filter(|&owner| step.input(owner).pressed()).count() as u32;
        let presses = presses.0;
        for &(frame, counts, deed) in &self.0 {
            if frame == step.frame().number() && counts.contains(&presses) {
                act(deed, world, step).unwrap();
            }
        }
    }
}

fn act(deed: Deed, world: &World, step: &Step<'_, Lair>) -> Result<(), WorldError> {
    let body = |name: &str, place| (Name(name.into()), Place(place), Health(100), Bag(Vec::new()));
    match deed {
        Deed::Monster(name, place) => step.spawn(body(name, place))?,
        Deed::Statue(name, place) => step.spawn(body(name, place))?,
        Deed::Minion(name, master) => {
            step.spawn((Name(name.into()), Targets(Vec::from_iter(named(world, master)))))?
        }
        Deed::Shot(health) => {
            step.spawn_for(step.owners().next().unwrap(), (Name("shot".into()), Health(health)))?
        }
        Deed::Rock => step.spawn(Name("rock".into()))?,
        Deed::Team(name) => step.create(Team { name: name.into(), score: 0 })?.id(),
        Deed::Kill(name) => {
            step.despawn(named(world, name).unwrap());
            return Ok(());
        }
    };
    Ok(())
}
