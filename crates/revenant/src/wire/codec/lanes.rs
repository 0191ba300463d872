//! Frequent values as residuals: what is left when a prediction from the baselines is taken away.
//!
//! Each lane of a block is taken to stand still, to follow the line through two baselines, or the curve
//! through three, whichever leaves least. All arithmetic is on integers and wraps, so both ends get the
//! same result from any input.
//!
//! A value comes back exactly as long as both ends hold the same baselines, because packing and
//! restoring compute the same prediction. How good the prediction is affects only the size.

use wide::{bytemuck::cast, i32x4, u32x4};

use super::{Baselines, Tracks, baselines::Reach};
use crate::{
    bits::{
        BitReader, BitWriter, DecodeError, PAGE, Quad,
        mixed::{self, Effort, Tally},
        pack::{self, Small, Wrap},
        vectorised,
    },
    wire::SnapshotNumber,
};

/// The paths that a lane can be predicted to take. Each needs one baseline more than its number.
const STILL: u32 = 0;
const LINE: u32 = 1;
const CURVE: u32 = 2;

/// One entry in this many is looked at, where paths are chosen from a sample.
const SAMPLE_STEP: usize = 4;

/// The values of up to 64 keys in one snapshot, and the baselines that they are coded against.
#[derive(Clone, Copy)]
pub(crate) struct Against<'a> {
    pub(crate) tracks: &'a Tracks,
    pub(crate) keys: &'a [u32],
    pub(crate) now: SnapshotNumber,
    pub(crate) baselines: Baselines,
}

/// A [`Reach`] for each lane of a quad.
#[derive(Clone, Copy)]
struct Paths {
    line: i32x4,
    curve: i32x4,
}

impl Paths {
    #[inline(always)]
    fn new(paths: Small, reach: Reach) -> Self {
        Self {
            line: paths.map(|path| if path >= LINE { reach.line } else { 0 }).into(),
            curve: paths.map(|path| if path >= CURVE { reach.curve } else { 0 }).into(),
        }
    }

    #[inline(always)]
    fn along_line(self, wrap: Wrap, newer: i32x4, older: i32x4) -> i32x4 {
        newer + ((wrap.difference(newer, older) * self.line + i32x4::splat(128)) >> 8_u32)
    }

    #[inline(always)]
    fn along_curve(self, wrap: Wrap, newer: i32x4, older: i32x4, oldest: i32x4) -> i32x4 {
        let slope = wrap.difference(newer, older);
        let bend = slope - wrap.difference(older, oldest);
        newer + ((slope * self.line + bend * self.curve + i32x4::splat(128)) >> 8_u32)
    }
}

/// The residuals of one quad of a block, each lane along the best path so far.
pub(super) struct Cheapest<'a> {
    residuals: &'a mut [Small],
    tally: Tally,
    paths: u32x4,
    effort: Effort,
}

impl<'a> Cheapest<'a> {
    /// Starts with every lane on path zero, which has left these residuals.
    #[inline(always)]
    pub(super) fn new(residuals: &'a mut [Small], tally: Tally, effort: Effort) -> Self {
        Self { residuals, tally, paths: u32x4::ZERO, effort }
    }

    /// Has each lane stand still or follow the line, as suits a sample, and then finds all residuals once.
    #[inline(always)]
    fn by_sample(
        wrap: Wrap,
        [values, newer, older]: [&[Quad]; 3],
        line: Paths,
        residuals: &'a mut [Small],
    ) -> Self {
        let sampled = values.len().div_ceil(SAMPLE_STEP);
        let mut tally = sample(wrap, values, |at| newer[at].into());
        let moving =
            sample(wrap, values, |at| line.along_line(wrap, newer[at].into(), older[at].into()));
        let follows_line = tally.take_cheaper(moving, sampled, Effort::Quick);
        let chosen = Paths { line: line.line & cast::<u32x4, i32x4>(follows_line), ..line };
        let mut any = u32x4::ZERO;
        for ((residual, &value), (&newer, &older)) in
            residuals.iter_mut().zip(values).zip(newer.iter().zip(older))
        {
            *residual =
                wrap.residual(value.into(), chosen.along_line(wrap, newer.into(), older.into()));
            any |= u32x4::from_array(*residual);
        }
        let tally = tally.widened(sampled, values.len(), any);
        Self { residuals, tally, paths: follows_line & u32x4::splat(LINE), effort: Effort::Quick }
    }

    /// Takes the lanes that are cheaper along another path. A tie keeps the simpler one, so unused lanes
    /// stand still.
    #[inline(always)]
    pub(super) fn try_path(&mut self, path: u32, residuals: &[Small], tally: Tally) {
        let cheaper = self.tally.take_cheaper(tally, residuals.len(), self.effort);
        let pick = |old: u32x4, new: u32x4| old ^ ((old ^ new) & cheaper);
        self.paths = pick(self.paths, u32x4::splat(path));
        for (old, &new) in self.residuals.iter_mut().zip(residuals) {
            *old = pick((*old).into(), new.into()).to_array();
        }
    }

    /// Writes the path of each of the first `lanes` lanes, and then the residuals.
    #[inline(always)]
    pub(super) fn pack(self, path_bits: u32, lanes: usize, out: &mut BitWriter<'_>) {
        let paths = self.paths.to_array().into_iter().rev();
        out.put(
            paths.fold(0, |bits, path| bits << path_bits | u64::from(path)),
            path_bits * lanes as u32,
        );
        mixed::pack(self.residuals, lanes, self.tally, self.effort, out);
    }
}

/// Fills `residuals` with what is left of `values` after the prediction for each position.
#[inline(always)]
pub(super) fn subtract(
    wrap: Wrap,
    values: &[Quad],
    predict: impl Fn(usize) -> i32x4,
    residuals: &mut [Small],
) -> Tally {
    let mut tally = Tally::default();
    for (position, (residual, &value)) in residuals.iter_mut().zip(values).enumerate() {
        *residual = wrap.residual(value.into(), predict(position));
        tally.add(*residual);
    }
    tally
}

/// What [`subtract`] would return for a sample of the values.
#[inline(always)]
fn sample(wrap: Wrap, values: &[Quad], predict: impl Fn(usize) -> i32x4) -> Tally {
    let mut tally = Tally::default();
    for position in (0..values.len().div_ceil(SAMPLE_STEP)).map(|step| step * SAMPLE_STEP) {
        tally.add(wrap.residual(values[position].into(), predict(position)));
    }
    tally
}

/// The reverse of [`subtract`].
#[inline(always)]
fn add(wrap: Wrap, residuals: &[Small], predict: impl Fn(usize) -> i32x4, values: &mut [Quad]) {
    for (position, (value, &residual)) in values.iter_mut().zip(residuals).enumerate() {
        *value = wrap.restore(residual, predict(position));
    }
}

/// Room for one block's worth of work, which would otherwise be cleared for every block.
#[derive(Debug)]
pub(crate) struct LaneScratch {
    pub(super) gathered: [[Quad; PAGE]; 4],
    pub(super) residuals: [[Small; PAGE]; 2],
}

impl Default for LaneScratch {
    fn default() -> Self {
        Self { gathered: [[[0; 4]; PAGE]; 4], residuals: [[[0; 4]; PAGE]; 2] }
    }
}

/// The lanes of one component, four to a quad.
#[derive(Clone, Debug)]
pub(crate) struct Lanes {
    widths: Vec<u8>,
    wraps: Vec<Wrap>,
}

impl Lanes {
    pub(in crate::wire) fn new(bits: &[u8], quads: usize) -> Self {
        let width = |lane: usize| bits.get(lane).copied().unwrap_or(32);
        let wrap = |quad: usize| Wrap::new(std::array::from_fn(|lane| width(quad * 4 + lane)));
        Self { widths: bits.to_vec(), wraps: (0..quads).map(wrap).collect() }
    }

    pub(crate) fn quads(&self) -> usize {
        self.wraps.len()
    }

    /// The bits of each lane.
    pub(super) fn widths(&self) -> &[u8] {
        &self.widths
    }

    /// For each quad: its place, its wrap, and how many of its lanes are in use.
    #[inline(always)]
    pub(super) fn each(&self) -> impl Iterator<Item = (usize, Wrap, usize)> {
        let used = |quad: usize| self.widths.len().saturating_sub(quad * 4).min(4);
        self.wraps.iter().enumerate().map(move |(quad, &wrap)| (quad, wrap, used(quad)))
    }

    /// Packs values, which lie one after another, with no baseline.
    pub(super) fn pack_absolute(&self, values: &[Quad], out: &mut BitWriter<'_>) {
        let mut block = [[0; 4]; PAGE];
        let block = &mut block[..values.len() / self.quads()];
        vectorised(
            #[inline(always)]
            || {
                for (quad, wrap, lanes) in self.each() {
                    for (small, value) in block.iter_mut().zip(values.chunks_exact(self.quads())) {
                        *small = wrap.residual(value[quad].into(), i32x4::ZERO);
                    }
                    pack::pack(block, lanes, out);
                }
            },
        );
    }

    /// Packs values against one baseline or more.
    pub(super) fn pack_relative(
        &self,
        against: Against<'_>,
        effort: Effort,
        out: &mut BitWriter<'_>,
        scratch: &mut LaneScratch,
    ) {
        vectorised(
            #[inline(always)]
            || self.pack_relative_inline(against, effort, out, scratch),
        );
    }

    #[inline(always)]
    pub(super) fn pack_relative_inline(
        &self,
        against: Against<'_>,
        effort: Effort,
        out: &mut BitWriter<'_>,
        scratch: &mut LaneScratch,
    ) {
        let Against { tracks, keys, now, baselines } = against;
        debug_assert_ne!(baselines.count(), 0);
        let LaneScratch { gathered: [values, newer, older, oldest], residuals: [best, other] } =
            scratch;
        let count = keys.len();
        let other = &mut other[..count];
        let located = tracks.locate(keys, baselines.oldest()..=now);
        let paths = Paths::new([CURVE; 4], baselines.reach(now));
        let path_bits = path_bits(baselines);
        for (quad, wrap, lanes) in self.each() {
            let values = &located.read(quad, now, values)[..count];
            let newer = &located.read(quad, baselines.newer, newer)[..count];
            let residuals = &mut best[..count];
            if baselines.count() == 2 && effort.samples(count) && values != newer {
                let older = &located.read(quad, baselines.older, older)[..count];
                Cheapest::by_sample(wrap, [values, newer, older], paths, residuals)
                    .pack(path_bits, lanes, out);
                continue;
            }
            let tally = subtract(wrap, values, |at| newer[at].into(), residuals);
            let mut best = Cheapest::new(residuals, tally, effort);
            if baselines.count() > 1 && !tally.is_zero() {
                let older = &located.read(quad, baselines.older, older)[..count];
                let line = |at: usize| paths.along_line(wrap, newer[at].into(), older[at].into());
                let tally = subtract(wrap, values, line, other);
                best.try_path(LINE, other, tally);
                if baselines.has_third {
                    let oldest = &located.read(quad, baselines.oldest(), oldest)[..count];
                    let curve = |at: usize| {
                        paths.along_curve(
                            wrap,
                            newer[at].into(),
                            older[at].into(),
                            oldest[at].into(),
                        )
                    };
                    let tally = subtract(wrap, values, curve, other);
                    best.try_path(CURVE, other, tally);
                }
            }
            best.pack(path_bits, lanes, out);
        }
    }

    /// Appends, for each quad, the path of each lane and then `count` residuals.
    pub(super) fn unpack(
        &self,
        input: &mut BitReader<'_>,
        count: usize,
        baselines: Baselines,
        residuals: &mut Vec<Small>,
        scratch: &mut LaneScratch,
    ) -> Result<(), DecodeError> {
        let start = residuals.len();
        residuals.resize(start + self.quads() * (1 + count), [0; 4]);
        for ((_, _, lanes), read) in self.each().zip(residuals[start..].chunks_exact_mut(1 + count))
        {
            let (paths, block) = read.split_at_mut(1);
            if baselines.count() == 0 {
                pack::unpack(input, lanes, block)?;
                continue;
            }
            paths[0][..lanes].fill_with(|| input.get(path_bits(baselines)) as u32);
            if paths[0].iter().any(|&path| path > CURVE) {
                return Err(DecodeError::Invalid("prediction"));
            }
            vectorised(
                #[inline(always)]
                || mixed::unpack(input, lanes, block, &mut scratch.residuals[0]),
            )?;
        }
        Ok(())
    }

    /// Turns what [`Lanes::unpack`] read into values, one after another, one for each key.
    pub(crate) fn restore(
        &self,
        residuals: &[Small],
        against: Against<'_>,
        values: &mut [Quad],
        scratch: &mut LaneScratch,
    ) {
        vectorised(
            #[inline(always)]
            || self.restore_inline(residuals, against, values, scratch),
        );
    }

    #[inline(always)]
    pub(super) fn restore_inline(
        &self,
        residuals: &[Small],
        against: Against<'_>,
        values: &mut [Quad],
        scratch: &mut LaneScratch,
    ) {
        let Against { tracks, keys, now, baselines } = against;
        let [one_quad, newer, older, oldest] = &mut scratch.gathered;
        let count = keys.len();
        let span = baselines.oldest()..=baselines.newer;
        let located = (baselines.count() > 0).then(
            #[inline(always)]
            || (tracks.locate(keys, span), baselines.reach(now)),
        );
        for ((quad, wrap, _), read) in self.each().zip(residuals.chunks_exact(1 + count)) {
            // A value of several quads is restored a quad at a time, and then interleaved.
            let out = if self.quads() == 1 { &mut values[..count] } else { &mut one_quad[..count] };
            let residuals = &read[1..];
            if let Some((located, reach)) = &located {
                let paths = Paths::new(read[0], *reach);
                let furthest = read[0].into_iter().fold(STILL, u32::max);
                let newer = &located.read(quad, baselines.newer, newer)[..count];
                if furthest == STILL {
                    add(wrap, residuals, |at| newer[at].into(), out);
                } else if furthest == LINE {
                    let older = &located.read(quad, baselines.older, older)[..count];
                    add(
                        wrap,
                        residuals,
                        |at| paths.along_line(wrap, newer[at].into(), older[at].into()),
                        out,
                    );
                } else {
                    let older = &located.read(quad, baselines.older, older)[..count];
                    let oldest = &located.read(quad, baselines.oldest(), oldest)[..count];
                    let curve = |at: usize| {
                        paths.along_curve(
                            wrap,
                            newer[at].into(),
                            older[at].into(),
                            oldest[at].into(),
                        )
                    };
                    add(wrap, residuals, curve, out);
                }
            } else {
                add(wrap, residuals, |_| i32x4::ZERO, out);
            }
            if self.quads() > 1 {
                for (value, restored) in
                    values.chunks_exact_mut(self.quads()).zip(&one_quad[..count])
                {
                    value[quad] = *restored;
                }
            }
        }
    }
}

/// How many bits name the path of one lane.
#[inline(always)]
fn path_bits(baselines: Baselines) -> u32 {
    u32::from(baselines.count()) - 1
}
