//! Packing one Owner's datagrams: its group first, then every value it is not known to hold.
//!
//! When the allowance runs out, the sweep over the slots stops, and the next send takes it up
//! there. So nothing starves, and each datagram still covers whole runs of slots.

use std::{ops::Range, time::Duration};

use super::{
    channel::Channel,
    coverage::{Coverage, Held},
    interest::Gaze,
    ledger::Ledger,
    section::{Footing, Section, SectionEncoder, range_mask},
    slot_set::SlotSet,
    table::Table,
    tenancies::{Cohort, Tenancies},
};
use crate::{
    bits::{PAGE, Put},
    id::Frame,
    transport::LinkId,
    wire::{
        Baselines, Slot, SnapshotNumber,
        snapshot::{Feedback, Fragment, Head},
    },
};

/// What every Owner's packing reads.
#[derive(Clone, Copy)]
pub(super) struct Snapshot<'a> {
    pub(super) number: SnapshotNumber,
    pub(super) frame: Frame,
    pub(super) time: Duration,
    pub(super) tables: &'a [Table],
}

/// Finished datagrams, one after another.
#[derive(Debug, Default)]
pub(super) struct Datagrams {
    bytes: Vec<u8>,
    starts: Vec<(LinkId, usize)>,
}

impl Datagrams {
    pub(super) fn drain(&mut self, mut send: impl FnMut(LinkId, &[u8])) {
        for (position, &(link, start)) in self.starts.iter().enumerate() {
            let end = self.starts.get(position + 1).map_or(self.bytes.len(), |(_, next)| *next);
            send(link, &self.bytes[start..end]);
        }
        self.bytes.clear();
        self.starts.clear();
    }

    fn last_start(&self) -> usize {
        self.starts.last().map_or(0, |(_, start)| *start)
    }
}

/// The working memory of one thread.
#[derive(Debug, Default)]
pub(super) struct Packer {
    pub(super) datagrams: Datagrams,
    /// By table, since they were last taken.
    pub(super) table_bytes: Vec<u64>,
    encoder: SectionEncoder,
    spare_sections: Vec<Section>,
}

/// One Owner's datagrams while they are being filled.
struct Filling<'a> {
    packer: &'a mut Packer,
    ledger: &'a mut Ledger,
    tenancies: &'a Tenancies,
    snapshot: Snapshot<'a>,
    gaze: Gaze<'a>,
    link: LinkId,
    session: u8,
    datagram_bytes_max: usize,
    /// Where the allowance ends, in the packer's bytes.
    limit: usize,
    /// Whether one entry goes out whatever the allowance, so that each send makes progress.
    owed: bool,
    /// Whether sections cover their runs, and are not extras for a few entities.
    covering: bool,
    /// Whether the last send was cut short. The sweep then passes over no table for its rate, or one
    /// that it reaches in the wrong snapshot would miss its turn every time.
    catching_up: bool,
    share: bool,
}

/// The allowance ran out at this slot.
type Stopped = Slot;

const EVERYWHERE: Range<Slot> = Slot(0)..Slot(u32::MAX);

impl Packer {
    pub(super) fn begin_snapshot(&mut self, tables: usize) {
        self.encoder.begin_snapshot();
        self.table_bytes.resize(tables, 0);
    }

    /// Packs a snapshot for one Owner. `share` says whether others are likely to need its bytes.
    pub(super) fn pack(
        &mut self,
        channel: &mut Channel,
        group: &[u8],
        (snapshot, gaze): (Snapshot<'_>, Gaze<'_>),
        share: bool,
    ) {
        let start = self.datagrams.bytes.len();
        let Channel { ledger, coverage, tenancies, budget, priorities, sweep_from, .. } = channel;
        let mut filling = Filling {
            packer: self,
            ledger,
            tenancies,
            snapshot,
            gaze,
            link: channel.link,
            session: channel.session,
            datagram_bytes_max: budget.datagram_bytes_max,
            limit: usize::MAX,
            owed: true,
            covering: false,
            catching_up: budget.congested,
            share: false,
        };
        filling.open_with_group(group, channel.inputs.feedback());

        let allowance = budget.after_group(filling.len() - start);
        if let Some(favoured) = priorities.choose(budget.congested, allowance, &tenancies.held) {
            let before = filling.len();
            filling.limit = before.saturating_add(allowance);
            for (table, coverage) in snapshot.tables.iter().zip(&mut *coverage) {
                let _ = filling.sweep_table(table, coverage, favoured, EVERYWHERE);
            }
            priorities.note_cost(filling.len() - before);
            filling.limit = filling.limit.max(filling.len() + allowance / 4);
        } else {
            filling.limit = filling.len().saturating_add(allowance);
        }

        (filling.covering, filling.owed, filling.share) = (true, true, share);
        let stopped = filling.sweep_round(coverage, *sweep_from).err();
        *sweep_from = stopped.unwrap_or_default();
        budget.congested = stopped.is_some();
        if stopped.is_none() {
            let last = self.datagrams.last_start();
            Head::complete(&mut self.datagrams.bytes[last..]);
        }
        budget.spend(self.datagrams.bytes.len() - start);
    }
}

impl Filling<'_> {
    fn len(&self) -> usize {
        self.packer.datagrams.bytes.len()
    }

    fn open_with_group(&mut self, group: &[u8], feedback: Option<Feedback>) {
        let mut pieces = group.chunks(self.datagram_bytes_max - Head::BYTES_MAX);
        let count = pieces.len() as u8;
        for index in 0..count.max(1) {
            let fragment = pieces.next().map(|bytes| Fragment { index, count, bytes });
            self.open(index == 0, feedback.filter(|_| index == 0), fragment);
        }
    }

    fn open(&mut self, first: bool, feedback: Option<Feedback>, fragment: Option<Fragment<'_>>) {
        let Snapshot { number: snapshot, frame, time, .. } = self.snapshot;
        let (session, sequence) = (self.session, self.ledger.open(snapshot, time));
        let Datagrams { bytes, starts } = &mut self.packer.datagrams;
        starts.push((self.link, bytes.len()));
        Head { session, sequence, snapshot, frame, first, feedback }.write(fragment, bytes);
    }

    /// Sweeps every table once, starting and ending at `from`.
    fn sweep_round(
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

    fn sweep_table(
        &mut self,
        table: &Table,
        coverage: &mut Coverage,
        among: &SlotSet,
        slots: Range<Slot>,
    ) -> Result<(), Stopped> {
        let (now, space) = (self.snapshot.number, table.info.space);
        if !(table.is_in(now) || self.catching_up) || table.changes.newest <= coverage.oldest() {
            return Ok(());
        }
        let (mut from, end) = (slots.start.max(space.first()), slots.end.min(space.end()));
        let mut section = self.packer.spare_sections.pop().unwrap_or_default();
        let mut result = Ok(());
        while from < end && result.is_ok() {
            let (held, run_end) = coverage.run_at(from, now);
            let run = std::mem::replace(&mut from, run_end.min(end))..from;
            result = self.sweep_run(table, (run.clone(), held), among, &mut section);
            if result.is_ok() && section.count == 0 && self.covering {
                // The Owner lacks nothing here, so it holds this snapshot without being told.
                coverage.add(run, now);
            }
        }
        self.packer.spare_sections.push(section);
        result
    }

    /// Sends what has changed in a run of slots with the same baselines. `section` is left empty
    /// only if nothing has.
    fn sweep_run(
        &mut self,
        table: &Table,
        (run, held): (Range<Slot>, Held),
        among: &SlotSet,
        section: &mut Section,
    ) -> Result<(), Stopped> {
        let frequent = table.info.lanes.is_some();
        let baselines =
            if frequent { held.baselines(self.snapshot.number) } else { Baselines::default() };
        let (changed, first_page) =
            (table.changes.since(held.newest), table.info.space.first().page());
        let (mut from, last_page) = (run.start, Slot(run.end.0 - 1).page());
        let mut young = self.tenancies.young_from(from.page());
        let confirmed_before = self.tenancies.first_unconfirmed();
        let footing = |start: SnapshotNumber| Footing::of(start, baselines, confirmed_before);
        let usual = footing(SnapshotNumber::NONE);

        section.begin(table, baselines);
        for &(page, among) in among.pages_from(from.page()) {
            if page > last_page {
                break;
            }
            let handles = page - first_page;
            let mut dirty = changed.mask(handles, among);
            if dirty == 0 {
                continue;
            }
            if page == run.start.page() || page == last_page {
                dirty &= range_mask(page, run.clone());
            }
            dirty &= !table.large.mask(handles);
            let cohorts = take_page(&mut young, page);
            for cohort in cohorts.iter().filter(|cohort| cohort.start > held.newest) {
                // The spawn carries the values from before it.
                let since_spawn =
                    table.changes.after(cohort.start - 1, handles, dirty & cohort.mask);
                dirty &= !cohort.mask | since_spawn;
            }
            let count = dirty.count_ones();
            if section.count + count > PAGE as u32 {
                self.send(table, section, std::mem::replace(&mut from, Slot(page << 6))..from)?;
                section.begin(table, baselines);
            }
            section.count += count;
            for cohort in cohorts.iter().filter(|cohort| footing(cohort.start) != usual) {
                section.add(handles, footing(cohort.start), dirty & cohort.mask);
                dirty &= !cohort.mask;
            }
            section.add(handles, usual, dirty);
        }
        if section.count > 0 { self.send(table, section, from..run.end) } else { Ok(()) }
    }

    /// Puts a section, which is all that has changed in `slots`, into a datagram.
    fn send(
        &mut self,
        table: &Table,
        section: &Section,
        slots: Range<Slot>,
    ) -> Result<(), Stopped> {
        let (left, single) = (self.limit.saturating_sub(self.len()), section.count == 1);
        if left == 0 && !self.owed {
            return Err(slots.start);
        }
        let in_datagram = self.len() - self.packer.datagrams.last_start();
        let size = self.packer.encoder.encode(section, table, self.gaze, self.share);
        if size + Head::BYTES_MAX > self.datagram_bytes_max
            || (size > left && !(single && self.owed))
        {
            return if single { Err(slots.start) } else { self.send_halves(table, section, slots) };
        }
        if in_datagram + size > self.datagram_bytes_max {
            self.open(false, None, None);
        }
        self.packer.datagrams.bytes.put(self.packer.encoder.bytes());
        self.packer.table_bytes[table.info.id.place()] += size as u64;
        self.owed = false;
        if self.covering {
            self.ledger.claim(table.info.id, slots);
        }
        Ok(())
    }

    #[cold]
    fn send_halves(
        &mut self,
        table: &Table,
        section: &Section,
        slots: Range<Slot>,
    ) -> Result<(), Stopped> {
        let [mut low, mut high] =
            [(); 2].map(|()| self.packer.spare_sections.pop().unwrap_or_default());
        let middle = Slot(table.info.space.first().0 + section.halve([&mut low, &mut high]));
        let result = self.send(table, &low, slots.start..middle);
        let result = result.and_then(|()| self.send(table, &high, middle..slots.end));
        self.packer.spare_sections.extend([high, low]);
        result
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
