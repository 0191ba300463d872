//! How well a link is doing, as both ends measure it.

mod awake;
mod progress;
mod steady_time;

use std::{fmt, time::Duration};

pub(crate) use awake::Awake;
pub(crate) use progress::{Progress, ProgressWatch};
pub(crate) use steady_time::SteadyTime;

/// A link with less loss than this is not called unstable for it.
const LOSS_UNSTABLE: f32 = 0.1;
/// The least silence that is trouble, however often the other end sends.
const SILENCE_MIN: Duration = Duration::from_secs(1);

/// Something that keeps a player from playing as they should, though the link has not ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trouble {
    /// Nothing has arrived from the other end for a second. After the timeout the link ends, with
    /// [`Cause::TimedOut`](crate::Cause::TimedOut).
    Silent,
    /// The other end is heard, but the stream or the Predicted state makes no progress. After the
    /// timeout the link ends, with [`Cause::Stalled`](crate::Cause::Stalled).
    Stalled,
    /// Many of the Owner's inputs are lost, or come too late to count.
    ///
    /// That is when under three quarters of its recent inputs came in time. It leads to corrections.
    InputsLost,
    /// The Owner's Predicted state changes faster than its link or its budget carries it, so it
    /// hears of corrections late. Predict less, or allow more bytes.
    PredictedStateTooFast,
    /// The Owner's prediction has been at its limit for a second, so its own actions show late or
    /// not at all. Its inputs still count. Only the Owner knows of this.
    PredictionHeld,
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Silent => "nothing is arriving from the other end",
            Self::Stalled => "the other end is heard, but what is sent makes no progress",
            Self::InputsLost => "many inputs are lost, or come too late to count",
            Self::PredictedStateTooFast => {
                "Predicted state changes faster than the link carries it"
            }
            Self::PredictionHeld => "the prediction is at its limit, and waits for the Authority",
        })
    }
}

/// The state of one link, for a "connection unstable" sign or a server's log.
///
/// ```
/// # fn draw_sign(_: &str) {}
/// # fn each_picture(owner: &revenant::Owner<impl revenant::Game>) {
/// if owner.health().is_some_and(|health| health.is_unstable()) {
///     draw_sign("Connection unstable");
/// }
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkHealth {
    /// From sending a datagram to hearing of it, smoothed.
    pub round_trip: Duration,
    /// The share of the Authority's recent datagrams that the Owner never acknowledged.
    pub loss: f32,
    /// The share of about the last second's frames whose input the Authority had in time. It is 1
    /// for an Owner who gives no inputs.
    pub inputs_counted: f32,
    /// How long ago the other end was last heard.
    pub silence: Duration,
    /// The gravest thing that is wrong now.
    pub trouble: Option<Trouble>,
}

impl LinkHealth {
    /// Whether there is trouble, or a tenth of the datagrams are lost.
    pub fn is_unstable(&self) -> bool {
        self.trouble.is_some() || self.loss >= LOSS_UNSTABLE
    }
}

/// Whether an end that sends once in each `interval` has been silent for long enough to say so.
pub(crate) fn is_silent(silence: Duration, interval: Duration) -> bool {
    silence > SILENCE_MIN.max(interval * 5 / 2)
}

/// The trouble that the user was last told of.
#[derive(Debug, Default)]
pub(crate) struct ReportedTrouble(Option<Trouble>);

/// What the user has to be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TroubleChange {
    Began(Trouble),
    Ended,
}

impl ReportedTrouble {
    pub(crate) fn update(&mut self, trouble: Option<Trouble>) -> Option<TroubleChange> {
        if trouble == self.0 {
            return None;
        }
        self.0 = trouble;
        Some(trouble.map_or(TroubleChange::Ended, TroubleChange::Began))
    }
}
