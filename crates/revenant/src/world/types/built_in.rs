//! The components that the library itself acts on.
//!
//! Those that say who sees or predicts an entity take effect when their frame commits. Those with a
//! reserved name exist only in a game that registers them, so others' schemas lack them.

use std::any::TypeId;

use crate::{
    id::{Entity, OwnerId},
    schema::{Component, Net},
};

/// The Owner whose input drives this entity, and who predicts it. Change it to pass control.
///
/// ```
/// # use {doc_game::*, revenant::*};
/// # let (mut authority, mut owner, mut link) = playing();
/// # let (player, ship) = pilot(&owner);
/// let car = authority.world_mut().spawn((Position(Vec2::X), ControlledBy(player)))?;
/// # link.run(&mut authority, &mut owner, 10);
/// // A few updates later:
/// assert!(owner.is_predicted(car));
/// # Ok::<(), Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ControlledBy(pub OwnerId);

impl From<&ControlledBy> for OwnerId {
    fn from(controlled: &ControlledBy) -> Self {
        controlled.0
    }
}

/// Makes every Owner that sees this entity predict it, as suits a ball.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PredictedByAll;

/// The Owners who predict this entity while they see it, beside its controller.
///
/// Everyone else has it as an Echo. It takes the place of the rule that an Owner predicts what its
/// input has spawned, so [`PredictedBy::NO_ONE`] lets such an entity go, for good. It is never sent. Register it
/// with `world.component::<PredictedBy>()`, and change it with
/// [`World::set_predictors`](crate::World::set_predictors) or by inserting another.
///
/// ```
/// # use revenant::{OwnerId, PredictedBy, World};
/// # let (mut world, driver, gunner) = (World::new(), OwnerId::new(0, 0), OwnerId::new(1, 0));
/// world.component::<PredictedBy>();
/// let car = world.spawn(PredictedBy::NO_ONE)?;
/// world.set_predictors(car, [driver, gunner])?;
/// # Ok::<(), revenant::WorldError>(())
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[net(name = "revenant::PredictedBy")]
pub struct PredictedBy(pub Vec<OwnerId>);

impl PredictedBy {
    /// Makes an entity an Echo for all but its controller.
    ///
    /// Entities that were let go this way may use up to half of their seat's ids. While they use more, the seat is
    /// not given to another Owner.
    pub const NO_ONE: Self = Self(Vec::new());
}

/// Has the inputs of these Owners sent to whoever predicts this entity.
///
/// There, [`Step::input`](crate::Step::input) gives what has arrived, and past that repeats the last
/// input without its presses. [`Game::relay`](crate::Game::relay) chooses the fields. Commands are never
/// relayed. It is not sent itself. Register it with `world.component::<RelayedInputs>()`.
///
/// A reference in a relayed input is `Entity::NONE` for an Owner who may not see its target.
///
/// ```
/// # use revenant::{ControlledBy, OwnerId, PredictedByAll, RelayedInputs, World};
/// # let (mut world, player) = (World::new(), OwnerId::new(0, 0));
/// world.component::<RelayedInputs>();
/// let fighter = world.spawn((ControlledBy(player), PredictedByAll, RelayedInputs(vec![player])))?;
/// # Ok::<(), revenant::WorldError>(())
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[net(name = "revenant::RelayedInputs")]
pub struct RelayedInputs(pub Vec<OwnerId>);

/// The Owner who may [write](crate::Owner::write) this entity's [ownable](crate::World::ownable)
/// components itself, and who predicts it. Insert it to grant ownership, and remove it to take that back.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(name = "revenant::OwnedBy")]
pub struct OwnedBy(pub OwnerId);

/// Keeps an entity from every Owner but those that predict it for themselves, and those that it
/// is [shown](crate::Authority::show) to. Spawn a secret with it, and it is never sent.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden;

/// A group of entities that an Owner sees while it has [entered](crate::Authority::enter_room).
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Room(pub u32);

/// Shows an entity only to the Owners who are in one of these rooms.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct InRooms(pub Vec<Room>);

/// Makes an entity the child of another. It is despawned with its parent, and an Owner sees it
/// when it sees the parent. Insert a new one, or call [`World::set_parent`], to change parents.
///
/// [`World::set_parent`]: crate::World::set_parent
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(immutable)]
pub struct ChildOf(pub Entity);

/// Declares that the Authority moves this entity only once in this many frames, from 1 to 32.
///
/// The entity is then drawn that much further in the past, and glides from one move to the next.
/// Register it with `world.component::<MovesEvery>()`, which also has it sent.
///
/// Its motion is even if the least common multiple of this number and the frames between snapshots is at most 32.
///
/// ```
/// # use revenant::{MovesEvery, World};
/// # let mut world = World::new();
/// world.component::<MovesEvery>();
/// let monster = world.spawn(MovesEvery(6))?;
/// # Ok::<(), revenant::WorldError>(())
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(name = "revenant::MovesEvery")]
pub struct MovesEvery(pub u8);

/// Has this entity's frequent components sent only once in this many frames, however often they change.
///
/// The period is rounded down to 1, 2, 4, 8 or 16 snapshots, and is at most 32 frames. The entity is drawn
/// that much further in the past, and [`Step::seen`](crate::Step::seen) allows for it. It takes the place of
/// a [`MovesEvery`]. Restricted components and those with `every` keep their own rates. Register it with `world.component::<SentEvery>()`, which also has it sent.
///
/// The rate is the same for every Owner, which keeps `Step::seen` exact and lets Owners share the encoded bytes. An
/// entity whose rate changes is sent in every snapshot for five of its new periods, while its picture moves to the
/// new delay.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(name = "revenant::SentEvery")]
pub struct SentEvery(pub u8);

impl SentEvery {
    /// A rate that falls with distance: every frame up to `near`, and beyond that every 4, 8, 16 or 32 frames
    /// from one, two, four or eight times as far.
    ///
    /// ```
    /// # use revenant::SentEvery;
    /// assert_eq!(SentEvery::at_distance(10.0, 20.0), SentEvery(1));
    /// assert_eq!(SentEvery::at_distance(50.0, 20.0), SentEvery(8));
    /// ```
    pub fn at_distance(distance: f32, near: f32) -> Self {
        let frames = ((distance / near) as u8).saturating_mul(4).clamp(1, 32);
        Self(1 << frames.ilog2())
    }
}

/// Counts the moves of an entity that were marked by [`Step::jump`](crate::Step::jump).
///
/// Register it with `world.component::<Jumps>()`, which also has it sent. The count wraps.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[net(name = "revenant::Jumps")]
pub struct Jumps(pub u8);

/// Has this entity drawn on another, whether each is Predicted or an Echo.
///
/// [`World::attachment`](crate::World::attachment) registers it, and says where the rider is drawn.
/// Unlike a child, a rider outlives its vehicle, and is seen with or without it.
///
/// Vehicles can be stacked eight deep.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(name = "revenant::AttachedTo")]
pub struct AttachedTo(pub Entity);

/// Whether `T` is a built-in that is of no use unless it is sent.
pub(in crate::world) fn is_always_sent<T: 'static>() -> bool {
    [
        TypeId::of::<MovesEvery>(),
        TypeId::of::<SentEvery>(),
        TypeId::of::<Jumps>(),
        TypeId::of::<AttachedTo>(),
        TypeId::of::<OwnedBy>(),
    ]
    .contains(&TypeId::of::<T>())
}
