//! A game's inputs as bytes. With `runner.rs`, this is all that knows the game's types, so the Authority and
//! the Owner are compiled once and not once for each game.

use super::seat_log::InputBytes;
use crate::{
    game::Game,
    schema::{InputType, Net, Precision, Shape, ValueError, encode_into},
    world::Encoded,
};

/// Whether an input is as it was given, or as it repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presses {
    Kept,
    Released,
}

/// What a game says of its inputs.
pub(super) trait InputRules: Send + Sync {
    /// Encodes what other Owners may learn of a logged input, with or without its presses.
    fn relay(
        &self,
        input_type: &InputType,
        bytes: &[u8],
        presses: Presses,
        out: &mut Encoded,
    ) -> Result<(), ValueError>;
    fn is_input(&self, input_type: &InputType, bytes: &[u8]) -> bool;
    fn input_shape(&self, input_type: &InputType) -> Shape;
}

pub(crate) fn encode_input<I: Net>(
    input: &I,
    scratch: &mut Encoded,
) -> Result<InputBytes, ValueError> {
    scratch.clear();
    encode_into(input, Precision::Declared, &mut scratch.bytes, &mut scratch.references)?;
    Ok(InputBytes::from_slice(&scratch.bytes))
}

/// Decodes an input from the log, where only checked ones are put.
pub(super) fn decode_input<I: Net + Default>(input_type: &InputType, bytes: &[u8]) -> I {
    input_type.decode(bytes).unwrap_or_else(|error| {
        tracing::error!(%error, "a logged input cannot be decoded; the default stands in");
        input_type.idle()
    })
}

/// The same input without its presses.
pub(super) fn release<I: Net + Default>(
    input_type: &InputType,
    bytes: &[u8],
    scratch: &mut Encoded,
) -> InputBytes {
    let mut input: I = decode_input(input_type, bytes);
    input.release();
    encode_input(&input, scratch).unwrap_or_else(|error| {
        tracing::error!(%error, "a released input cannot be encoded; it repeats as it was");
        InputBytes::from_slice(bytes)
    })
}

impl<G: Game> InputRules for G {
    fn relay(
        &self,
        input_type: &InputType,
        bytes: &[u8],
        presses: Presses,
        out: &mut Encoded,
    ) -> Result<(), ValueError> {
        let mut input = Game::relay(self, decode_input(input_type, bytes));
        input_type.adopt(&mut input)?;
        if presses == Presses::Released {
            input.release();
        }
        encode_input(&input, out).map(drop)
    }

    fn is_input(&self, input_type: &InputType, bytes: &[u8]) -> bool {
        input_type.decode::<G::Input>(bytes).is_ok()
    }

    fn input_shape(&self, input_type: &InputType) -> Shape {
        input_type.shape::<G::Input>()
    }
}
