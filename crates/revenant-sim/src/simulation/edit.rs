//! One random change to the world. The game makes them in `step`, and the driver from outside it.

use revenant::{
    ChildOf, Component, Construct, ControlledBy, Entity, Frame, Hidden, InRooms, OwnerId,
    PredictedByAll, Room, World, WorldError,
};

use super::{
    choices::Choice,
    game::{Birth, Calm, Drift, FIELD, Fuse, Glow, Label, Link, Meter, Pose, Rates, Shots, Team},
    plan::pick,
};
use crate::Rng;

pub(super) const ROOMS: u64 = 2;
const CONSTRUCTS_MAX: usize = 3;

/// A component with its value.
#[derive(Clone, Debug)]
pub(super) enum Part {
    Pose(Pose),
    Glow(Glow),
    Label(Label),
    Link(Link),
    Drift(Drift),
    Pilot(OwnerId),
    Ball,
    Hidden,
    Room(Room),
    Parent(Entity),
}

#[derive(Clone, Debug)]
pub(super) enum Edit {
    /// With an id, if it is chosen by hand.
    Spawn(Option<Entity>, Birth, Vec<Part>),
    Despawn(Entity),
    DestroyTeam(Construct<Team>),
    DestroyMeter(Construct<Meter>),
    Insert(Entity, Part),
    Remove(Entity, Part),
    Control(Entity, OwnerId),
    /// Creates the Construct if there is none to write to.
    Team(Construct<Team>, Team),
    Meter(Construct<Meter>, Meter),
    Choose(Entity, Choice),
    Calm,
}

impl Label {
    /// The text follows from the salt, so that a checker can tell a whole one from a spliced one.
    pub(super) fn new(salt: u32, bytes: usize) -> Self {
        let mut text = format!("{salt:08x}.").repeat(bytes / 9 + 1);
        text.truncate(bytes);
        Self { salt, text }
    }
}

impl Part {
    fn pose(rng: &mut Rng, mark: u32) -> Self {
        Self::Pose(Pose { at: [(); 2].map(|()| rng.below(FIELD as u64) as i32), mark })
    }

    /// A value for an entity with this mark. Salts are few, so values return to what they were.
    fn pick(rng: &mut Rng, mark: u32, rates: &Rates, entities: &[Entity]) -> Self {
        let salt = mark.wrapping_add(rng.below(3) as u32);
        match rng.below(20) {
            0..6 => Self::Glow(Glow(salt)),
            6..11 => {
                let sizes: &[usize] = match rng.chance(rates.large) {
                    true => &[490, 504, 520, 520, 1500, 1500, 1500, 3000, 3000, 3000, 18_000],
                    false => &[0, 12, 12, 200],
                };
                Self::Label(Label::new(salt, pick(rng, sizes)))
            }
            11..16 => Self::Link(Link { salt, target: any(rng, entities), team: Construct::NONE }),
            16 => Self::Ball,
            17 => Self::Hidden,
            _ => Self::Room(Room(rng.below(ROOMS) as u32)),
        }
    }

    fn named(&self) -> Vec<Entity> {
        match self {
            Self::Link(link) => vec![link.target, link.team.id()],
            Self::Parent(parent) => vec![*parent],
            _ => Vec::new(),
        }
    }

    fn insert(&self, world: &mut World, entity: Entity) -> Result<(), WorldError> {
        match self {
            Self::Pose(pose) => world.insert(entity, *pose),
            Self::Glow(glow) => world.insert(entity, *glow),
            Self::Label(label) => world.insert(entity, label.clone()),
            Self::Link(link) => world.insert(entity, *link),
            Self::Drift(drift) => world.insert(entity, *drift),
            Self::Pilot(owner) => world.insert(entity, (ControlledBy(*owner), Shots(0))),
            Self::Ball => world.insert(entity, PredictedByAll),
            Self::Hidden => world.insert(entity, Hidden),
            Self::Room(room) => world.insert(entity, InRooms(vec![*room])),
            Self::Parent(parent) => world.insert(entity, ChildOf(*parent)),
        }
    }

    fn remove(&self, world: &mut World, entity: Entity) -> bool {
        match self {
            Self::Pose(_) | Self::Parent(_) => false,
            Self::Glow(_) => world.remove::<Glow>(entity).is_some(),
            Self::Label(_) => world.remove::<Label>(entity).is_some(),
            Self::Link(_) => world.remove::<Link>(entity).is_some(),
            Self::Drift(_) => world.remove::<Drift>(entity).is_some(),
            Self::Pilot(_) => world.remove::<ControlledBy>(entity).is_some(),
            Self::Ball => world.remove::<PredictedByAll>(entity).is_some(),
            Self::Hidden => world.remove::<Hidden>(entity).is_some(),
            Self::Room(_) => world.remove::<InRooms>(entity).is_some(),
        }
    }
}

/// One of these, or none if there are none.
pub(super) fn any<T: Copy + Default>(rng: &mut Rng, options: &[T]) -> T {
    options.get(rng.index(options.len())).copied().unwrap_or_default()
}

/// One of the Constructs of a type, or none, which is the likelier the fewer there are.
fn any_construct<T: Component>(rng: &mut Rng, world: &World) -> Construct<T> {
    world.constructs().nth(rng.index(CONSTRUCTS_MAX)).map_or(Construct::NONE, |(found, _)| found)
}

fn write_construct<T: Component + Copy>(
    world: &mut World,
    construct: Construct<T>,
    value: T,
) -> Result<bool, WorldError> {
    if construct == Construct::NONE {
        return world.create(value).map(|_| true);
    }
    Ok(world.resolve_mut(construct).map(|held| *held = value).is_some())
}

impl Edit {
    pub(super) fn ship(rng: &mut Rng, frame: Frame, owner: OwnerId) -> Self {
        let mark = rng.next_u64() as u32;
        Self::Spawn(None, Birth { frame, mark }, vec![Part::pose(rng, mark), Part::Pilot(owner)])
    }

    pub(super) fn birth(rng: &mut Rng, frame: Frame, rates: &Rates, entities: &[Entity]) -> Self {
        let mark = rng.next_u64() as u32;
        let mut parts = vec![Part::pose(rng, mark)];
        parts.extend((0..rng.below(4)).map(|_| Part::pick(rng, mark, rates, entities)));
        parts.extend(rng.chance(rates.drifting).then(|| Part::Drift(Drift(1 + mark as i32 % 4))));
        let parent = any(rng, entities);
        parts.extend((rng.chance(0.15) && !parent.is_none()).then_some(Part::Parent(parent)));
        Self::Spawn(None, Birth { frame, mark }, parts)
    }

    /// A change to one of `entities`, a birth, or a change to a Construct.
    pub(super) fn pick(
        rng: &mut Rng,
        (world, frame): (&World, Frame),
        rates: &Rates,
        (entities, owners): (&[Entity], &[OwnerId]),
    ) -> Option<Self> {
        let entity = any(rng, entities);
        if rng.chance(rates.turnover) {
            let crowded = rng.index(2 * rates.population) < entities.len();
            return Some(match crowded {
                true => Self::Despawn(entity),
                false => Self::birth(rng, frame, rates, entities),
            });
        }
        let (team, meter) = (any_construct(rng, world), any_construct(rng, world));
        let salt = |id: Entity, rng: &mut Rng| id.index().wrapping_add(rng.below(3) as u32);
        match rng.below(30) {
            0 if rng.chance(0.5) => return Some(Self::DestroyTeam(team)),
            0 => return Some(Self::DestroyMeter(meter)),
            1 | 2 => {
                return Some(Self::Team(
                    team,
                    Team { salt: salt(team.id(), rng), captain: entity },
                ));
            }
            3 | 4 => return Some(Self::Meter(meter, Meter(salt(meter.id(), rng)))),
            _ => {}
        }
        let mut pose = *world.get::<Pose>(entity)?;
        let mut part = Part::pick(rng, pose.mark, rates, entities);
        if let Part::Link(link) = &mut part {
            link.team = team;
        }
        Some(match rng.below(24) {
            0..6 => {
                pose.at[1] ^= 1 << rng.below(2);
                Self::Insert(entity, Part::Pose(pose))
            }
            6 => Self::Control(entity, *owners.get(rng.index(owners.len()))?),
            7 => Self::Remove(entity, Part::Pilot(OwnerId::default())),
            8 => Self::Remove(entity, Part::Drift(Drift(0))),
            9..15 => Self::Remove(entity, part),
            _ => Self::Insert(entity, part),
        })
    }

    /// The entities and Constructs that it changes or refers to. Some may be none.
    pub(super) fn named(&self) -> Vec<Entity> {
        match self {
            Self::Spawn(_, _, parts) => parts.iter().flat_map(Part::named).collect(),
            Self::Insert(entity, part) => [vec![*entity], part.named()].concat(),
            Self::Despawn(entity)
            | Self::Remove(entity, _)
            | Self::Control(entity, _)
            | Self::Choose(entity, _) => {
                vec![*entity]
            }
            Self::DestroyTeam(team) => vec![team.id()],
            Self::DestroyMeter(meter) | Self::Meter(meter, _) => vec![meter.id()],
            Self::Team(team, value) => vec![team.id(), value.captain],
            Self::Calm => Vec::new(),
        }
    }

    /// Returns whether anything was done. The only error is a full range.
    pub(super) fn apply(&self, world: &mut World) -> Result<bool, WorldError> {
        match self {
            Self::Spawn(id, birth, parts) => {
                let entity = match *id {
                    Some(id) => world.make_alive(id).map(|_| id)?,
                    None => world.spawn(())?,
                };
                world.insert(entity, *birth)?;
                parts.iter().try_for_each(|part| part.insert(world, entity)).map(|()| true)
            }
            Self::Despawn(entity) => Ok(world.despawn(*entity)),
            Self::DestroyTeam(team) => Ok(world.destroy(*team)),
            Self::DestroyMeter(meter) => Ok(world.destroy(*meter)),
            Self::Insert(entity, part) => Ok(part.insert(world, *entity).is_ok()),
            Self::Remove(entity, part) => Ok(part.remove(world, *entity)),
            Self::Control(entity, _) if world.has::<Fuse>(*entity) => Ok(false),
            Self::Control(entity, owner) => Ok(Part::Pilot(*owner).insert(world, *entity).is_ok()),
            Self::Team(team, value) => write_construct(world, *team, *value),
            Self::Meter(meter, value) => write_construct(world, *meter, *value),
            Self::Choose(entity, choice) => choice.apply(world, *entity),
            Self::Calm => Ok(world.insert_resource(Calm).is_none()),
        }
    }
}
