//! What the derives' output calls. None of it is a stable interface.
//!
//! The standard items are here so that the output compiles whatever names its module shadows.

use std::any::{TypeId, type_name};
pub use std::clone::Clone;
pub use std::default::Default;
pub use std::marker::{Send, Sync};
pub use std::mem::size_of;
pub use std::ops::FnMut;
pub use std::option::Option::{self, None, Some};
pub use std::primitive::{bool, f32, f64, i32, u8, u16, u32, usize};
pub use std::result::Result::{self, Err, Ok};
pub use std::string::ToString;
pub use std::{panic, vec};

pub use super::hints::Accepts;
pub use super::notes::{FieldNotes, TypeNotes};
pub use super::opaque::Opaque;
pub use super::shape::{Fields, Variants};
use super::shape::{Kind, Parts};
pub use super::sum::Sum;
use super::{DecodeError, Decoder, Encoder, Hints, Shape, ValueCause, ValueError};
use crate::bits::Put;
pub use crate::id::Entity;

/// The most lanes that a frequent component may have.
pub const LANES_MAX: usize = 64;

/// For a `Copy` type this is one `memcpy`.
#[inline]
pub fn clone_all<T: Clone>(from: &[Option<T>], to: &mut [Option<T>]) {
    to.clone_from_slice(from);
}

/// The lanes of parts laid side by side.
pub const fn sum_lanes(mut parts: &[Option<usize>]) -> Option<usize> {
    let mut sum = 0;
    while let [part, rest @ ..] = parts {
        let Some(lanes) = part else { return None };
        sum += *lanes;
        parts = rest;
    }
    Some(sum)
}

/// How many lanes a part takes up among its siblings.
#[inline(always)]
pub const fn width(lanes: Option<usize>) -> usize {
    match lanes {
        Some(lanes) => lanes,
        None => 0,
    }
}

/// The shape of the struct `T`.
pub fn struct_shape<T: 'static>(
    name: &'static str,
    arguments: &[String],
    fields: fn() -> Fields,
) -> Shape {
    named(
        Kind::Struct { id: Some(TypeId::of::<T>()), fields: Parts::Derived(fields) },
        name,
        arguments,
    )
}

/// The shape of the enum `T`.
pub fn enum_shape<T: 'static>(
    name: &'static str,
    arguments: &[String],
    variants: fn() -> Variants,
) -> Shape {
    named(
        Kind::Enum { id: Some(TypeId::of::<T>()), variants: Parts::Derived(variants) },
        name,
        arguments,
    )
}

/// The shape of a type that has been renamed, or has `skip` fields.
pub fn with_type_notes(mut shape: Shape, notes: TypeNotes) -> Shape {
    shape.type_notes = notes;
    shape
}

/// The shape of a field that has been renamed, or has a default.
pub fn with_field_notes(mut shape: Shape, notes: FieldNotes) -> Shape {
    shape.field_notes = notes;
    shape
}

fn named(kind: Kind, name: &'static str, arguments: &[String]) -> Shape {
    let shape = Shape::new(kind, Hints::NONE);
    match arguments {
        [] => shape.renamed(name),
        _ => shape.renamed(format!("{name}<{}>", arguments.join(", "))),
    }
}

/// The name, without module paths, of a generic argument that has no shape.
pub fn short_name<T: ?Sized>() -> String {
    let name = type_name::<T>();
    let (paths, last) = name.rsplit_once("::").unwrap_or(("", name));
    let in_ident = |c: char| c.is_alphanumeric() || c == '_';
    paths.split("::").map(|segment| segment.trim_end_matches(in_ident)).chain([last]).collect()
}

/// Writes which variant follows.
#[inline]
pub fn encode_variant(index: usize, out: &mut Encoder<'_>) {
    out.bytes.put_varint(index as u64);
}

/// Reads which of `count` variants follows.
#[inline]
pub fn decode_variant(count: usize, input: &mut Decoder<'_>) -> Result<usize, DecodeError> {
    let index = input.reader.narrow()?;
    if index < count { Ok(index) } else { Err(DecodeError::Invalid("variant")) }
}

/// What encoding a local component gives.
pub fn encode_local() -> Result<(), ValueError> {
    Err(ValueError::new(ValueCause::Local))
}

/// What encoding an unsent component gives.
pub fn encode_unsent() -> Result<(), ValueError> {
    Err(ValueError::new(ValueCause::Unsent))
}

/// What decoding a local or unsent component gives.
pub fn decode_local<T>() -> Result<T, DecodeError> {
    Err(DecodeError::Invalid("local component"))
}
