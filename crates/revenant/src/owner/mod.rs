//! An Owner: a player's program, which holds a copy of the Authority's world and predicts its own
//! part of it.
//!
//! This file is the public face. `update` has the parts, and the order in which they run.

// Each module imports only those above it.
mod settings;

mod notice;

mod connection;

mod replica;

mod prediction;

mod view;

mod dispatch;

mod update;

mod packed;

use std::{any::type_name, fmt, sync::Arc, time::Duration};

pub use notice::{
    Change, Correction, EventReport, EventStatus, OwnerNotice, PredictionStats, Status, Why,
};
pub use settings::OwnerSettings;
pub use view::{Redraw, View};

use self::{prediction::Latched, update::Core};
use crate::{
    error::Error,
    game::{Engine, Game},
    health::LinkHealth,
    id::{Entity, Frame, Layout, OwnerId},
    schema::{Component, Net},
    timeline::{Players, Timeline},
    transport::{Cause, Transport},
    wire::{Delivery, StandbyKey, handshake::SeatKey, limits::UPSTREAM_BYTES_MAX},
    world::{OwnedBy, PayloadClass, Side, World},
};

/// A player's end of a match, or a spectator's.
///
/// It has no clock, socket or thread: call [`Owner::update`] from your loop, once for each frame
/// that you draw. It connects over whatever link its transport opens, and takes its seat again
/// when it is given a new transport.
///
/// What an update reports is read from [`changes`](Self::changes), [`events`](Self::events),
/// [`messages`](Self::messages) and [`notices`](Self::notices) until the next. They give copies, so
/// a loop over them can change the Owner's world.
///
/// ```
/// # use revenant::{transport::Offline, *};
/// # #[derive(Component, Clone)] struct Position(f32);
/// # struct Duel;
/// # impl Game for Duel {
/// #     type Input = ();
/// #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
/// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// # }
/// # let (mut transport, now, input) = (Offline, std::time::Duration::ZERO, ());
/// #[derive(Component)]
/// #[net(local)]
/// struct Sprite(&'static str);
///
/// let mut owner = Owner::new(Duel, OwnerSettings::default())?;
/// owner.world_mut().component::<Sprite>();
///
/// // For each picture:
/// owner.update(now, &mut transport, input)?;
/// for change in owner.changes() {
///     if let Change::Appeared(entity) = change {
///         owner.world_mut().insert(entity, Sprite("ship.png"))?;
///     }
/// }
/// for (entity, Position(x)) in owner.view().iter() {
///     println!("{:?} at {x}", owner.world().get::<Sprite>(entity).map(|sprite| sprite.0));
/// }
/// # Ok::<(), Error>(())
/// ```
pub struct Owner<G: Game> {
    core: Core,
    game: Arc<G>,
    input: Latched<G::Input>,
    players: Players<G>,
}

impl<G: Game> fmt::Debug for Owner<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Owner")
            .field("id", &self.id())
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}

impl<G: Game> Owner<G> {
    /// An Owner with an empty world, which connects in its first updates.
    pub fn new(game: G, settings: OwnerSettings) -> Result<Self, Error> {
        Self::sharing(Arc::new(game), settings)
    }

    pub(crate) fn sharing(game: Arc<G>, settings: OwnerSettings) -> Result<Self, Error> {
        settings.check()?;
        let timeline = Timeline::new(Arc::clone(&game), Side::Owner, &Layout::default())?;
        let input = Latched::new(timeline.world.registry.input.clone());
        Ok(Self { core: Core::new(settings, timeline)?, game, input, players: Players::default() })
    }

    /// Reads the transport, corrects and advances the prediction with `input`, and sends.
    ///
    /// `now` is the time since any fixed moment, and may be set back. An update may predict no frame or several: a press
    /// in `input` is kept until one frame has consumed it.
    ///
    /// Each error is reported once, and the Owner can be updated again after any of them. If
    /// `input` is too large, the update runs with the one before.
    ///
    /// Several presses between two frames count as one, with the input of the last. The rounding error of a `sum`
    /// field is carried into the next frame. Inside an `Option` or an enum, a press or a sum is kept only while the
    /// variant stays the same.
    pub fn update(
        &mut self,
        now: Duration,
        transport: &mut impl Transport,
        input: G::Input,
    ) -> Result<(), Error> {
        self.run_update(now, transport, input, None)
    }

    /// Like [`update`](Self::update), with `engine` running the frames in place of the game's `step`.
    pub fn update_with(
        &mut self,
        now: Duration,
        transport: &mut impl Transport,
        input: G::Input,
        engine: &mut impl Engine<G>,
    ) -> Result<(), Error> {
        self.run_update(now, transport, input, Some(engine))
    }

    fn run_update<'a>(
        &'a mut self,
        now: Duration,
        transport: &mut dyn Transport,
        input: G::Input,
        engine: Option<&'a mut dyn Engine<G>>,
    ) -> Result<(), Error> {
        let is_playing = self.status() == Status::Playing;
        let taken = self.input.set(input, is_playing.then(|| self.core.connection().view_time()));
        let runner = &mut self.players.runner(&self.game, engine);
        self.core.update(now, transport, &mut self.input, runner).and(taken)
    }

    /// Gives up the seat and closes the link. Without this, the seat waits for a reconnection.
    pub fn leave(&mut self, transport: &mut impl Transport) {
        self.core.leave(transport);
    }

    /// How far the Owner has come in joining.
    pub fn status(&self) -> Status {
        self.core.connection().status()
    }

    /// Why the last connection was refused or has ended, until another link opens.
    ///
    /// ```
    /// # use revenant::{Cause, Game, Owner, Status};
    /// fn should_try_again(owner: &Owner<impl Game>) -> bool {
    ///     matches!(owner.cause(), Some(Cause::TimedOut | Cause::Stalled | Cause::Busy))
    /// }
    /// ```
    pub fn cause(&self) -> Option<Cause> {
        self.core.connection().cause()
    }

    /// How well the link is doing, while this Owner has a seat on it.
    pub fn health(&self) -> Option<LinkHealth> {
        self.core.health()
    }

    /// This Owner's id, once the Authority has given it a seat.
    pub fn id(&self) -> Option<OwnerId> {
        self.seat_key().map(|key| key.owner)
    }

    /// The key to this Owner's seat, for [`OwnerSettings::seat_key`].
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// let stored: [u8; 20] = owner.seat_key().expect("it has a seat").to_bytes();
    ///
    /// // In a new process:
    /// let settings = OwnerSettings::default().seat_key(SeatKey::from_bytes(stored));
    /// let owner = Owner::new(Shooter, settings)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn seat_key(&self) -> Option<SeatKey> {
        self.core.connection().seat_key()
    }

    /// The address of the standby that would take the match over, if the Authority has one. It is kept when the link
    /// ends. [`Rejoin`](crate::Rejoin) goes there by itself.
    pub fn standby_address(&self) -> Option<&str> {
        self.core.connection().successor().address.as_deref()
    }

    /// The key to follow the match with, while the Authority [invites](crate::Authority::invite_standby) this
    /// Owner's process to be its standby.
    pub fn standby_key(&self) -> Option<StandbyKey> {
        self.core.connection().successor().invitation.map(StandbyKey)
    }

    /// How many Authorities the match had before the last one that gave this Owner its seat. An Owner never goes
    /// back to a lower term.
    pub fn term(&self) -> Option<u64> {
        self.core.connection().term()
    }

    /// How late the next snapshot is, while this Owner has a seat on a link.
    pub(crate) fn overdue(&self) -> Option<Duration> {
        self.core.connection().overdue()
    }

    /// The game.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The world: Predicted entities as of the present, and Echoes with their newest values.
    pub fn world(&self) -> &World {
        &self.core.timeline().world
    }

    /// The world, for local entities and for attaching `Local` components. Nothing done here is
    /// sent or replayed.
    pub fn world_mut(&mut self) -> &mut World {
        self.core.world_mut()
    }

    /// The world as it is to be drawn.
    pub fn view(&self) -> View<'_> {
        self.core.view()
    }

    /// Whether this Owner simulates the entity ahead. Any other replicated entity is an Echo.
    pub fn is_predicted(&self, entity: Entity) -> bool {
        self.world().is_alive(entity) && self.world().is_predicted_index(entity.index())
    }

    /// The living entities that this Owner simulates ahead, in id order.
    pub fn predicted(&self) -> impl Iterator<Item = Entity> {
        self.world().predicted_indexes().filter_map(|index| self.world().entity_at(index))
    }

    /// The next frame to be predicted.
    pub fn present(&self) -> Frame {
        self.core.timeline().present()
    }

    /// The frame that the next input is for. It is ahead of the present by the input delay, and by
    /// more while the prediction is at its limit.
    pub fn next_input_frame(&self) -> Frame {
        self.core.next_input_frame()
    }

    /// The first frame that the Authority has not confirmed this Owner's prediction of.
    pub fn horizon(&self) -> Frame {
        self.core.timeline().horizon()
    }

    /// The newest frame that the Authority has sent anything of.
    pub fn newest_frame(&self) -> Option<Frame> {
        self.core.newest_frame()
    }

    /// What became of entities in the last update, in id order.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// for change in owner.changes() {
    ///     match change {
    ///         Change::Appeared(entity) => owner.world_mut().insert(entity, Sprite("ship.png"))?,
    ///         Change::Vanished(entity, _) => println!("hide {entity}"),
    ///         Change::Revived(entity) => println!("show {entity} again"),
    ///         Change::Released(entity) => println!("free the sprite of {entity}"),
    ///     }
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn changes(&self) -> impl Iterator<Item = Change> + use<G> {
        self.changes_of(false)
    }

    /// What became of Constructs in the last update.
    pub fn construct_changes(&self) -> impl Iterator<Item = Change> + use<G> {
        self.changes_of(true)
    }

    fn changes_of(&self, constructs: bool) -> std::vec::IntoIter<Change> {
        let wanted = |change: &Change| change.entity().is_construct() == constructs;
        Vec::from_iter(self.core.changes().iter().copied().filter(wanted)).into_iter()
    }

    /// What else happened in the last update.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// for notice in owner.notices() {
    ///     if let OwnerNotice::Corrected(correction) = notice {
    ///         println!("{correction}");
    ///     }
    /// }
    /// ```
    pub fn notices(&self) -> impl Iterator<Item = OwnerNotice> + use<G> {
        self.core.notices().to_vec().into_iter()
    }

    /// The events of one type whose status changed in the last update. One that was not predicted
    /// is reported when the view has its source's values of that frame.
    ///
    /// That way an explosion and its wreck are drawn together. If that frame's snapshot is lost, the event waits
    /// 250 ms more, and it never waits over 3 s.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # link.controls.fire = Button::tap();
    /// # link.run(&mut authority, &mut owner, 1);
    /// for report in owner.events::<Shot>().filter(|report| report.first) {
    ///     println!("play a bang at {}", report.source);
    /// }
    /// ```
    pub fn events<E: Net>(&self) -> impl Iterator<Item = EventReport<E>> + use<G, E> {
        let kind = self.world().registry.payload_to_read::<E>(PayloadClass::Event);
        self.core.event_reports(|event| event.decode(kind)).into_iter()
    }

    /// The messages of one type that arrived in the last update.
    pub fn messages<M: Net>(&self) -> impl Iterator<Item = M> + use<G, M> {
        let kind = self.world().registry.payload_to_read::<M>(PayloadClass::Message);
        let decoded = self.core.messages().iter().filter_map(|message| message.decode(kind));
        Vec::from_iter(decoded).into_iter()
    }

    /// Gives a command of up to 64 KiB, which [`Step::commands`](crate::Step::commands) has in this
    /// Owner's next frame on both sides. It is reliable, and waits until the Owner is playing.
    ///
    /// Commands travel with the inputs while together they take under 300 bytes, so they usually arrive in time.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # let (player, ship) = pilot(&owner);
    /// owner.command(&Reload)?;
    /// # link.run(&mut authority, &mut owner, 2);
    /// // The next frame predicts its effect.
    /// assert_eq!(owner.world().get(ship), Some(&Ammo(10)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn command<C: Net>(&mut self, command: &C) -> Result<(), Error> {
        let payload = self.world().registry.encode_payload(PayloadClass::Command, command)?;
        Error::check_size(type_name::<C>(), payload.value.bytes.len(), UPSTREAM_BYTES_MAX)?;
        self.core.queue_command(payload)
    }

    /// Whether this Owner may [`write`](Self::write) to an entity, as far as it can predict.
    pub fn owns(&self, entity: Entity) -> bool {
        self.is_predicted(entity)
            && self.world().get::<OwnedBy>(entity).is_some_and(|by| Some(by.0) == self.id())
    }

    /// Sets an [ownable](World::ownable) component of an entity that this Owner owns.
    ///
    /// The write goes with the next input, and takes effect before that frame's `step` on both sides. It is
    /// sent until it has arrived, unless a newer one replaces it. The writes that are on their way may
    /// take 360 bytes, counting the newest to each component at its size and 14 bytes.
    ///
    /// It is applied once. Only a write that was on its way when the link ended is made again on the next link.
    ///
    /// ```
    /// # use revenant::{Component, Entity, Error, Game, Owner};
    /// # #[derive(Component, Clone)] struct Cursor(f32);
    /// fn point(owner: &mut Owner<impl Game>, cursor: Entity, x: f32) -> Result<(), Error> {
    ///     if owner.owns(cursor) { owner.write(cursor, Cursor(x)) } else { Ok(()) }
    /// }
    /// ```
    pub fn write<T: Component>(&mut self, entity: Entity, value: T) -> Result<(), Error> {
        let write = self.world().encode_write(entity, value)?;
        if !self.owns(entity) {
            return Err(Error::NotOwned(entity));
        }
        if !self.world().has::<T>(entity) {
            return Err(Error::NoSuchComponent { entity, name: type_name::<T>() });
        }
        self.core.queue_write(write)
    }

    /// Sends the Authority a message, of up to 64 KiB if it is reliable. It waits for a connection.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// owner.send(&Chat("Hello".into()), Delivery::Reliable)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn send<M: Net>(&mut self, message: &M, delivery: Delivery) -> Result<(), Error> {
        let payload = self.world().registry.encode_payload(PayloadClass::Message, message)?;
        delivery.check(type_name::<M>(), &payload, UPSTREAM_BYTES_MAX)?;
        self.core.queue_message(payload, delivery)
    }

    /// What this Owner has counted.
    pub fn stats(&self) -> PredictionStats {
        self.core.stats()
    }
}
