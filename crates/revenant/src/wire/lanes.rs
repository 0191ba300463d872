//! Frequent values as residuals: what is left when a prediction from the baselines is taken away.
//!
//! With one baseline the prediction is that value. With two, each lane of a block may instead
//! follow the line through them, whichever leaves less. All arithmetic is on integers and wraps,
//! so both ends get the same result from any input.

use super::{SnapshotNumber, Tracks};
use crate::bits::{
    BitReader, BitWriter, DecodeError, PAGE, Quad,
    pack::{self, Small, Wrap},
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

#[inline(always)]
fn extrapolate(newer: Quad, older: Quad, reach: Quad, wrap: Wrap) -> Quad {
    let slope = wrap.difference(newer, older);
    std::array::from_fn(|i| {
        newer[i].wrapping_add(slope[i].wrapping_mul(reach[i]).wrapping_add(128) >> 8)
    })
}

/// The lanes of one component, four to a quad.
#[derive(Clone, Debug)]
pub(crate) struct Lanes {
    count: usize,
    wraps: Vec<Wrap>,
}

impl Lanes {
    pub(super) fn new(bits: &[u8], quads: usize) -> Self {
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
                *small = wrap.residual(value[quad], [0; 4]);
            }
            pack::pack(block, lanes, out);
        }
    }

    /// Packs the newest value of each key against the baselines.
    pub(super) fn pack_relative(
        &self,
        (tracks, keys): (&Tracks, &[u32]),
        (now, baselines): (SnapshotNumber, Baselines),
        out: &mut BitWriter<'_>,
    ) {
        let (mut held, mut moving) = ([[0; 4]; PAGE], [[0; 4]; PAGE]);
        let (held, moving) = (&mut held[..keys.len()], &mut moving[..keys.len()]);
        let reach = [baselines.reach(now); 4];
        for (quad, wrap, lanes) in self.each() {
            let value = |key: u32, at: SnapshotNumber| tracks.value(key as usize, at)[quad];
            if baselines.older == SnapshotNumber::NONE {
                for (held, &key) in held.iter_mut().zip(keys) {
                    *held = wrap.residual(value(key, now), value(key, baselines.newer));
                }
            } else {
                for ((held, moving), &key) in held.iter_mut().zip(&mut *moving).zip(keys) {
                    let (newest, newer) = (value(key, now), value(key, baselines.newer));
                    let line = extrapolate(newer, value(key, baselines.older), reach, wrap);
                    (*held, *moving) = (wrap.residual(newest, newer), wrap.residual(newest, line));
                }
                let (held_cost, moving_cost) = (pack::cost(held), pack::cost(moving));
                let linear: [bool; 4] = std::array::from_fn(|i| moving_cost[i] < held_cost[i]);
                linear[..lanes].iter().for_each(|&linear| out.put(linear.into(), 1));
                let pick = linear.map(|linear| u32::from(linear).wrapping_neg());
                for (held, moving) in held.iter_mut().zip(&*moving) {
                    *held = std::array::from_fn(|i| held[i] & !pick[i] | moving[i] & pick[i]);
                }
            }
            pack::pack(held, lanes, out);
        }
    }

    /// Appends, for each quad, which lanes follow the line and then `count` residuals.
    pub(super) fn unpack(
        &self,
        input: &mut BitReader<'_>,
        (count, baselines): (usize, Baselines),
        residuals: &mut Vec<Small>,
    ) -> Result<(), DecodeError> {
        for (_, _, lanes) in self.each() {
            let mut linear = [0; 4];
            if baselines.older != SnapshotNumber::NONE {
                linear[..lanes].fill_with(|| input.get(1) as u32);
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
        values: &mut [Quad],
    ) {
        for ((quad, wrap, _), read) in self.each().zip(residuals.chunks_exact(keys.len() + 1)) {
            let value = |key: u32, at: SnapshotNumber| tracks.value(key as usize, at)[quad];
            let reach = read[0].map(|linear| if linear == 0 { 0 } else { baselines.reach(now) });
            let entries = values.chunks_exact_mut(self.quads()).zip(keys).zip(&read[1..]);
            for ((out, &key), &small) in entries {
                let predicted = match (baselines.newer, baselines.older) {
                    (SnapshotNumber::NONE, _) => [0; 4],
                    (newer, SnapshotNumber::NONE) => value(key, newer),
                    (newer, older) => {
                        extrapolate(value(key, newer), value(key, older), reach, wrap)
                    }
                };
                out[quad] = wrap.restore(small, predicted);
            }
        }
    }
}
