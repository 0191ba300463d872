//! The input between two frames, of which an update may predict none or several.

use super::predict::InputSource;
use crate::{
    error::Error,
    schema::Net,
    timeline::{InputBytes, encode_input},
    wire::limits::INPUT_BYTES_MAX,
    world::{Encoded, WorldError},
};

/// The newest input, with every press that no frame has consumed.
#[derive(Default)]
pub(super) struct Latched<I> {
    input: I,
    scratch: Encoded,
}

impl<I: Net> Latched<I> {
    pub(super) fn set(&mut self, mut input: I, keep_presses: bool) -> Result<(), Error> {
        if keep_presses {
            input.latch(&self.input);
        }
        let bytes = encode_input(&input, &mut self.scratch).map_err(WorldError::from)?;
        Error::check_size::<I>(bytes.len(), INPUT_BYTES_MAX)?;
        self.input = input;
        Ok(())
    }
}

impl<I: Net> InputSource for Latched<I> {
    fn take(&mut self) -> InputBytes {
        let bytes = encode_input(&self.input, &mut self.scratch).unwrap_or_default();
        self.input.release();
        bytes
    }
}
