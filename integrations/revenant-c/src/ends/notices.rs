//! What an update has to tell, in one struct for both sides.

use std::ffi::{CString, c_char};

use revenant::{Cause, Entity, Frame, Notice, OwnerId, OwnerNotice};

use crate::boundary::{
    failure::c_text,
    ids::{RV_NO_OWNER, id_of, rv_entity, rv_owner_id},
};

use self::{rv_cause::*, rv_notice_kind::*};

/// What a notice is of. Later versions may add more.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum rv_notice_kind {
    /// Only its text tells.
    RV_NOTICE_OTHER,
    /// Something in the game's set-up is almost surely a mistake. Log the text.
    RV_NOTICE_WARNING,
    /// A link has trouble. On the server, `owner` says whose.
    RV_NOTICE_TROUBLE,
    /// It has none any more.
    RV_NOTICE_RECOVERED,
    /// Server: `owner` was let in.
    RV_NOTICE_JOINED,
    /// Server: `owner` has lost its connection, and its seat waits for it.
    RV_NOTICE_DISCONNECTED,
    /// Server: `owner` has taken its seat again.
    RV_NOTICE_RECONNECTED,
    /// Server: `owner` is gone for good.
    RV_NOTICE_LEFT,
    /// Server: a connection ended before it had a seat.
    RV_NOTICE_REFUSED,
    /// Server: a late input had the frames from `frame` on simulated again.
    RV_NOTICE_ROLLED_BACK,
    /// Server: a rollback undid the death of `entity` in `frame`. No player ever heard of it.
    RV_NOTICE_REVIVED,
    /// Server: a replay gave the birth that was `former` the id `entity`.
    RV_NOTICE_REASSIGNED,
    /// Server: a replay undid the birth of `entity`.
    RV_NOTICE_UNBORN,
    /// Server: a replay brought back the birth that was `former`, as `entity`.
    RV_NOTICE_REBORN,
    /// Player: it has the seat `owner`.
    RV_NOTICE_CONNECTED,
    /// Player: all that it could see when it connected has arrived.
    RV_NOTICE_LOADED,
    /// Player: the match was resumed from a save, and has gone back to `frame`.
    RV_NOTICE_REWOUND,
    /// Player: a prediction was wrong. The text names the field and both values.
    RV_NOTICE_CORRECTED,
}

/// Something that happened in the last update.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rv_notice {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// What it is of, which says what the next four fields mean.
    pub kind: rv_notice_kind,
    /// A player, or `RV_NO_OWNER`.
    pub owner: rv_owner_id,
    /// An entity, or zero.
    pub entity: rv_entity,
    /// The id that it had before, or zero.
    pub former: rv_entity,
    /// A frame, or zero.
    pub frame: u64,
    /// All that is known of it, for a log. The library owns this, until the next update.
    pub text: *const c_char,
}

/// A notice that owns its text.
pub(crate) struct Told {
    kind: rv_notice_kind,
    owner: Option<OwnerId>,
    entity: Entity,
    former: Entity,
    frame: Frame,
    text: CString,
}

impl Told {
    fn new(kind: rv_notice_kind, text: impl std::fmt::Display) -> Self {
        let text = c_text(text);
        Self {
            kind,
            owner: None,
            entity: Entity::NONE,
            former: Entity::NONE,
            frame: Frame::default(),
            text,
        }
    }

    pub(crate) fn of_authority(notice: Notice) -> Self {
        let told = |kind: rv_notice_kind| Self::new(kind, format!("{notice:?}"));
        let of_owner =
            |kind: rv_notice_kind, owner: OwnerId| Self { owner: Some(owner), ..told(kind) };
        match notice {
            Notice::Warning(ref warning) => Self::new(RV_NOTICE_WARNING, warning),
            Notice::PoorSetting { name, advice, .. } => {
                Self::new(RV_NOTICE_WARNING, format!("`{name}`: {advice}"))
            }
            Notice::Trouble { owner, .. } => of_owner(RV_NOTICE_TROUBLE, owner),
            Notice::Recovered { owner, .. } => of_owner(RV_NOTICE_RECOVERED, owner),
            Notice::Joined { owner, .. } => of_owner(RV_NOTICE_JOINED, owner),
            Notice::Disconnected { owner, ref reason } => {
                Self { owner: Some(owner), ..Self::new(RV_NOTICE_DISCONNECTED, reason) }
            }
            Notice::Reconnected(owner) => of_owner(RV_NOTICE_RECONNECTED, owner),
            Notice::Left(owner) => of_owner(RV_NOTICE_LEFT, owner),
            Notice::Refused { ref reason } => Self::new(RV_NOTICE_REFUSED, reason),
            Notice::RolledBack { from, .. } => Self { frame: from, ..told(RV_NOTICE_ROLLED_BACK) },
            Notice::Revived { entity, died } => {
                Self { entity, frame: died, ..told(RV_NOTICE_REVIVED) }
            }
            Notice::Reassigned { from, to, born, .. } => {
                Self { entity: to, former: from, frame: born, ..told(RV_NOTICE_REASSIGNED) }
            }
            Notice::Unborn { entity, born, .. } => {
                Self { entity, frame: born, ..told(RV_NOTICE_UNBORN) }
            }
            Notice::Reborn { was, entity, born, .. } => {
                Self { entity, former: was, frame: born, ..told(RV_NOTICE_REBORN) }
            }
            _ => told(RV_NOTICE_OTHER),
        }
    }

    pub(crate) fn of_owner(notice: OwnerNotice) -> Self {
        let told = |kind: rv_notice_kind| Self::new(kind, format!("{notice:?}"));
        match notice {
            OwnerNotice::Warning(ref warning) => Self::new(RV_NOTICE_WARNING, warning),
            OwnerNotice::Trouble(_) => told(RV_NOTICE_TROUBLE),
            OwnerNotice::Recovered => told(RV_NOTICE_RECOVERED),
            OwnerNotice::Connected(owner) => {
                Self { owner: Some(owner), ..told(RV_NOTICE_CONNECTED) }
            }
            OwnerNotice::Loaded => told(RV_NOTICE_LOADED),
            OwnerNotice::Rewound(frame) => Self { frame, ..told(RV_NOTICE_REWOUND) },
            OwnerNotice::Corrected(ref correction) => Self::new(RV_NOTICE_CORRECTED, correction),
            _ => told(RV_NOTICE_OTHER),
        }
    }

    pub(crate) fn for_c(&self) -> rv_notice {
        rv_notice {
            size: size_of::<rv_notice>(),
            kind: self.kind,
            owner: self.owner.map_or(RV_NO_OWNER, id_of),
            entity: self.entity.to_bits(),
            former: self.former.to_bits(),
            frame: self.frame.number(),
            text: self.text.as_ptr(),
        }
    }
}

/// Why a connection was refused or has ended. Later versions may add more.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum rv_cause {
    /// It has not.
    RV_CAUSE_NONE,
    /// For a reason that only the message tells.
    RV_CAUSE_OTHER,
    /// Every seat is taken.
    RV_CAUSE_FULL,
    /// Too many others are connecting. A later attempt may succeed.
    RV_CAUSE_BUSY,
    /// The two ends have no version of the protocol in common.
    RV_CAUSE_WRONG_VERSION,
    /// The two ends have different types.
    RV_CAUSE_OTHER_SCHEMA,
    /// The `admit` callback said no.
    RV_CAUSE_NOT_ADMITTED,
    /// The seat is no longer held, or belongs to another match or a newer connection.
    RV_CAUSE_SEAT_LOST,
    /// The server took the seat away.
    RV_CAUSE_KICKED,
    /// The player gave it up.
    RV_CAUSE_LEFT,
    /// The link was silent or stalled for too long.
    RV_CAUSE_TIMED_OUT,
    /// No server could be reached.
    RV_CAUSE_UNREACHABLE,
    /// The server's certificate was not accepted.
    RV_CAUSE_UNTRUSTED,
}

impl rv_cause {
    pub(crate) fn of(cause: Option<Cause>) -> Self {
        match cause {
            None => RV_CAUSE_NONE,
            Some(Cause::Full) => RV_CAUSE_FULL,
            Some(Cause::Busy) => RV_CAUSE_BUSY,
            Some(Cause::WrongVersion) => RV_CAUSE_WRONG_VERSION,
            Some(Cause::OtherSchema) => RV_CAUSE_OTHER_SCHEMA,
            Some(Cause::NotAdmitted) => RV_CAUSE_NOT_ADMITTED,
            Some(Cause::SeatLost | Cause::OtherMatch | Cause::Replaced) => RV_CAUSE_SEAT_LOST,
            Some(Cause::Kicked) => RV_CAUSE_KICKED,
            Some(Cause::Left) => RV_CAUSE_LEFT,
            Some(Cause::TimedOut | Cause::Stalled) => RV_CAUSE_TIMED_OUT,
            Some(Cause::Unreachable) => RV_CAUSE_UNREACHABLE,
            Some(Cause::Untrusted) => RV_CAUSE_UNTRUSTED,
            Some(_) => RV_CAUSE_OTHER,
        }
    }
}

/// How sure it is that an event happened.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum rv_event_status {
    /// This player's step emitted it. One of the other two follows.
    RV_EVENT_PREDICTED,
    /// It has committed on the server.
    RV_EVENT_CONFIRMED,
    /// It was predicted, and did not happen.
    RV_EVENT_CANCELLED,
}

/// What is known of an event.
#[repr(C)]
pub struct rv_event {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// The frame that it was emitted in.
    pub frame: u64,
    /// The entity that it was emitted for.
    pub source: rv_entity,
    /// How sure it is.
    pub status: rv_event_status,
    /// Whether this is the first report of it, which is the one to play a sound for.
    pub first: bool,
}
