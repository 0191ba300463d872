//! The loop of a server that has the match.

use std::time::Duration;

use revenant::{Authority, Notice, Standing};
use revenant_quic::Server;

use super::saving::Autosave;
use crate::{
    console::say,
    games::Sample,
    progress::Progress,
    record,
    report::Report,
    timing::{Clock, Durations, FRAME, frames_in},
    witness::Witness,
};

/// How long a server that is ending waits for its last frames to commit, or for its standby to take them.
const WINDING_UP_MAX: Duration = Duration::from_secs(3);

/// How hard the server has had to work.
#[derive(Default)]
pub(super) struct Load {
    owners_peak: usize,
    work: Durations,
    late_frames: u64,
}

impl Load {
    /// An update that catches up runs several frames, and each is charged with all of its work.
    fn note(&mut self, frames: u64, work: Duration, owners: usize) {
        (0..frames).for_each(|_| self.work.add(work));
        self.late_frames += if work > FRAME { frames } else { 0 };
        self.owners_peak = self.owners_peak.max(owners);
    }

    /// A standby that never took over has no Authority.
    pub(super) fn add_to<G: Sample>(
        &self,
        report: Report,
        authority: Option<&Authority<G>>,
    ) -> Report {
        let stats = authority.map(Authority::stats);
        report
            .row(
                "horizon",
                "Committed up to frame",
                authority.map(|authority| authority.horizon().number()),
            )
            .row("frames", "Frames", stats.as_ref().map_or(0, |stats| stats.frames))
            .row("owners_peak", "Most Owners at once", self.owners_peak)
            .row("frame_ms_p99", "Work in a frame, p99 (ms)", self.work.ms_p99())
            .row("late_frames", "Late frames", self.late_frames)
            .row("authority_rollbacks", "Rollbacks", stats.map_or(0, |stats| stats.rollbacks))
    }
}

pub(super) struct Serving<G: Sample> {
    authority: Authority<G>,
    server: Server,
    /// The join URL that was printed last.
    url: String,
    own_code: G::Server,
    witness: Witness,
    autosave: Option<Autosave>,
    progress: Progress,
    load: Load,
    /// As of the last update.
    standing: Standing,
}

impl<G: Sample> Serving<G> {
    pub(super) fn new(
        authority: Authority<G>,
        server: Server,
        witness: Witness,
        autosave: Option<Autosave>,
        progress: Progress,
    ) -> Self {
        Self {
            authority,
            url: server.url(),
            server,
            own_code: G::Server::default(),
            witness,
            autosave,
            progress,
            load: Load::default(),
            standing: Standing::Serving,
        }
    }

    pub(super) fn has_stood_down(&self) -> bool {
        self.standing == Standing::StoodDown
    }

    /// Runs one update, and sleeps until the next is due.
    pub(super) fn update(&mut self, clock: &Clock) -> anyhow::Result<()> {
        let authority = &mut self.authority;
        let (now, before) = (clock.now(), authority.present());
        authority.update(now, &mut self.server)?;
        self.witness.watch(authority, None);
        G::serve(&mut self.own_code, authority, now)?;
        if let Some(autosave) = &mut self.autosave
            && let Err(error) = autosave.update(authority, &self.server, now)
        {
            say(format!("warning: the match is not saved: {error:#}"));
        }
        let connected = authority.owners().filter(|&owner| authority.owner_stats(owner).is_some());
        self.load.note(authority.present().since(before), clock.now() - now, connected.count());

        let url = self.server.url();
        if url != self.url {
            say(format!("the certificate is being renewed, and the join URL is now {url}"));
            self.url = url;
        }
        for notice in authority.notices() {
            if let Some(line) = describe(&notice) {
                say(line);
            }
            if matches!(notice, Notice::StandbyJoined { is_upgrade: true, .. }) {
                // It may have gone again in the same update, which has a notice of its own.
                authority.hand_over().ok();
            }
        }
        let standing = authority.standing();
        match (std::mem::replace(&mut self.standing, standing), standing) {
            (Standing::Serving, Standing::AwaitingLease) => say("waiting for the lease"),
            (Standing::AwaitingLease, Standing::Serving) => say("holding the lease"),
            _ => {}
        }
        self.progress.set(frames_in(now));
        // A match that stands still has no next frame.
        let next_frame_at: Duration = authority.next_frame_at();
        let is_running = standing == Standing::Serving && next_frame_at > now;
        clock.sleep_until(if is_running { next_frame_at } else { now + FRAME });
        Ok(())
    }

    /// Hands the match to a standby that can take it, or else stops it for its last save.
    pub(super) fn wind_up(&mut self, clock: &Clock) -> anyhow::Result<()> {
        let until = clock.now() + WINDING_UP_MAX;
        if self.authority.standby_stats().is_some_and(|standby| standby.is_ready) {
            self.authority.hand_over()?;
            while self.authority.standby_stats().is_some() && clock.now() < until {
                self.update(clock)?;
            }
        }
        if self.autosave.is_some() {
            self.authority.stop();
            while self.authority.standing() == Standing::Serving && clock.now() < until {
                self.update(clock)?;
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self, report: Report) -> Report {
        record::finish(&mut self.authority);
        let saved = self.autosave.map(|autosave| autosave.finish(&self.authority, &self.server));
        let failure =
            saved.and_then(Result::err).map(|error| format!("the match is not saved: {error:#}"));
        let has_never_served =
            self.standing == Standing::StoodDown && self.authority.stats().frames == 0;
        let failure = failure.or(has_never_served.then(|| {
            "another server has this lease; stop it, or choose another --lease-name".to_owned()
        }));
        self.load.add_to(report, Some(&self.authority)).failure(failure)
    }
}

fn describe(notice: &Notice) -> Option<String> {
    Some(match notice {
        Notice::Joined { owner, .. } => format!("{owner} joined"),
        Notice::Disconnected { owner, reason } => format!("{owner} disconnected: {reason}"),
        Notice::Reconnected(owner) => format!("{owner} reconnected"),
        Notice::Left(owner) => format!("{owner} left"),
        Notice::Trouble { owner, trouble, .. } => format!("{owner} has trouble: {trouble}"),
        Notice::Recovered { owner, .. } => format!("{owner} has recovered"),
        Notice::Refused { reason } => format!("a connection was refused: {reason}"),
        Notice::StandbyJoined { address, .. } => format!("a standby has joined: {address}"),
        Notice::StandbyReady => "the standby is ready".to_owned(),
        Notice::StandbyLost { reason, .. } => format!("the standby is lost: {reason}"),
        Notice::StoodDown { reason, .. } => format!("stood down: {reason}"),
        Notice::Warning(warning) => format!("warning: {warning}"),
        _ => return None,
    })
}
