//! Exact bytes to JSON. The bytes are not trusted, and meet the limits of the typed decoder.

use serde_json::{Map, Value, json};

use super::{Style, keyed_by_string, may_be_null, number, style};
use crate::id::Entity;
use crate::schema::shape::{Fields, Kind};
use crate::schema::{Button, DecodeError, Decoder, Hints, Net, Shape, derived};

pub(in crate::schema) fn read(
    shape: &Shape,
    input: &mut Decoder<'_>,
) -> Result<Value, DecodeError> {
    let hints = shape.hints;
    Ok(match &shape.kind {
        Kind::Bool => bool::decode(hints, input)?.into(),
        Kind::Char => char::decode(hints, input)?.to_string().into(),
        Kind::Integer { signed, bits } => integer(*signed, *bits, input)?,
        Kind::F32 => number::from_f32(f32::decode(hints, input)?),
        Kind::F64 => number::from_f64(f64::decode(hints, input)?),
        Kind::String => String::decode(hints, input)?.into(),
        Kind::Entity => Entity::decode(hints, input)?.to_string().into(),
        Kind::Button => {
            let button = Button::decode(hints, input)?;
            json!({ "held": button.held(), "pressed": button.pressed() })
        }
        Kind::Opaque => {
            let length = input.length(hints)?;
            let bytes = input.reader.take(length)?;
            bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into()
        }
        Kind::Option { inner, nullable } => match input.is_some(*nullable)? {
            false => Value::Null,
            true if may_be_null(inner) => Value::Array(vec![read(inner, input)?]),
            true => read(inner, input)?,
        },
        Kind::Box(inner) => input.nested(0, |input| read(inner, input))?,
        Kind::Array { element, length, .. } => {
            (0..*length).map(|_| read(element, input)).collect::<Result<_, _>>()?
        }
        Kind::Tuple(members) => {
            members.iter().map(|member| read(member, input)).collect::<Result<_, _>>()?
        }
        Kind::List { element, .. } => list(element, hints, input)?,
        Kind::Map { entry, .. } => match keyed_by_string(entry) {
            Some((_, value)) => object(value, hints, input)?,
            None => list(entry, hints, input)?,
        },
        Kind::Struct { fields, .. } => record(&fields.get(), input)?,
        Kind::Enum { variants, .. } => {
            let variants = variants.get();
            match &variants[derived::decode_variant(variants.len(), input)?] {
                (name, fields) if fields.is_empty() => (*name).into(),
                (name, fields) => Value::from_iter([(*name, record(fields, input)?)]),
            }
        }
    })
}

fn integer(signed: bool, bits: u32, input: &mut Decoder<'_>) -> Result<Value, DecodeError> {
    let hints = Hints::NONE;
    match (signed, bits) {
        (false, 8) => u8::decode(hints, input).map(number::from_integer),
        (false, 16) => u16::decode(hints, input).map(number::from_integer),
        (false, 32) => u32::decode(hints, input).map(number::from_integer),
        (false, 64) => u64::decode(hints, input).map(number::from_integer),
        (false, _) => u128::decode(hints, input).map(number::from_integer),
        (true, 8) => i8::decode(hints, input).map(number::from_integer),
        (true, 16) => i16::decode(hints, input).map(number::from_integer),
        (true, 32) => i32::decode(hints, input).map(number::from_integer),
        (true, 64) => i64::decode(hints, input).map(number::from_integer),
        (true, _) => i128::decode(hints, input).map(number::from_integer),
    }
}

fn list(element: &Shape, hints: Hints, input: &mut Decoder<'_>) -> Result<Value, DecodeError> {
    let length = input.length(hints)?;
    input.nested(0, |input| {
        (0..length).map(|_| input.element(|input| read(element, input))).collect()
    })
}

fn object(value: &Shape, hints: Hints, input: &mut Decoder<'_>) -> Result<Value, DecodeError> {
    let length = input.length(hints)?;
    input.nested(0, |input| {
        let entry = |_| Ok((String::decode(Hints::NONE, input)?, read(value, input)?));
        (0..length).map(entry).collect::<Result<Map<_, _>, _>>().map(Value::Object)
    })
}

fn record(fields: &Fields, input: &mut Decoder<'_>) -> Result<Value, DecodeError> {
    match style(fields) {
        Style::Bare => read(&fields[0].1, input),
        Style::Array => fields.iter().map(|(_, field)| read(field, input)).collect(),
        Style::Object => {
            fields.iter().map(|(name, field)| Ok((*name, read(field, input)?))).collect()
        }
    }
}
