//! How an Owner joins and plays.

use std::time::Duration;

use crate::{
    error::Error,
    wire::{handshake::SeatKey, limits::TOKEN_BYTES_MAX},
};

/// The settings of an [`Owner`](crate::Owner). The rules of the match come from the Authority.
///
/// ```
/// # use {doc_game::*, revenant::*};
/// let settings = OwnerSettings::default().token("open sesame").input_delay(2);
/// let owner = Owner::new(Shooter, settings)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct OwnerSettings {
    pub(super) token: Vec<u8>,
    pub(super) spectator: bool,
    pub(super) key: Option<SeatKey>,
    pub(super) input_delay: u32,
    pub(super) input_margin: f32,
    pub(super) interpolation_margin: f32,
    pub(super) extrapolation_limit: Duration,
    pub(super) smoothing: Duration,
    pub(super) timeout: Duration,
    pub(super) entities_max: u32,
}

impl Default for OwnerSettings {
    fn default() -> Self {
        Self {
            token: Vec::new(),
            spectator: false,
            key: None,
            input_delay: 0,
            input_margin: 1.25,
            interpolation_margin: 1.0,
            extrapolation_limit: Duration::from_millis(100),
            smoothing: Duration::from_millis(120),
            timeout: Duration::from_secs(10),
            entities_max: 1 << 20,
        }
    }
}

impl OwnerSettings {
    /// Up to 4 KiB for the Authority's [admission hook](crate::Authority::admit).
    pub fn token(self, token: impl Into<Vec<u8>>) -> Self {
        Self { token: token.into(), ..self }
    }

    /// Only watches: gives no input, predicts nothing, and is not among the game's Owners.
    pub fn spectator(self, spectator: bool) -> Self {
        Self { spectator, ..self }
    }

    /// Takes a seat again, with the [key](crate::Owner::seat_key) of an earlier Owner.
    pub fn seat_key(self, key: SeatKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Delays each input by up to 30 frames, to predict that many fewer. Default: zero.
    pub fn input_delay(self, frames: u32) -> Self {
        Self { input_delay: frames, ..self }
    }

    /// How many frames early inputs aim to arrive, beyond what jitter calls for. Below zero they
    /// arrive late, and the Authority rolls back for them. Default: 1.25, which covers one loss.
    pub fn input_margin(self, frames: f32) -> Self {
        Self { input_margin: frames, ..self }
    }

    /// How many frames further back Echoes are shown than jitter and loss call for. Default: 1.
    pub fn interpolation_margin(self, frames: f32) -> Self {
        Self { interpolation_margin: frames, ..self }
    }

    /// How far an Echo carries on past its newest value. Default: 100 ms.
    pub fn extrapolation_limit(self, extrapolation_limit: Duration) -> Self {
        Self { extrapolation_limit, ..self }
    }

    /// How long the view takes to glide over a correction. Default: 120 ms.
    ///
    /// An entity also glides when it passes between Echo and Predicted, or gets on or off a vehicle. That takes
    /// three times as long as the gap between the two times that it is drawn at, up to 2 s, so it moves a third
    /// faster or slower meanwhile. If a new controller stops it at once, the old one may see it overshoot briefly.
    /// Zero turns all gliding off.
    pub fn smoothing(self, smoothing: Duration) -> Self {
        Self { smoothing, ..self }
    }

    /// How long the Authority may be silent, or the link stalled, before the Owner gives up. Default: 10 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The most entities and Constructs that the Owner takes from the Authority. Default: 2²⁰.
    pub fn entities_max(self, entities_max: u32) -> Self {
        Self { entities_max, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let second = Duration::from_secs(1);
        let checks: [(bool, &'static str, &'static str); 7] = [
            (self.token.len() <= TOKEN_BYTES_MAX, "token", "at most 4,096 bytes"),
            (self.input_delay <= 30, "input_delay", "at most 30 frames"),
            (self.input_margin.abs() <= 100.0, "input_margin", "from -100 to 100 frames"),
            (
                (0.0..=16.0).contains(&self.interpolation_margin),
                "interpolation_margin",
                "from 0 to 16 frames",
            ),
            (self.extrapolation_limit <= second, "extrapolation_limit", "at most a second"),
            (self.smoothing <= second, "smoothing", "at most a second"),
            (self.entities_max <= 1 << 26, "entities_max", "at most 2^26"),
        ];
        for (holds, name, allowed) in checks {
            if !holds {
                return Err(Error::Setting { name, allowed });
            }
        }
        Ok(())
    }
}
