//! The lines of the page's log: each rollback, revival, correction and notice, with its reason.
//!
//! A line holds an Owner's id and not its name, so that it shows the name that the Owner has now.

use revenant::{Correction, Entity, Frame, Notice, OwnerId};
use serde::Serialize;

use crate::id::{Id, OwnerKey};

/// How many late Owners a rollback's reason names.
const NAMES_MAX: usize = 3;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Rollback,
    Revival,
    Correction,
    Notice,
}

/// A piece of a sentence.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    Owner { owner: OwnerKey },
}

fn text(text: impl Into<String>) -> Part {
    Part::Text(text.into())
}

fn name(owner: OwnerId) -> Part {
    Part::Owner { owner: OwnerKey(owner) }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Entry {
    kind: Kind,
    /// The Authority's present at the time, and the frame that the entry reaches back to.
    frame: u64,
    from: u64,
    entity: Option<Id>,
    parts: Vec<Part>,
}

impl Entry {
    fn new(kind: Kind, now: Frame, from: Frame, entity: Option<Entity>, parts: Vec<Part>) -> Self {
        Self { kind, frame: now.number(), from: from.number(), entity: entity.map(Id), parts }
    }

    /// `late` are the Owners whose inputs came late in this update.
    pub(super) fn rollback(from: Frame, to: Frame, late: &[OwnerId]) -> Self {
        let mut parts = Vec::new();
        for &owner in late.iter().take(NAMES_MAX) {
            parts.push(text(if parts.is_empty() { "Late input from " } else { ", " }));
            parts.push(name(owner));
        }
        match late.len() {
            0 => parts.push(text("A late command")),
            1..=NAMES_MAX => {}
            all => parts.push(text(format!(" and {} more", all - NAMES_MAX))),
        }
        parts.push(text(match to.since(from) {
            1 => format!(": frame {from} replayed"),
            frames => format!(": {frames} frames replayed from {from}"),
        }));
        Self::new(Kind::Rollback, to, from, None, parts)
    }

    pub(super) fn revival(now: Frame, entity: Entity, died: Frame) -> Self {
        let reason = text(format!("{entity} died in frame {died}, and the replay undid that"));
        Self::new(Kind::Revival, now, died, Some(entity), vec![reason])
    }

    pub(super) fn correction(now: Frame, correction: &Correction) -> Self {
        let difference = &correction.difference;
        let parts = vec![text(correction.to_string())];
        Self::new(Kind::Correction, now, difference.frame, Some(difference.entity), parts)
    }

    pub(super) fn notice(now: Frame, notice: &Notice) -> Self {
        Self::new(Kind::Notice, now, now, None, in_words(notice))
    }

    /// The sentence, with the Owners named.
    pub(crate) fn reason(&self, name: impl Fn(OwnerId) -> String) -> String {
        let words = self.parts.iter().map(|part| match part {
            Part::Text(text) => text.clone(),
            Part::Owner { owner } => name(owner.0),
        });
        words.collect()
    }
}

fn in_words(notice: &Notice) -> Vec<Part> {
    let (owner, rest) = match notice {
        Notice::Joined { owner, .. } => (owner, " joined".to_owned()),
        Notice::Left(owner) => (owner, " left".to_owned()),
        Notice::Reconnected(owner) => (owner, " is back".to_owned()),
        Notice::Disconnected { owner, reason } => (owner, format!(" is away: {reason}")),
        Notice::StaleReference { owner, target, .. } => {
            (owner, format!(" named {target}, which is not alive"))
        }
        Notice::Trouble { owner, trouble, .. } => (owner, format!(": {trouble}")),
        Notice::Recovered { owner, .. } => (owner, ": the link has recovered".to_owned()),
        Notice::HiddenInDoubt { owner, entity, instead_of, .. } => {
            (owner, format!(" is not shown {entity}, which may be the hidden {instead_of}"))
        }
        other => return vec![text(about_the_match(other))],
    };
    vec![name(*owner), text(rest)]
}

fn about_the_match(notice: &Notice) -> String {
    match notice {
        Notice::Refused { reason } => format!("A connection was refused: {reason}"),
        Notice::RecordingStopped { reason } => format!("The recording stopped: {reason}"),
        Notice::NotSent { entity, error } => format!("A value of {entity} was not sent: {error}"),
        Notice::PoorSetting { advice, .. } => format!("A setting is poor: {advice}"),
        Notice::Reassigned { from, to, .. } => format!("A replay gave {from} the id {to}"),
        Notice::Unborn { entity, .. } => format!("A replay undid the birth of {entity}"),
        Notice::Reborn { was, entity, .. } => format!("A replay brought {was} back as {entity}"),
        Notice::CallDropped { entity, call, .. } => {
            format!("A call ({call:?}) was dropped, because {entity} was not alive")
        }
        Notice::StandbyJoined { address, .. } => format!("A standby joined: {address}"),
        Notice::StandbyReady => "The standby is ready to take over".to_owned(),
        Notice::StandbyLost { reason, .. } => format!("The standby is lost: {reason}"),
        Notice::StoodDown { reason, .. } => format!("This Authority stood down: {reason}"),
        Notice::Warning(warning) => format!("Warning: {warning}"),
        other => format!("{other:?}"),
    }
}
