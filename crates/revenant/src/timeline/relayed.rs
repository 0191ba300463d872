//! On an Owner: the inputs of other Owners, as far as the Authority has passed them on.
//!
//! Every frame from the horizon to the present has been simulated with what is here. So whoever changes
//! it for one of those frames must replay them.

use std::ops::Range;

use smallvec::SmallVec;

use super::seat_log::{InputBytes, InputGuesser};
use crate::id::{Frame, OwnerId};

/// One Owner's inputs for some frames in a row. There is at least one.
pub(crate) type InputRun = SmallVec<[InputBytes; 2]>;

#[derive(Debug)]
struct Relayed {
    owner: OwnerId,
    known: InputRun,
    /// What stands in for every later frame: the last of those, without its presses.
    repeated: InputBytes,
}

impl Relayed {
    fn input(&self, frames_after_first: u64) -> &InputBytes {
        self.known.get(frames_after_first as usize).unwrap_or(&self.repeated)
    }
}

#[derive(Debug, Default)]
pub(super) struct RelayLog {
    /// The frame of each Owner's first known input.
    first: Frame,
    /// Sorted by Owner.
    owners: Vec<Relayed>,
    /// Kept for its capacity.
    earlier: Vec<Relayed>,
}

impl RelayLog {
    /// Each Owner with its input for a frame.
    pub(super) fn inputs(&self, frame: Frame) -> impl Iterator<Item = (OwnerId, &InputBytes)> {
        self.owners
            .iter()
            .map(move |relayed| (relayed.owner, relayed.input(frame.since(self.first))))
    }

    /// Takes runs that begin with the first of `frames`. Returns whether any of those frames now has
    /// other inputs than before.
    pub(super) fn replace<'a>(
        &mut self,
        frames: Range<Frame>,
        runs: impl Iterator<Item = (OwnerId, &'a InputRun)>,
        guesser: &mut InputGuesser,
    ) -> bool {
        let moved_by = frames.start.since(std::mem::replace(&mut self.first, frames.start));
        std::mem::swap(&mut self.owners, &mut self.earlier);
        self.owners.clear();
        for (owner, run) in runs {
            let Some(last) = run.last() else { continue };
            self.owners.push(Relayed {
                owner,
                known: run.clone(),
                repeated: guesser.released(last),
            });
        }
        let count = frames.end.since(frames.start);
        let differs = |(old, new): (&Relayed, &Relayed)| {
            // Past both runs, one frame stands for all.
            let telling = count.min(old.known.len().max(new.known.len()) as u64 + 1);
            old.owner != new.owner
                || (0..telling).any(|at| old.input(at + moved_by) != new.input(at))
        };
        count > 0
            && (self.earlier.len() != self.owners.len()
                || self.earlier.iter().zip(&self.owners).any(differs))
    }
}
