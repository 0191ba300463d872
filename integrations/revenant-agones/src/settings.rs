//! What a user may choose.

use std::{env, time::Duration};

use crate::Error;

/// Agones sets this in every container of a GameServer.
pub(crate) const PORT_VARIABLE: &str = "AGONES_SDK_GRPC_PORT";

/// The options of [`Agones::connect_with`](crate::Agones::connect_with).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Settings {
    port: Option<u16>,
    pub(crate) timeout: Duration,
    pub(crate) report_period: Duration,
    pub(crate) player_counter: Option<String>,
    pub(crate) catch_sigterm: bool,
    pub(crate) allocate_on_join: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            port: None,
            timeout: Duration::from_secs(30),
            report_period: Duration::from_secs(1),
            player_counter: Some("players".into()),
            catch_sigterm: true,
            allocate_on_join: false,
        }
    }
}

impl Settings {
    /// The sidecar's gRPC port on 127.0.0.1. Default: the one in `AGONES_SDK_GRPC_PORT`.
    pub fn port(self, port: u16) -> Self {
        Self { port: Some(port), ..self }
    }

    /// How long to wait for the sidecar to start, and for each answer. Default: 30 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How often health, and a player count that has changed, are reported. Keep it well under the
    /// GameServer's `health.periodSeconds`. Default: 1 s, and the least is 1 ms.
    pub fn report_period(self, period: Duration) -> Self {
        Self { report_period: period.max(Duration::from_millis(1)), ..self }
    }

    /// The GameServer's Counter that holds the player count, or `None` to report none.
    /// Default: `players`.
    pub fn player_counter(self, name: Option<&str>) -> Self {
        Self { player_counter: name.map(String::from), ..self }
    }

    /// Whether SIGTERM sets [`Agones::is_terminating`](crate::Agones::is_terminating). If so, it
    /// never again ends this process by itself. Default: yes.
    pub fn catch_sigterm(self, catch_sigterm: bool) -> Self {
        Self { catch_sigterm, ..self }
    }

    /// Whether a server that is only Ready allocates itself when a player joins. Without that, its Fleet may delete
    /// it in the middle of the match, or give it to another. Default: no.
    pub fn allocate_on_join(self, allocate_on_join: bool) -> Self {
        Self { allocate_on_join, ..self }
    }

    pub(crate) fn sidecar_port(&self) -> Result<u16, Error> {
        if let Some(port) = self.port {
            return Ok(port);
        }
        let text = env::var_os(PORT_VARIABLE).ok_or(Error::NoSidecar)?;
        let text = text.to_string_lossy();
        text.parse().ok().filter(|&port| port > 0).ok_or_else(|| Error::BadPort(text.into()))
    }
}
