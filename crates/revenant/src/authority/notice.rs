//! What the Authority tells its user.

use crate::{
    health::Trouble,
    id::{Entity, Frame, OwnerId},
    schema::ValueError,
    transport::Cause,
    wire::NetHandle,
    world::{OutsideCall, Warning},
};

/// Something that happened in the last update.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// An Owner was let in. A player is in [`Step::joined`](crate::Step::joined) in its next frame.
    Joined {
        /// Its id.
        owner: OwnerId,
        /// Whether it only watches.
        spectator: bool,
    },
    /// An Owner lost its connection. Its seat waits for it.
    Disconnected {
        /// Its id.
        owner: OwnerId,
        /// What ended the connection.
        reason: String,
    },
    /// An Owner took its seat again.
    Reconnected(OwnerId),
    /// An Owner is gone for good.
    Left(OwnerId),
    /// A connection ended before its handshake was done.
    Refused {
        /// Why, in the words that the other end was given.
        reason: String,
    },
    /// A late input or command had the frames from `from` up to `to` simulated again.
    RolledBack {
        /// The first frame that was replayed.
        from: Frame,
        /// The present at the time.
        to: Frame,
    },
    /// A rollback undid a tentative death. No Owner ever heard of it.
    Revived {
        /// The entity or Construct, which has the id and slot that it had.
        entity: Entity,
        /// The frame it had died in.
        died: Frame,
    },
    /// A death has reached a phase of the despawn protocol. Reported only after
    /// [`Authority::watch_phases`](crate::Authority::watch_phases).
    Despawn {
        /// The entity or Construct.
        entity: Entity,
        /// Its slot, if its birth had committed.
        handle: Option<NetHandle>,
        /// The frame it died in.
        died: Frame,
        /// How far the death has come.
        phase: Phase,
    },
    /// An Owner's input, command or message named an entity that was not alive. Game code saw
    /// "none" in its place.
    StaleReference {
        /// Who sent it.
        owner: OwnerId,
        /// What it named.
        target: Entity,
        /// The frame it was for.
        frame: Frame,
    },
    /// A component was changed in place to a value over its limit. Owners keep the last value.
    NotSent {
        /// Whose component it is.
        entity: Entity,
        /// The field and the limit.
        error: ValueError,
    },
    /// The recording has stopped, and holds the frames written so far. The match goes on.
    RecordingStopped {
        /// Why, such as a full disk.
        reason: String,
    },
    /// An Owner's link has trouble, or has other trouble than before.
    /// [`Authority::health`](crate::Authority::health) has the figures.
    #[non_exhaustive]
    Trouble {
        /// Whose link it is.
        owner: OwnerId,
        /// The gravest thing that is wrong.
        trouble: Trouble,
    },
    /// An Owner's link has no trouble any more.
    #[non_exhaustive]
    Recovered {
        /// Whose link it is.
        owner: OwnerId,
    },
    /// The settings are allowed, but play will suffer from them. Reported in the first update.
    #[non_exhaustive]
    PoorSetting {
        /// The method that sets it.
        name: &'static str,
        /// What will go wrong, and the cure.
        advice: &'static str,
    },
    /// A replay gave another id to a birth that has not committed. The calls that named it have
    /// followed it, and an id that you have kept must too. An update's reassignments hold all at
    /// once, so one birth's `to` may be another's `from`.
    #[non_exhaustive]
    Reassigned {
        /// The id that it had, which may now be another's.
        from: Entity,
        /// The id that it has.
        to: Entity,
        /// The frame of its birth.
        born: Frame,
    },
    /// A replay undid a birth, or left no way to tell it from another. No Owner ever heard of it.
    #[non_exhaustive]
    Unborn {
        /// The id that it had, which may now be another's.
        entity: Entity,
        /// The frame of its birth.
        born: Frame,
    },
    /// A replay brought back a birth that was [`Unborn`](Self::Unborn), with the calls that named it.
    #[non_exhaustive]
    Reborn {
        /// The id that it had when it was undone.
        was: Entity,
        /// The id that it has.
        entity: Entity,
        /// The frame of its birth.
        born: Frame,
    },
    /// A call from outside `step` has come to nothing for good: the entity that it named was
    /// [`Unborn`](Self::Unborn), or was dead in the call's frame as that committed.
    #[non_exhaustive]
    CallDropped {
        /// The last id of the entity or Construct, which may now be another's.
        entity: Entity,
        /// The kind of call.
        call: OutsideCall,
    },
    /// A hidden birth was [`Unborn`](Self::Unborn), and a new one that might be it is hidden too.
    /// [`Authority::reset_visibility`](crate::Authority::reset_visibility) takes that back.
    ///
    /// A birth that is new in the replay might be it, in whichever frame, if it has the same range and bundle, and
    /// either the same spawning call or equal components apart from those that are frequent or hold only floats.
    #[non_exhaustive]
    HiddenInDoubt {
        /// Whom it is hidden from.
        owner: OwnerId,
        /// The new birth.
        entity: Entity,
        /// The last id of the birth that was hidden.
        instead_of: Entity,
    },
    /// A [`Standby`](crate::Standby) has proved that it has the key, and is about to be sent the match.
    #[non_exhaustive]
    StandbyJoined {
        /// Where Owners will find it.
        address: String,
        /// Whether it is a newer build, which waits for [`Authority::hand_over`](crate::Authority::hand_over).
        is_upgrade: bool,
    },
    /// The standby can take over. From now on, Owners hear of no commit that it lacks.
    StandbyReady,
    /// The match goes on without its standby. Another may join.
    #[non_exhaustive]
    StandbyLost {
        /// Why, in words.
        reason: String,
    },
    /// Another Authority has the match, or may have. This one has closed its links, and does nothing more.
    #[non_exhaustive]
    StoodDown {
        /// Why, in words.
        reason: String,
    },
    /// Something in the game's set-up is almost surely a mistake. Each is reported once.
    Warning(Warning),
}

/// A link that has ended or was refused, for whatever reason and from either end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disconnection {
    /// Whose link it was. `None` if it ended before it had a seat.
    pub owner: Option<OwnerId>,
    /// Why, for a program to match.
    pub cause: Cause,
    /// Why, in words.
    pub reason: String,
}

/// The phases of a despawn that happen on the Authority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Phase 0: it died in a frame that can still be rolled back. Its slot is held.
    Tentative,
    /// Phase 1: the horizon has passed that frame.
    Committed,
    /// Phase 2: the despawn is in every outbox, and the slot is free.
    Sent,
}

/// What the last update had for the user, and behind it what calls have caused since.
#[derive(Debug)]
struct Reports<T> {
    items: Vec<T>,
    /// How many of them the last update handed over.
    reported: usize,
}

impl<T> Default for Reports<T> {
    fn default() -> Self {
        Self { items: Vec::new(), reported: 0 }
    }
}

impl<T> Reports<T> {
    fn begin_update(&mut self) {
        self.items.drain(..self.reported);
        self.reported = 0;
    }

    fn end_update(&mut self) {
        self.reported = self.items.len();
    }

    fn reported(&self) -> &[T] {
        &self.items[..self.reported]
    }
}

#[derive(Debug, Default)]
pub(crate) struct Notices {
    notices: Reports<Notice>,
    disconnections: Reports<Disconnection>,
}

impl Notices {
    pub(crate) fn push(&mut self, notice: Notice) {
        self.notices.items.push(notice);
    }

    pub(crate) fn push_disconnection(&mut self, disconnection: Disconnection) {
        let Disconnection { owner, cause, reason } = &disconnection;
        tracing::info!(?owner, %cause, reason, "a link has ended");
        self.disconnections.items.push(disconnection);
    }

    pub(crate) fn begin_update(&mut self) {
        self.notices.begin_update();
        self.disconnections.begin_update();
    }

    pub(crate) fn end_update(&mut self) {
        self.notices.end_update();
        self.disconnections.end_update();
    }

    pub(crate) fn reported(&self) -> &[Notice] {
        self.notices.reported()
    }

    pub(crate) fn disconnections(&self) -> &[Disconnection] {
        self.disconnections.reported()
    }
}
