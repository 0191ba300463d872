//! What `--rejoin` measures: how a bot has fared while its match moved from one server to the next.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use revenant::{Change, Entity, Frame, Game, Owner, OwnerId, OwnerNotice, Status, Why};

use crate::console::say;
use crate::report::{Report, rounded};

/// For how long a birth or a death is remembered: ten minutes.
const MEMORY_FRAMES: u64 = 36_000;

#[derive(Default)]
pub(super) struct Journey {
    seat: Option<OwnerId>,
    has_rejoined: bool,
    /// The frame of the newest snapshot, and when it came.
    last_snapshot: Option<(Frame, Duration)>,
    gap_max: Duration,
    /// The births and deaths of Echoes, each under the newest committed frame that the view had reached.
    heard: BTreeMap<Frame, Vec<Change>>,
    /// The deaths among those.
    dead: BTreeSet<Entity>,
    /// The Echoes that are shown. A Predicted entity's death may be a wrong guess.
    echoes: BTreeSet<Entity>,
    taken_back: usize,
}

impl Journey {
    /// Call it after each update of the Owner.
    pub(super) fn note(&mut self, owner: &Owner<impl Game>, now: Duration) {
        for notice in owner.notices() {
            match notice {
                OwnerNotice::Connected(id) if self.seat == Some(id) => {
                    self.has_rejoined = true;
                    say(format_args!("{id} is back in its seat"));
                }
                OwnerNotice::Connected(id) => self.seat = Some(id),
                OwnerNotice::NewTerm { began, .. } => {
                    let lost = self.heard.split_off(&began);
                    self.taken_back += self.forget(lost);
                }
                _ => {}
            }
        }
        self.note_gap(owner, now);
        self.note_changes(owner);
    }

    fn note_gap(&mut self, owner: &Owner<impl Game>, now: Duration) {
        if let Some((_, came)) = self.last_snapshot {
            self.gap_max = self.gap_max.max(now - came);
        }
        let newest = owner.newest_frame().filter(|_| owner.status() == Status::Playing);
        if let Some(frame) =
            newest.filter(|&new| self.last_snapshot.is_none_or(|(old, _)| old != new))
        {
            self.last_snapshot = Some((frame, now));
        }
    }

    fn note_changes(&mut self, owner: &Owner<impl Game>) {
        let frame = (owner.horizon() - 1).min(Frame::new(owner.view().time() as u64));
        for change in owner.changes() {
            let entity = change.entity();
            match change {
                Change::Appeared(_) | Change::Revived(_) if !owner.is_predicted(entity) => {
                    self.taken_back += usize::from(self.dead.remove(&entity));
                    self.echoes.insert(entity);
                    self.heard.entry(frame).or_default().push(change);
                }
                Change::Vanished(_, why)
                    if self.echoes.remove(&entity) && why == Why::Despawned =>
                {
                    self.dead.insert(entity);
                    self.heard.entry(frame).or_default().push(change);
                }
                _ => {}
            }
        }
        let remembered = self.heard.split_off(&(frame - MEMORY_FRAMES));
        let old = std::mem::replace(&mut self.heard, remembered);
        self.forget(old);
    }

    /// Returns how many there were.
    fn forget(&mut self, heard: BTreeMap<Frame, Vec<Change>>) -> usize {
        for change in heard.values().flatten() {
            if let Change::Vanished(entity, _) = change {
                self.dead.remove(entity);
            }
        }
        heard.values().map(Vec::len).sum()
    }
}

pub(super) fn add_to(report: Report, journeys: &[Journey]) -> Report {
    let rejoined = journeys.iter().filter(|journey| journey.has_rejoined).count();
    let gap_max: Duration =
        journeys.iter().map(|journey| journey.gap_max).max().unwrap_or_default();
    let taken_back: usize = journeys.iter().map(|journey| journey.taken_back).sum();
    report
        .row("rejoined", "Bots back in their seats", rejoined)
        .row(
            "gap_ms_max",
            "Longest without a snapshot (ms)",
            rounded(gap_max.as_secs_f64() * 1000.0, 1),
        )
        .row("taken_back", "Births and deaths taken back", taken_back)
}
