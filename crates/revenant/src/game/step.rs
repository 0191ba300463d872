//! What `step` may know about its frame, and the changes that it queues from inside a query.
//!
//! Nothing here tells of slots, the horizon or visibility, on which a frame must not depend.

use std::{cell::RefCell, fmt, panic::Location, sync::Arc};

use super::{AnyStep, Engine, Events, Game, Presence, Random, ViewRules, any_step::Presences};
use crate::{
    id::{Entity, Frame, OwnerId, RangeId, SharedAllocator},
    schema::{Component, Net, RuntimeType},
    world::{
        Bundle, Cadence, Checker, Construct, Encoded, Jumps, OwnedBy, Ownership, PackedValue, Past,
        Payload, PayloadClass, Registry, Side, Site, Target, World, WorldError,
    },
};

/// One Owner in one frame.
pub(crate) struct Player<I> {
    pub(crate) owner: OwnerId,
    pub(crate) input: I,
    pub(crate) presence: Presence,
}

/// All that goes into one frame but the inputs.
pub(crate) struct FrameContext<'a> {
    pub(crate) side: Side,
    pub(crate) frame: Frame,
    pub(crate) seconds: f32,
    pub(crate) seed: u64,
    pub(crate) cadence: Cadence,
    /// Those of an Owner who does not play in this frame.
    pub(crate) view_rules: ViewRules,
    pub(crate) joined: &'a [OwnerId],
    pub(crate) left: &'a [OwnerId],
    pub(crate) commands: &'a [(OwnerId, Payload)],
    pub(crate) authority_commands: &'a [Payload],
    /// What an Owner has received. The Authority has its history instead.
    pub(crate) received: Option<&'a dyn Past>,
}

enum QueuedChange {
    Despawn(Entity),
    Other(Box<dyn FnOnce(&mut World) + Send + Sync>),
}

/// What a step has queued.
#[derive(Default)]
pub(crate) struct Deferred {
    changes: Vec<QueuedChange>,
    pub(crate) events: Events,
    scratch: Encoded,
}

/// One frame, as [`Game::step`] sees it.
///
/// Spawns, despawns and inserts go through `&self`, so they work inside a query loop. They take
/// effect in order when the step function returns.
///
/// ```
/// # use revenant::*;
/// # #[derive(Component, Clone)] struct Position(f32);
/// # #[derive(Component, Clone)] struct Bullet;
/// # struct Duel;
/// # impl Game for Duel {
/// #     type Input = Button;
/// #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
/// fn step(&self, world: &mut World, step: &Step<'_, Self>) {
///     for (_, (position, pilot)) in world.read::<(&Position, &ControlledBy)>() {
///         if step.input(pilot).pressed() {
///             // With every id of this seat in use, the gun holds its fire.
///             step.spawn_for(pilot, (Bullet, position.clone())).ok();
///         }
///     }
/// }
/// # }
/// ```
pub struct Step<'a, G: Game> {
    context: FrameContext<'a>,
    /// Sorted by Owner.
    players: &'a [Player<G::Input>],
    idle: G::Input,
    registry: Arc<Registry>,
    ids: SharedAllocator,
    authority_range: Option<RangeId>,
    deferred: RefCell<&'a mut Deferred>,
}

impl<G: Game> fmt::Debug for Step<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("frame", &self.frame()).finish_non_exhaustive()
    }
}

impl<G: Game> Presences for Step<'_, G> {
    fn of(&self, owner: OwnerId) -> Option<&Presence> {
        self.player(owner).map(|player| &player.presence)
    }
}

impl<'a, G: Game> Step<'a, G> {
    /// Has `engine` run one frame.
    pub(crate) fn run(
        engine: &mut dyn Engine<G>,
        world: &mut World,
        context: FrameContext<'a>,
        players: &'a [Player<G::Input>],
        deferred: &'a mut Deferred,
    ) {
        debug_assert!(players.is_sorted_by_key(|player| player.owner));
        let step = Self {
            context,
            players,
            idle: world.registry.input.idle(),
            registry: Arc::clone(&world.registry),
            ids: world.ids.clone(),
            authority_range: world.step_range(),
            deferred: RefCell::new(deferred),
        };
        world.stepping(|world| {
            world.apply_writes(step.context.commands);
            engine.step(world, &step);
            step.apply(world);
            if step.is_authority() {
                engine.authority_step(world, &step);
                step.apply(world);
            }
        });
    }

    fn apply(&self, world: &mut World) {
        for change in self.deferred.borrow_mut().changes.drain(..) {
            match change {
                QueuedChange::Despawn(entity) => {
                    world.despawn(entity);
                }
                QueuedChange::Other(change) => change(world),
            }
        }
    }

    /// The frame being simulated.
    pub fn frame(&self) -> Frame {
        self.context.frame
    }

    /// The length of a frame, in seconds.
    pub fn seconds(&self) -> f32 {
        self.context.seconds
    }

    /// Whether this is the Authority's simulation and no prediction.
    pub fn is_authority(&self) -> bool {
        self.context.side == Side::Authority
    }

    fn player(&self, owner: OwnerId) -> Option<&Player<G::Input>> {
        let position = self.players.binary_search_by_key(&owner, |player| player.owner);
        self.players.get(position.ok()?)
    }

    /// An Owner's input. It is the default for an Owner who is absent, and on any other Owner that it
    /// is not [relayed](crate::RelayedInputs) to.
    /// A reference in it is to a living entity, or is none.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # fn rules(world: &mut World, step: &Step<'_, Shooter>) -> Result<(), WorldError> {
    /// for (_, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
    ///     position.0 += step.input(pilot).heading.normalize_or_zero() * step.seconds();
    /// }
    /// # Ok(()) }
    /// ```
    pub fn input(&self, owner: impl Into<OwnerId>) -> &G::Input {
        self.player(owner.into()).map_or(&self.idle, |player| &player.input)
    }

    /// The Owners who play in this frame, by seat. An Owner knows only of itself, and of those whose
    /// inputs are relayed to it.
    pub fn owners(&self) -> impl Iterator<Item = OwnerId> {
        self.players.iter().map(|player| player.owner)
    }

    /// The Owners whose first frame this is. Only the Authority knows of them.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # fn rules(world: &mut World, step: &Step<'_, Shooter>) -> Result<(), WorldError> {
    /// for owner in step.joined() {
    ///     step.spawn((Position(Vec2::ZERO), ControlledBy(owner)))?;
    /// }
    /// # Ok(()) }
    /// ```
    pub fn joined(&self) -> impl Iterator<Item = OwnerId> {
        self.context.joined.iter().copied()
    }

    /// The Owners who are gone from this frame on. Their entities stay until you despawn them.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # fn rules(world: &mut World, step: &Step<'_, Shooter>) -> Result<(), WorldError> {
    /// for owner in step.left() {
    ///     for ship in world.controlled_by(owner) {
    ///         step.despawn(ship);
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    pub fn left(&self) -> impl Iterator<Item = OwnerId> {
        self.context.left.iter().copied()
    }

    /// This frame's commands of one type, by seat and then in the order they were given.
    /// A reference in one is to a living entity, or is none.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # fn rules(world: &mut World, step: &Step<'_, Shooter>) -> Result<(), WorldError> {
    /// for (sender, Reload) in step.commands() {
    ///     for ship in world.controlled_by(sender) {
    ///         step.insert(ship, Ammo(10))?;
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    pub fn commands<C: Net>(&self) -> impl Iterator<Item = (OwnerId, C)> {
        let kind = self.registry.payload_to_read::<C>(PayloadClass::Command);
        let commands = self.context.commands.iter();
        commands.filter_map(move |(owner, command)| Some((*owner, command.decode(kind)?)))
    }

    /// This frame's commands of one type from [`Authority::command`](crate::Authority::command),
    /// in the order they were given. A reference in one is to a living entity, or is none. An Owner
    /// gets none of them.
    pub fn authority_commands<C: Net>(&self) -> impl Iterator<Item = C> {
        let kind = self.registry.payload_to_read::<C>(PayloadClass::AuthorityCommand);
        self.context.authority_commands.iter().filter_map(move |command| command.decode(kind))
    }

    /// Random numbers for an entity in this frame. A second call starts the same stream again.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # fn rules(world: &mut World, step: &Step<'_, Shooter>) -> Result<(), WorldError> {
    /// for (entity, mut position) in world.query::<&mut Position>() {
    ///     position.0.x += step.random(entity).between(-1.0..1.0);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn random(&self, entity: Entity) -> Random {
        Random::new(self.context.seed, self.context.frame, entity)
    }

    /// The time of the Echoes on an Owner's screen when it gave this frame's input, in frames.
    pub fn view_time(&self, owner: impl Into<OwnerId>) -> f64 {
        self.as_any().view_time(owner.into())
    }

    /// Lag compensation: a living entity's component as an Owner's [`View`](crate::View) gave it
    /// when that Owner gave this frame's input. If it predicts the entity, that is the present
    /// value, placed on its vehicle if it rides one. It is `None` for an entity that had not yet
    /// appeared, or lacked the component then.
    ///
    /// The Authority reads its own corrected history, for a view time no further back than
    /// [`Settings::lag_compensation`](crate::Settings::lag_compensation).
    ///
    /// The Owner's answer and the Authority's agree to within the component's precision, unless:
    ///
    /// - a rollback moved the entity after the Owner was shown it;
    /// - a snapshot was lost, or was sent late. A loop that sleeps until `Authority::next_frame_at` sends on time;
    /// - the Owner's budget is too small, so that the entity was drawn later than usual;
    /// - the entity was gliding, or its delay was changing;
    /// - the Owner could not see the entity or its vehicle. This does not check what is visible.
    ///
    /// For an Owner that was built on version 0.1, it answers as that version draws.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # fn rules(world: &mut World, step: &Step<'_, Shooter>) -> Result<(), WorldError> {
    /// # let (shooter, aim) = (OwnerId::default(), Vec2::X);
    /// for (target, health) in world.read::<&Health>() {
    ///     let seen = step.seen::<Position>(world, shooter, target);
    ///     if seen.is_some_and(|position| position.0.distance(aim) < 0.5) {
    ///         step.insert(target, Health(health.0.saturating_sub(1)))?;
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    pub fn seen<T: Component>(
        &self,
        world: &World,
        owner: impl Into<OwnerId>,
        entity: Entity,
    ) -> Option<T> {
        self.as_any().seen(world, owner.into(), entity)
    }

    /// The part of this step that does not depend on the game's types.
    pub fn as_any(&self) -> AnyStep<'_> {
        AnyStep::new(&self.context, self)
    }

    /// Marks the move that an entity makes in this frame as a jump, which is not drawn half way,
    /// however short it is. [`Jumps`] must be registered.
    ///
    /// ```
    /// # use revenant::*;
    /// # #[derive(Component, Clone)] struct Position(#[net(lerp)] f32);
    /// # fn blink(world: &mut World, step: &Step<'_, impl Game>) -> Result<(), WorldError> {
    /// for (mage, mut position) in world.query::<&mut Position>() {
    ///     position.0 += 2.0;
    ///     step.jump(mage)?;
    /// }
    /// # Ok(()) }
    /// ```
    pub fn jump(&self, entity: Entity) -> Result<(), WorldError> {
        self.check(&Jumps::default(), Target::Entity)?;
        self.defer(move |world| {
            // The type has been checked, so this fails only if the entity has died since.
            world.jump(entity).ok();
        });
        Ok(())
    }

    /// Spawns an entity from the Authority's range. An Owner cannot know its id, so there this
    /// does nothing and returns [`Entity::NONE`].
    #[track_caller]
    pub fn spawn(&self, bundle: impl Bundle) -> Result<Entity, WorldError> {
        self.spawn_from(self.authority_range, bundle, Target::Entity)
    }

    /// Spawns an entity from an Owner's range, because of its input. That Owner predicts the
    /// spawn under the same id. Any other Owner gets [`Entity::NONE`].
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # fn rules(world: &mut World, step: &Step<'_, Shooter>) -> Result<(), WorldError> {
    /// for (_, (position, pilot)) in world.read::<(&Position, &ControlledBy)>() {
    ///     if step.input(pilot).fire.pressed() {
    ///         let bullet = step.spawn_for(pilot, (Bullet, *position))?;
    ///         step.emit(bullet, Shot)?;
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn spawn_for(
        &self,
        owner: impl Into<OwnerId>,
        bundle: impl Bundle,
    ) -> Result<Entity, WorldError> {
        self.spawn_from(self.range_of(owner.into())?, bundle, Target::Entity)
    }

    /// `None` on an Owner, for any other than itself.
    fn range_of(&self, owner: OwnerId) -> Result<Option<RangeId>, WorldError> {
        match self.player(owner) {
            None if self.is_authority() => Err(WorldError::NoSuchOwner(owner)),
            player => Ok(player.and_then(|player| player.presence.range)),
        }
    }

    /// Spawns an entity with no components at once, for an [`Engine`] that inserts them one by one. With an
    /// Owner it is a [`spawn_for`](Self::spawn_for), and without one a [`spawn`](Self::spawn).
    ///
    /// `kind` is a hash of the component types that it will have, the same on every machine. With it, an Owner
    /// tells apart two births to which the two sides gave one id in one frame.
    #[track_caller]
    pub fn spawn_now(
        &self,
        world: &mut World,
        owner: Option<OwnerId>,
        kind: u16,
    ) -> Result<Entity, WorldError> {
        let range = owner.map_or(Ok(self.authority_range), |owner| self.range_of(owner))?;
        let Some(range) = range else { return Ok(Entity::NONE) };
        let entity = self.ids.lock().take(range)?;
        world.begin_life(entity, kind, Some(Location::caller()));
        Ok(entity)
    }

    /// Creates a Construct. An Owner gets [`Construct::NONE`].
    #[track_caller]
    pub fn create<T: Component>(&self, value: T) -> Result<Construct<T>, WorldError> {
        let range = self.authority_range.map(|_| RangeId::CONSTRUCTS);
        self.spawn_from(range, value, Target::Construct).map(Construct::new)
    }

    #[track_caller]
    fn spawn_from(
        &self,
        range: Option<RangeId>,
        bundle: impl Bundle,
        target: Target,
    ) -> Result<Entity, WorldError> {
        self.check(&bundle, target)?;
        let Some(range) = range else { return Ok(Entity::NONE) };
        let entity = self.ids.lock().take(range)?;
        let site: Site = Some(Location::caller());
        self.defer(move |world| {
            world.spawn_as(entity, bundle, site);
            world.despawn_if_orphaned(entity);
        });
        Ok(entity)
    }

    /// Despawns an entity and its descendants. An Owner despawns only what it predicts.
    ///
    /// The entity lives until the step function returns, so two players who take it in one frame would both
    /// get it. Use [`World::despawn`] for that: it acts at once, and tells whether it did.
    pub fn despawn(&self, entity: Entity) {
        self.deferred.borrow_mut().changes.push(QueuedChange::Despawn(entity));
    }

    /// Destroys a Construct. On an Owner it does nothing.
    pub fn destroy<T: Component>(&self, construct: Construct<T>) {
        self.defer(move |world| {
            world.destroy(construct);
        });
    }

    /// Adds or replaces components, if the entity is alive by then.
    pub fn insert(&self, entity: Entity, bundle: impl Bundle) -> Result<(), WorldError> {
        self.check(&bundle, Target::Entity)?;
        self.defer(move |world| {
            // The bundle has been checked, so this fails only if the entity has died since.
            if world.insert(entity, bundle).is_ok() {
                world.despawn_if_orphaned(entity);
            }
        });
        Ok(())
    }

    /// Takes a component off an entity.
    pub fn remove<T: Component>(&self, entity: Entity) {
        self.defer(move |world| {
            world.remove::<T>(entity);
        });
    }

    /// Takes off an entity whichever components of a bundle it has.
    pub fn remove_bundle<B: Bundle>(&self, entity: Entity) {
        self.defer(move |world| world.remove_bundle::<B>(entity));
    }

    /// Answers this frame's [`Ownership`] commands, and frees what Owners who have left still own.
    ///
    /// A request is granted if `allow` says so, even if another Owner has the entity. Call this from
    /// `step`, and an Owner who predicts the entity already owns it in the frame of its request.
    ///
    /// ```
    /// # use revenant::*;
    /// # #[derive(Component, Clone)] struct Crate;
    /// # fn grab(world: &mut World, step: &Step<'_, impl Game>) {
    /// step.settle_ownership(world, |world, _, entity| {
    ///     world.has::<Crate>(entity) && !world.has::<OwnedBy>(entity)
    /// });
    /// # }
    /// ```
    pub fn settle_ownership(
        &self,
        world: &mut World,
        mut allow: impl FnMut(&World, OwnerId, Entity) -> bool,
    ) {
        for owner in self.left() {
            let owned = world.read::<&OwnedBy>().filter(|(_, by)| by.0 == owner);
            for entity in Vec::from_iter(owned.map(|(entity, _)| entity)) {
                world.remove::<OwnedBy>(entity);
            }
        }
        for (owner, command) in self.commands() {
            match command {
                Ownership::Request(entity)
                    if world.is_alive(entity) && allow(world, owner, entity) =>
                {
                    if let Err(error) = world.insert(entity, OwnedBy(owner)) {
                        tracing::warn!(%owner, %entity, %error, "ownership cannot be granted");
                    }
                }
                Ownership::Release(entity) if world.get(entity) == Some(&OwnedBy(owner)) => {
                    world.remove::<OwnedBy>(entity);
                }
                Ownership::Request(_) | Ownership::Release(_) => {}
            }
        }
    }

    /// Reports something that happened, for a sound or an effect. It reaches the Owners that see
    /// `source`, or all of them if that is [`Entity::NONE`], once however often it is replayed.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # fn rules(world: &mut World, step: &Step<'_, Shooter>) -> Result<(), WorldError> {
    /// for (ship, pilot) in world.read::<&ControlledBy>() {
    ///     if step.input(pilot).fire.pressed() {
    ///         step.emit(ship, Shot)?;
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    pub fn emit<E: Net>(&self, source: Entity, event: E) -> Result<(), WorldError> {
        let payload = self.registry.encode_payload(PayloadClass::Event, &event)?;
        self.deferred.borrow_mut().events.push(self.context.frame, source, payload);
        Ok(())
    }

    fn check(&self, bundle: &impl Bundle, target: Target) -> Result<(), WorldError> {
        let scratch = &mut self.deferred.borrow_mut().scratch;
        bundle.check(&mut Checker::new(&self.registry, scratch, true, target))
    }

    fn defer(&self, change: impl FnOnce(&mut World) + Send + Sync + 'static) {
        self.deferred.borrow_mut().changes.push(QueuedChange::Other(Box::new(change)));
    }
}

/// The calls for types that are described at run time. Values are [packed](RuntimeType).
impl<G: Game> Step<'_, G> {
    /// See [`Step::commands`].
    pub fn commands_packed(
        &self,
        described: &RuntimeType,
    ) -> impl Iterator<Item = (OwnerId, Vec<u8>)> {
        let kind = self.registry.described_payload_to_read(PayloadClass::Command, described);
        let commands = self.context.commands.iter();
        commands
            .filter_map(move |(owner, command)| Some((*owner, command.unpack(kind, described)?)))
    }

    /// See [`Step::authority_commands`].
    pub fn authority_commands_packed(
        &self,
        described: &RuntimeType,
    ) -> impl Iterator<Item = Vec<u8>> {
        let kind =
            self.registry.described_payload_to_read(PayloadClass::AuthorityCommand, described);
        self.context
            .authority_commands
            .iter()
            .filter_map(move |command| command.unpack(kind, described))
    }

    /// See [`Step::emit`].
    pub fn emit_packed(
        &self,
        source: Entity,
        described: &RuntimeType,
        event: &[u8],
    ) -> Result<(), WorldError> {
        let payload = self.registry.encode_packed_payload(PayloadClass::Event, described, event)?;
        self.deferred.borrow_mut().events.push(self.context.frame, source, payload);
        Ok(())
    }

    /// Spawns an entity at once. With an Owner it is a [`spawn_for`](Self::spawn_for), and without one a
    /// [`spawn`](Self::spawn).
    #[track_caller]
    pub fn spawn_packed(
        &self,
        world: &mut World,
        owner: Option<OwnerId>,
        values: &[PackedValue<'_>],
    ) -> Result<Entity, WorldError> {
        let range = owner.map_or(Ok(self.authority_range), |owner| self.range_of(owner))?;
        let entity =
            world.spawn_packed_from(range, values, Target::Entity, Some(Location::caller()))?;
        world.despawn_if_orphaned(entity);
        Ok(entity)
    }
}
