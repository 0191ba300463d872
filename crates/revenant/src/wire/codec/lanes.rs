//! Frequent values as residuals: what is left when a prediction from the baselines is taken away.
//!
//! With one baseline the prediction is that value. With two, each lane of a block may instead
//! follow the line through them, whichever leaves less. All arithmetic is on integers and wraps,
//! so both ends get the same result from any input.
//!
//! A value comes back exactly as long as both ends hold the same baselines, because packing and
//! restoring compute the same prediction. How good the prediction is affects only the size.

use wide::{
    bytemuck::{cast, cast_slice_mut},
    i32x4, u32x4,
};

use super::Tracks;
use crate::{
    bits::{
        BitReader, BitWriter, DecodeError, PAGE, Quad,
        pack::{self, Small, Wrap},
    },
    wire::SnapshotNumber,
};

/// The snapshots that a block is coded against. `NONE` stands for no baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Baselines {
    pub(crate) newer: SnapshotNumber,
    pub(crate) older: SnapshotNumber,
}

impl Baselines {
    /// How far past the newer baseline `now` lies, in 256ths of the distance between the two.
    fn reach(self, now: SnapshotNumber) -> i32 {
        let apart = self.newer.since(self.older).max(1);
        ((now.since(self.newer) * 256 + apart / 2) / apart) as i32
    }
}

/// The line through two baselines, followed for a fixed distance.
#[derive(Clone, Copy)]
struct Line {
    wrap: Wrap,
    reach: i32x4,
    /// Whether the baselines are as far apart as `now` is from them, which saves a multiplication.
    even: bool,
}

impl Line {
    fn new(wrap: Wrap, reach: i32) -> Self {
        Self { wrap, reach: i32x4::splat(reach), even: reach == 256 }
    }

    /// How far the line has moved on from the newer baseline.
    #[inline(always)]
    fn travel(self, newer: i32x4, older: i32x4) -> i32x4 {
        let slope = self.wrap.difference(newer, older);
        if self.even { slope } else { (slope * self.reach + i32x4::splat(128)) >> 8_u32 }
    }

    /// What is left of the newest values if they are taken to stand still, and to follow the line.
    #[inline(never)]
    fn residuals(
        self,
        [newest, newer, older]: [&[Quad]; 3],
        held: &mut [Small],
        moving: &mut [Small],
    ) {
        let values = newest.iter().zip(newer).zip(older);
        for ((held, moving), ((&newest, &newer), &older)) in held.iter_mut().zip(moving).zip(values)
        {
            let newest: i32x4 = newest.into();
            let newer: i32x4 = newer.into();
            *held = self.wrap.residual(newest, newer);
            *moving = self.wrap.residual(newest, newer + self.travel(newer, older.into()));
        }
    }

    /// The values again. `linear` has all bits set in the lanes that follow the line.
    #[inline(never)]
    fn restore(
        self,
        [newer, older]: [&[Quad]; 2],
        linear: i32x4,
        smalls: &[Small],
        out: &mut [Quad],
    ) {
        for ((out, &small), (&newer, &older)) in
            out.iter_mut().zip(smalls).zip(newer.iter().zip(older))
        {
            let newer: i32x4 = newer.into();
            *out = self.wrap.restore(small, newer + (self.travel(newer, older.into()) & linear));
        }
    }
}

/// Room for one block's worth of work, which would otherwise be cleared for every block.
#[derive(Debug)]
pub(crate) struct LaneScratch {
    gathered: [[Quad; PAGE]; 3],
    residuals: [[Small; PAGE]; 2],
}

impl Default for LaneScratch {
    fn default() -> Self {
        Self { gathered: [[[0; 4]; PAGE]; 3], residuals: [[[0; 4]; PAGE]; 2] }
    }
}

/// The lanes of one component, four to a quad.
#[derive(Clone, Debug)]
pub(crate) struct Lanes {
    count: usize,
    wraps: Vec<Wrap>,
}

impl Lanes {
    pub(in crate::wire) fn new(bits: &[u8], quads: usize) -> Self {
        let width = |lane: usize| bits.get(lane).copied().unwrap_or(32);
        let wrap = |quad: usize| Wrap::new(std::array::from_fn(|lane| width(quad * 4 + lane)));
        Self { count: bits.len(), wraps: (0..quads).map(wrap).collect() }
    }

    pub(crate) fn quads(&self) -> usize {
        self.wraps.len()
    }

    /// For each quad: its place, its wrap, and how many of its lanes are in use.
    fn each(&self) -> impl Iterator<Item = (usize, Wrap, usize)> {
        let used = |quad: usize| self.count.saturating_sub(quad * 4).min(4);
        self.wraps.iter().enumerate().map(move |(quad, &wrap)| (quad, wrap, used(quad)))
    }

    /// Packs values, which lie one after another, with no baseline.
    pub(super) fn pack_absolute(&self, values: &[Quad], out: &mut BitWriter<'_>) {
        let mut block = [[0; 4]; PAGE];
        let block = &mut block[..values.len() / self.quads()];
        for (quad, wrap, lanes) in self.each() {
            for (small, value) in block.iter_mut().zip(values.chunks_exact(self.quads())) {
                *small = wrap.residual(value[quad].into(), i32x4::ZERO);
            }
            pack::pack(block, lanes, out);
        }
    }

    /// Packs the newest value of each key against the baselines.
    pub(super) fn pack_relative(
        &self,
        tracks: &Tracks,
        keys: &[u32],
        now: SnapshotNumber,
        baselines: Baselines,
        out: &mut BitWriter<'_>,
        scratch: &mut LaneScratch,
    ) {
        debug_assert_ne!(baselines.newer, SnapshotNumber::NONE);
        let LaneScratch { gathered, residuals: [held, moving] } = scratch;
        let held = &mut held[..keys.len()];
        let moving = &mut moving[..keys.len()];
        let Baselines { newer, older } = baselines;
        for (quad, wrap, lanes) in self.each() {
            if older == SnapshotNumber::NONE {
                let [newest, newer] = tracks.read(keys, quad, [now, newer], gathered);
                for ((held, &newest), &newer) in held.iter_mut().zip(newest).zip(newer) {
                    *held = wrap.residual(newest.into(), newer.into());
                }
            } else {
                let values = tracks.read(keys, quad, [now, newer, older], gathered);
                Line::new(wrap, baselines.reach(now)).residuals(values, held, moving);
                choose_cheaper(held, moving, lanes, out);
            }
            pack::pack(held, lanes, out);
        }
    }

    /// Appends, for each quad, which lanes follow the line and then `count` residuals.
    pub(super) fn unpack(
        &self,
        input: &mut BitReader<'_>,
        count: usize,
        baselines: Baselines,
        residuals: &mut Vec<Small>,
    ) -> Result<(), DecodeError> {
        for (_, _, lanes) in self.each() {
            let mut linear = [0; 4];
            if baselines.older != SnapshotNumber::NONE {
                linear[..lanes].fill_with(|| (input.get(1) as u32).wrapping_neg());
            }
            residuals.push(linear);
            let start = residuals.len();
            residuals.resize(start + count, [0; 4]);
            pack::unpack(input, lanes, &mut residuals[start..])?;
        }
        Ok(())
    }

    /// Turns what [`Lanes::unpack`] read into values, one after another, one for each key.
    pub(crate) fn restore(
        &self,
        residuals: &[Small],
        (tracks, keys): (&Tracks, &[u32]),
        (now, baselines): (SnapshotNumber, Baselines),
        (values, scratch): (&mut [Quad], &mut LaneScratch),
    ) {
        let Baselines { newer, older } = baselines;
        let LaneScratch { gathered, residuals: [one_quad, _] } = scratch;
        for ((quad, wrap, _), read) in self.each().zip(residuals.chunks_exact(keys.len() + 1)) {
            // A value of several quads is restored a quad at a time, and then interleaved.
            let one_quad: &mut [Quad] = cast_slice_mut(&mut one_quad[..keys.len()]);
            let out = if self.quads() == 1 { &mut *values } else { &mut *one_quad };
            let smalls = &read[1..];
            if newer == SnapshotNumber::NONE {
                for (out, &small) in out.iter_mut().zip(smalls) {
                    *out = wrap.restore(small, i32x4::ZERO);
                }
            } else if older == SnapshotNumber::NONE {
                let [newer] = tracks.read(keys, quad, [newer], gathered);
                for ((out, &small), &newer) in out.iter_mut().zip(smalls).zip(newer) {
                    *out = wrap.restore(small, newer.into());
                }
            } else {
                let values = tracks.read(keys, quad, [newer, older], gathered);
                Line::new(wrap, baselines.reach(now)).restore(values, cast(read[0]), smalls, out);
            }
            if self.quads() > 1 {
                for (value, restored) in values.chunks_exact_mut(self.quads()).zip(one_quad) {
                    value[quad] = *restored;
                }
            }
        }
    }
}

/// Chooses for each lane between standing still and following the line, writes a bit for the
/// choice, and leaves the chosen residuals in `held`. A tie stands still, as unused lanes must.
#[inline(always)]
fn choose_cheaper(held: &mut [Small], moving: &[Small], lanes: usize, out: &mut BitWriter<'_>) {
    let held_cost = pack::cost(held);
    let moving_cost = pack::cost(moving);
    let linear: [u32; 4] = std::array::from_fn(|i| u32::from(moving_cost[i] < held_cost[i]));
    let choices = linear.iter().rev().fold(0, |bits, &bit| bits << 1 | u64::from(bit));
    out.put(choices, lanes as u32);
    let pick = u32x4::ZERO - u32x4::from_array(linear);
    for (held, &moving) in held.iter_mut().zip(moving) {
        *held =
            ((u32x4::from_array(*held) & !pick) | (u32x4::from_array(moving) & pick)).to_array();
    }
}
