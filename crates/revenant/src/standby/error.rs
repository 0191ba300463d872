//! Why a standby has given up.

use crate::{
    bits::DecodeError, id::Frame, keyframe::SaveError, recording::RecordingError, transport::Cause,
    wire::closing::Closing,
};

/// Why a [`Standby`](crate::Standby) cannot take over. A new one may try again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StandbyError {
    /// The Authority has refused it or gone on without it, or the link ended before it was ready.
    #[error("the standby's link has ended: {reason}")]
    #[non_exhaustive]
    Disconnected {
        /// Why, for a program to match.
        cause: Cause,
        /// Why, in words.
        reason: String,
    },
    /// The Authority has another key.
    #[error("the Authority and the standby have different keys")]
    WrongKey,
    /// The Authority is another build of the game, whose frames this one could not repeat.
    #[error(
        "the Authority runs another game, or another build, which only an upgrade can follow: {0}"
    )]
    OtherBuild(String),
    /// The match could not be loaded.
    #[error(transparent)]
    Load(#[from] SaveError),
    /// A frame came out differently here. Either the builds differ, or `step` is not deterministic.
    #[error("by frame {0} the standby's world differs from the Authority's")]
    Diverged(Frame),
    /// The keeper of the lease has another heir on record, or none.
    #[error("the lease is not this standby's to take, since the match has gone on without it")]
    NotHeir,
    /// The Authority sent what no Authority sends.
    #[error("the Authority sent a message that cannot be read: {0}")]
    Malformed(DecodeError),
    /// It was asked to take over while its status was not [`Chosen`](crate::StandbyStatus::Chosen).
    #[error("the standby has not been chosen to take over")]
    NotChosen,
}

impl StandbyError {
    /// What the Authority is told.
    pub(super) fn closing(&self) -> Closing {
        let cause = match self {
            Self::Disconnected { cause, .. } => *cause,
            Self::WrongKey => Cause::Untrusted,
            Self::OtherBuild(_) | Self::Load(_) => Cause::OtherSchema,
            Self::Malformed(_) => Cause::Malformed,
            Self::Diverged(_) | Self::NotHeir | Self::NotChosen => Cause::Left,
        };
        Closing::new(cause, self.to_string())
    }
}

impl From<DecodeError> for StandbyError {
    fn from(error: DecodeError) -> Self {
        Self::Malformed(error)
    }
}

impl From<Closing> for StandbyError {
    fn from(Closing { cause, reason }: Closing) -> Self {
        Self::Disconnected { cause, reason }
    }
}

impl From<RecordingError> for StandbyError {
    fn from(error: RecordingError) -> Self {
        match error {
            RecordingError::Malformed { error, .. } => Self::Malformed(error),
            RecordingError::Schema(difference) => {
                Self::OtherBuild(difference.replace("the recording", "the Authority"))
            }
            other => Self::OtherBuild(other.to_string()),
        }
    }
}
