//! The Authority: the server, whose world is the truth.
//!
//! This file, `admission`, `visibility`, `bandwidth`, `messages`, `commands`, `saving` and `standby` are its public face. `update` has
//! its parts, and the order in which they run.

// Each module imports only those above it.
mod notice;

mod stats;

mod seats;

mod workers;

mod lives;

mod interest;

mod values;

mod settings;

mod time;

mod protocol_1;

mod channel;

mod send;

mod sessions;

mod succession;

mod bindings;

mod update;

mod admission;

mod visibility;

mod bandwidth;

mod messages;

mod commands;

mod saving;

mod standby;

#[cfg(feature = "metrics")]
mod export;

use std::{fmt, io::Write, sync::Arc, time::Duration};

pub use interest::{Grid, Viewpoint};
pub use notice::{Disconnection, Notice, Phase};
pub use sessions::{Applicant, Application, ApplicationId};
pub use settings::Settings;
pub(crate) use settings::Timing;
pub use stats::{OwnerStats, StandbyStats, Stats};
pub use succession::Standing;
use succession::Succession;
pub(crate) use succession::roll::Roll;
use update::Parts;

use crate::{
    error::Error,
    game::{Engine, Game},
    health::LinkHealth,
    id::{Entity, Frame, OwnerId, Seat},
    recording::RecordingError,
    schema::{Net, RuntimeType},
    timeline::{Players, Timeline},
    transport::Transport,
    wire::{Lineage, NetHandle, Slot},
    world::{Payload, PayloadClass, Side, World, WorldError},
};

/// The server of a match. It runs the game, rolls it back when an input comes late, and keeps
/// every Owner's world in agreement with its own.
///
/// It has no clock, socket or thread: call [`Authority::update`] from your loop. What an update
/// reports is read from [`notices`](Self::notices), [`events`](Self::events) and
/// [`messages`](Self::messages) until the next. They give copies, so a loop over them can answer.
///
/// ```
/// # use revenant::{transport::Memory, *};
/// # #[derive(Net)] struct Chat(String);
/// # struct Lobby;
/// # impl Game for Lobby {
/// #     type Input = ();
/// #     fn register(world: &mut World) -> Result<(), WorldError> { world.message::<Chat>() }
/// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// # }
/// # let (mut transport, start) = (Memory::new(), std::time::Instant::now());
/// let mut authority = Authority::new(Lobby, Settings::default())?;
/// while authority.present().number() < 3 {
///     authority.update(start.elapsed(), &mut transport)?;
///     for notice in authority.notices() {
///         if let Notice::Joined { owner, .. } = notice {
///             authority.send([owner], &Chat("Welcome".into()), Delivery::Reliable)?;
///         }
///     }
///     for (_, chat) in authority.messages::<Chat>() {
///         authority.broadcast(&chat, Delivery::Reliable)?;
///     }
///     std::thread::sleep(authority.next_frame_at().saturating_sub(start.elapsed()));
/// }
/// # Ok::<(), Error>(())
/// ```
pub struct Authority<G: Game> {
    parts: Parts,
    game: Arc<G>,
    players: Players<G>,
}

impl<G: Game> fmt::Debug for Authority<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut authority = f.debug_struct("Authority");
        authority
            .field("present", &self.present())
            .field("horizon", &self.horizon())
            .finish_non_exhaustive()
    }
}

impl<G: Game> Authority<G> {
    /// An Authority with no Owners and an empty world. Its clock starts at the first update.
    pub fn new(game: G, settings: Settings) -> Result<Self, Error> {
        Self::sharing(Arc::new(game), settings)
    }

    pub(crate) fn sharing(game: Arc<G>, settings: Settings) -> Result<Self, Error> {
        let timing = settings.timing()?;
        let mut timeline = Timeline::new(Arc::clone(&game), Side::Authority, &settings.layout)?;
        timeline.start(timing.rules, settings.first_frame);
        Ok(Self {
            parts: Parts::new(
                settings,
                timing,
                timeline,
                Succession::new(Lineage::default(), None),
            )?,
            game,
            players: Players::default(),
        })
    }

    /// Reads the transport, simulates the frames that are due at `now`, and sends.
    ///
    /// `now` is the time since any fixed moment, and may be set back. Call this at least once a frame. No Owner can
    /// make it fail: one that misbehaves is dropped, with a [`Notice`].
    ///
    /// After a stall, it catches up by at most 250 ms, and the rest of the time is skipped.
    pub fn update(&mut self, now: Duration, transport: &mut impl Transport) -> Result<(), Error> {
        self.parts.update(now, transport, &mut self.players.runner(&self.game, None))
    }

    /// Like [`update`](Self::update), with `engine` running the frames in place of the game's steps.
    pub fn update_with(
        &mut self,
        now: Duration,
        transport: &mut impl Transport,
        engine: &mut impl Engine<G>,
    ) -> Result<(), Error> {
        self.parts.update(now, transport, &mut self.players.runner(&self.game, Some(engine)))
    }

    /// The time at which the next frame falls due, for a loop that sleeps until then.
    pub fn next_frame_at(&self) -> Duration {
        self.parts.simulation.next_frame_at()
    }

    /// The most time that one update makes up for.
    pub(crate) fn catch_up_time(&self) -> Duration {
        let timing = self.parts.simulation.timing();
        timing.frame_time * timing.catch_up_frames as u32
    }

    /// The game.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The world after the newest frame, which a late input may still change.
    pub fn world(&self) -> &World {
        self.parts.simulation.world()
    }

    /// The world, for changes from outside `step`. They belong to the next frame, and a replay
    /// makes them again at that point: the same spawns and despawns, and the same values.
    /// For a change that builds on the present value, give a [`command`](Self::command).
    ///
    /// A write to an entity that is dead after the replay is dropped, with a `Notice::CallDropped`. If `step` has
    /// just despawned an entity, `despawn` returns `false` here. The call is remembered, and is applied if a
    /// rollback revives the entity.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// let rock = authority.world_mut().spawn((Position(Vec2::X), Health(9)))?;
    /// # link.run(&mut authority, &mut owner, 10);
    /// // A few updates later, every Owner has it under the same id.
    /// assert_eq!(owner.world().get(rock), Some(&Health(9)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn world_mut(&mut self) -> &mut World {
        self.parts.simulation.edit_world()
    }

    /// The next frame to be simulated.
    pub fn present(&self) -> Frame {
        self.parts.simulation.timeline().present()
    }

    /// The first frame that can still be rolled back.
    pub fn horizon(&self) -> Frame {
        self.parts.simulation.timeline().horizon()
    }

    /// What happened in the last update.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// for notice in authority.notices() {
    ///     match notice {
    ///         Notice::Joined { owner, .. } => println!("{owner} has joined"),
    ///         Notice::Left(owner) => println!("{owner} has left"),
    ///         _ => {}
    ///     }
    /// }
    /// ```
    pub fn notices(&self) -> impl Iterator<Item = Notice> + use<G> {
        Vec::from(self.parts.notices.reported()).into_iter()
    }

    /// The links that ended or were refused in the last update, each with its cause.
    pub fn disconnections(&self) -> impl Iterator<Item = Disconnection> + use<G> {
        Vec::from(self.parts.notices.disconnections()).into_iter()
    }

    /// How well an Owner's link is doing, while it is connected.
    pub fn health(&self, owner: OwnerId) -> Option<LinkHealth> {
        self.check_member(owner).ok()?;
        Some(self.parts.channels.get(Seat::of(owner))?.health(&self.parts.simulation))
    }

    /// The events of one type that committed in the last update, each with its frame and source.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// for (frame, ship, Shot) in authority.events() {
    ///     println!("{ship} fired in frame {frame}, and no rollback can undo that");
    /// }
    /// ```
    pub fn events<E: Net>(&self) -> impl Iterator<Item = (Frame, Entity, E)> + use<G, E> {
        let kind = self.world().registry.payload_to_read::<E>(PayloadClass::Event);
        self.read_events(|event| event.decode(kind)).into_iter()
    }

    /// The same as [packed](RuntimeType) values.
    pub fn events_packed(
        &self,
        described: &RuntimeType,
    ) -> impl Iterator<Item = (Frame, Entity, Vec<u8>)> + use<G> {
        let kind = self.world().registry.described_payload_to_read(PayloadClass::Event, described);
        self.read_events(|event| event.unpack(kind, described)).into_iter()
    }

    fn read_events<E>(&self, read: impl Fn(&Payload) -> Option<E>) -> Vec<(Frame, Entity, E)> {
        let events = self.parts.events.newest().iter();
        events
            .filter_map(|event| Some((event.key.frame, event.key.source, read(&event.payload)?)))
            .collect()
    }

    /// The Owners who have a seat, connected or not, players and spectators.
    pub fn owners(&self) -> impl Iterator<Item = OwnerId> {
        self.parts.sessions.owners()
    }

    /// Takes an Owner's seat away. The next update closes its link with this reason.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # let (player, ship) = pilot(&owner);
    /// authority.kick(player, "you were idle for ten minutes")?;
    /// assert_eq!(authority.owners().count(), 0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn kick(&mut self, owner: OwnerId, reason: &str) -> Result<(), Error> {
        self.check_member(owner)?;
        let (sessions, mut others) = self.parts.sessions_and_others();
        sessions.kick(owner, reason, &mut others);
        Ok(())
    }

    fn check_member(&self, owner: OwnerId) -> Result<(), WorldError> {
        if self.parts.sessions.is_member(owner) {
            Ok(())
        } else {
            Err(WorldError::NoSuchOwner(owner))
        }
    }

    /// Figures for the whole match.
    pub fn stats(&self) -> Stats {
        self.parts.stats()
    }

    /// Figures for one Owner, while it is connected.
    pub fn owner_stats(&self, owner: OwnerId) -> Option<OwnerStats> {
        self.check_member(owner).ok()?;
        self.parts.owner_stats(Seat::of(owner))
    }

    /// For each replicated component, the bytes that its changes have taken over all Owners.
    /// Predicted entities count in [`predicted_component_bytes`](Self::predicted_component_bytes), and
    /// spawns and large values only in [`OwnerStats::bytes_sent`].
    pub fn component_bytes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.parts.values.tables().iter().map(|table| {
            let name = self.world().registry.info(table.info().column).name.as_str();
            (name, self.parts.sender.bytes_of(table))
        })
    }

    /// For each sent component, the bytes that its exact values have taken on their way to the Owners
    /// who predict them. Parts of a large value that are sent again after a loss count once.
    pub fn predicted_component_bytes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.parts.catalog.tables.iter().map(|table| {
            let name = self.world().registry.info(table.column).name.as_str();
            (name, self.parts.sender.predicted_bytes_of(table.id))
        })
    }

    /// Turns [`Notice::Despawn`] on or off.
    pub fn watch_phases(&mut self, watch: bool) {
        self.parts.lifecycle.watch_phases(watch);
    }

    /// The slot of an entity or Construct, from when its birth commits until its despawn is sent.
    pub fn handle(&self, entity: Entity) -> Option<NetHandle> {
        self.parts.lifecycle.slots().of(entity).map(Slot::handle)
    }

    /// The deaths that a rollback could still undo, oldest first.
    pub fn tentative_deaths(&self) -> impl Iterator<Item = (Frame, Entity)> {
        self.world().lives.tentative_deaths().map(|(at, entity)| (at.frame(), entity))
    }

    /// Records the match for a [`Replay`](crate::Replay).
    ///
    /// Before the first update it records all of it. Later it starts from a keyframe, within a window's time, and needs
    /// what a [save](Self::save) does.
    ///
    /// Each update that commits frames writes them to `out` in one piece and flushes it. If that
    /// fails, the recording stops with a [`Notice::RecordingStopped`].
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let file = std::io::sink();
    /// let mut authority = Authority::new(Shooter, Settings::default())?;
    /// authority.record(file)?;
    /// // Play the match, and then:
    /// authority.finish_recording()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn record(
        &mut self,
        out: impl Write + Send + Sync + 'static,
    ) -> Result<(), RecordingError> {
        self.parts.simulation.start_recording(Box::new(out), &self.parts.catalog)
    }

    /// Ends the recording at the horizon, if one is running. Without this it reads as truncated.
    pub fn finish_recording(&mut self) -> Result<(), RecordingError> {
        self.parts.simulation.finish_recording()
    }
}
