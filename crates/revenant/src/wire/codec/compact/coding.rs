//! Writing and reading the values of one block with a model.

use super::{
    model::Model,
    motion::{Evidence, LaneMotion, falls_short, read_motions, read_rotation},
    numbers::{bits_within, class_of, least_of},
    rotation::Rotation,
};
use crate::{
    bits::{
        Quad,
        range::{RangeReader, RangeWriter},
        vectorised,
    },
    wire::codec::{Against, baselines::Reach},
};

/// Working memory.
#[derive(Debug, Default)]
pub(crate) struct CompactScratch {
    motions: Vec<LaneMotion>,
    bytes: Vec<u8>,
}

/// The lanes of one key's three baselines, newest first.
#[inline(always)]
pub(super) fn baselines_of<'a>(against: Against<'a>, key: u32) -> [&'a [i32]; 3] {
    let Against { tracks, baselines, .. } = against;
    debug_assert!(baselines.has_third);
    let lanes = |at| tracks.value(key as usize, at).as_flattened();
    [lanes(baselines.newer), lanes(baselines.older), lanes(baselines.oldest())]
}

impl Model {
    /// The rotation that begins at a lane.
    #[inline(always)]
    pub(super) fn rotation(&self, first: usize, baselines: [&[i32]; 3], reach: Reach) -> Rotation {
        Rotation::new(baselines.map(|lanes| &lanes[first..]), self.widths[first + 1], reach.line)
    }

    /// The bytes of the newest values. Each has the parts that its rotations leave out, and then its other lanes.
    pub(in crate::wire::codec) fn encode<'a>(
        &self,
        against: Against<'_>,
        scratch: &'a mut CompactScratch,
    ) -> &'a [u8] {
        let CompactScratch { motions, bytes } = scratch;
        motions.resize(self.widths.len(), LaneMotion::default());
        let mut out = RangeWriter::new(bytes);
        vectorised(
            #[inline(always)]
            || {
                for &key in against.keys {
                    self.encode_one(against, key, motions, &mut out);
                }
            },
        );
        out.finish();
        bytes
    }

    #[inline(always)]
    fn encode_one(
        &self,
        against: Against<'_>,
        key: u32,
        motions: &mut [LaneMotion],
        out: &mut RangeWriter<'_>,
    ) {
        let value = against.tracks.value(key as usize, against.now).as_flattened();
        let baselines = baselines_of(against, key);
        let reach = against.baselines.reach(against.now);
        read_motions(baselines, &self.widths, motions);
        for &first in &self.rotations {
            let rotation = self.rotation(first, baselines, reach);
            let left_out = value[first] as usize % 4;
            let (parts, doubt) = rotation.ranking();
            out.put(&self.ranks[doubt], parts.iter().take_while(|&&part| part != left_out).count());
            read_rotation(&rotation, left_out, &mut motions[first..]);
        }
        let mut evidence = Evidence::new(motions, against.now.since(against.baselines.newer));
        for (lane, model) in &self.lanes {
            let motion = motions[*lane];
            let travel = model.travel(motion, reach, &evidence);
            let miss = motion.miss(value[*lane], travel, self.widths[*lane]);
            let class = class_of(miss.unsigned_abs());
            out.put(&self.misses[model.guess(evidence.clues(motion, travel))], class);
            if miss != 0 {
                out.put(
                    &self.sides[evidence.side(class, travel)],
                    falls_short(miss, travel).into(),
                );
                out.put_raw(miss.unsigned_abs(), bits_within(class));
            }
            evidence.note(miss, travel);
        }
    }

    /// Fills `values`, one after another, from any bytes. One wrong baseline spoils all that follow it.
    pub(crate) fn decode(
        &self,
        bytes: &[u8],
        against: Against<'_>,
        values: &mut [Quad],
        scratch: &mut CompactScratch,
    ) {
        let motions = &mut scratch.motions;
        motions.resize(self.widths.len(), LaneMotion::default());
        let mut input = RangeReader::new(bytes);
        let quads = values.len() / against.keys.len();
        values.fill([0; 4]);
        vectorised(
            #[inline(always)]
            || {
                for (&key, value) in against.keys.iter().zip(values.chunks_exact_mut(quads)) {
                    self.decode_one(against, key, motions, &mut input, value.as_flattened_mut());
                }
            },
        );
    }

    #[inline(always)]
    fn decode_one(
        &self,
        against: Against<'_>,
        key: u32,
        motions: &mut [LaneMotion],
        input: &mut RangeReader<'_>,
        value: &mut [i32],
    ) {
        let baselines = baselines_of(against, key);
        let reach = against.baselines.reach(against.now);
        read_motions(baselines, &self.widths, motions);
        for &first in &self.rotations {
            let rotation = self.rotation(first, baselines, reach);
            let (parts, doubt) = rotation.ranking();
            let left_out = parts[input.get(&self.ranks[doubt])];
            value[first] = left_out as i32;
            read_rotation(&rotation, left_out, &mut motions[first..]);
        }
        let mut evidence = Evidence::new(motions, against.now.since(against.baselines.newer));
        for (lane, model) in &self.lanes {
            let motion = motions[*lane];
            let travel = model.travel(motion, reach, &evidence);
            let class = input.get(&self.misses[model.guess(evidence.clues(motion, travel))]);
            let is_short = class > 0 && input.get(&self.sides[evidence.side(class, travel)]) == 1;
            let size = (least_of(class) as u32 | input.get_raw(bits_within(class))) as i32;
            let miss = if is_short != (travel < 0) { size.wrapping_neg() } else { size };
            value[*lane] = motion.value(miss, travel, self.widths[*lane]);
            evidence.note(miss, travel);
        }
    }
}
