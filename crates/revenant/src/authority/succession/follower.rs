//! The Authority's side of one standby: what it has been sent, and what it is known to have.

use std::time::Duration;

use super::{outgoing::Outgoing, roll};
use crate::{
    authority::{
        sessions::{OtherParts, Sessions},
        settings::Timing,
        stats::StandbyStats,
    },
    bits::Put,
    id::{Entity, Frame},
    keyframe::{Capture, SaveError},
    lease::StandbyId,
    recording::{Checking, FrameCodec},
    timeline::Timeline,
    transport::{Cause, LinkId, Transport},
    wire::{
        closing::Closing,
        standby::{MESSAGE_BYTES_MAX, Offer, ToStandby},
    },
    world::World,
};

/// A standby is sent something at least this often, so that it can tell a silence.
const HEARTBEAT: Duration = Duration::from_millis(50);
const BACKLOG_BYTES_MAX: usize = 1 << 30;

/// How far a standby has come. Each follows the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// Its keyframe cannot be of a frame before this, whose logs lack values. An upgrade waits for the match to stop.
    Waiting {
        from: Frame,
    },
    /// It is sent the keyframe and the log, and the match does not wait for it.
    Loading,
    /// Commits wait for it. Owners may have heard of frames before this one that it lacks.
    CatchingUp {
        until: Frame,
    },
    /// It has all that Owners have heard, and the keeper of the lease is being told so.
    Naming,
    Ready,
}

pub(super) struct Follower {
    link: LinkId,
    offer: Offer,
    stage: Stage,
    outgoing: Outgoing,
    capture: Option<Capture>,
    /// An upgrade is sent no frames.
    frames: Option<FrameCodec>,
    /// The first frame that it has not been sent, and the first that it is not known to have.
    sent_until: Frame,
    has_until: Option<Frame>,
    /// The time since it was last sent anything, and since it last gave a useful answer.
    unsent_for: Duration,
    unanswered_for: Duration,
}

fn cannot_follow(error: impl Into<SaveError>) -> Closing {
    Closing::new(Cause::OverLimit, error.into().to_string())
}

impl Follower {
    pub(super) fn new(link: LinkId, offer: Offer, present: Frame) -> Self {
        Self {
            link,
            offer,
            stage: Stage::Waiting { from: present },
            outgoing: Outgoing::default(),
            capture: None,
            frames: None,
            sent_until: present,
            has_until: None,
            unsent_for: Duration::ZERO,
            unanswered_for: Duration::ZERO,
        }
    }

    pub(super) fn link(&self) -> LinkId {
        self.link
    }

    pub(super) fn is_upgrade(&self) -> bool {
        self.offer.is_upgrade
    }

    pub(super) fn is_ready(&self) -> bool {
        self.stage == Stage::Ready
    }

    /// Its id, once it has all that Owners have heard.
    pub(super) fn as_heir(&self) -> Option<StandbyId> {
        (self.stage >= Stage::Naming).then_some(StandbyId(self.offer.id))
    }

    pub(super) fn address(&self) -> &str {
        &self.offer.address
    }

    /// The frame that the horizon may not pass, if commits wait for it.
    pub(super) fn gate(&self) -> Option<Frame> {
        self.has_until.filter(|_| self.stage > Stage::Loading)
    }

    pub(super) fn stats(&self, timeline: &Timeline) -> StandbyStats {
        StandbyStats {
            address: self.offer.address.clone(),
            is_ready: self.is_ready(),
            is_upgrade: self.is_upgrade(),
            frames_behind: self.has_until.map(|frame| timeline.first_open().since(frame)),
            bytes_sent: self.outgoing.sent_bytes(),
        }
    }

    pub(super) fn pass_time(&mut self, passed: Duration) {
        self.unsent_for += passed;
        self.unanswered_for += passed;
    }

    pub(super) fn acknowledge(&mut self, has_until: Option<Frame>) -> Result<(), Closing> {
        let is_possible =
            has_until.is_none_or(|frame| frame <= self.sent_until && self.stage >= Stage::Loading);
        if !is_possible || has_until < self.has_until {
            return Err(Closing::new(
                Cause::Malformed,
                "the standby confirms what it was never sent",
            ));
        }
        if has_until > self.has_until || has_until.is_none_or(|frame| frame == self.sent_until) {
            self.unanswered_for = Duration::ZERO;
        }
        self.has_until = has_until;
        Ok(())
    }

    /// Notes that the keeper has it on record.
    pub(super) fn confirm_as_heir(&mut self) {
        debug_assert_eq!(self.stage, Stage::Naming);
        self.stage = Stage::Ready;
        self.outgoing.push(&ToStandby::Ready, Vec::new());
    }

    /// Fails if the match must go on without it.
    pub(super) fn check(&self, timeline: &Timeline, timing: &Timing) -> Result<(), Closing> {
        let wait = timing.frame_time * timing.standby_frames as u32;
        let patience = if self.gate().is_some() { wait } else { timing.timeout.max(wait) };
        if self.unanswered_for > patience {
            let reason = format!("the standby confirmed nothing for {} ms", patience.as_millis());
            return Err(Closing::new(Cause::TimedOut, reason));
        }
        let is_behind =
            self.gate().is_some_and(|has| timeline.first_open().since(has) > timing.standby_frames);
        if is_behind || self.outgoing.waiting_bytes() > BACKLOG_BYTES_MAX {
            return Err(Closing::new(Cause::TooSlow, "the standby has fallen too far behind"));
        }
        Ok(())
    }

    /// Queues what is new, and moves on to the next stage if it can. Call it once the update's frames are sealed.
    pub(super) fn feed(
        &mut self,
        sessions: &mut Sessions,
        parts: &mut OtherParts<'_>,
    ) -> Result<(), Closing> {
        let simulation = &*parts.simulation;
        if let Stage::Waiting { from } = self.stage {
            let may_begin = match self.is_upgrade() {
                true => simulation.is_stopped(),
                false => simulation.timeline().horizon() >= from,
            };
            if !may_begin {
                return self.push_log(Vec::new(), Vec::new());
            }
            self.begin(sessions, parts)?;
        }
        let roll = roll::write_changes(sessions, parts.interest).map_err(cannot_follow)?;
        let timeline = parts.simulation.timeline();
        self.continue_keyframe(&timeline.world)?;
        let frames = self.write_frames(timeline)?;
        self.push_log(roll, frames)?;
        self.move_on(timeline, parts.simulation.timing(), parts.simulation.is_stopped());
        Ok(())
    }

    fn begin(&mut self, sessions: &Sessions, parts: &mut OtherParts<'_>) -> Result<(), Closing> {
        let timeline = parts.simulation.timeline();
        self.capture = Some(Capture::start(timeline).map_err(cannot_follow)?);
        let mut header: Vec<u8> = Vec::new();
        if !self.is_upgrade() {
            self.frames = Some(FrameCodec::for_writing(
                timeline,
                parts.catalog,
                Checking::InTurns,
                true,
                &mut header,
            ));
        }
        self.outgoing.push(&ToStandby::Begin { lineage: parts.lineage }, header);
        self.sent_until = timeline.horizon();
        self.stage = Stage::Loading;
        parts.interest.watch_entities(true);
        self.push_log(
            roll::write_whole(sessions, parts.interest).map_err(cannot_follow)?,
            Vec::new(),
        )
    }

    fn continue_keyframe(&mut self, world: &World) -> Result<(), Closing> {
        let Some(mut capture) = self.capture.take() else { return Ok(()) };
        // A match that stands still has no frame to keep short.
        let work = if self.is_upgrade() { Capture::finish } else { Capture::advance };
        work(&mut capture, world).map_err(cannot_follow)?;
        for piece in capture.take_pieces() {
            self.push(&ToStandby::Piece, piece)?;
        }
        self.capture = Some(capture).filter(|capture| !capture.is_finished());
        Ok(())
    }

    /// The records of the frames that have been sealed since the last call.
    fn write_frames(&mut self, timeline: &Timeline) -> Result<Vec<u8>, Closing> {
        let mut records: Vec<u8> = Vec::new();
        let Some(codec) = &mut self.frames else { return Ok(records) };
        let mut record: Vec<u8> = Vec::new();
        while self.sent_until < timeline.first_open() {
            if let Some(name) = timeline.edits_of(self.sent_until).unsaved_resource(&timeline.world)
            {
                return Err(cannot_follow(SaveError::Unsaved {
                    names: vec![format!("the resource `{name}`")],
                }));
            }
            record.clear();
            codec.write(timeline, self.sent_until, &mut record).map_err(cannot_follow)?;
            records.put_sized(&record);
            self.sent_until = self.sent_until + 1;
        }
        Ok(records)
    }

    /// The roll and the frames go in one message, so that a birth never commits there without what hides it.
    fn push_log(&mut self, roll: Vec<u8>, frames: Vec<u8>) -> Result<(), Closing> {
        if roll.is_empty() && frames.is_empty() && self.unsent_for < HEARTBEAT {
            return Ok(());
        }
        let mut tail: Vec<u8> = Vec::with_capacity(roll.len() + frames.len() + 8);
        tail.put_sized(&roll);
        tail.put(&frames);
        self.push(&ToStandby::Log, tail)
    }

    fn push(&mut self, head: &ToStandby, tail: Vec<u8>) -> Result<(), Closing> {
        if tail.len() >= MESSAGE_BYTES_MAX - 64 {
            return Err(Closing::new(
                Cause::OverLimit,
                "one frame, or 64 entities, take over 256 MiB",
            ));
        }
        self.unsent_for = Duration::ZERO;
        self.outgoing.push(head, tail);
        Ok(())
    }

    fn move_on(&mut self, timeline: &Timeline, timing: &Timing, is_stopped: bool) {
        let Some(has_until) = self.has_until else { return };
        if self.stage == Stage::Loading
            && timeline.first_open().since(has_until) <= timing.standby_frames / 2
        {
            // Whoever has joined for the present frame has been welcomed already.
            self.stage = Stage::CatchingUp { until: timeline.present() + 1 };
        }
        if let Stage::CatchingUp { until } = self.stage
            && (has_until >= until || (is_stopped && has_until == timeline.present()))
        {
            self.stage = Stage::Naming;
        }
    }

    pub(super) fn flush(&mut self, transport: &mut dyn Transport) {
        self.outgoing.flush(transport, self.link);
    }

    /// See [`Capture::oldest_needed`].
    pub(super) fn oldest_needed(&self) -> Option<Frame> {
        self.capture.as_ref()?.oldest_needed()
    }

    /// See [`Capture::before_release`].
    pub(super) fn before_release(&mut self, entity: Entity, world: &World) {
        if let Some(capture) = &mut self.capture {
            capture.before_release(entity, world);
        }
    }
}
