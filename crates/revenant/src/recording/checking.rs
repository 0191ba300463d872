//! The checksum in a frame's record.

use crate::{
    bits::hash::{OFFSET_BASIS, hash, mix},
    id::{Entity, Epoch, Frame},
    timeline::Timeline,
};

/// The frames in which each page has its turn once. Fewer would cost a large, quiet world over a tenth more time.
const TURN_FRAMES: u64 = 256;

/// How much of the world a frame's checksum covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checking {
    Whole,
    /// The frame's births, deaths and events, and the pages whose turn it is. A standby must not cost
    /// the Authority a pass over the world in each frame.
    InTurns,
}

impl Checking {
    /// The checksum of a frame that has had its last run, and has not committed.
    pub(super) fn checksum(self, timeline: &Timeline, frame: Frame) -> u64 {
        let world = &timeline.world;
        // Even after the last frame, the present may have changes from outside `step` already.
        let after = Some(Epoch::outside(frame + 1));
        if self == Self::Whole {
            return world.checksum_at(after);
        }
        let has_turn = |page: u32| u64::from(page) % TURN_FRAMES == frame.number() % TURN_FRAMES;
        let mut sum = world.checksum_of_pages(after, has_turn);
        let in_step = |&(at, _): &(Epoch, Entity)| at == Epoch::step(frame);
        for (_, born) in world.lives.tentative_births().filter(in_step) {
            sum = sum.wrapping_add(mix(born.to_bits()));
        }
        for (_, dead) in world.lives.tentative_deaths().filter(in_step) {
            sum = sum.wrapping_add(mix(!dead.to_bits()));
        }
        for event in timeline.events_of(frame) {
            let key = event.key.source.to_bits() << 16 | u64::from(event.key.kind.0);
            sum = sum.wrapping_add(mix(hash(OFFSET_BASIS ^ mix(key), &event.payload.value.bytes)));
        }
        sum
    }
}
