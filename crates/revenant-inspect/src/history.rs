//! The recent past: where the clocks stood, and each rollback and correction with its reason.

use std::collections::{BTreeMap, VecDeque};

use revenant::{Authority, Change, Entity, Game, Notice, Owner, OwnerId, OwnerNotice};
use serde::Serialize;

use crate::{builder::Hints, deaths::Deaths, protocol::Id};

const SAMPLES_MAX: usize = 600;
const ENTRIES_MAX: usize = 256;
/// Of more deaths than this in one update, the rest are not followed.
const DEATHS_PER_UPDATE_MAX: usize = 512;

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Sample {
    present: u64,
    horizon: u64,
    /// The Owner's present, and the time that it shows Echoes at.
    owner: Option<(u64, f64)>,
}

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

/// The newest of a series, each under a number that a page can ask from.
pub(crate) struct Ring<T, const MAX: usize>(VecDeque<(u64, T)>);

impl<T, const MAX: usize> Default for Ring<T, MAX> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Clone, const MAX: usize> Ring<T, MAX> {
    fn push(&mut self, number: u64, item: T) {
        if self.0.len() == MAX {
            self.0.pop_front();
        }
        self.0.push_back((number, item));
    }

    pub(crate) fn after(&self, seen: u64) -> Vec<T> {
        let new = self.0.range(self.0.partition_point(|(number, _)| *number <= seen)..);
        new.map(|(_, item)| item.clone()).collect()
    }
}

#[derive(Default)]
pub(crate) struct History {
    /// How many updates have been noted.
    pub(crate) updates: u64,
    pub(crate) samples: Ring<Sample, SAMPLES_MAX>,
    pub(crate) log: Ring<Entry, ENTRIES_MAX>,
    pub(crate) deaths: Deaths,
    inputs_late: BTreeMap<OwnerId, u64>,
}

impl History {
    pub(crate) fn note<G: Game>(
        &mut self,
        authority: &Authority<G>,
        owner: Option<&Owner<G>>,
        hints: &Hints,
    ) {
        self.updates += 1;
        let (present, horizon) = (authority.present().number(), authority.horizon().number());
        if self.samples.0.back().is_none_or(|(_, last)| last.present != present) {
            let playing = owner.filter(|owner| owner.newest_frame().is_some());
            let owner = playing.map(|owner| (owner.present().number(), owner.view().time()));
            self.samples.push(self.updates, Sample { present, horizon, owner });
        }
        self.note_authority(authority, hints);
        for notice in owner.into_iter().flat_map(Owner::notices) {
            if let OwnerNotice::Corrected(correction) = notice {
                let (from, entity) = (correction.difference.frame, correction.difference.entity);
                let frames = [present, from.number()];
                self.add(Kind::Correction, frames, Some(entity), correction.to_string());
            }
        }
        let changes = owner.into_iter().flat_map(|o| o.changes().chain(o.construct_changes()));
        for change in changes {
            if let Change::Released(entity) = change {
                self.deaths.release(entity, authority.present());
            }
        }
    }

    fn add(&mut self, kind: Kind, [frame, from]: [u64; 2], entity: Option<Entity>, reason: String) {
        self.log.push(self.updates, Entry { kind, frame, from, entity: entity.map(Id), reason });
    }

    /// The Owners who have had an input arrive late since the update before.
    fn late_owners<G: Game>(&mut self, authority: &Authority<G>) -> Vec<OwnerId> {
        let is_late = |owner: &OwnerId| {
            let late = authority.owner_stats(*owner).map_or(0, |stats| stats.inputs_late);
            late > self.inputs_late.insert(*owner, late).unwrap_or(0)
        };
        authority.owners().filter(is_late).collect()
    }

    fn note_authority<G: Game>(&mut self, authority: &Authority<G>, hints: &Hints) {
        let (world, now, late) =
            (authority.world(), authority.present(), self.late_owners(authority));
        let (name, mut followed) = (|owner: OwnerId| hints.name_of(world, owner), 0);
        for notice in authority.notices() {
            match notice {
                Notice::Despawn { entity, handle, died, phase } => {
                    followed += 1;
                    if followed <= DEATHS_PER_UPDATE_MAX || self.deaths.of(entity).is_some() {
                        self.deaths.reach(world, (entity, handle, died), phase, now);
                    }
                }
                Notice::RolledBack { from, to } => {
                    let names: Vec<String> = late.iter().take(3).copied().map(name).collect();
                    let cause = match late.len() {
                        0 => "A late command".to_owned(),
                        1..=3 => format!("Late input from {}", names.join(", ")),
                        all => format!("Late input from {} and {} more", names.join(", "), all - 3),
                    };
                    let reason = match to.since(from) {
                        1 => format!("{cause}: frame {from} replayed"),
                        frames => format!("{cause}: {frames} frames replayed from {from}"),
                    };
                    self.add(Kind::Rollback, [to.number(), from.number()], None, reason);
                }
                Notice::Revived { entity, died } => {
                    self.deaths.revive(entity, died, now);
                    let reason =
                        format!("{entity} died in frame {died}, and the replay undid that");
                    self.add(Kind::Revival, [now.number(), died.number()], Some(entity), reason);
                }
                _ => {
                    if let Notice::Left(owner) = notice {
                        self.inputs_late.remove(&owner);
                    }
                    self.add(Kind::Notice, [now.number(); 2], None, in_words(&notice, name));
                }
            }
        }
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
        other => format!("{other:?}"),
    }
}
