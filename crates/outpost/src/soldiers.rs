//! Players and their soldiers: joining, walking, falling and coming back.

use glam::{Vec2, Vec3, Vec3Swizzles};
use revenant::{
    AttachedTo, Component, ControlledBy, Entity, Frame, Hidden, Net, NetBundle, OwnerId, Step,
    VisibleTo, With, Without, World,
};

use crate::{
    Battle, Body, Facing, Health, Inventory, Outpost, Position, Team, loot,
    rifles::Rifle,
    space::{Block, flat, slide, somewhere},
};

pub(crate) const WALK_SPEED: f32 = 6.0;
pub(crate) const GRAVITY: f32 = 20.0;
const JUMP_SPEED: f32 = 7.0;
const RADIUS: f32 = 0.6;
const RESPAWN_FRAMES: u64 = 180;

/// Marks the entity that a player walks about as.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Soldier;

impl Soldier {
    /// What one starts with.
    pub const HEALTH: Health = Health(10);

    /// A player's soldier, while it is alive.
    pub fn of(world: &World, owner: OwnerId) -> Option<Entity> {
        world.controlled_by(owner).find(|&entity| world.has::<Self>(entity))
    }
}

/// The account that a soldier's player has logged in to.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
pub struct Name(#[net(max = Name::BYTES_MAX)] pub String);

impl Name {
    /// The length of the longest.
    pub const BYTES_MAX: usize = 32;

    /// A name, unless it is empty or too long.
    pub fn new(name: &str) -> Option<Self> {
        (1..=Self::BYTES_MAX).contains(&name.len()).then(|| Self(name.to_owned()))
    }
}

/// How fast a soldier rises, and whether it can jump.
#[derive(Component, Clone, Copy, Debug, Default)]
pub(crate) struct Legs {
    rising: f32,
    is_standing: bool,
}

/// A player, whether its soldier lives or not. No Owner is sent its entity.
#[derive(Component, Clone, Debug)]
pub(crate) struct Recruit {
    owner: OwnerId,
    name: Name,
    /// When it gets its next soldier, while it has none.
    deploys: Option<Frame>,
}

/// The server's word that a player has logged in.
#[derive(Net)]
pub(crate) struct Enlist {
    pub(crate) owner: OwnerId,
    pub(crate) name: Name,
}

#[derive(NetBundle)]
struct NewSoldier {
    who: (Soldier, ControlledBy, Name, Team),
    body: (Position, Facing, Body, Legs),
    rifle: Rifle,
    health: (Health, VisibleTo<Health>),
    inventory: (Inventory, VisibleTo<Inventory>),
}

impl NewSoldier {
    fn new(recruit: &Recruit, at: Vec3) -> Self {
        let team = Team::of(recruit.owner);
        Self {
            who: (Soldier, ControlledBy(recruit.owner), recruit.name.clone(), team),
            body: (Position(at), Facing(Vec2::X), Body { radius: RADIUS }, Legs::default()),
            rifle: Rifle::default(),
            health: (Soldier::HEALTH, VisibleTo::no_one().room(team.room())),
            inventory: (Inventory::ISSUED, VisibleTo::no_one().controller().spectators()),
        }
    }
}

pub(crate) fn walk(world: &mut World, step: &Step<'_, Outpost>) {
    let blocks = Block::all(world);
    let on_foot = world
        .query::<(&mut Position, &mut Facing, &mut Legs, &ControlledBy, Without<AttachedTo>)>();
    for (_, (mut position, mut facing, mut legs, player, ())) in on_foot {
        let input = step.input(player);
        if legs.is_standing && input.jump.pressed() {
            legs.rising = JUMP_SPEED;
        }
        let rising = legs.rising - GRAVITY * step.seconds();
        let velocity = flat(input.stick.clamp_length_max(1.0) * WALK_SPEED).with_y(rising);
        let next = slide(position.0, velocity * step.seconds(), RADIUS, &blocks);
        let is_standing = rising < 0.0 && next.y == position.0.y;
        *legs = Legs { rising: if is_standing { 0.0 } else { rising }, is_standing };
        position.0 = next;
        facing.0 = input.aim.xz().normalize_or(facing.0);
    }
}

/// Takes on the players who have logged in, and lets go of those who have left.
pub(crate) fn muster(world: &mut World, step: &Step<'_, Outpost>) {
    for Enlist { owner, name } in step.authority_commands() {
        world.spawn((Recruit { owner, name, deploys: Some(step.frame()) }, Hidden)).ok();
    }
    for owner in step.left() {
        if let Some(soldier) = Soldier::of(world, owner) {
            bury(world, soldier);
        }
        for (entity, _) in world.read::<&Recruit>().filter(|(_, recruit)| recruit.owner == owner) {
            step.despawn(entity);
        }
    }
}

/// Buries the soldiers who have no health left, and has their players come back later.
pub(crate) fn fall(world: &mut World, step: &Step<'_, Outpost>) {
    let soldiers = world.read::<(&Health, &ControlledBy, With<Soldier>)>();
    let fallen = soldiers
        .filter(|(_, (health, ..))| health.0 == 0)
        .map(|(soldier, (_, player, ()))| (soldier, player.0));
    for (soldier, owner) in Vec::from_iter(fallen) {
        bury(world, soldier);
        Battle::count_loss(world, Team::of(owner));
        for (_, mut recruit) in
            world.query::<&mut Recruit>().filter(|(_, recruit)| recruit.owner == owner)
        {
            recruit.deploys = Some(step.frame() + RESPAWN_FRAMES);
        }
    }
}

fn bury(world: &mut World, soldier: Entity) {
    loot::spill(world, soldier);
    world.despawn(soldier);
}

pub(crate) fn deploy(world: &mut World, step: &Step<'_, Outpost>) {
    for (entity, mut recruit) in world.query::<&mut Recruit>() {
        let is_due = recruit.deploys.is_some_and(|frame| frame <= step.frame());
        if is_due && step.owners().any(|owner| owner == recruit.owner) {
            let at = Team::of(recruit.owner).base() + somewhere(&mut step.random(entity), 6.0);
            if step.spawn(NewSoldier::new(&recruit, at)).is_ok() {
                recruit.deploys = None;
            }
        }
    }
}
