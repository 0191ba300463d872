//! A standby: a process that repeats the Authority's committed frames, ready to take its place.

// Each module imports only those above it.
mod settings;

mod error;

mod link;

mod copy;

mod doubt;

use std::{fmt, sync::Arc, time::Duration};

pub use error::StandbyError;
pub use settings::StandbySettings;

use self::{
    copy::MatchCopy,
    doubt::Doubt,
    link::{Ending, Link},
};
use crate::{
    authority::{Authority, Settings, Timing},
    bits::DecodeError,
    error::Error,
    game::{Engine, Game},
    health::{Awake, SteadyTime},
    id::Frame,
    lease::{LeaseRequest, LeaseState, StandbyId},
    timeline::Players,
    transport::{Cause, Transport},
    wire::{
        closing::{Closing, turn_away},
        random_bytes,
        standby::ToStandby,
    },
    world::World,
};

/// How far a [`Standby`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StandbyStatus {
    /// It waits for its link to open, or for the Authority's answer.
    Connecting,
    /// It is being sent the match and catches up with it, or as an upgrade waits for it.
    Loading,
    /// It has every frame that an Owner has heard of, and can take over.
    Ready,
    /// The Authority is silent or gone, and the standby is asking for the lease.
    Claiming,
    /// The match is this process's now. Call [`Standby::take_over`].
    Chosen,
    /// It has given up, with the error that an update returned.
    Ended,
}

/// A second process that follows a match, and goes on with it if the Authority dies.
///
/// It loads a committed frame, and then simulates each later one from the Authority's log. Owners are told its
/// address, and a [`Rejoin`](crate::Rejoin) takes them there with their seats, ids and `Local` components.
///
/// Each end proves that it has the key, without sending it. The standby compares checksums, so it finds a spawn, a
/// despawn or an event that differs at once, and a value within 256 frames. An upgrade compares none.
///
/// With no lease, a standby that has itself stalled for 375 ms or more takes over only once it has heard from the
/// Authority again, since it may have been dropped meanwhile.
///
/// ```
/// # use revenant::{transport::Transport, *};
/// fn stand_by<G: Game>(
///     game: G,
///     settings: StandbySettings,
///     to_authority: &mut impl Transport,
///     listener: &mut impl Transport,
/// ) -> Result<Authority<G>, Box<dyn std::error::Error>> {
///     let mut standby = Standby::new(game, Settings::default(), settings)?;
///     let start = std::time::Instant::now();
///     while standby.update(start.elapsed(), to_authority, listener)? != StandbyStatus::Chosen {
///         std::thread::sleep(std::time::Duration::from_millis(4));
///     }
///     Ok(standby.take_over()?)
/// }
/// ```
pub struct Standby<G: Game> {
    game: Arc<G>,
    players: Players<G>,
    match_settings: Settings,
    timing: Timing,
    settings: StandbySettings,
    id: StandbyId,
    status: StandbyStatus,
    link: Link,
    copy: Option<MatchCopy>,
    /// Whether the Authority has said that it can take over.
    is_ready: bool,
    /// Whether it has asked for the lease, and so may have been given it without knowing.
    has_claimed: bool,
    ending: Option<Ending>,
    silence: Duration,
    doubt: Doubt,
    time: SteadyTime,
    awake: Awake,
}

impl<G: Game> fmt::Debug for Standby<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Standby").field("status", &self.status).finish_non_exhaustive()
    }
}

impl<G: Game> Standby<G> {
    /// A standby that connects in its first updates. `match_settings` are those that it will serve with, as for
    /// [`Authority::resume`].
    pub fn new(
        game: G,
        match_settings: Settings,
        settings: StandbySettings,
    ) -> Result<Self, Error> {
        let timing = match_settings.timing()?;
        settings.check()?;
        let id = random_bytes()?;
        Ok(Self {
            game: Arc::new(game),
            players: Players::default(),
            match_settings,
            timing,
            link: Link::new(&settings, id, random_bytes()?),
            settings,
            id: StandbyId(id),
            status: StandbyStatus::Connecting,
            copy: None,
            is_ready: false,
            has_claimed: false,
            ending: None,
            silence: Duration::ZERO,
            doubt: Doubt::default(),
            time: SteadyTime::default(),
            awake: Awake::default(),
        })
    }

    /// Reads the link to the Authority, simulates the frames that have come, and decides whether to take over.
    ///
    /// Commits wait for its answers, so call it at least once a frame. `listener` is the transport that it will serve
    /// on. Until then, whoever connects there is turned away as [busy](Cause::Busy).
    ///
    /// An error is reported once, and ends this standby.
    pub fn update(
        &mut self,
        now: Duration,
        link: &mut impl Transport,
        listener: &mut impl Transport,
    ) -> Result<StandbyStatus, StandbyError> {
        self.run_update(now, link, listener, None)
    }

    /// Like [`update`](Self::update), with `engine` running the frames. Go on with the same engine after taking over.
    pub fn update_with(
        &mut self,
        now: Duration,
        link: &mut impl Transport,
        listener: &mut impl Transport,
        engine: &mut impl Engine<G>,
    ) -> Result<StandbyStatus, StandbyError> {
        self.run_update(now, link, listener, Some(engine))
    }

    fn run_update(
        &mut self,
        now: Duration,
        link: &mut dyn Transport,
        listener: &mut dyn Transport,
        engine: Option<&mut dyn Engine<G>>,
    ) -> Result<StandbyStatus, StandbyError> {
        if matches!(self.status, StandbyStatus::Chosen | StandbyStatus::Ended) {
            return Ok(self.status);
        }
        let outcome = self.follow(now, link, engine).and_then(|()| self.decide());
        self.status = *outcome.as_ref().unwrap_or(&StandbyStatus::Ended);
        match &outcome {
            Ok(StandbyStatus::Chosen) => {
                tracing::warn!("the standby takes the match over");
                self.link
                    .close(&Closing::new(Cause::Superseded, "the standby has taken over"), link);
            }
            Ok(_) => {
                turn_away(listener, &Closing::new(Cause::Busy, "this server is standing by"));
                listener.flush();
            }
            Err(error) => {
                tracing::warn!(%error, "the standby gives up");
                self.link.close(&error.closing(), link);
                self.settings.lease = None;
            }
        }
        outcome
    }

    fn follow(
        &mut self,
        now: Duration,
        transport: &mut dyn Transport,
        engine: Option<&mut dyn Engine<G>>,
    ) -> Result<(), StandbyError> {
        let now = self.time.read(now);
        let passed = self.awake.passed(now, self.timing.frame_time);
        let arrived = self.link.receive(transport);
        self.doubt.note(
            now,
            arrived.has_bytes,
            self.timing.frame_time * self.timing.standby_frames as u32,
        );
        self.silence = if arrived.has_bytes { Duration::ZERO } else { self.silence + passed };
        self.ending = self.ending.take().or(arrived.ending);
        // If it has the lease, the Authority that sent it away cannot go on. Only the keeper can tell.
        if let Some(Ending::Dismissed(closing)) = &self.ending
            && !self.has_claimed
        {
            return Err(closing.clone().into());
        }
        self.read_messages()?;
        // The answer goes first, since the match waits for it. A frame that then differs ends this standby.
        if arrived.has_bytes {
            self.link.acknowledge(self.copy.as_ref().and_then(MatchCopy::has_until));
        }
        self.link.flush(transport);
        let engine = engine.map(|engine| engine as &mut dyn Engine<G>);
        let runner = &mut self.players.runner(&self.game, engine);
        self.copy.as_mut().map_or(Ok(()), |copy| copy.catch_up(runner))
    }

    fn read_messages(&mut self) -> Result<(), StandbyError> {
        while let Some((message, tail)) = self.link.pop()? {
            match (message, &mut self.copy) {
                (ToStandby::Begin { lineage }, None) => {
                    let header = (!self.settings.is_upgrade).then_some(tail);
                    self.copy = Some(MatchCopy::begin(&self.game, lineage, header)?);
                }
                (ToStandby::Piece, Some(copy)) => {
                    copy.add_piece(tail, &self.game, &self.match_settings)?
                }
                (ToStandby::Log, Some(copy)) => copy.add_log(tail)?,
                (ToStandby::Log, None) => {}
                (ToStandby::Ready, Some(copy)) if copy.timeline().is_some() => self.is_ready = true,
                _ => return Err(DecodeError::Invalid("order of messages").into()),
            }
        }
        Ok(())
    }

    fn decide(&mut self) -> Result<StandbyStatus, StandbyError> {
        let is_silent = self.silence > self.settings.silence.max(self.timing.frame_time * 4);
        let is_gone = self.ending.is_some() || is_silent;
        // The keeper knows whether it is the heir, even if the Authority died before it could say so.
        let may_claim = self.frame().is_some() && is_gone;
        if let Some(lease) = &mut self.settings.lease {
            let request =
                if may_claim { LeaseRequest::Inherit(self.id) } else { LeaseRequest::Nothing };
            self.has_claimed |= may_claim;
            match lease.poll(request) {
                _ if !may_claim => {}
                LeaseState::Held => return Ok(StandbyStatus::Chosen),
                LeaseState::Lost if matches!(self.ending, Some(Ending::Dismissed(_))) => {}
                LeaseState::Lost => return Err(StandbyError::NotHeir),
                _ => return Ok(StandbyStatus::Claiming),
            }
        } else if may_claim && matches!(self.ending, Some(Ending::HandedOver)) {
            return Ok(StandbyStatus::Chosen);
        } else if may_claim && self.doubt.may_have_been_dropped() {
            let reason = "this standby has stalled, so the Authority may have gone on without it";
            return Err(Closing::new(Cause::TooSlow, reason).into());
        } else if may_claim && self.is_ready {
            return Ok(StandbyStatus::Chosen);
        }
        let timeout = self.timing.timeout;
        match &self.ending {
            Some(Ending::Lost(closing) | Ending::Dismissed(closing)) => Err(closing.clone().into()),
            Some(Ending::HandedOver) => {
                Err(Closing::new(Cause::Superseded, "the Authority has stood down").into())
            }
            None if self.silence > timeout => Err(Closing::new(
                Cause::TimedOut,
                format!("the Authority was silent for {timeout:?}"),
            )
            .into()),
            None if self.is_ready => Ok(StandbyStatus::Ready),
            None if self.link.has_shaken_hands() => Ok(StandbyStatus::Loading),
            None => Ok(StandbyStatus::Connecting),
        }
    }

    /// How far it has come.
    pub fn status(&self) -> StandbyStatus {
        self.status
    }

    /// The first frame that it has not simulated, once it has loaded the match.
    pub fn frame(&self) -> Option<Frame> {
        Some(self.copy.as_ref()?.timeline()?.present())
    }

    /// The world after the frame before that.
    pub fn world(&self) -> Option<&World> {
        Some(&self.copy.as_ref()?.timeline()?.world)
    }

    /// Becomes the match's Authority, once its status is [`Chosen`](StandbyStatus::Chosen).
    ///
    /// That keeps the lease, and accepts a new standby with the same key. Each seat waits for its Owner.
    pub fn take_over(self) -> Result<Authority<G>, StandbyError> {
        let copy = self.copy.filter(|_| self.status == StandbyStatus::Chosen);
        let (timeline, roll, lineage) =
            copy.and_then(MatchCopy::into_parts).ok_or(StandbyError::NotChosen)?;
        let lineage = lineage.next(timeline.present());
        let StandbySettings { key, lease, .. } = self.settings;
        let mut authority =
            Authority::inheriting(self.game, self.match_settings, timeline, roll, lineage, lease)?;
        authority.set_standby_key(key, None);
        Ok(authority)
    }
}
