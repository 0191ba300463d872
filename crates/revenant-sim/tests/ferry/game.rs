//! Two teams carry loot across a river: an inventory of references, a moving platform, secrets
//! that only a team sees, and team chat.

use revenant::{
    Authority, Component, Construct, ControlledBy, ControllerOnly, Delivery, Entity, Error, Game,
    InRooms, Net, Notice, OwnerId, PredictedByAll, Replicated, Room, Step, With, World, WorldError,
};

const POCKETS: usize = 4;
/// The frame at which the ferry ties up for good.
pub(crate) const LAST_CROSSING: u64 = 1200;

#[derive(Component, Clone, Debug)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.01, lerp)] pub(crate) f32);

#[derive(Component, Clone)]
struct Ferry;

#[derive(Component, Clone)]
pub(crate) struct Loot;

#[derive(Component, Clone, Default)]
pub(crate) struct Inventory(#[net(max = POCKETS)] pub(crate) Vec<Entity>);

#[derive(Component, Clone)]
pub(crate) struct Team {
    pub(crate) score: u32,
}

#[derive(Component, Clone)]
struct Member(Construct<Team>);

/// What only one team may know.
#[derive(Component, Clone)]
pub(crate) struct Plan(pub(crate) Room);

#[derive(Net)]
pub(crate) enum Act {
    Take(Entity),
    Bank(Entity),
}

#[derive(Net)]
pub(crate) struct Chat(#[net(max = 200)] pub(crate) String);

#[derive(Clone)]
pub(crate) struct River;

impl Game for River {
    /// Metres a second.
    type Input = i8;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Ferry>().add::<Replicated>()?;
        world.component::<Loot>().add::<Replicated>()?;
        world.component::<Member>().add::<Replicated>()?;
        world.component::<Plan>().add::<Replicated>()?;
        world.component::<Inventory>().add::<ControllerOnly>()?;
        world.construct::<Team>()?;
        world.command::<Act>()?;
        world.message::<Chat>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        walk_and_sail(world, step);
        for (owner, act) in step.commands::<Act>() {
            carry_out(world, step, owner, act);
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            let (team, _) = world.constructs().nth(room_of(owner).0 as usize).unwrap();
            let player = (Position(0.0), Inventory::default(), Member(team), ControlledBy(owner));
            step.spawn(player).unwrap();
        }
    }
}

/// The ferry is `PredictedByAll` and depends on no input, so its riders are never corrected.
fn walk_and_sail(world: &mut World, step: &Step<'_, River>) {
    let drift = match step.frame().number() {
        LAST_CROSSING.. => 0.0,
        frame if frame / 120 % 2 == 0 => 0.01,
        _ => -0.01,
    };
    let mut deck = 0.0..0.0;
    for (_, (mut at, ())) in world.query::<(&mut Position, With<Ferry>)>() {
        deck = at.0 - 2.0..at.0 + 2.0;
        at.0 += drift;
    }
    for (_, (mut at, walker)) in world.query::<(&mut Position, &ControlledBy)>() {
        let carried = if deck.contains(&at.0) { drift } else { 0.0 };
        at.0 += carried + f32::from(*step.input(walker)) * step.seconds();
    }
}

/// An Owner may name any entity, so each act checks that it is allowed.
fn carry_out(world: &mut World, step: &Step<'_, River>, owner: OwnerId, act: Act) -> Option<()> {
    let player = world.controlled_by(owner).next()?;
    match act {
        Act::Take(loot) => {
            let is_free = world.has::<Loot>(loot) && world.parent(loot).is_none();
            let pockets = &mut world.get_mut::<Inventory>(player)?.0;
            if is_free && pockets.len() < POCKETS {
                pockets.push(loot);
                world.set_parent(loot, player).ok()?;
            }
        }
        Act::Bank(loot) => {
            let pockets = &mut world.get_mut::<Inventory>(player)?.0;
            pockets.remove(pockets.iter().position(|&held| held == loot)?);
            step.despawn(loot);
            // On an Owner this is `None`: only the Authority changes a Construct.
            world.resolve_mut(world.get::<Member>(player)?.0)?.score += 1;
        }
    }
    Some(())
}

pub(crate) fn room_of(owner: OwnerId) -> Room {
    Room(u32::from(owner.seat() % 2))
}

pub(crate) fn set_up(world: &mut World) -> Result<(), WorldError> {
    world.spawn((Position(0.0), Ferry, PredictedByAll))?;
    for room in [Room(0), Room(1)] {
        world.create(Team { score: 0 })?;
        world.spawn((Plan(room), InRooms(vec![room])))?;
    }
    Ok(())
}

/// What the server does after each update.
pub(crate) fn serve(authority: &mut Authority<River>) -> Result<(), Error> {
    for notice in authority.notices() {
        if let Notice::Joined { owner, .. } = notice {
            authority.enter_room(owner, room_of(owner))?;
        }
    }
    for (from, chat) in authority.messages::<Chat>() {
        let team: Vec<_> = authority.owners().filter(|&to| room_of(to) == room_of(from)).collect();
        authority.send(team, &chat, Delivery::Reliable)?;
    }
    Ok(())
}
