//! An Owner's writes to the entities that it owns, until the Authority has them.
//!
//! Each goes with the next input, and is in every report until one with that input has arrived. Where a
//! report has no room for all, it has at least the newest write to each component.

use crate::{
    error::Error,
    id::{Frame, OwnerId},
    timeline::Timeline,
    wire::{
        limits::WRITE_BYTES_MAX,
        writes::{self, OVERHEAD_BYTES_MAX, StampedWrite, target_of},
    },
    world::Payload,
};

/// For how many frames a write that a newer one has replaced is still repeated, as far as there is room. The
/// Authority needs it only to have the same value in that frame.
const REPEAT_FRAMES: [u64; 6] = [16, 8, 4, 2, 1, 0];

#[derive(Debug, Default)]
pub(crate) struct Writes {
    /// Those that wait for an input to go with, one for each target.
    waiting: Vec<Payload>,
    /// Those that have a frame, by target and then newest first.
    given: Vec<StampedWrite>,
}

fn is_same_target(a: &StampedWrite, b: &StampedWrite) -> bool {
    target_of(&a.payload) == target_of(&b.payload)
}

impl Writes {
    /// Has the next session send again what the last one may have lost.
    pub(super) fn start_session(&mut self) {
        for StampedWrite { payload, .. } in std::mem::take(&mut self.given) {
            if self.waiting.iter().all(|waiting| target_of(waiting) != target_of(&payload)) {
                self.waiting.push(payload);
            }
        }
    }

    /// Takes a write for the next frame, in place of any that waits for the same target.
    pub(crate) fn queue(&mut self, write: Payload) -> Result<(), Error> {
        let all =
            self.given.iter().map(|given| &given.payload).chain(&self.waiting).chain([&write]);
        let mut sizes =
            Vec::from_iter(all.map(|write| (target_of(write), write.value.bytes.len())));
        // A report may need any one write to each target, so the largest counts.
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        sizes.dedup_by_key(|(target, _)| *target);
        if sizes.iter().map(|(_, bytes)| bytes + OVERHEAD_BYTES_MAX).sum::<usize>()
            > WRITE_BYTES_MAX
        {
            return Err(Error::TooManyWrites { bytes_max: WRITE_BYTES_MAX });
        }
        self.waiting.retain(|waiting| target_of(waiting) != target_of(&write));
        self.waiting.push(write);
        Ok(())
    }

    /// Logs the waiting writes for a frame, in the order in which the Authority will.
    pub(super) fn give(&mut self, owner: OwnerId, frame: Frame, timeline: &mut Timeline) {
        self.waiting.sort_unstable_by_key(target_of);
        for payload in self.waiting.drain(..) {
            timeline.put_write(owner, frame, payload.clone());
            let position =
                self.given.partition_point(|given| target_of(&given.payload) < target_of(&payload));
            self.given.insert(position, StampedWrite { frame, payload });
        }
        self.given.dedup_by(|older, newer| {
            is_same_target(older, newer) && frame.since(older.frame) > REPEAT_FRAMES[0]
        });
    }

    /// Forgets the writes for the frames before `frame`, which the Authority has had.
    pub(super) fn forget_before(&mut self, frame: Frame) {
        self.given.retain(|given| given.frame >= frame);
    }

    /// The most that a report's writes take.
    pub(super) fn bytes_max(&self) -> usize {
        if self.given.is_empty() { 0 } else { WRITE_BYTES_MAX }
    }

    /// Fills `out` with the writes of a report whose newest input is for `newest`.
    pub(super) fn fill(&self, newest: Frame, out: &mut Vec<u8>) {
        for frames in REPEAT_FRAMES {
            let chosen = self.given.chunk_by(is_same_target).flat_map(|of_target| {
                let in_time = of_target.iter().filter(|write| write.frame <= newest).enumerate();
                in_time.filter(|(position, write)| {
                    *position == 0 || newest.since(write.frame) <= frames
                })
            });
            out.clear();
            writes::write(chosen.map(|(_, write)| write), newest, out);
            if out.len() <= WRITE_BYTES_MAX {
                return;
            }
        }
        debug_assert!(false, "one write to each target always fits");
    }
}
