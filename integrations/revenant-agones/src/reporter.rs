//! The tasks that keep the sidecar and the game's loop told of each other.
//!
//! Each outlives a failure and tries again, so a sidecar that restarts does not end a match.

use std::{
    io, mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use agones::{GameServer, Sdk};
use tokio::{sync::mpsc::error::TrySendError, time::sleep};

use crate::{Error, Settings, error::attempt};

const ERRORS_MAX: usize = 16;
const JOIN_POLL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(crate) struct State {
    /// Whether the game's loop has run since the last health ping.
    pub(crate) has_updated: bool,
    pub(crate) players: usize,
    is_ready: bool,
    pub(crate) is_allocated: bool,
    pub(crate) is_terminating: bool,
    pub(crate) errors: Vec<Error>,
}

impl State {
    fn is_in_use_unallocated(&self) -> bool {
        self.is_ready && self.players > 0 && !self.is_terminating
    }

    pub(crate) fn note(&mut self, server: &GameServer) {
        let state = server.status.as_ref().map_or("", |status| &status.state);
        self.is_ready = state == "Ready";
        self.is_allocated = state == "Allocated";
        self.is_terminating |= state == "Shutdown";
    }
}

#[derive(Clone, Default)]
pub(crate) struct Shared(Arc<Mutex<State>>);

impl Shared {
    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the first error of a run of failures, and returns the value of a success.
    pub(crate) fn check<T>(&self, result: Result<T, Error>, is_failing: &mut bool) -> Option<T> {
        let was_failing = mem::replace(is_failing, result.is_err());
        let keep = |error| {
            let errors = &mut self.lock().errors;
            if !was_failing && errors.len() < ERRORS_MAX {
                errors.push(error);
            }
        };
        result.map_err(keep).ok()
    }
}

/// Starts the tasks, on the runtime that calls this.
pub(crate) fn start(sdk: &Sdk, settings: &Settings, shared: &Shared) -> io::Result<()> {
    if settings.catch_sigterm {
        catch_sigterm(shared.clone())?;
    }
    if settings.allocate_on_join {
        tokio::spawn(allocate_on_join(sdk.clone(), settings.clone(), shared.clone()));
    }
    tokio::spawn(report_health(sdk.clone(), settings.clone(), shared.clone()));
    tokio::spawn(report_players(sdk.clone(), settings.clone(), shared.clone()));
    tokio::spawn(watch(sdk.clone(), settings.clone(), shared.clone()));
    Ok(())
}

#[cfg(unix)]
fn catch_sigterm(shared: Shared) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut sigterm = signal(SignalKind::terminate())?;
    tokio::spawn(async move {
        sigterm.recv().await;
        shared.lock().is_terminating = true;
    });
    Ok(())
}

#[cfg(not(unix))]
fn catch_sigterm(_: Shared) -> io::Result<()> {
    Ok(())
}

/// Pings only for a loop that runs, so that Agones replaces a server that hangs.
async fn report_health(sdk: Sdk, settings: Settings, shared: Shared) {
    let mut pings = sdk.health_check();
    loop {
        sleep(settings.report_period).await;
        let has_updated = mem::take(&mut shared.lock().has_updated);
        if has_updated && matches!(pings.try_send(()), Err(TrySendError::Closed(()))) {
            pings = sdk.health_check();
            _ = pings.try_send(());
        }
    }
}

async fn report_players(sdk: Sdk, settings: Settings, shared: Shared) {
    let Some(counter) = settings.player_counter else { return };
    let call = format!("set the GameServer's Counter {counter:?}");
    let (mut beta, mut reported, mut is_failing) = (sdk.beta().clone(), None, false);
    loop {
        let players = shared.lock().players;
        if reported != Some(players) {
            let set = beta.set_counter_count(&counter, players as i64);
            let result = attempt(&call, settings.timeout, set).await;
            reported = shared.check(result, &mut is_failing).map(|()| players);
        }
        sleep(settings.report_period).await;
    }
}

async fn allocate_on_join(mut sdk: Sdk, settings: Settings, shared: Shared) {
    let mut is_failing = false;
    loop {
        sleep(JOIN_POLL).await;
        if shared.lock().is_in_use_unallocated() {
            let result = attempt("allocate the server", settings.timeout, sdk.allocate()).await;
            shared.check(result, &mut is_failing);
            sleep(settings.report_period).await;
        }
    }
}

async fn watch(mut sdk: Sdk, settings: Settings, shared: Shared) {
    let mut is_failing = false;
    loop {
        let opened =
            attempt("watch the GameServer", settings.timeout, sdk.watch_gameserver()).await;
        if let Some(mut changes) = shared.check(opened, &mut is_failing) {
            // Agones starts each watch with the present state, so a gap loses nothing.
            while let Ok(Some(server)) = changes.message().await {
                shared.lock().note(&server);
            }
        }
        sleep(settings.report_period).await;
    }
}
