//! The part of a group that passes on other Owners' inputs.
//!
//! Each Owner has a run of inputs, which begins with the group's frame. One that is left out has the run
//! that it had in the group's base, moved on to this frame.

use crate::{
    bits::{DecodeError, Put, Reader},
    id::OwnerId,
    timeline::{InputBytes, InputRun},
    wire::limits::{INPUT_BYTES_MAX, RELAYED_INPUTS_MAX},
};

const INVALID: DecodeError = DecodeError::Invalid("relayed input");

/// Writes runs that are encoded already, by seat. `is_whole` says that no other Owner has one.
pub(crate) fn write<'a>(
    is_whole: bool,
    runs: impl Iterator<Item = (OwnerId, &'a [u8])>,
    out: &mut Vec<u8>,
) {
    out.push(is_whole.into());
    for (owner, run) in runs {
        out.put_varint(owner.seat().into());
        out.put_varint(owner.generation().into());
        out.put(run);
    }
}

#[derive(Debug, Default)]
pub(crate) struct RelayedRuns {
    /// Whether these replace all that the base has.
    pub(crate) is_whole: bool,
    /// By seat.
    pub(crate) runs: Vec<(OwnerId, InputRun)>,
}

impl RelayedRuns {
    /// Reads what [`write`] wrote. No bytes at all change nothing.
    pub(crate) fn read(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        let mut reader = Reader::new(bytes);
        self.is_whole = !reader.is_empty() && reader.u8()? != 0;
        self.runs.clear();
        while !reader.is_empty() {
            let owner = OwnerId::new(reader.narrow()?, reader.narrow()?);
            let count = usize::from(reader.u8()?);
            let is_in_order = self.runs.last().is_none_or(|(last, _)| last.seat() < owner.seat());
            if !is_in_order || !(1..=RELAYED_INPUTS_MAX).contains(&count) {
                return Err(INVALID);
            }
            let run = (0..count).map(|_| match reader.sized()? {
                input if input.len() <= INPUT_BYTES_MAX => Ok(InputBytes::from_slice(input)),
                _ => Err(INVALID),
            });
            self.runs.push((owner, run.collect::<Result<_, _>>()?));
        }
        Ok(())
    }
}
