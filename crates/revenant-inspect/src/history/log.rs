//! The lines of the page's log: each rollback, revival, correction and notice, with its reason.

use revenant::{Correction, Entity, Frame, Notice, OwnerId};
use serde::Serialize;

use crate::id::Id;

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

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Entry {
    kind: Kind,
    /// The Authority's present at the time, and the frame that the entry reaches back to.
    frame: u64,
    from: u64,
    entity: Option<Id>,
    reason: String,
}

impl Entry {
    fn new(kind: Kind, now: Frame, from: Frame, entity: Option<Entity>, reason: String) -> Self {
        Self { kind, frame: now.number(), from: from.number(), entity: entity.map(Id), reason }
    }

    /// `late` are the Owners whose inputs came late in this update.
    pub(super) fn rollback(
        from: Frame,
        to: Frame,
        late: &[OwnerId],
        name: impl Fn(OwnerId) -> String,
    ) -> Self {
        let names: Vec<String> = late.iter().take(NAMES_MAX).copied().map(name).collect();
        let names = names.join(", ");
        let cause = match late.len() {
            0 => "A late command".to_owned(),
            1..=NAMES_MAX => format!("Late input from {names}"),
            all => format!("Late input from {names} and {} more", all - NAMES_MAX),
        };
        let reason = match to.since(from) {
            1 => format!("{cause}: frame {from} replayed"),
            frames => format!("{cause}: {frames} frames replayed from {from}"),
        };
        Self::new(Kind::Rollback, to, from, None, reason)
    }

    pub(super) fn revival(now: Frame, entity: Entity, died: Frame) -> Self {
        let reason = format!("{entity} died in frame {died}, and the replay undid that");
        Self::new(Kind::Revival, now, died, Some(entity), reason)
    }

    pub(super) fn correction(now: Frame, correction: &Correction) -> Self {
        let difference = &correction.difference;
        let reason = correction.to_string();
        Self::new(Kind::Correction, now, difference.frame, Some(difference.entity), reason)
    }

    pub(super) fn notice(now: Frame, notice: &Notice, name: impl Fn(OwnerId) -> String) -> Self {
        Self::new(Kind::Notice, now, now, None, in_words(notice, name))
    }
}

fn in_words(notice: &Notice, name: impl Fn(OwnerId) -> String) -> String {
    match notice {
        Notice::Joined { owner, .. } => format!("{} joined", name(*owner)),
        Notice::Left(owner) => format!("{} left", name(*owner)),
        Notice::Reconnected(owner) => format!("{} is back", name(*owner)),
        Notice::Disconnected { owner, reason } => format!("{} is away: {reason}", name(*owner)),
        Notice::Refused { reason } => format!("A connection was refused: {reason}"),
        Notice::RecordingStopped { reason } => format!("The recording stopped: {reason}"),
        Notice::NotSent { entity, error } => format!("A value of {entity} was not sent: {error}"),
        Notice::StaleReference { owner, target, .. } => {
            format!("{} named {target}, which is not alive", name(*owner))
        }
        Notice::Trouble { owner, trouble, .. } => format!("{}: {trouble}", name(*owner)),
        Notice::Recovered { owner, .. } => format!("The link of {} has recovered", name(*owner)),
        Notice::PoorSetting { advice, .. } => format!("A setting is poor: {advice}"),
        Notice::Reassigned { from, to, .. } => format!("A replay gave {from} the id {to}"),
        Notice::Unborn { entity, .. } => format!("A replay undid the birth of {entity}"),
        Notice::Reborn { was, entity, .. } => format!("A replay brought {was} back as {entity}"),
        other => format!("{other:?}"),
    }
}
