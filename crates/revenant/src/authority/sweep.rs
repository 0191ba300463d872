//! The sweep over one Owner's slots, which finds what it is not known to hold and cuts that into
//! sections.

use std::ops::Range;

use super::{
    coverage::{Coverage, Held},
    packer::{Filling, Sharing, Stopped},
    section::{Footing, Section, range_mask},
    slot_set::SlotSet,
    table::Table,
    tenancies::Cohort,
};
use crate::{
    bits::PAGE,
    wire::{Baselines, Slot, SnapshotNumber},
};

pub(super) const EVERYWHERE: Range<Slot> = Slot(0)..Slot(u32::MAX);

/// How many pages are looked at before the changed ones are dealt with.
const LOOK_AHEAD: usize = 128;

/// A run of slots with the same baselines.
#[derive(Clone)]
struct Run {
    slots: Range<Slot>,
    newest_held: SnapshotNumber,
    baselines: Baselines,
}

impl Filling<'_> {
    /// Sweeps every table once, starting and ending at `from`.
    pub(super) fn sweep_round(
        &mut self,
        coverage: &mut [Coverage],
        from: (usize, Slot),
    ) -> Result<(), (usize, Slot)> {
        let (tables, held) = (self.snapshot.tables, &self.tenancies.held);
        let others = (from.0 + 1..tables.len()).chain(0..from.0).map(|table| (table, EVERYWHERE));
        let (rest, start) = ((from.0, from.1..EVERYWHERE.end), (from.0, EVERYWHERE.start..from.1));
        for (table, slots) in [rest].into_iter().chain(others).chain([start]) {
            self.sweep_table(&tables[table], &mut coverage[table], held, slots)
                .map_err(|at| (table, at))?;
        }
        Ok(())
    }

    pub(super) fn sweep_table(
        &mut self,
        table: &Table,
        coverage: &mut Coverage,
        among: &SlotSet,
        slots: Range<Slot>,
    ) -> Result<(), Stopped> {
        let (now, space) = (self.snapshot.number, table.info.space);
        let (mut from, end) = (slots.start.max(space.first()), slots.end.min(space.end()));
        let carried = table.is_in(now) || self.catching_up;
        if from >= end || !carried || table.changes.newest <= coverage.oldest() {
            return Ok(());
        }
        while from < end {
            let (held, run_end) = coverage.run_at(from, now);
            let slots = std::mem::replace(&mut from, run_end.min(end))..from;
            let run = Run::new(slots, held, table, now);
            let any = match self.sharing {
                Sharing::Stretches if !table.info.has_references => {
                    self.sweep_stretches(table, &run, among)?
                }
                _ => self.sweep_run(table, &run, among)?,
            };
            if !any && self.covering {
                // The Owner lacks nothing here, so it holds this snapshot without being told.
                coverage.add(run.slots, now);
            }
        }
        Ok(())
    }

    /// Sweeps a run in stretches that are the same for all Owners who hold every public slot, so
    /// that only the first with these baselines has to look at the pages.
    fn sweep_stretches(
        &mut self,
        table: &Table,
        run: &Run,
        among: &SlotSet,
    ) -> Result<bool, Stopped> {
        let length = (among.pages().len() as u32 / 8).next_power_of_two().max(64) * PAGE as u32;
        let (mut from, mut unclaimed, mut any) = (run.slots.start, run.slots.start, false);
        while from < run.slots.end {
            let boundary = Slot((from.0 / length + 1) * length);
            let beyond = among
                .pages_from(boundary.page())
                .first()
                .is_some_and(|(page, _)| *page < run.slots.end.page());
            let end = if beyond { boundary } else { run.slots.end };
            let stretch = Run { slots: from..end, ..run.clone() };
            let key =
                [table.info.id.0.into(), from.0, end.0, run.newest_held.0, run.baselines.older.0];
            if self.repeat_or_record(table, key, |this| this.sweep_run(table, &stretch, among))? {
                self.ledger.claim(table.info.id, unclaimed..from);
                (unclaimed, any) = (end, true);
            }
            from = end;
        }
        if any {
            self.ledger.claim(table.info.id, unclaimed..run.slots.end);
        }
        Ok(any)
    }

    /// Sends what has changed in a run, and returns whether anything has.
    fn sweep_run(&mut self, table: &Table, run: &Run, among: &SlotSet) -> Result<bool, Stopped> {
        let mut section = self.packer.spare_sections.pop().unwrap_or_default();
        let result = self.cut_sections(table, run, among, &mut section).map(|()| section.count > 0);
        self.packer.spare_sections.push(section);
        result
    }

    fn cut_sections(
        &mut self,
        table: &Table,
        run: &Run,
        among: &SlotSet,
        section: &mut Section,
    ) -> Result<(), Stopped> {
        let (changed, space_page) =
            (table.changes.since(run.newest_held), table.info.space.first().page());
        let (mut from, edges) =
            (run.slots.start, [run.slots.start.page(), Slot(run.slots.end.0 - 1).page()]);
        let pages = among.pages_from(edges[0]);
        let pages = &pages[..pages.len() - among.pages_from(edges[1] + 1).len()];
        let mut young = self.tenancies.young_from(edges[0]);
        let confirmed_before = self.tenancies.first_unconfirmed();
        let footing = |start: SnapshotNumber| Footing::of(start, run.baselines, confirmed_before);
        let (usual, mut found) = (footing(SnapshotNumber::NONE), [(0, 0); LOOK_AHEAD]);

        section.begin(table, run.baselines);
        for pages in pages.chunks(LOOK_AHEAD) {
            let count = changed.filter(pages, space_page, &mut found);
            for &(page, mut dirty) in &found[..count] {
                let handles = page - space_page;
                if edges.contains(&page) {
                    dirty &= range_mask(page, run.slots.clone());
                }
                dirty &= !table.large.mask(handles);
                let cohorts = take_page(&mut young, page);
                for cohort in cohorts.iter().filter(|cohort| cohort.start > run.newest_held) {
                    // The spawn carries the values from before it.
                    dirty &= !cohort.mask
                        | table.changes.after(cohort.start - 1, handles, dirty & cohort.mask);
                }
                let count = dirty.count_ones();
                if section.count + count > PAGE as u32 {
                    self.send(table, section, std::mem::replace(&mut from, Slot(page << 6))..from)?;
                    section.begin(table, run.baselines);
                }
                section.count += count;
                for cohort in cohorts.iter().filter(|cohort| footing(cohort.start) != usual) {
                    section.add(handles, footing(cohort.start), dirty & cohort.mask);
                    dirty &= !cohort.mask;
                }
                section.add(handles, usual, dirty);
            }
        }
        if section.count > 0 { self.send(table, section, from..run.slots.end) } else { Ok(()) }
    }
}

impl Run {
    fn new(slots: Range<Slot>, held: Held, table: &Table, now: SnapshotNumber) -> Self {
        let baselines =
            if table.info.lanes.is_some() { held.baselines(now) } else { Baselines::default() };
        Self { slots, newest_held: held.newest, baselines }
    }
}

/// Splits the cohorts of `page` off the front, passing over those of earlier pages.
#[inline]
fn take_page<'a>(young: &mut &'a [Cohort], page: u32) -> &'a [Cohort] {
    while young.first().is_some_and(|cohort| cohort.page < page) {
        *young = &young[1..];
    }
    &young[..young.iter().take_while(|cohort| cohort.page == page).count()]
}
