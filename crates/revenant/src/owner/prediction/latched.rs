//! The input between two frames, of which an update may predict none or several.

use crate::{
    error::Error,
    schema::Net,
    timeline::{InputBytes, encode_input},
    wire::limits::INPUT_BYTES_MAX,
    world::{Encoded, WorldError},
};

/// The user's input, whatever its type.
pub(crate) trait InputSource {
    /// The input for one frame. Its presses are consumed.
    fn take(&mut self) -> InputBytes;
}

/// The newest input, with every press that no frame has consumed.
#[derive(Default)]
pub(crate) struct Latched<I> {
    input: I,
    scratch: Encoded,
}

impl<I: Net> Latched<I> {
    /// Takes a new input. One that cannot be sent is refused, and the one before stays.
    pub(crate) fn set(&mut self, mut input: I, keep_presses: bool) -> Result<(), Error> {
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
        let bytes = encode_input(&self.input, &mut self.scratch).unwrap_or_else(|error| {
            tracing::error!(%error, "the input cannot be encoded; an empty one stands in");
            InputBytes::default()
        });
        self.input.release();
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_that_is_too_large_leaves_the_one_before() {
        let mut latched = Latched::<Vec<u8>>::default();
        latched.set(vec![7], true).unwrap();
        let before = latched.take();

        assert!(latched.set(vec![0; INPUT_BYTES_MAX + 1], true).is_err());

        assert_eq!(latched.take(), before);
    }
}
