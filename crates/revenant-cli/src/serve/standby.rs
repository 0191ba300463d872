//! `--standby-key`, `--standby-of` and `--lease`: having a standby, and being one.

use std::{fs, path::PathBuf, thread, time::Duration};

use anyhow::Context;
use revenant::{
    Authority, Cause, Settings, Standby, StandbyError, StandbyKey, StandbySettings, StandbyStatus,
};
use revenant_etcd::EtcdLease;
use revenant_quic::{Client, Server};

use crate::{console::say, games::Sample, timing::Clock};

/// Commits wait for the standby's answer, so it looks several times a frame.
const UPDATE_EVERY: Duration = Duration::from_millis(4);
const RETRY_AFTER: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[group(id = "standby")]
pub(super) struct Args {
    /// Accept a standby that has the secret in this file, of at least 16 bytes
    ///
    /// White space around the secret is ignored.
    #[arg(long, value_name = "FILE")]
    standby_key: Option<PathBuf>,
    /// Follow the server at this join URL, and take over when it dies
    ///
    /// A standby that is dropped joins again. It saves, records and serves the inspector only after it takes over.
    #[arg(long, value_name = "URL", requires = "standby_key")]
    standby_of: Option<String>,
    /// Take the match over from that server now, as a newer build
    #[arg(long, requires = "standby_of")]
    upgrade: bool,
    /// Let etcd decide who has the match; give it to both servers. Put commas between several members
    ///
    /// A server that loses the match exits, with code 1 if it never held the lease.
    #[arg(long, value_name = "ETCD_URL")]
    lease: Option<String>,
    /// The lease's name, where several matches share one etcd
    #[arg(long, value_name = "NAME", default_value = "match", requires = "lease")]
    lease_name: String,
}

impl Args {
    pub(super) fn stands_by(&self) -> bool {
        self.standby_of.is_some()
    }

    fn key(&self) -> anyhow::Result<Option<StandbyKey>> {
        let Some(path) = &self.standby_key else { return Ok(None) };
        let name = path.display();
        let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
        // What an editor adds to a secret is no part of it. A file that is not text is taken as it is.
        let (text, _, is_binary) = encoding_rs::UTF_8.decode(&bytes);
        let secret: &[u8] = if is_binary { &bytes } else { text.trim().as_bytes() };
        let key = StandbyKey::new(secret).ok();
        key.with_context(|| format!("the secret in {name} must have at least 16 bytes")).map(Some)
    }

    fn lease(&self) -> anyhow::Result<Option<EtcdLease>> {
        let connect = |urls: &str| EtcdLease::connect(urls, &self.lease_name);
        Ok(self.lease.as_deref().map(connect).transpose()?)
    }

    /// Sets up a server that has not been a standby.
    pub(super) fn prepare<G: Sample>(&self, authority: &mut Authority<G>) -> anyhow::Result<()> {
        if let Some(key) = self.key()? {
            authority.accept_standby(key)?;
        }
        if let Some(lease) = self.lease()? {
            authority.hold_lease(lease)?;
        }
        Ok(())
    }

    /// Follows the match until it is this process's, the time is up, or an upgrade has the match.
    ///
    /// Once it has been ready, it joins again whenever the server goes on without it.
    pub(super) fn stand_by<G: Sample>(
        &self,
        settings: &Settings,
        server: &mut Server,
        is_time_up: impl Fn() -> bool,
    ) -> anyhow::Result<Option<Authority<G>>> {
        let (mut standby, mut link) = self.connect::<G>(settings, server)?;
        let mut url = server.url();
        say(&url);
        let clock = Clock::start();
        let mut has_been_ready = false;
        let mut is_replaced = false;
        while !is_time_up() {
            // Owners learn the URL that the standby joined with, which stops working some days after it changes.
            if standby.status() == StandbyStatus::Ready && server.url() != url {
                url = server.url();
                say(format_args!(
                    "the certificate is being renewed, and the join URL is now {url}"
                ));
                (standby, link) = self.connect(settings, server)?;
            }
            let before = standby.status();
            match standby.update(clock.now(), &mut link, server) {
                Ok(StandbyStatus::Chosen) => return Ok(Some(standby.take_over()?)),
                Ok(StandbyStatus::Ready) if before != StandbyStatus::Ready => {
                    has_been_ready = true;
                    is_replaced = false;
                    say("ready to take over");
                }
                Ok(StandbyStatus::Claiming) if before != StandbyStatus::Claiming => {
                    say("the server is silent or gone; asking for the lease");
                }
                Ok(StandbyStatus::Ended) => {
                    thread::sleep(RETRY_AFTER);
                    match self.connect(settings, server) {
                        Ok(connected) => (standby, link) = connected,
                        Err(error) => say(format_args!("warning: {error:#}")),
                    }
                }
                Ok(_) => {}
                Err(error @ StandbyError::Disconnected { cause: Cause::Replaced, .. }) => {
                    say(error);
                    is_replaced = true;
                }
                // If the upgrade fails, the old server needs its standby again.
                Err(StandbyError::Disconnected { cause: Cause::Full, .. }) if is_replaced => {}
                Err(StandbyError::Disconnected { .. }) if is_replaced => break,
                Err(error) if has_been_ready && may_pass(&error) => {
                    say(format_args!("warning: {error}; joining again"));
                }
                Err(error) => return Err(error.into()),
            }
            thread::sleep(UPDATE_EVERY);
        }
        Ok(None)
    }

    fn connect<G: Sample>(
        &self,
        settings: &Settings,
        server: &Server,
    ) -> anyhow::Result<(Standby<G>, Client)> {
        let (key, url) =
            self.key()?.zip(self.standby_of.as_ref()).context("a standby needs a key and a URL")?;
        let mut own = StandbySettings::new(key, server.url()).upgrade(self.upgrade);
        if let Some(lease) = self.lease()? {
            own = own.lease(lease);
        }
        Ok((Standby::new(G::default(), settings.clone(), own)?, Client::connect(url)?))
    }
}

/// Whether a later attempt could succeed with nothing changed on this side.
fn may_pass(error: &StandbyError) -> bool {
    match error {
        StandbyError::Disconnected { cause, .. } => {
            !matches!(cause, Cause::NotAdmitted | Cause::Untrusted)
        }
        other => matches!(other, StandbyError::NotHeir),
    }
}
