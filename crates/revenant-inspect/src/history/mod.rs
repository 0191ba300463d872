//! The recent past: where the clocks stood, and each rollback and correction with its reason.

mod ring;

mod roster;

mod portraits;

mod deaths;

mod log;

mod streaks;

use std::collections::BTreeMap;

pub(crate) use deaths::Death;
use deaths::{Deaths, Despawn};
pub(crate) use log::Entry;
pub(crate) use portraits::Portrait;
use portraits::Portraits;
use revenant::{
    Authority, Change, Entity, Frame, Game, Notice, Owner, OwnerId, OwnerNotice, World,
};
use ring::Ring;
use roster::Roster;
use serde::Serialize;
pub(crate) use streaks::Line;
use streaks::Streaks;

use crate::hints::Hints;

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

#[derive(Default)]
pub(crate) struct History {
    /// How many updates have been noted. Samples and entries are numbered by it.
    updates: u64,
    samples: Ring<Sample, SAMPLES_MAX>,
    log: Ring<Entry, ENTRIES_MAX>,
    roster: Roster,
    portraits: Portraits,
    deaths: Deaths,
    streaks: Streaks,
    /// Each Owner's count of late inputs, as of the update before.
    inputs_late: BTreeMap<OwnerId, u64>,
}

impl History {
    pub(crate) fn updates(&self) -> u64 {
        self.updates
    }

    pub(crate) fn samples_after(&self, update: u64) -> Vec<Sample> {
        self.samples.after(update)
    }

    pub(crate) fn entries_after(&self, update: u64) -> Vec<Entry> {
        self.log.after(update)
    }

    /// The names of the Owners, and of the last who have left.
    pub(crate) fn names(&self) -> &BTreeMap<OwnerId, String> {
        self.roster.names()
    }

    /// Remembers what the living look like, for when they die.
    pub(crate) fn portray(&mut self, world: &World, hints: &Hints, selected: Option<Entity>) {
        self.portraits.refresh(world, hints, selected);
    }

    pub(crate) fn death_of(&self, entity: Entity) -> Option<&Death> {
        self.deaths.of(entity)
    }

    pub(crate) fn recent_deaths(&self) -> Vec<Death> {
        self.deaths.recent()
    }

    pub(crate) fn streaks(&self) -> Vec<Line> {
        self.streaks.lines()
    }

    pub(crate) fn add_streak(&mut self, line: Line) {
        self.streaks.add(self.updates, line);
    }

    /// Notes what one update did.
    pub(crate) fn note<G: Game>(
        &mut self,
        authority: &Authority<G>,
        owner: Option<&Owner<G>>,
        hints: &Hints,
    ) {
        self.updates += 1;
        self.note_clocks(authority, owner);
        self.roster.refresh(authority, hints);
        self.note_authority(authority, owner, hints);
        if let Some(owner) = owner {
            self.note_owner(owner, authority.present());
        }
        self.streaks.expire(self.updates);
    }

    /// Takes one sample for each frame that the Authority reaches.
    fn note_clocks<G: Game>(&mut self, authority: &Authority<G>, owner: Option<&Owner<G>>) {
        let present = authority.present().number();
        if self.samples.newest().is_some_and(|newest| newest.present == present) {
            return;
        }
        let horizon = authority.horizon().number();
        let playing = owner.filter(|owner| owner.newest_frame().is_some());
        let owner = playing.map(|owner| (owner.present().number(), owner.view().time()));
        self.samples.push(self.updates, Sample { present, horizon, owner });
    }

    fn note_authority<G: Game>(
        &mut self,
        authority: &Authority<G>,
        shown: Option<&Owner<G>>,
        hints: &Hints,
    ) {
        let now = authority.present();
        let late = self.late_owners(authority);
        let mut despawns = 0;
        for notice in authority.notices() {
            match notice {
                Notice::Despawn { entity, handle, died, phase } => {
                    despawns += 1;
                    if despawns <= DEATHS_PER_UPDATE_MAX || self.deaths.of(entity).is_some() {
                        let portray = || {
                            let held_in = |world: &World| {
                                Some(Portrait::of(world, world.resident(entity)?, hints))
                            };
                            held_in(authority.world())
                                .or_else(|| self.portraits.of(entity).cloned())
                                .or_else(|| held_in(shown?.world()))
                                .unwrap_or_default()
                        };
                        self.deaths.reach(Despawn { entity, handle, died, phase }, now, portray);
                    }
                }
                Notice::RolledBack { from, to } => {
                    self.log.push(self.updates, Entry::rollback(from, to, &late));
                }
                Notice::Revived { entity, died } => {
                    self.deaths.revive(entity, died, now);
                    self.log.push(self.updates, Entry::revival(now, entity, died));
                }
                _ => {
                    if let Notice::Left(owner) = notice {
                        self.inputs_late.remove(&owner);
                        self.roster.depart(owner);
                    }
                    self.log.push(self.updates, Entry::notice(now, &notice));
                }
            }
        }
    }

    /// `now` is the Authority's present.
    fn note_owner<G: Game>(&mut self, owner: &Owner<G>, now: Frame) {
        for notice in owner.notices() {
            if let OwnerNotice::Corrected(correction) = notice {
                self.log.push(self.updates, Entry::correction(now, &correction));
            }
        }
        for change in owner.changes().chain(owner.construct_changes()) {
            if let Change::Released(entity) = change {
                self.deaths.release(entity, now);
            }
        }
    }

    /// The Owners who have had an input arrive late since the update before.
    fn late_owners<G: Game>(&mut self, authority: &Authority<G>) -> Vec<OwnerId> {
        let mut late = Vec::new();
        for owner in authority.owners() {
            let count = authority.owner_stats(owner).map_or(0, |stats| stats.inputs_late);
            let count_before = self.inputs_late.insert(owner, count).unwrap_or(0);
            if count > count_before {
                late.push(owner);
            }
        }
        late
    }
}
