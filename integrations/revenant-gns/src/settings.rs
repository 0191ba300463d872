//! What a user may choose, and what it sets in Valve's library.

use std::time::Duration;

use gns::sys::ESteamNetworkingConfigValue::{self as Key, *};

use crate::lanes::{MESSAGE_BYTES_MAX, UNREAD_MESSAGES_MAX};

/// The limits of a [`Server`](crate::Server) or [`Client`](crate::Client).
///
/// ```
/// use revenant_gns::{Server, Settings};
///
/// let settings = Settings::default().send_rate(64_000).connections_max(16);
/// let server = Server::bind_with("127.0.0.1:0", settings)?;
/// # Ok::<(), revenant_gns::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Settings {
    pub(crate) send_rate: u32,
    pub(crate) timeout: Duration,
    pub(crate) connections_max: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { send_rate: 256 << 10, timeout: Duration::from_secs(10), connections_max: 1024 }
    }
}

impl Settings {
    /// The most bytes a second that this end sends on each link, brought within 8 KiB to 16 MiB.
    /// Valve's library does not adapt it to the path. Default: 256 KiB.
    pub fn send_rate(self, bytes_per_second: u32) -> Self {
        Self { send_rate: bytes_per_second.clamp(8 << 10, 16 << 20), ..self }
    }

    /// How long a link may take to open, and how long the other end may then leave packets
    /// unanswered. Default: 10 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The most links of a server. Further clients are told that it is full. Default: 1,024.
    pub fn connections_max(self, connections_max: usize) -> Self {
        Self { connections_max, ..self }
    }

    pub(crate) fn options(&self) -> [(Key, i32); 6] {
        let timeout_ms = i32::try_from(self.timeout.as_millis()).unwrap_or(i32::MAX);
        [
            (k_ESteamNetworkingConfig_SendRateMin, self.send_rate as i32),
            (k_ESteamNetworkingConfig_SendRateMax, self.send_rate as i32),
            (k_ESteamNetworkingConfig_TimeoutInitial, timeout_ms),
            (k_ESteamNetworkingConfig_TimeoutConnected, timeout_ms),
            (k_ESteamNetworkingConfig_RecvMaxMessageSize, MESSAGE_BYTES_MAX as i32),
            (k_ESteamNetworkingConfig_RecvBufferMessages, UNREAD_MESSAGES_MAX as i32),
        ]
    }
}
