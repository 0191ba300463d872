//! Packing one Owner's datagrams: its group first, then every value it is not known to hold.
//!
//! When the allowance runs out, the sweep over the slots stops, and the next send takes it up
//! there. So nothing starves, and each datagram still covers whole runs of slots.

use std::{ops::Range, time::Duration};

use rustc_hash::FxHashMap;

use super::{
    channel::Channel,
    interest::Gaze,
    ledger::Ledger,
    section::{Section, SectionEncoder},
    sweep::EVERYWHERE,
    table::Table,
    tenancies::Tenancies,
};
use crate::{
    bits::Put,
    id::Frame,
    transport::LinkId,
    wire::{
        Slot, SnapshotNumber,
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
    /// For each stretch that has been swept in this snapshot, its part of the trail.
    stretches: FxHashMap<(StretchKey, usize), Range<usize>>,
    /// Sections in the order they were sent: the slots of each, and where the encoder keeps it.
    trail: Vec<(Range<Slot>, Range<usize>)>,
    pub(super) spare_sections: Vec<Section>,
}

/// One Owner's datagrams while they are being filled.
pub(super) struct Filling<'a> {
    pub(super) packer: &'a mut Packer,
    pub(super) ledger: &'a mut Ledger,
    pub(super) tenancies: &'a Tenancies,
    pub(super) snapshot: Snapshot<'a>,
    gaze: Gaze<'a>,
    link: LinkId,
    session: u8,
    datagram_bytes_max: usize,
    /// Where the allowance ends, in the packer's bytes.
    limit: usize,
    /// Whether one entry goes out whatever the allowance, so that each send makes progress.
    owed: bool,
    /// Whether sections cover their runs, and are not extras for a few entities.
    pub(super) covering: bool,
    /// Whether the last send was cut short. The sweep then passes over no table for its rate, or one
    /// that it reaches in the wrong snapshot would miss its turn every time.
    pub(super) catching_up: bool,
    pub(super) sharing: Sharing,
}

/// How much of an Owner's work others are likely to need too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sharing {
    Nothing,
    /// It holds most of its pages, so that its sections may be another's.
    Sections,
    /// It has long held exactly the slots that everyone sees.
    Stretches,
}

/// A table, the ends of a stretch of slots, and two snapshots.
pub(super) type StretchKey = [u32; 5];

/// The allowance ran out at this slot.
pub(super) type Stopped = Slot;

impl Packer {
    pub(super) fn begin_snapshot(&mut self, tables: usize) {
        self.encoder.begin_snapshot();
        self.stretches.clear();
        self.trail.clear();
        self.table_bytes.resize(tables, 0);
    }

    /// Packs a snapshot for one Owner.
    pub(super) fn pack(
        &mut self,
        channel: &mut Channel,
        group: &[u8],
        (snapshot, gaze): (Snapshot<'_>, Gaze<'_>),
        sharing: Sharing,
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
            sharing: Sharing::Nothing,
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

        (filling.covering, filling.owed, filling.sharing) = (true, true, sharing);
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

    /// Puts a section, which is all that has changed in `slots`, into a datagram.
    pub(super) fn send(
        &mut self,
        table: &Table,
        section: &Section,
        slots: Range<Slot>,
    ) -> Result<(), Stopped> {
        let (left, single) = (self.limit.saturating_sub(self.len()), section.count == 1);
        if left == 0 && !self.owed {
            return Err(slots.start);
        }
        let kept =
            self.packer.encoder.encode(section, table, self.gaze, self.sharing != Sharing::Nothing);
        let size = self.packer.encoder.bytes(kept.clone()).len();
        if !self.fits_a_datagram(size) || (size > left && !(single && self.owed)) {
            return if single { Err(slots.start) } else { self.send_halves(table, section, slots) };
        }
        if let Some(kept) = kept.clone().filter(|_| self.sharing == Sharing::Stretches) {
            self.packer.trail.push((slots.clone(), kept));
        }
        self.place(table, slots, kept);
        Ok(())
    }

    fn fits_a_datagram(&self, size: usize) -> bool {
        size + Head::BYTES_MAX <= self.datagram_bytes_max
    }

    #[inline]
    fn place(&mut self, table: &Table, slots: Range<Slot>, kept: Option<Range<usize>>) {
        let size = self.packer.encoder.bytes(kept.clone()).len();
        if self.len() - self.packer.datagrams.last_start() + size > self.datagram_bytes_max {
            self.open(false, None, None);
        }
        self.packer.datagrams.bytes.put(self.packer.encoder.bytes(kept));
        self.packer.table_bytes[table.info.id.place()] += size as u64;
        self.owed = false;
        if self.covering {
            self.ledger.claim(table.info.id, slots);
        }
    }

    /// Sends the sections that another Owner got for a stretch, or has `sweep` find them. Returns
    /// whether there were any.
    pub(super) fn repeat_or_record(
        &mut self,
        table: &Table,
        key: StretchKey,
        sweep: impl FnOnce(&mut Self) -> Result<bool, Stopped>,
    ) -> Result<bool, Stopped> {
        // Where the allowance or the datagram size cuts a section, it is not another Owner's.
        let (key, left) = ((key, self.datagram_bytes_max), self.limit.saturating_sub(self.len()));
        let known = self.packer.stretches.get(&key).cloned();
        let roomy = |known: &Range<usize>| (known.len() + 1) * self.datagram_bytes_max <= left;
        if let Some(known) = known.filter(roomy) {
            for position in known.clone() {
                let (slots, kept) = self.packer.trail[position].clone();
                self.place(table, slots, Some(kept));
            }
            return Ok(!known.is_empty());
        }
        let start = self.packer.trail.len();
        let any = sweep(self)?;
        if self.limit.saturating_sub(self.len()) >= self.datagram_bytes_max {
            self.packer.stretches.insert(key, start..self.packer.trail.len());
        }
        Ok(any)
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
