//! Why a link ended, for a program to match.

use std::fmt;

/// Why a connection was refused or has ended. The reason that comes with it is for people.
///
/// An Owner has it from [`Owner::cause`](crate::Owner::cause), and the Authority from
/// [`Authority::disconnections`](crate::Authority::disconnections).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// Every seat is taken.
    Full,
    /// Too many others are connecting at once. A later attempt may succeed.
    Busy,
    /// The two ends have no version of the protocol in common.
    WrongVersion,
    /// The two ends have registered different types.
    OtherSchema,
    /// The game's admission hook refused the Owner.
    NotAdmitted,
    /// The seat that the Owner came back to is no longer held, or its key is wrong.
    SeatLost,
    /// The Owner has been in another match, and cannot take its world into this one.
    OtherMatch,
    /// A newer connection has taken the seat.
    Replaced,
    /// The game took the seat away.
    Kicked,
    /// The Owner gave up its seat.
    Left,
    /// Nothing arrived from the other end for longer than the timeout.
    TimedOut,
    /// The other end was heard, but the stream or the Predicted state made no progress for longer
    /// than the timeout.
    Stalled,
    /// The Owner could not keep up: it held up a strict match, or too much was waiting for it.
    TooSlow,
    /// The Owner sent more than the rate limit allows.
    TooFast,
    /// The match needs more than a stated limit allows, such as that on Predicted state.
    OverLimit,
    /// One end sent what the other cannot read.
    Malformed,
    /// No server could be reached.
    Unreachable,
    /// The server's certificate was not accepted.
    Untrusted,
    /// Another Authority has taken the match over. [`Owner::standby_address`](crate::Owner::standby_address) says where.
    Superseded,
    /// The transport ended the link for another reason, as when the other program exits. A cause
    /// that only a later version knows is reported as this too.
    Closed,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full => "full",
            Self::Busy => "busy",
            Self::WrongVersion => "wrong version",
            Self::OtherSchema => "other schema",
            Self::NotAdmitted => "not admitted",
            Self::SeatLost => "seat lost",
            Self::OtherMatch => "other match",
            Self::Replaced => "replaced",
            Self::Kicked => "kicked",
            Self::Left => "left",
            Self::TimedOut => "timed out",
            Self::Stalled => "stalled",
            Self::TooSlow => "too slow",
            Self::TooFast => "too fast",
            Self::OverLimit => "over a limit",
            Self::Malformed => "malformed",
            Self::Unreachable => "unreachable",
            Self::Untrusted => "untrusted",
            Self::Superseded => "superseded",
            Self::Closed => "closed",
        })
    }
}
