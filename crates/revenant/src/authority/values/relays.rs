//! The inputs that are passed on to other Owners, encoded once a snapshot for all who get them.

use std::collections::BTreeMap;

use crate::{
    authority::interest::{Predictors, Unmasked},
    bits::Put,
    id::{Frame, OwnerId},
    schema::{ValueCause, ValueError},
    timeline::{Presses, SeatLog, Timeline},
    wire::limits::{INPUT_BYTES_MAX, RELAYED_INPUTS_MAX},
    world::Encoded,
};

#[derive(Debug, Default)]
pub(crate) struct Relays {
    /// For each Owner, a count and then that many inputs, from the horizon on.
    runs: BTreeMap<OwnerId, Encoded>,

    // Kept for their capacity.
    input: Encoded,
    repeated: Encoded,
}

impl Relays {
    /// The inputs of an Owner who plays in the horizon's frame.
    pub(crate) fn run_of(&self, owner: OwnerId) -> Option<Unmasked<'_>> {
        self.runs.get(&owner).map(Unmasked::of)
    }

    pub(super) fn capture(&mut self, timeline: &Timeline, predictors: &Predictors) {
        for run in self.runs.values_mut() {
            run.clear();
        }
        let logs = predictors.relayed().filter_map(|owner| timeline.seat(owner));
        for log in logs.filter(|log| log.plays_in(timeline.horizon())) {
            if let Err(error) = self.encode(log, timeline) {
                tracing::warn!(owner = %log.owner(), %error, "an input cannot be relayed");
                self.runs.remove(&log.owner());
            }
        }
        self.runs.retain(|_, run| run.bytes.first().is_some_and(|&count| count > 0));
    }

    /// Leaves out the inputs at the end that only repeat the one before, as the reader would guess. So a
    /// held input comes to the same bytes in every snapshot.
    fn encode(&mut self, log: &SeatLog, timeline: &Timeline) -> Result<(), ValueError> {
        let Self { runs, input, repeated } = self;
        let run = runs.entry(log.owner()).or_default();
        run.bytes.push(0);
        let mut needed = (0, run.bytes.len(), 0);
        for (count, (bytes, presses)) in (1..).zip(inputs_of(log, timeline)) {
            timeline.relay(bytes, presses, input)?;
            if input.bytes.len() > INPUT_BYTES_MAX {
                return Err(ValueError::new(ValueCause::OverMax {
                    length: input.bytes.len(),
                    max: INPUT_BYTES_MAX,
                }));
            }
            run.bytes.put_sized(&input.bytes);
            let start = (run.bytes.len() - input.bytes.len()) as u32;
            run.references.extend(input.references.iter().map(|offset| start + offset));
            if count == 1 || input.bytes != repeated.bytes {
                needed = (count, run.bytes.len(), run.references.len());
            }
            timeline.relay(bytes, Presses::Released, repeated)?;
        }
        let (count, bytes, references) = needed;
        run.bytes[0] = count;
        run.bytes.truncate(bytes);
        run.references.truncate(references);
        Ok(())
    }
}

/// What has been simulated from the horizon on, and then what has arrived early. If there is neither, the
/// last committed input stands in.
fn inputs_of<'a>(
    log: &'a SeatLog,
    timeline: &Timeline,
) -> impl Iterator<Item = (&'a [u8], Presses)> {
    let present = timeline.present();
    let input_at =
        move |frame: Frame| if frame < present { log.applied(frame) } else { log.known(frame) };
    let horizon = timeline.horizon();
    let inputs = (0..RELAYED_INPUTS_MAX as u64).map_while(move |ahead| input_at(horizon + ahead));
    let must_guess = input_at(horizon).is_none() && log.joined() < horizon;
    let guess = must_guess.then(|| (&log.last_applied()[..], Presses::Released));
    inputs.map(|input| (&input.bytes[..], Presses::Kept)).chain(guess)
}
