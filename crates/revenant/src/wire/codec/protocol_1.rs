//! Frequent values against baselines, as the first release reads them: each lane stands still or follows
//! a line, and a block has either widths or Golomb codes.

use wide::i32x4;

use super::{Against, LaneScratch, Lanes};
use crate::bits::{BitWriter, pack};

impl Lanes {
    pub(super) fn pack_for_protocol_1(
        &self,
        against: Against<'_>,
        out: &mut BitWriter<'_>,
        scratch: &mut LaneScratch,
    ) {
        let Against { tracks, keys, now, baselines } = against;
        debug_assert!((1..=2).contains(&baselines.count()));
        let LaneScratch { gathered: [values, newer, older, _], residuals: [still, moving] } =
            scratch;
        let still = &mut still[..keys.len()];
        let moving = &mut moving[..keys.len()];
        let located = tracks.locate(keys, baselines.oldest()..=now);
        let reach = baselines.reach(now).line;
        for (quad, wrap, lanes) in self.each() {
            let values = located.read(quad, now, values);
            let newer = located.read(quad, baselines.newer, newer);
            for (still, (&value, &newer)) in still.iter_mut().zip(values.iter().zip(newer)) {
                *still = wrap.residual(value.into(), newer.into());
            }
            if baselines.count() == 2 {
                let baselines = newer.iter().zip(located.read(quad, baselines.older, older));
                for (moving, (&value, (&newer, &older))) in
                    moving.iter_mut().zip(values.iter().zip(baselines))
                {
                    let slope = wrap.difference(newer.into(), older.into());
                    let scaled = (slope * i32x4::splat(reach) + i32x4::splat(128)) >> 8_u32;
                    // These differ where the product overflows.
                    let travel = if reach == 256 { slope } else { scaled };
                    *moving = wrap.residual(value.into(), i32x4::from(newer) + travel);
                }
                choose_cheaper(still, moving, lanes, out);
            }
            pack::pack(still, lanes, out);
        }
    }
}

/// Writes for each lane whether it follows the line, and leaves the chosen residuals in `still`.
fn choose_cheaper(
    still: &mut [pack::Small],
    moving: &[pack::Small],
    lanes: usize,
    out: &mut BitWriter<'_>,
) {
    let still_cost = pack::cost(still);
    let moving_cost = pack::cost(moving);
    for lane in 0..lanes {
        let follows_line = moving_cost[lane] < still_cost[lane];
        out.put(follows_line.into(), 1);
        if follows_line {
            for (still, moving) in still.iter_mut().zip(moving) {
                still[lane] = moving[lane];
            }
        }
    }
}
