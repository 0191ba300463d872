//! What an Owner tells its user.

use std::{fmt, time::Duration};

use crate::{
    health::Trouble,
    id::{Entity, Frame, OwnerId},
    timeline::Difference,
    world::Warning,
};

/// How far an Owner has come in joining.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It waits for its link to open, or for the Authority's answer.
    Connecting,
    /// It has a seat, and the world is arriving.
    Loading,
    /// It has the world. Unless it is a spectator, its inputs count.
    Playing,
    /// Its connection has ended.
    Disconnected,
}

/// What became of an entity or Construct in the last update, as the net effect of that update.
///
/// An Echo appears and vanishes on the interpolation clock, and a Predicted entity at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Show it. If it has only just vanished, a replay has given its id to another birth.
    Appeared(Entity),
    /// Hide it, and keep what you have attached: it may be revived.
    Vanished(Entity, Why),
    /// Show it again. It has the id and the `Local` components that it had.
    Revived(Entity),
    /// It is gone for good. Its `Local` components can be read until the next update.
    Released(Entity),
}

impl Change {
    /// The entity, or the [id](crate::Construct::id) of the Construct.
    pub fn entity(self) -> Entity {
        match self {
            Self::Appeared(entity)
            | Self::Vanished(entity, _)
            | Self::Revived(entity)
            | Self::Released(entity) => entity,
        }
    }
}

/// Why an entity vanished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Why {
    /// It died, or is predicted to have.
    Despawned,
    /// This Owner may no longer see it. After a reconnection, it may also have died unseen.
    ///
    /// If anything in the match is hidden from this Owner, that is the reason given for all that went during the
    /// outage.
    OutOfView,
    /// Its birth was predicted and did not happen.
    Mispredicted,
}

/// Something that happened in the last update.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum OwnerNotice {
    /// The Authority has given this Owner a seat, or given it back.
    Connected(OwnerId),
    /// All that the Owner could see when it connected has arrived. Once a connection.
    Loaded,
    /// The Authority that has given the seat back is a later one than before.
    #[non_exhaustive]
    NewTerm {
        /// Its [term](crate::Authority::term).
        term: u64,
        /// The first frame that it simulated.
        began: Frame,
    },
    /// The match was resumed from a save, and has gone back to this frame. What the Owner has heard since may not
    /// hold. Each entity that it first saw since then is released, and appears anew if it still exists.
    Rewound(Frame),
    /// A prediction was wrong.
    Corrected(Correction),
    /// The link has trouble, or has other trouble than before.
    /// [`Owner::health`](crate::Owner::health) has the figures.
    Trouble(Trouble),
    /// The link has no trouble any more.
    Recovered,
    /// Something in the game's set-up is almost surely a mistake. Each is reported once.
    Warning(Warning),
}

/// The reason for a correction: the first thing on which the Authority disagreed.
///
/// The replay after a correction costs the same however many Echoes there are, unless `step` reads them all. If
/// `step` has not used any component of the mispredicted type since that frame, and the game has no
/// `Game::corrected`, the value is just written. That is reported as a correction too.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Correction {
    /// The field, with the predicted value first and the Authority's second.
    pub difference: Difference,
    /// Whether the Authority simulated that frame with another input than this Owner did, which
    /// means that inputs were lost or came too late.
    pub input_differed: bool,
}

impl fmt::Display for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let late =
            if self.input_differed { ", where this Owner's input had not arrived" } else { "" };
        let Difference { first, second, .. } = &self.difference;
        self.difference.write_place(f)?;
        write!(f, " was {first} in the prediction and {second} on the Authority{late}")
    }
}

/// How sure it is that an event happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventStatus {
    /// This Owner's `step` emitted it. One of the other two follows.
    Predicted,
    /// It has committed on the Authority.
    Confirmed,
    /// It was predicted and did not happen.
    Cancelled,
}

/// An event, each time its status changes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EventReport<E> {
    /// The event. Once it is confirmed, this is the Authority's version of it.
    pub event: E,
    /// The frame it was emitted in.
    pub frame: Frame,
    /// The entity it was emitted for.
    pub source: Entity,
    /// What is known of it now.
    pub status: EventStatus,
    /// Whether this is the first report of it, which is the one to play a sound for.
    pub first: bool,
}

/// What an Owner counts. Counts run over all its connections.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PredictionStats {
    /// Frames predicted, without replays.
    pub frames: u64,
    /// Times a prediction was wrong.
    pub corrections: u64,
    /// Frames simulated again, after a correction, a change in what the Owner predicts, or news of a relayed input.
    pub frames_replayed: u64,
    /// Spawns predicted.
    pub predicted_spawns: u64,
    /// Those that the Authority confirmed under the id predicted.
    pub predicted_spawns_kept: u64,
    /// Updates whose view time was past the newest snapshot.
    pub updates_extrapolated: u64,
    /// Datagrams that could not be read, or came too late to be stored.
    pub datagrams_refused: u64,
    /// Updates of the Predicted state that arrived whole and could not be read.
    pub groups_refused: u64,
    /// From sending a datagram to hearing of it, smoothed.
    pub round_trip: Duration,
    /// How many frames the prediction is ahead of the newest committed frame it has.
    pub frames_ahead: u64,
    /// How many frames the view is behind the newest snapshot.
    pub interpolation_frames: f32,
}
