//! How a standby joins, and when it takes over.

use std::{fmt, time::Duration};

use crate::{
    error::Error,
    lease::Lease,
    wire::{ADDRESS_BYTES_MAX, StandbyKey},
};

/// The settings of a [`Standby`](crate::Standby), beside those that it will have as an Authority.
#[must_use]
pub struct StandbySettings {
    pub(super) key: StandbyKey,
    pub(super) address: String,
    pub(super) lease: Option<Box<dyn Lease>>,
    pub(super) is_upgrade: bool,
    pub(super) silence: Duration,
}

impl StandbySettings {
    /// `address` is where Owners will find it, in the form that their transport takes, such as a join URL.
    pub fn new(key: StandbyKey, address: impl Into<String>) -> Self {
        let silence = Duration::from_millis(500);
        Self { key, address: address.into(), lease: None, is_upgrade: false, silence }
    }

    /// Takes over only with this lease, which the Authority must [hold](crate::Authority::hold_lease).
    ///
    /// Without one it takes over after a silence. If only the link between the two was cut, the match then has two Authorities.
    pub fn lease(self, lease: impl Lease) -> Self {
        Self { lease: Some(Box::new(lease)), ..self }
    }

    /// Says that this is a newer build of the game. It follows nothing, and waits for the Authority to
    /// [hand the match over](crate::Authority::hand_over). Default: off.
    pub fn upgrade(self, is_upgrade: bool) -> Self {
        Self { is_upgrade, ..self }
    }

    /// How long the Authority may be silent before the standby takes over, or asks for the lease. It counts as at
    /// least four frames. Default: 500 ms.
    pub fn silence(self, silence: Duration) -> Self {
        Self { silence, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let name_bytes = self.lease.as_ref().map_or(0, |lease| lease.name().len());
        if self.address.len() > ADDRESS_BYTES_MAX {
            Err(Error::Setting {
                name: "StandbySettings::new",
                allowed: "an address of at most 512 bytes",
            })
        } else if name_bytes > ADDRESS_BYTES_MAX {
            Err(Error::Setting { name: "lease", allowed: "named in at most 512 bytes" })
        } else if self.silence < Duration::from_millis(150) {
            Err(Error::Setting { name: "silence", allowed: "at least 150 ms" })
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for StandbySettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StandbySettings").field("address", &self.address).finish_non_exhaustive()
    }
}
