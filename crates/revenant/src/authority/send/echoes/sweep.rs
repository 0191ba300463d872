//! The sweep over one Owner's slots, which sends every change that it is not known to hold.
//!
//! Each section has *all* such changes in its run of slots, so its acknowledgement says that the
//! Owner holds this snapshot for the whole run. When the allowance ends, the sweep stops between
//! two slots, and the next send takes it up there. So nothing starves.

use std::ops::Range;

use super::{
    cuts::RecentCuts,
    encoder::{SectionEncoder, Source},
    section::{BaselineChoice, Dating, Form, Piece, Section, range_mask},
    spans::{SentSection, SpanKey, SweptSpans},
};
use crate::{
    authority::{
        channel::{Chosen, HeldModels, SpawnSet, SweepPosition, Tenancies, Wanted},
        interest::OwnerVisibility,
        lives::SlotSet,
        send::{cache::Cached, datagrams::DatagramBuilder},
        values::{Rate, Rates, Table},
    },
    bits::{PAGE, mixed::Effort, vectorised},
    wire::{Slot, SnapshotNumber, TableId, block::Coding, versions::Protocol},
};

const EVERYWHERE: Range<Slot> = Slot(0)..Slot(u32::MAX);

/// How many pages are looked at before the changed ones are dealt with.
const LOOK_AHEAD: usize = 128;

/// How much of an Owner's work others are likely to need too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    Nothing,
    /// It holds most of its pages, so that its sections may be another's.
    Sections,
    /// It has long held exactly the slots that everyone sees, so whole spans may be another's.
    Spans,
}

/// All the tables of a snapshot, each of which is swept once for each rate.
#[derive(Clone, Copy)]
pub(crate) struct Passes<'a> {
    pub(crate) tables: &'a [Table],
    pub(crate) rates: &'a Rates,
    /// How many rates the match has.
    pub(crate) rate_count: usize,
}

/// The entities of one table that are sent at one rate.
#[derive(Clone, Copy, Default)]
struct Pass {
    /// The number of its coverage. At the full rate that is the table's.
    id: TableId,
    rate: Rate,
}

impl Passes<'_> {
    fn count(self) -> usize {
        self.tables.len() * self.rate_count
    }
}

/// The allowance ran out at this slot.
struct StoppedAt(Slot);

/// A run of slots with the same baselines.
#[derive(Clone)]
struct Run {
    slots: Range<Slot>,
    newest_held: SnapshotNumber,
    form: Form,
}

/// The baselines that a table's values have a use for.
#[inline]
fn baselines_wanted(table: &Table, coding: Coding<'_>) -> Wanted {
    match coding {
        _ if !table.is_frequent() => Wanted::None,
        Coding::Protocol1 => Wanted::Protocol1,
        Coding::Packed(Effort::Quick) => Wanted::Two,
        Coding::Packed(Effort::Thorough) | Coding::Modelled(..) => Wanted::Three,
    }
}

/// What one thread keeps from sweep to sweep.
#[derive(Debug, Default)]
pub(crate) struct SweepMemory {
    encoder: SectionEncoder,
    spans: SweptSpans,
    spare_sections: Vec<Section>,
    /// By table, since the match began.
    table_bytes: Vec<u64>,
}

impl SweepMemory {
    pub(crate) fn begin_snapshot(&mut self, tables: usize) {
        self.encoder.begin_snapshot();
        self.spans.clear();
        self.table_bytes.resize(tables, 0);
    }

    pub(crate) fn bytes_of(&self, table: TableId) -> u64 {
        self.table_bytes.get(table.place()).copied().unwrap_or(0)
    }

    fn take_section(&mut self) -> Section {
        self.spare_sections.pop().unwrap_or_default()
    }
}

pub(crate) struct Sweep<'a> {
    builder: DatagramBuilder<'a>,
    memory: &'a mut SweepMemory,
    passes: Passes<'a>,
    /// The one that is being swept.
    pass: Pass,
    tenancies: &'a Tenancies,
    models: &'a HeldModels,
    visibility: OwnerVisibility<'a>,
    /// Whether the last send was cut short. The sweep then passes over no table for its rate, or one
    /// that it reaches in the wrong snapshot would miss its turn every time.
    is_catching_up: bool,
    /// How sections are dated while they are extras for a few entities. Otherwise they cover their runs.
    favoured: Option<Dating>,
    /// Whether one value goes out whatever the allowance, so that each send makes progress.
    owes_a_value: bool,
    sharing: Sharing,
}

impl<'a> Sweep<'a> {
    pub(crate) fn new(
        builder: DatagramBuilder<'a>,
        memory: &'a mut SweepMemory,
        passes: Passes<'a>,
        tenancies: &'a Tenancies,
        models: &'a HeldModels,
        visibility: OwnerVisibility<'a>,
        is_catching_up: bool,
    ) -> Self {
        Self {
            builder,
            memory,
            passes,
            pass: Pass::default(),
            tenancies,
            models,
            visibility,
            is_catching_up,
            favoured: None,
            owes_a_value: true,
            sharing: Sharing::Nothing,
        }
    }

    pub(crate) fn into_builder(self) -> DatagramBuilder<'a> {
        self.builder
    }

    /// Sends the changes of a few entities ahead of their turn. Returns the bytes that took, and whether
    /// all fitted. At least `reserve` bytes are allowed afterwards, for all the others.
    pub(crate) fn send_favoured(&mut self, chosen: Chosen<'_>, reserve: usize) -> (usize, bool) {
        let before = self.builder.bytes_used();
        let mut have_all_fitted = true;
        for (slots, dating) in [(chosen.again, Dating::Prompt), (chosen.afresh, Dating::Favoured)] {
            self.favoured = Some(dating);
            // Where one table stops, the smaller values of the next may still fit.
            for place in (0..self.passes.count()).filter(|_| !slots.is_empty()) {
                have_all_fitted &= self.sweep_pass(place, slots, EVERYWHERE).is_ok();
            }
        }
        self.builder.allow(reserve);
        (self.builder.bytes_used() - before, have_all_fitted)
    }

    /// Sends the marks and the places of those that have just had a cut, in up to half of the allowance.
    ///
    /// These values are not marked as favoured, so the Owner keeps their entities' delay. The Owner reads
    /// that mark from the first copy of a value, so call this after `send_favoured`.
    pub(crate) fn send_cuts(&mut self, cuts: &RecentCuts) {
        if cuts.slots().is_empty() {
            return;
        }
        let allowance = self.builder.bytes_left();
        let before = self.builder.bytes_used();
        self.builder.allow_only(allowance / 2);
        self.favoured = Some(Dating::Ages);
        self.owes_a_value = false;
        let tables = self.passes.tables.len();
        for place in (0..self.passes.count()).filter(|place| cuts.affects(place % tables)) {
            if self.sweep_pass(place, cuts.slots(), EVERYWHERE).is_err() {
                break;
            }
        }
        self.builder.allow_only(allowance.saturating_sub(self.builder.bytes_used() - before));
    }

    /// Sweeps every table once, going round from `start`. Returns where the allowance ran out.
    pub(crate) fn send_all(
        &mut self,
        start: SweepPosition,
        sharing: Sharing,
    ) -> Option<SweepPosition> {
        self.favoured = None;
        self.owes_a_value = true;
        self.sharing = sharing;
        let first = start.table.place();
        let others =
            (first + 1..self.passes.count()).chain(0..first).map(|place| (place, EVERYWHERE));
        let rest_of_first = (first, start.slot..EVERYWHERE.end);
        let start_of_first = (first, EVERYWHERE.start..start.slot);
        for (place, slots) in [rest_of_first].into_iter().chain(others).chain([start_of_first]) {
            if let Err(StoppedAt(slot)) = self.sweep_pass(place, self.tenancies.held(), slots) {
                return Some(SweepPosition { table: self.pass.id, slot });
            }
        }
        None
    }

    #[inline]
    fn coding<'t>(&self, table: &'t Table) -> Coding<'t> {
        match self.builder.protocol() {
            Protocol::V1 => Coding::Protocol1,
            Protocol::V2 => table.coding(self.models.held(table.info().id)),
        }
    }

    /// A bit for each age of baseline at which this pass is likely to find another Owner's bytes.
    fn usual_ages(&self, table: &Table) -> u32 {
        let may_share = self.sharing != Sharing::Nothing
            && OwnerVisibility::is_same_for_all(table.info())
            && self.pass.rate == Rate::FULL
            && self.builder.protocol() != Protocol::V1
            && !self.is_catching_up;
        if may_share { table.usual_ages() } else { 0 }
    }

    /// A rare value may come late after a loss, and any value when it has waited for its turn. The
    /// Owner then needs its age, to show it together with what changed at the same time.
    fn dating(&self, table: &Table) -> Dating {
        if self.builder.protocol() == Protocol::V1 {
            Dating::None
        } else if let Some(dating) = self.favoured {
            dating
        } else if self.is_catching_up
            || !table.is_frequent()
            || !table.is_up_to_date()
            || !self.passes.rates.is_due(self.pass.rate)
        {
            Dating::Ages
        } else {
            Dating::None
        }
    }

    #[inline]
    fn sweep_pass(
        &mut self,
        place: usize,
        among: &SlotSet,
        slots: Range<Slot>,
    ) -> Result<(), StoppedAt> {
        let Passes { tables, rates, .. } = self.passes;
        let table = &tables[place % tables.len()];
        let rate = Rate((place / tables.len()) as u8);
        if rate != Rate::FULL && !(table.follows_rates() && rates.is_used(rate)) {
            return Ok(());
        }
        self.pass = Pass { id: TableId(place as u16), rate };
        self.sweep_table(table, among, slots)
    }

    /// Whether this pass has anything to add to the snapshot.
    #[inline]
    fn is_wanted(&mut self, table: &Table) -> bool {
        let (rates, rate) = (self.passes.rates, self.pass.rate);
        let is_carried = table.is_carried() && rates.is_due(rate);
        let repeats = (table.is_second_chance() || rates.is_second_chance(rate))
            && self.builder.acks().has_loss()
            && self.builder.protocol() != Protocol::V1;
        let has_its_turn = is_carried || repeats;
        // While everything fits, `send_all` sends each table that has its turn. So values that go ahead
        // of their turn are needed only from the other tables.
        self.is_catching_up || if self.favoured.is_some() { !has_its_turn } else { has_its_turn }
    }

    /// Sends what has changed of `among` within `slots`, one run of equal baselines at a time.
    fn sweep_table(
        &mut self,
        table: &Table,
        among: &SlotSet,
        slots: Range<Slot>,
    ) -> Result<(), StoppedAt> {
        let info = table.info();
        let mut from = slots.start.max(info.space.first());
        let end = slots.end.min(info.space.end());
        let id = self.pass.id;
        if from >= end || !self.is_wanted(table) {
            return Ok(());
        }
        if table.changes().newest() <= self.builder.acks().coverage(id).oldest() {
            return Ok(());
        }
        let in_spans = self.sharing == Sharing::Spans && OwnerVisibility::is_same_for_all(info);
        let coding = self.coding(table);
        let wanted = baselines_wanted(table, coding);
        let usual_ages = self.usual_ages(table);
        while from < end {
            let (newest_held, baselines, run_end) =
                self.builder.acks().coverage(id).run_at(from, table.now(), wanted, usual_ages);
            let form = Form::new(info.id, baselines, self.dating(table), coding);
            let run = Run { slots: from..run_end.min(end), newest_held, form };
            from = run.slots.end;
            let has_changes = if in_spans {
                self.sweep_in_spans(table, &run, among)?
            } else {
                self.sweep_run(table, &run, among)?
            };
            if !has_changes && self.favoured.is_none() {
                self.builder.acks().note_unchanged(id, run.slots, table.now());
            }
        }
        Ok(())
    }

    /// [`Sweep::sweep_run`], in spans whose ends are the same for all Owners who hold every public
    /// slot. A span with no changes is covered by the datagram that has the next one's.
    fn sweep_in_spans(
        &mut self,
        table: &Table,
        run: &Run,
        among: &SlotSet,
    ) -> Result<bool, StoppedAt> {
        let id = self.pass.id;
        let span_pages = (among.pages().len() as u32 / 8).next_power_of_two().max(64);
        let span_slots = span_pages * PAGE as u32;
        let mut from = run.slots.start;
        let mut uncovered_from = run.slots.start;
        let mut has_changes = false;
        while from < run.slots.end {
            let boundary = Slot((from.0 / span_slots + 1) * span_slots);
            let next_page = among.pages_from(boundary.page()).first();
            let goes_on = next_page.is_some_and(|(page, _)| *page < run.slots.end.page());
            let end = if goes_on { boundary } else { run.slots.end };
            if self.sweep_span(table, &Run { slots: from..end, ..run.clone() }, among)? {
                self.builder.acks().cover(id, uncovered_from..from);
                uncovered_from = end;
                has_changes = true;
            }
            from = end;
        }
        if has_changes {
            self.builder.acks().cover(id, uncovered_from..run.slots.end);
        }
        Ok(has_changes)
    }

    /// Repeats the sections that another Owner got for a span, or finds them and notes them.
    ///
    /// Near the end of an allowance sections are cut differently, so there neither is done.
    fn sweep_span(
        &mut self,
        table: &Table,
        span: &Run,
        among: &SlotSet,
    ) -> Result<bool, StoppedAt> {
        let datagram_bytes_max = self.builder.datagram_bytes_max();
        let key = SpanKey {
            form: span.form,
            rate: self.pass.rate,
            slots: span.slots.clone(),
            newest_held: span.newest_held,
            datagram_bytes_max,
        };
        if let Some(sections) = self.memory.spans.find(&key)
            && (sections.len() + 1) * datagram_bytes_max <= self.builder.bytes_left()
        {
            for position in sections.clone() {
                let SentSection { slots, bytes } = self.memory.spans.section(position);
                self.place(table, slots, Some(bytes));
            }
            return Ok(!sections.is_empty());
        }
        let first = self.memory.spans.next_position();
        let has_changes = self.sweep_run(table, span, among)?;
        if self.builder.bytes_left() >= datagram_bytes_max {
            self.memory.spans.add_span(key, first);
        }
        Ok(has_changes)
    }

    /// Sends what has changed in a run, and returns whether anything has.
    fn sweep_run(&mut self, table: &Table, run: &Run, among: &SlotSet) -> Result<bool, StoppedAt> {
        let mut section = self.memory.take_section();
        let result = vectorised(
            #[inline(always)]
            || self.cut_sections(table, run, among, &mut section),
        );
        let has_changes = section.count() > 0;
        self.memory.spare_sections.push(section);
        result.map(|()| has_changes)
    }

    /// Gathers a run's changes page by page, and sends a section whenever the next page would
    /// overfill it. The sections' slots meet, so that together they cover the run.
    #[inline(always)]
    fn cut_sections(
        &mut self,
        table: &Table,
        run: &Run,
        among: &SlotSet,
        section: &mut Section,
    ) -> Result<(), StoppedAt> {
        let changes = table.changes();
        let changed = changes.since(run.newest_held);
        let space_page = table.info().space.first().page();
        let first_page = run.slots.start.page();
        let last_page = Slot(run.slots.end.0 - 1).page();
        let pages = among.pages_from(first_page);
        let pages = &pages[..pages.len() - among.pages_from(last_page + 1).len()];

        let mut young = self.tenancies.young_from(first_page);
        let first_unconfirmed = self.tenancies.first_unconfirmed();
        let choice_for = |start| BaselineChoice::of(start, run.form.baselines, first_unconfirmed);
        let usual = choice_for(SnapshotNumber::NONE);

        let mut section_start = run.slots.start;
        let mut found = [(0, 0); LOOK_AHEAD];
        section.begin(run.form);
        for pages in pages.chunks(LOOK_AHEAD) {
            let count = changed.filter(pages, space_page, &mut found);
            for &(slot_page, mut mask) in &found[..count] {
                let page = slot_page - space_page;
                if slot_page == first_page || slot_page == last_page {
                    mask &= range_mask(slot_page, run.slots.clone());
                }
                mask = self.in_pass(table, slot_page, mask, run.newest_held);
                let spawn_sets = spawn_sets_of(slot_page, &mut young);
                for spawned in spawn_sets.iter().filter(|spawned| spawned.start > run.newest_held) {
                    // The spawn carries the changes from before it.
                    let since_spawn = changes.after(spawned.start - 1, page, mask & spawned.mask);
                    mask &= !spawned.mask | since_spawn;
                }

                if section.count() + mask.count_ones() > PAGE as u32 {
                    let page_start = Slot(slot_page << 6);
                    self.send(table, section, section_start..page_start)?;
                    section_start = page_start;
                    section.begin(run.form);
                }
                // Most pages have no young tenancy. Their mask is as it was just counted, so the
                // compiler need not count it again.
                if spawn_sets.is_empty() {
                    section.add(Piece { page, choice: usual, mask });
                    continue;
                }
                for spawned in spawn_sets {
                    let choice = choice_for(spawned.start);
                    if choice != usual {
                        section.add(Piece { page, choice, mask: mask & spawned.mask });
                        mask &= !spawned.mask;
                    }
                }
                section.add(Piece { page, choice: usual, mask });
            }
        }
        if section.count() > 0 {
            self.send(table, section, section_start..run.slots.end)?;
        }
        Ok(())
    }

    /// Of some changed slots in one page, those that this pass has to tell the Owner of.
    #[inline]
    fn in_pass(&self, table: &Table, page: u32, changed: u64, newest_held: SnapshotNumber) -> u64 {
        let info = table.info();
        let rates = self.passes.rates;
        let inline = changed & !table.large().mask(page - info.space.first().page());
        if info.is_restricted() {
            // Only one who has just lost sight is sent a removal. To others it would tell of each change.
            let seen = self.visibility.sees_component_among(info, page, changed);
            inline & seen
                | self.visibility.sight_changed_among(info, page, changed & !seen, newest_held)
        } else if rates.has_slow() && table.follows_rates() {
            inline & rates.slots_at(self.pass.rate, page)
        } else {
            inline
        }
    }

    /// Puts a section, which is all that has changed in `slots`, into a datagram. One that fits
    /// neither that nor the allowance is halved, until what is left is a single value.
    #[inline(never)]
    fn send(
        &mut self,
        table: &Table,
        section: &Section,
        slots: Range<Slot>,
    ) -> Result<(), StoppedAt> {
        let bytes_left = self.builder.bytes_left();
        if bytes_left == 0 && !self.owes_a_value {
            return Err(StoppedAt(slots.start));
        }
        let share = self.sharing != Sharing::Nothing;
        let source = Source {
            table,
            coding: self.coding(table),
            rates: self.passes.rates,
            visibility: self.visibility,
        };
        let cached = self.memory.encoder.encode(section, source, share);
        let size = self.memory.encoder.bytes(cached).len();
        let is_single = section.count() == 1;
        let is_allowed = size <= bytes_left || (is_single && self.owes_a_value);
        if !is_allowed || !self.builder.fits_a_datagram(size) {
            if is_single {
                return Err(StoppedAt(slots.start));
            }
            return self.send_halves(table, section, slots);
        }
        if let (Sharing::Spans, Some(bytes)) = (self.sharing, cached) {
            self.memory.spans.add_section(SentSection { slots: slots.clone(), bytes });
        }
        self.place(table, slots, cached);
        Ok(())
    }

    #[cold]
    fn send_halves(
        &mut self,
        table: &Table,
        section: &Section,
        slots: Range<Slot>,
    ) -> Result<(), StoppedAt> {
        let mut low = self.memory.take_section();
        let mut high = self.memory.take_section();
        let middle = Slot(table.info().space.first().0 + section.halve(&mut low, &mut high).0);
        let result = self.send(table, &low, slots.start..middle);
        let result = result.and_then(|()| self.send(table, &high, middle..slots.end));
        self.memory.spare_sections.extend([high, low]);
        result
    }

    /// Appends a section that is kept, or else the one that was encoded last.
    #[inline]
    fn place(&mut self, table: &Table, slots: Range<Slot>, cached: Option<Cached>) {
        let id = table.info().id;
        let bytes = self.memory.encoder.bytes(cached);
        self.builder.put(bytes);
        self.memory.table_bytes[id.place()] += bytes.len() as u64;
        self.owes_a_value = false;
        if self.favoured.is_none() {
            self.builder.acks().cover(self.pass.id, slots);
        }
    }
}

/// The young tenancies of `page`. Those of earlier pages are dropped from the front of `young`.
#[inline]
fn spawn_sets_of<'a>(page: u32, young: &mut &'a [SpawnSet]) -> &'a [SpawnSet] {
    while young.first().is_some_and(|spawned| spawned.page < page) {
        *young = &young[1..];
    }
    &young[..young.iter().take_while(|spawned| spawned.page == page).count()]
}
