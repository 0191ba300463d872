//! The input of a game whose types are described at run time.

use std::any::{Any, type_name};

use super::{Packed, RuntimeType, coding::mispacked};
use crate::{
    id::Entity,
    schema::{
        DecodeError, Decoder, Encoder, Hints, Net, Precision, Shape, ValueError, decode_from,
    },
};

/// The [`Game::Input`](crate::Game::Input) of a game that describes its input with
/// [`World::runtime_input`](crate::World::runtime_input). It holds a [packed](RuntimeType) value.
///
/// The default stands for the value of zeroes, empty lists and each enum's default variant.
#[derive(Clone, Debug, Default)]
pub struct RuntimeInput {
    packed: Packed,
    /// Present once the library has checked the bytes against it.
    described: Option<RuntimeType>,
}

impl RuntimeInput {
    /// An input to give to an Owner, which checks it.
    pub fn new(packed: &[u8]) -> Self {
        Self { packed: Packed::from_slice(packed), described: None }
    }

    /// The packed value.
    pub fn bytes(&self) -> &[u8] {
        &self.packed
    }
}

impl Net for RuntimeInput {
    fn shape(hints: Hints) -> Shape {
        <()>::shape(hints)
    }

    fn encode(&self, _: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        match &self.described {
            Some(described) => described.0.layout.encode_whole(&self.packed, out),
            None if self.packed.is_empty() => Ok(()),
            None => Err(mispacked("the game has not described an input")),
        }
    }

    fn decode(_: Hints, _: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Ok(Self::default())
    }

    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
        if let Some(described) = &self.described {
            described.visit_references(&mut self.packed, visit);
        }
    }

    fn latch(&mut self, earlier: &Self) {
        if let Some(described) =
            self.described.as_ref().filter(|_| self.described == earlier.described)
        {
            described.0.layout.latch(&mut self.packed, &earlier.packed);
        }
    }

    fn release(&mut self) {
        if let Some(described) = &self.described {
            described.0.layout.release(&mut self.packed);
        }
    }

    fn subtract_sums(&mut self, other: &Self) {
        if let Some(described) =
            self.described.as_ref().filter(|_| self.described == other.described)
        {
            described.0.layout.subtract_sums(&mut self.packed, &other.packed);
        }
    }
}

/// What a game's input type `I` does not say of itself. For any `I` but [`RuntimeInput`] that is nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputType(pub(crate) Option<RuntimeType>);

impl InputType {
    /// The input as a [`RuntimeInput`] with its description, if it is one and has one.
    #[inline]
    fn described<'a, I: Net>(
        &self,
        input: &'a mut I,
    ) -> Option<(&'a mut RuntimeInput, &RuntimeType)> {
        (input as &mut dyn Any).downcast_mut().zip(self.0.as_ref())
    }

    pub(crate) fn name<I: Net>(&self) -> &'static str {
        self.0.as_ref().map_or(type_name::<I>(), RuntimeType::name)
    }

    pub(crate) fn shape<I: Net>(&self) -> Shape {
        self.0.as_ref().map_or_else(|| I::shape(Hints::NONE), |described| described.shape().clone())
    }

    /// The input of an Owner who is silent.
    #[inline]
    pub(crate) fn idle<I: Net + Default>(&self) -> I {
        let mut input = I::default();
        if let Some((input, described)) = self.described(&mut input) {
            *input = RuntimeInput { packed: described.idle(), described: Some(described.clone()) };
        }
        input
    }

    /// Checks an input that the user has made, after which it can be latched and encoded.
    #[inline]
    pub(crate) fn adopt<I: Net>(&self, input: &mut I) -> Result<(), ValueError> {
        let Some((input, described)) = self.described(input) else { return Ok(()) };
        if input.packed.is_empty() {
            input.packed = described.idle();
        }
        described.check(&input.packed)?;
        input.described = Some(described.clone());
        Ok(())
    }

    /// Reads an input at its declared precision.
    #[inline]
    pub(crate) fn decode<I: Net + Default>(&self, bytes: &[u8]) -> Result<I, DecodeError> {
        if self.0.is_none() {
            return decode_from(bytes, Precision::Declared);
        }
        let mut input = I::default();
        if let Some((input, described)) = self.described(&mut input) {
            let packed = described.decode(bytes, Precision::Declared)?;
            *input = RuntimeInput { packed, described: Some(described.clone()) };
        }
        Ok(input)
    }
}
