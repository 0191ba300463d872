//! Sequences: a length, then the elements. Sets and maps are written the same way.

use std::collections::VecDeque;

use crate::id::Entity;
use crate::schema::hints::Accepts;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

/// Writes a collection whose elements are `T`s in memory, in the order given.
#[inline]
pub(super) fn encode_all<T, I: ExactSizeIterator>(
    elements: I,
    hints: Hints,
    out: &mut Encoder<'_>,
    write: impl Fn(I::Item, &mut Encoder<'_>) -> Result<(), ValueError>,
) -> Result<(), ValueError> {
    out.length(hints, elements.len())?;
    out.nested(elements.len().saturating_mul(size_of::<T>()), |out| {
        elements.enumerate().try_for_each(|(index, element)| {
            out.element(|out| write(element, out)).map_err(|error| error.at(index))
        })
    })
}

/// Reads the elements of a collection, in the order written.
#[inline]
pub(super) fn decode_all<T>(
    hints: Hints,
    input: &mut Decoder<'_>,
    read: impl Fn(&mut Decoder<'_>) -> Result<T, DecodeError>,
) -> Result<Vec<T>, DecodeError> {
    let length = input.length(hints)?;
    input.nested(length.saturating_mul(size_of::<T>()), |input| {
        let mut elements = Vec::with_capacity(length);
        for _ in 0..length {
            elements.push(input.element(|input| read(input))?);
        }
        Ok(elements)
    })
}

macro_rules! sequence {
    ($family:ident) => {
        impl<T: Net> Net for $family<T> {
            const ACCEPTS: Accepts = T::ACCEPTS.with_max();

            fn shape(hints: Hints) -> Shape {
                let element = Box::new(T::shape(hints.for_elements()));
                Shape::new(Kind::List { family: stringify!($family), element }, hints)
            }

            #[inline]
            fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
                encode_all::<T, _>(self.iter(), hints, out, |element, out| {
                    element.encode(hints.for_elements(), out)
                })
            }

            #[inline]
            fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                decode_all(hints, input, |input| T::decode(hints.for_elements(), input))
                    .map(Self::from)
            }

            #[inline]
            fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
                // Once the length changes, one position may no longer mean one thing.
                if self.len() == from.len() && from.len() == to.len() {
                    for ((element, from), to) in self.iter_mut().zip(from).zip(to) {
                        element.nudge(hints, from, to, amount);
                    }
                }
            }

            fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
                for element in self {
                    element.visit_references(visit);
                }
            }

            fn latch(&mut self, earlier: &Self) {
                for (element, earlier) in self.iter_mut().zip(earlier) {
                    element.latch(earlier);
                }
            }

            fn subtract_sums(&mut self, other: &Self) {
                for (element, other) in self.iter_mut().zip(other) {
                    element.subtract_sums(other);
                }
            }

            fn release(&mut self) {
                for element in self {
                    element.release();
                }
            }
        }
    };
}

sequence!(Vec);
sequence!(VecDeque);
