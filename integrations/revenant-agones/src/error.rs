//! What can go wrong between a game server and its sidecar.

use std::{io, time::Duration};

use crate::settings::PORT_VARIABLE;

/// Why Agones could not be told or asked something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The process does not run under Agones.
    #[error(
        "there is no Agones sidecar: {PORT_VARIABLE} is not set. Run this in a GameServer's pod, \
         or start Agones' `sdk-server --local` and set {PORT_VARIABLE} to its port"
    )]
    NoSidecar,
    /// The variable that should hold the sidecar's port holds this.
    #[error("{PORT_VARIABLE} must be the Agones sidecar's port, but it is {0:?}")]
    BadPort(String),
    /// Nothing answered as a sidecar does.
    #[error("no Agones sidecar answered on 127.0.0.1:{port} within {waited:?}; is it running?")]
    Unreachable {
        /// Where it was looked for.
        port: u16,
        /// For how long.
        waited: Duration,
    },
    /// The sidecar refused a call, or did not answer it.
    #[error("the Agones sidecar did not {call}: {reason}")]
    Call {
        /// What it was asked to do.
        call: String,
        /// What it said.
        reason: String,
    },
    /// The Authority's last update failed.
    #[error(transparent)]
    Authority(#[from] revenant::Error),
    /// The system gave no thread, socket or signal handler.
    #[error("cannot set up the connection to Agones: {0}")]
    System(io::Error),
}

/// Runs a call of the SDK for at most `timeout`. The SDK's own errors print without their cause.
pub(crate) async fn attempt<T>(
    call: &str,
    timeout: Duration,
    future: impl Future<Output = agones::errors::Result<T>>,
) -> Result<T, Error> {
    let reason = match tokio::time::timeout(timeout, future).await {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(agones::errors::Error::Rpc(status))) => {
            format!("{} ({:?})", status.message(), status.code())
        }
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("no answer within {timeout:?}"),
    };
    Err(Error::Call { call: call.into(), reason })
}
