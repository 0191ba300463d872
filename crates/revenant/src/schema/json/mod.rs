//! JSON for tools and people. Two walkers over a [`Shape`] turn the exact binary form into JSON and
//! back, so no type has JSON code of its own, and nothing is lost either way.

mod number;
mod read;
mod write;

pub(super) use read::read;
use serde_json::Value;

use super::codec::DEPTH_MAX;
use super::shape::{Fields, Kind};
use super::{
    DecodeError, Decoder, Hints, JsonError, Net, Precision, Shape, ValueCause, ValueError,
    from_bytes, to_bytes,
};

/// A value as JSON, which [`from_json`] turns back into the same bits.
pub fn to_json<T: Net>(value: &T) -> Result<Value, ValueError> {
    let shape = T::shape(Hints::NONE);
    shape
        .json(&to_bytes(value)?)
        .map_err(|error| ValueError::new(ValueCause::WrongShape(error)).within(&shape.name()))
}

/// The reverse of [`to_json`]. Missing and unknown fields are errors.
pub fn from_json<T: Net>(json: &Value) -> Result<T, JsonError> {
    let shape = T::shape(Hints::NONE);
    from_bytes(&shape.bytes_from_json(json)?)
        .map_err(|error| JsonError::new(error).within(&shape.name()))
}

impl Shape {
    /// The JSON of a value's exact encoding.
    pub(crate) fn json(&self, exact_bytes: &[u8]) -> Result<Value, DecodeError> {
        let mut input = Decoder::new(exact_bytes, Precision::Exact)?;
        let value = read(self, &mut input)?;
        input.reader.finish()?;
        Ok(value)
    }

    /// Exact bytes that decode to the value in `json`. Maps and sets keep the JSON's order.
    pub(crate) fn bytes_from_json(&self, json: &Value) -> Result<Vec<u8>, JsonError> {
        write::bytes(self, json).map_err(|error| error.within(&self.name()))
    }
}

/// How the fields of a struct or variant appear.
enum Style {
    /// One unnamed field, as itself.
    Bare,
    Array,
    Object,
}

fn style(fields: &Fields) -> Style {
    let unnamed = |name: &str| name.starts_with(|c: char| c.is_ascii_digit());
    match fields.as_slice() {
        [(name, _)] if unnamed(name) => Style::Bare,
        [(name, _), ..] if unnamed(name) => Style::Array,
        _ => Style::Object,
    }
}

/// Whether a value can appear as `null`, so that `Some` of it needs brackets to differ from `None`.
fn may_be_null(shape: &Shape) -> bool {
    let mut shape = shape.clone();
    let mut depth = 0;
    while depth <= DEPTH_MAX {
        shape = match shape.kind {
            Kind::Option { .. } => return true,
            Kind::Box(inner) => {
                depth += 1;
                *inner
            }
            Kind::Struct { fields, .. } if matches!(style(&fields.get()), Style::Bare) => {
                fields.get().swap_remove(0).1
            }
            _ => break,
        };
    }
    false
}

/// The key and value of a map's entry, if the map appears as an object.
fn keyed_by_string(entry: &Shape) -> Option<(&Shape, &Shape)> {
    match &entry.kind {
        Kind::Tuple(pair) => match pair.as_slice() {
            [key, value] if matches!(key.kind, Kind::String) => Some((key, value)),
            _ => None,
        },
        _ => None,
    }
}
