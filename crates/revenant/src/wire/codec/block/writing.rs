//! Writing blocks.

use super::layout::{
    AGE_BITS_SHIFT, BASELINES_SHIFT, BlockKind, CHAINED, EXTENDED, FAVOURED, Favour, HAS_THIRD,
    MODEL_SHIFT, MODELLED, PROMPT, TABLE_ESCAPE, TAGGED,
};
use crate::{
    bits::{BitWriter, PAGE, Put, Quad, mixed::Effort, pack::SMALL_BYTES_MAX, vectorised},
    wire::{
        SnapshotNumber,
        codec::{
            Against, Baselines, LaneScratch, Lanes, TableInfo, Tracks,
            compact::{CompactScratch, Model, ModelNumber},
            handles::write_handles,
        },
    },
};

/// Holds the longest bit section: 64 gaps, or 64 values of 16 quads.
const BITS_BYTES_MAX: usize = 16 * (PAGE + 1) * SMALL_BYTES_MAX + 16;

/// How frequent values are coded against their baselines.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Coding<'a> {
    Protocol1,
    Packed(Effort),
    /// A block with fewer than three baselines is packed all the same.
    Modelled(ModelNumber, &'a Model),
}

/// The entries of a block, in ascending order of handle.
#[derive(Clone, Copy)]
pub(crate) struct Entries<'a> {
    pub(crate) table: &'a TableInfo,
    pub(crate) now: SnapshotNumber,
    pub(crate) handles: &'a [u32],
    /// For each entry, when its tenancy started, or `NONE` if the Owner is known to have it.
    /// Empty if that holds for all.
    pub(crate) starts: &'a [SnapshotNumber],
    /// For each entry, how many snapshots ago it changed. Empty if that is not told.
    pub(crate) ages: &'a [u8],
    pub(crate) favour: Favour,
}

impl<'a> Entries<'a> {
    /// Entries of which nothing is told but their values.
    #[inline]
    pub(crate) fn plain(table: &'a TableInfo, now: SnapshotNumber, handles: &'a [u32]) -> Self {
        Self { table, now, handles, starts: &[], ages: &[], favour: Favour::None }
    }

    /// The lanes of a table that the caller knows to be frequent.
    #[inline]
    fn lanes(self) -> Option<&'a Lanes> {
        let lanes = self.table.lanes.as_ref();
        if lanes.is_none() {
            debug_assert!(false, "only a frequent component has blocks of lanes");
            tracing::error!(table = self.table.id.0, "a rare component's block is left out");
        }
        lanes
    }
}

/// Appends blocks to `bytes`.
#[derive(Debug)]
pub(crate) struct BlockWriter {
    pub(crate) bytes: Vec<u8>,
    bits: Box<[u8]>,
    scratch: Box<LaneScratch>,
    compact: CompactScratch,
}

impl Default for BlockWriter {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            bits: vec![0; BITS_BYTES_MAX].into(),
            scratch: Box::default(),
            compact: CompactScratch::default(),
        }
    }
}

impl BlockWriter {
    fn with_bits(&mut self, write: impl FnOnce(&mut BitWriter<'_>, &mut LaneScratch)) {
        let mut writer = BitWriter::new(&mut self.bits);
        write(&mut writer, &mut self.scratch);
        let used = writer.finish();
        self.bytes.put(&self.bits[..used]);
    }

    /// Writes one to 64 ascending handles, in a form that every protocol has.
    pub(crate) fn handles(&mut self, handles: &[u32]) {
        write_handles(handles, false, &mut self.bits, &mut self.bytes);
    }

    /// Writes all of a block but its values: the flags, the table, the ages of the baselines, the
    /// handles, the ages of the changes, and the starts of the tenancies as runs. Values that have a
    /// coding and no baseline are chained.
    fn head(
        &mut self,
        kind: BlockKind,
        entries: Entries<'_>,
        baselines: Baselines,
        coding: Option<Coding<'_>>,
    ) {
        let Entries { table, now, handles, starts, ages, favour } = entries;
        debug_assert!(ages.is_empty() || ages.len() == handles.len());
        debug_assert!(starts.is_empty() || starts.len() == handles.len());
        let count = baselines.count().min(2);
        let tagged = starts.iter().any(|&start| start != SnapshotNumber::NONE);
        let age_bits = u8::BITS - ages.iter().fold(0, |all, age| all | age).leading_zeros();
        let is_chained = count == 0 && coding.is_some();
        let is_extended = is_chained || age_bits > 0 || favour != Favour::None;
        let baselines_field = if is_extended { EXTENDED } else { count };
        let flags =
            kind as u8 | baselines_field << BASELINES_SHIFT | if tagged { TAGGED } else { 0 };
        self.bytes.push(flags | (table.id.0.min(TABLE_ESCAPE) as u8) << 5);
        if table.id.0 >= TABLE_ESCAPE {
            self.bytes.put_varint(table.id.0.into());
        }
        if is_extended {
            let favoured = match favour {
                Favour::None => 0,
                Favour::Ahead => FAVOURED,
                Favour::Prompt => FAVOURED | PROMPT,
            };
            let form = if is_chained { CHAINED } else { count };
            self.bytes.push(form | favoured | (age_bits as u8) << AGE_BITS_SHIFT);
        }
        let model = match coding {
            Some(Coding::Modelled(number, _)) => MODELLED | number.bits() << MODEL_SHIFT,
            _ => 0,
        };
        let third = if baselines.has_third { HAS_THIRD } else { 0 };
        let named =
            [now.since(baselines.newer) as u8 | model, now.since(baselines.older) as u8 | third];
        self.bytes.put(&named[..count.into()]);
        let may_cluster =
            matches!(coding, Some(Coding::Packed(Effort::Thorough) | Coding::Modelled(..)));
        vectorised(
            #[inline(always)]
            || write_handles(handles, may_cluster, &mut self.bits, &mut self.bytes),
        );
        if age_bits > 0 {
            self.with_bits(|out, _| {
                for &age in ages {
                    out.put(age.into(), age_bits);
                }
            });
        }
        if !tagged {
            return;
        }
        for run in starts.chunk_by(|a, b| a == b) {
            let age = if run[0] == SnapshotNumber::NONE { 0 } else { now.since(run[0]) + 1 };
            self.bytes.put_varint(age.into());
            self.bytes.push(run.len() as u8);
        }
    }

    /// A block with no values: `Removed` or `Awaited`.
    pub(crate) fn bare(&mut self, kind: BlockKind, entries: Entries<'_>) {
        self.head(kind, entries, Baselines::default(), None);
    }

    /// Frequent values, which lie one after another, with no baseline.
    pub(crate) fn absolute(&mut self, entries: Entries<'_>, values: &[Quad]) {
        let Some(lanes) = entries.lanes() else { return };
        self.head(BlockKind::Lanes, entries, Baselines::default(), None);
        self.with_bits(|out, _| lanes.pack_absolute(values, out));
    }

    /// The same, or each against the entries before it if that is shorter. Protocol 1 lacks that.
    pub(crate) fn absolute_or_chained(&mut self, entries: Entries<'_>, values: &[Quad]) {
        let Some(lanes) = entries.lanes() else { return };
        let start = self.bytes.len();
        self.absolute(entries, values);
        let middle = self.bytes.len();
        self.head(
            BlockKind::Lanes,
            entries,
            Baselines::default(),
            Some(Coding::Packed(Effort::Thorough)),
        );
        self.with_bits(|out, scratch| lanes.pack_chained(values, out, scratch));
        if self.bytes.len() - middle < middle - start {
            self.bytes.drain(start..middle);
        } else {
            self.bytes.truncate(middle);
        }
    }

    /// The newest values in `tracks`, against one baseline or more.
    pub(crate) fn relative(
        &mut self,
        entries: Entries<'_>,
        tracks: &Tracks,
        baselines: Baselines,
        coding: Coding<'_>,
    ) {
        let Some(lanes) = entries.lanes() else { return };
        let against = Against { tracks, keys: entries.handles, now: entries.now, baselines };
        let coding = match coding {
            Coding::Modelled(..) if !baselines.has_third => Coding::Packed(Effort::Thorough),
            _ => coding,
        };
        self.head(BlockKind::Lanes, entries, baselines, Some(coding));
        match coding {
            Coding::Protocol1 => {
                self.with_bits(|out, scratch| lanes.pack_for_protocol_1(against, out, scratch))
            }
            Coding::Packed(effort) => {
                self.with_bits(|out, scratch| lanes.pack_relative(against, effort, out, scratch))
            }
            Coding::Modelled(_, model) => {
                self.bytes.put_sized(model.encode(against, &mut self.compact))
            }
        }
    }

    /// Starts a block of rare values with these lengths. The caller appends the values.
    pub(crate) fn rare(
        &mut self,
        entries: Entries<'_>,
        lengths: impl Iterator<Item = usize> + Clone,
    ) {
        self.head(BlockKind::Bytes, entries, Baselines::default(), None);
        let first = lengths.clone().next().unwrap_or(0);
        if lengths.clone().all(|length| length == first) {
            self.bytes.put_varint(first as u64 + 1);
        } else {
            self.bytes.push(0);
            for length in lengths {
                self.bytes.put_varint(length as u64);
            }
        }
    }
}
