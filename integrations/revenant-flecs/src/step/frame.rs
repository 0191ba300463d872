//! The frame that is running, as a system sees it.
//!
//! A system's closure must own what it holds, and the frame is only lent. So it is lent on through a
//! thread-local, for as long as a pipeline runs.

use std::{
    any::{Any, type_name},
    cell::RefCell,
    fmt,
    marker::PhantomData,
};

use flecs_ecs::prelude::*;
use revenant::{AnyStep, Entity as Id, Frame, Net, OwnerId, Random, Step, WorldError};

use super::{
    drafts::{self, Draft},
    rules::Rules,
};
use crate::{
    FlecsGame,
    ids::from_flecs,
    references::{Drafts, resolve_drafts},
};

/// Emits one event, once the frame's drafts have their ids.
type Emit<I> = Box<dyn FnOnce(&Step<'_, FlecsGame<I>>, &Drafts) -> Result<(), WorldError>>;

/// What a pipeline's systems have asked for.
#[derive(Default)]
pub(super) struct Requests<I: Net + Default + Clone> {
    pub(super) drafts: Vec<Draft>,
    pub(super) despawns: Vec<Entity>,
    pub(super) events: Vec<Emit<I>>,
}

/// The part of a frame that depends on the game's types.
struct Given<I: Net + Default + Clone> {
    seconds: f32,
    is_replay: bool,
    /// Sorted by Owner.
    inputs: Vec<(OwnerId, I)>,
    joined: Vec<OwnerId>,
    left: Vec<OwnerId>,
    commands: Vec<Box<dyn Any>>,
    requests: RefCell<Requests<I>>,
}

#[derive(Clone, Copy)]
struct Running<'a> {
    step: AnyStep<'a>,
    net: &'a revenant::World,
    /// A [`Given`].
    given: &'a dyn Any,
}

scoped_tls_hkt::scoped_thread_local!(static RUNNING: for<'a> Running<'a>);

/// Lends a frame to the systems that `run` runs.
pub(super) fn lend<I: Net + Default + Clone>(
    step: &Step<'_, FlecsGame<I>>,
    net: &revenant::World,
    rules: &Rules<I>,
    is_replay: bool,
    run: impl FnOnce(),
) -> Requests<I> {
    let given = Given {
        seconds: step.seconds(),
        is_replay,
        inputs: step.owners().map(|owner| (owner, step.input(owner).clone())).collect(),
        joined: step.joined().collect(),
        left: step.left().collect(),
        commands: rules.commands.iter().map(|read| read(step)).collect(),
        requests: RefCell::default(),
    };
    RUNNING.set(Running { step: step.as_any(), net, given: &given }, run);
    given.requests.into_inner()
}

/// One frame, for a system of the [`Rules`]. `I` is the game's input. It has the calls of
/// [`revenant::Step`], whose documentation says more of each.
///
/// Spawns, despawns and events take effect when the pipeline ends.
///
/// ```
/// # use flecs_ecs::prelude::*;
/// # use revenant::Button;
/// # use revenant_flecs::{ControlledBy, FlecsStep, Simulated};
/// # #[derive(Component)] struct Bullet;
/// # let world = World::new();
/// world.system::<&ControlledBy>().with(Simulated::id()).each_entity(|ship, pilot| {
///     let step = FlecsStep::<Button>::of(ship);
///     if step.input(pilot).pressed() {
///         step.spawn_for(pilot).add(Bullet::id());
///     }
/// });
/// ```
pub struct FlecsStep<'w, I> {
    world: WorldRef<'w>,
    input: PhantomData<fn() -> I>,
}

impl<'w, I: Net + Default + Clone> FlecsStep<'w, I> {
    /// The frame that a system is running in, from one of its entities or its iterator's world.
    ///
    /// # Panics
    ///
    /// Where [`FlecsStep::try_of`] gives `None`.
    #[track_caller]
    pub fn of(world: impl WorldProvider<'w>) -> Self {
        let Some(step) = Self::try_of(world) else {
            panic!(
                "no frame with the input {} is running on this thread; put the system in a pipeline \
                 of the `Rules`, and do not make it multi-threaded",
                type_name::<I>()
            );
        };
        step
    }

    /// The same, or `None` outside the step, on a worker thread, or if `I` is not the game's input.
    pub fn try_of(world: impl WorldProvider<'w>) -> Option<Self> {
        let is_running = RUNNING.is_set() && RUNNING.with(|running| running.given.is::<Given<I>>());
        is_running.then(|| Self { world: world.world(), input: PhantomData })
    }

    fn with<R>(&self, read: impl FnOnce(Running<'_>, &Given<I>) -> R) -> R {
        assert!(RUNNING.is_set(), "a `FlecsStep` must not be kept past its frame");
        RUNNING.with(|running| {
            read(running, running.given.downcast_ref().expect("`try_of` has checked the type"))
        })
    }

    /// The frame being simulated.
    pub fn frame(&self) -> Frame {
        self.with(|running, _| running.step.frame())
    }

    /// The length of a frame, which is also the systems' `delta_time`.
    pub fn seconds(&self) -> f32 {
        self.with(|_, given| given.seconds)
    }

    /// Whether this is the server's simulation and no prediction.
    pub fn is_authority(&self) -> bool {
        self.with(|running, _| running.step.is_authority())
    }

    /// Whether this side has simulated the frame before.
    pub fn is_replay(&self) -> bool {
        self.with(|_, given| given.is_replay)
    }

    /// A player's input. It is the default for one who is absent, or whose input this side lacks.
    pub fn input(&self, owner: impl Into<OwnerId>) -> I {
        let owner = owner.into();
        self.with(|_, given| match given.inputs.binary_search_by_key(&owner, |(owner, _)| *owner) {
            Ok(position) => given.inputs[position].1.clone(),
            Err(_) => I::default(),
        })
    }

    /// The players whose inputs this side has in this frame, by seat.
    pub fn owners(&self) -> Vec<OwnerId> {
        self.with(|_, given| given.inputs.iter().map(|(owner, _)| *owner).collect())
    }

    /// The players whose first frame this is. Only the server knows of them.
    pub fn joined(&self) -> Vec<OwnerId> {
        self.with(|_, given| given.joined.clone())
    }

    /// The players who are gone from this frame on. Their entities stay until you despawn them.
    pub fn left(&self) -> Vec<OwnerId> {
        self.with(|_, given| given.left.clone())
    }

    /// This frame's commands of one type.
    ///
    /// # Panics
    ///
    /// Unless the type has been given to [`Rules::command`].
    #[track_caller]
    pub fn commands<C: Net + Clone>(&self) -> Vec<(OwnerId, C)> {
        let commands = self.with(|_, given| {
            given.commands.iter().find_map(|list| list.downcast_ref::<Vec<(OwnerId, C)>>()).cloned()
        });
        let Some(commands) = commands else {
            panic!("call `Rules::command::<{}>()` before a system reads it", type_name::<C>());
        };
        commands
    }

    /// Random numbers for a networked entity in this frame, which are the same on both sides.
    pub fn random(&self, entity: impl Into<Entity>) -> Random {
        self.with(|running, _| running.step.random(from_flecs(entity)))
    }

    /// Lag compensation: a component that has a [Rust type](crate::Replicate), as a player saw it
    /// when it gave this frame's input.
    pub fn seen<T: revenant::Component>(
        &self,
        owner: impl Into<OwnerId>,
        entity: impl Into<Entity>,
    ) -> Option<T> {
        self.with(|running, _| running.step.seen(running.net, owner.into(), from_flecs(entity)))
    }

    /// Spawns a networked entity on the server. A client does not predict it.
    ///
    /// It returns a draft, as [`FlecsStep::spawn_for`] does.
    pub fn spawn(&self) -> EntityView<'w> {
        self.draft(None)
    }

    /// Spawns a networked entity because of a player's input. That player predicts it, under the id
    /// that the server gives it.
    ///
    /// It returns a *draft*: a disabled local entity to set components on. When the pipeline ends,
    /// the networked entity is made from it, and each replicated reference to the draft is changed
    /// to that entity. The draft's local components are cloned, and its local children are dropped.
    ///
    /// So its local components must be `Clone`. A prefab's children are made again. Drafts get their ids in the order
    /// of their replicated values, and flecs' order decides only between equal ones.
    pub fn spawn_for(&self, owner: impl Into<OwnerId>) -> EntityView<'w> {
        self.draft(Some(owner.into()))
    }

    fn draft(&self, owner: Option<OwnerId>) -> EntityView<'w> {
        let entity = drafts::make(self.world);
        self.with(|_, given| {
            given.requests.borrow_mut().drafts.push(Draft { entity: entity.id(), owner })
        });
        entity
    }

    /// Despawns a networked entity and its networked descendants. They are disabled, and keep their
    /// local components until no rollback can revive them. A client despawns only what it predicts.
    ///
    /// It also removes the replicated pairs that name them.
    pub fn despawn(&self, entity: impl Into<Entity>) {
        self.with(|_, given| given.requests.borrow_mut().despawns.push(entity.into()));
    }

    /// Reports something that happened, once however often it is replayed. It reaches the players
    /// that see `source`, or all of them if that is the null entity. The game must have
    /// [registered](FlecsGame::with) the event.
    pub fn emit<E: Net>(&self, source: impl Into<Entity>, mut event: E) {
        let mut source: Id = from_flecs(source);
        let emit: Emit<I> = Box::new(move |step, drafts| {
            resolve_drafts(&mut source, drafts);
            resolve_drafts(&mut event, drafts);
            step.emit(source, event)
        });
        self.with(|_, given| given.requests.borrow_mut().events.push(emit));
    }
}

impl<I> fmt::Debug for FlecsStep<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlecsStep").finish_non_exhaustive()
    }
}
