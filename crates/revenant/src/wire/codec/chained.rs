//! Frequent values with no baseline, each against the entries before it in its block.
//!
//! Entities that are spawned together are often alike, or stand in rows. So each lane is taken to be zero,
//! to equal the entry before, or to go on as the two before do, whichever leaves least.

use wide::i32x4;

use super::{
    LaneScratch, Lanes,
    lanes::{Cheapest, subtract},
};
use crate::bits::{
    BitReader, BitWriter, DecodeError, Quad,
    mixed::{self, Effort},
    pack::Small,
};

/// For each path, the weights of the entry before and of the one before that.
const PATHS: [[i32; 2]; 3] = [[0, 0], [1, 0], [2, -1]];
const PATH_BITS: u32 = 2;

/// What the entries so far lead to. The first has none before it, and the second has the first twice.
fn predict(paths: Small, before: &[Quad]) -> i32x4 {
    let Some(&last) = before.last() else { return i32x4::ZERO };
    let second = before[before.len().saturating_sub(2)];
    let weights = |place: usize| i32x4::from(paths.map(|path| PATHS[path as usize][place]));
    i32x4::from(last) * weights(0) + i32x4::from(second) * weights(1)
}

impl Lanes {
    /// Packs values, which lie one after another.
    pub(super) fn pack_chained(
        &self,
        values: &[Quad],
        out: &mut BitWriter<'_>,
        scratch: &mut LaneScratch,
    ) {
        let LaneScratch { gathered: [quads, ..], residuals: [best, other] } = scratch;
        let count = values.len() / self.quads();
        let quads = &mut quads[..count];
        let other = &mut other[..count];
        for (quad, wrap, lanes) in self.each() {
            for (quad_of_value, value) in quads.iter_mut().zip(values.chunks_exact(self.quads())) {
                *quad_of_value = value[quad];
            }
            let along = |path: u32, residuals: &mut [Small]| {
                subtract(wrap, quads, |at| predict([path; 4], &quads[..at]), residuals)
            };
            let residuals = &mut best[..count];
            let tally = along(0, residuals);
            let mut best = Cheapest::new(residuals, tally, Effort::Thorough);
            for path in 1..PATHS.len() as u32 {
                let tally = along(path, other);
                best.try_path(path, other, tally);
            }
            best.pack(PATH_BITS, lanes, out);
        }
    }

    /// Appends what [`Lanes::unpack`] would for the same values, were they packed with no prediction.
    pub(super) fn unpack_chained(
        &self,
        input: &mut BitReader<'_>,
        count: usize,
        residuals: &mut Vec<Small>,
        scratch: &mut LaneScratch,
    ) -> Result<(), DecodeError> {
        let LaneScratch { gathered: [quads, ..], residuals: [block, spare] } = scratch;
        for (_, wrap, lanes) in self.each() {
            let mut paths: Small = [0; 4];
            paths[..lanes].fill_with(|| input.get(PATH_BITS) as u32);
            if paths.iter().any(|&path| path as usize >= PATHS.len()) {
                return Err(DecodeError::Invalid("prediction"));
            }
            mixed::unpack(input, lanes, &mut block[..count], spare)?;
            residuals.push([0; 4]);
            for (at, &residual) in block[..count].iter().enumerate() {
                quads[at] = wrap.restore(residual, predict(paths, &quads[..at]));
                residuals.push(wrap.residual(quads[at].into(), i32x4::ZERO));
            }
        }
        Ok(())
    }
}
