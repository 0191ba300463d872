//! A game's inputs as bytes. With `runner.rs`, this is all that knows the game's types, so the Authority and
//! the Owner are compiled once and not once for each game.

use super::seat_log::InputBytes;
use crate::{
    game::Game,
    schema::{Hints, Net, Precision, Shape, ValueError, decode_from, encode_into},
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
    fn relay(&self, bytes: &[u8], presses: Presses, out: &mut Encoded) -> Result<(), ValueError>;
    fn is_input(&self, bytes: &[u8]) -> bool;
    fn input_shape(&self) -> Shape;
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
pub(super) fn decode_input<I: Net + Default>(bytes: &[u8]) -> I {
    decode_from(bytes, Precision::Declared).unwrap_or_else(|error| {
        tracing::error!(%error, "a logged input cannot be decoded; the default stands in");
        I::default()
    })
}

/// The same input without its presses.
pub(super) fn release<I: Net + Default>(bytes: &[u8], scratch: &mut Encoded) -> InputBytes {
    let mut input: I = decode_input(bytes);
    input.release();
    encode_input(&input, scratch).unwrap_or_else(|error| {
        tracing::error!(%error, "a released input cannot be encoded; it repeats as it was");
        InputBytes::from_slice(bytes)
    })
}

impl<G: Game> InputRules for G {
    fn relay(&self, bytes: &[u8], presses: Presses, out: &mut Encoded) -> Result<(), ValueError> {
        let mut input = Game::relay(self, decode_input(bytes));
        if presses == Presses::Released {
            input.release();
        }
        encode_input(&input, out).map(drop)
    }

    fn is_input(&self, bytes: &[u8]) -> bool {
        decode_from::<G::Input>(bytes, Precision::Declared).is_ok()
    }

    fn input_shape(&self) -> Shape {
        G::Input::shape(Hints::NONE)
    }
}
