//! Random numbers that a replay draws again.

use std::ops::Range;

use crate::{
    bits::hash::mix,
    id::{Entity, Frame},
};

/// A stream of numbers that depends only on the match's seed, a frame and an entity.
///
/// Owners know the seed, so that they can predict. Keep secrets in a generator of your own, held
/// as a resource and used in `authority_step`.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    pub(super) fn new(seed: u64, frame: Frame, entity: Entity) -> Self {
        Self(mix(mix(mix(seed) ^ frame.number()) ^ entity.to_bits()))
    }

    /// The next 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        mix(self.0)
    }

    /// A number below `bound`, or zero if that is zero.
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u32
    }

    /// A number within `range`.
    pub fn between(&mut self, range: Range<f32>) -> f32 {
        let unit = (self.bits() >> 40) as f32 / (1u32 << 24) as f32;
        range.start + (range.end - range.start) * unit
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: f32) -> bool {
        self.between(0.0..1.0) < probability
    }
}
