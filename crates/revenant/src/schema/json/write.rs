//! JSON to exact bytes. Anything that does not fit the shape is an error that names its path.

use std::str::FromStr;

use serde_json::Value;

use super::{Style, keyed_by_string, may_be_null, number, style};
use crate::bits::Put;
use crate::id::Entity;
use crate::schema::codec::DEPTH_MAX;
use crate::schema::shape::{Fields, Kind, Variants};
use crate::schema::{
    Button, Hints, JsonError, Net, Precision, Shape, VALUE_BYTES_MAX, ValueCause, encode_into,
};

type Written = Result<(), JsonError>;

pub(super) fn bytes(shape: &Shape, json: &Value) -> Result<Vec<u8>, JsonError> {
    let mut writer = Writer::default();
    writer.value(shape, json)?;
    if writer.bytes.len() > VALUE_BYTES_MAX {
        return Err(JsonError::new(ValueCause::TooLarge));
    }
    Ok(writer.bytes)
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    depth: u32,
}

impl Writer {
    fn value(&mut self, shape: &Shape, json: &Value) -> Written {
        let text = json.as_str();
        match &shape.kind {
            Kind::Bool => self.leaf(json.as_bool(), "true or false", json),
            Kind::Char => {
                self.leaf(text.and_then(|text| text.parse::<char>().ok()), "one character", json)
            }
            Kind::Integer { signed, bits } => self.any_integer(*signed, *bits, json),
            Kind::F32 => self.leaf(number::to_f32(json), "a number that fits f32", json),
            Kind::F64 => self.leaf(number::to_f64(json), "a number", json),
            Kind::String => {
                self.sized(shape.hints, text.ok_or_else(|| expected("a string", json))?.as_bytes())
            }
            Kind::Entity => self.leaf(text.and_then(entity), r##""#7v0" or "none""##, json),
            Kind::Button => self.leaf(button(json), "the booleans `held` and `pressed`", json),
            Kind::Opaque => {
                let bytes = text.and_then(hex).ok_or_else(|| expected("bytes in hex", json))?;
                self.sized(shape.hints, &bytes)
            }
            Kind::Option { inner, nullable } => self.option(inner, *nullable, json),
            Kind::Box(inner) => self.nested(|writer| writer.value(inner, json)),
            Kind::Array { element, length, .. } => {
                self.members(std::iter::repeat_n(&**element, *length), json)
            }
            Kind::Tuple(members) => self.members(members.iter(), json),
            Kind::List { element, .. } => self.list(element, shape.hints, json),
            Kind::Map { entry, .. } => match keyed_by_string(entry) {
                Some((_, value)) => self.object(value, shape.hints, json),
                None => self.list(entry, shape.hints, json),
            },
            Kind::Struct { fields, .. } => self.record(&fields.get(), json),
            Kind::Enum { variants, .. } => self.variant(&variants.get(), json),
        }
    }

    fn leaf<T: Net>(&mut self, parsed: Option<T>, wanted: &str, json: &Value) -> Written {
        let value = parsed.ok_or_else(|| expected(wanted, json))?;
        encode_into(&value, Precision::Exact, &mut self.bytes, &mut Vec::new())
            .map_err(|error| JsonError::new(error.cause()))
    }

    fn any_integer(&mut self, signed: bool, bits: u32, json: &Value) -> Written {
        match (signed, bits) {
            (false, 8) => self.integer::<u8>(json),
            (false, 16) => self.integer::<u16>(json),
            (false, 32) => self.integer::<u32>(json),
            (false, 64) => self.integer::<u64>(json),
            (false, _) => self.integer::<u128>(json),
            (true, 8) => self.integer::<i8>(json),
            (true, 16) => self.integer::<i16>(json),
            (true, 32) => self.integer::<i32>(json),
            (true, 64) => self.integer::<i64>(json),
            (true, _) => self.integer::<i128>(json),
        }
    }

    fn integer<T: Net + FromStr>(&mut self, json: &Value) -> Written {
        let wanted = format!("an integer that fits {}", T::shape(Hints::NONE).name());
        self.leaf(number::to_integer::<T>(json), &wanted, json)
    }

    fn length(&mut self, hints: Hints, length: usize) -> Written {
        if let Some(max) = hints.max.filter(|max| length > *max) {
            return Err(JsonError::new(ValueCause::OverMax { length, max }));
        }
        self.bytes.put_varint(length as u64);
        Ok(())
    }

    fn sized(&mut self, hints: Hints, bytes: &[u8]) -> Written {
        self.length(hints, bytes.len())?;
        self.bytes.put(bytes);
        Ok(())
    }

    fn nested(&mut self, write: impl FnOnce(&mut Self) -> Written) -> Written {
        if self.depth == DEPTH_MAX {
            return Err(JsonError::new(ValueCause::TooDeep));
        }
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        result
    }

    fn option(&mut self, inner: &Shape, nullable: bool, json: &Value) -> Written {
        if !nullable {
            self.bytes.push(u8::from(!json.is_null()));
        }
        match json {
            Value::Null if nullable => self.value(inner, &Entity::NONE.to_string().into()),
            Value::Null => Ok(()),
            _ if may_be_null(inner) => self.members([inner].into_iter(), json),
            _ => self.value(inner, json),
        }
    }

    fn members<'s>(
        &mut self,
        shapes: impl ExactSizeIterator<Item = &'s Shape>,
        json: &Value,
    ) -> Written {
        let items = json.as_array().filter(|items| items.len() == shapes.len());
        let items =
            items.ok_or_else(|| expected(&format!("an array of {}", shapes.len()), json))?;
        shapes.zip(items).enumerate().try_for_each(|(index, (shape, item))| {
            self.value(shape, item).map_err(|error| error.within(&format!("[{index}]")))
        })
    }

    fn list(&mut self, element: &Shape, hints: Hints, json: &Value) -> Written {
        let items = json.as_array().ok_or_else(|| expected("an array", json))?;
        self.length(hints, items.len())?;
        let before = self.bytes.len();
        self.nested(|writer| writer.members(std::iter::repeat_n(element, items.len()), json))?;
        // Elements of a type without bytes are each padded to one.
        if self.bytes.len() == before {
            self.bytes.resize(before + items.len(), 0);
        }
        Ok(())
    }

    fn object(&mut self, value: &Shape, hints: Hints, json: &Value) -> Written {
        let entries = json.as_object().ok_or_else(|| expected("an object", json))?;
        self.length(hints, entries.len())?;
        self.nested(|writer| {
            entries.iter().try_for_each(|(key, item)| {
                writer.bytes.put_sized(key.as_bytes());
                writer.value(value, item).map_err(|error| error.within(&format!("[{key:?}]")))
            })
        })
    }

    fn record(&mut self, fields: &Fields, json: &Value) -> Written {
        let entries = match style(fields) {
            Style::Bare => return self.value(&fields[0].1, json),
            Style::Array => return self.members(fields.iter().map(|(_, field)| field), json),
            Style::Object => json.as_object().ok_or_else(|| expected("an object", json))?,
        };
        if let Some(key) = entries.keys().find(|key| fields.iter().all(|(name, _)| name != key)) {
            return Err(JsonError::new(format!("it has no field `{key}`")));
        }
        fields.iter().try_for_each(|(name, field)| {
            let item = entries.get(*name).ok_or_else(|| JsonError::new("the field is missing"));
            item.and_then(|item| self.value(field, item))
                .map_err(|error| error.within(&format!(".{name}")))
        })
    }

    fn variant(&mut self, variants: &Variants, json: &Value) -> Written {
        let no_fields = Value::Object(serde_json::Map::new());
        let chosen = match json {
            Value::String(name) => Some((name, &no_fields)),
            Value::Object(entries) if entries.len() == 1 => entries.iter().next(),
            _ => None,
        };
        let found = chosen.and_then(|(name, contents)| {
            Some((variants.iter().position(|(known, _)| known == name)?, contents))
        });
        let Some((index, contents)) = found else {
            let names: Vec<_> = variants.iter().map(|(name, _)| *name).collect();
            return Err(expected(&format!("one of {}", names.join(", ")), json));
        };
        let (name, fields) = &variants[index];
        self.bytes.put_varint(index as u64);
        self.record(fields, contents).map_err(|error| error.within(&format!(".{name}")))
    }
}

fn expected(wanted: &str, found: &Value) -> JsonError {
    let found = match found {
        Value::Array(items) => format!("an array of {}", items.len()),
        Value::Object(_) => "an object".to_owned(),
        Value::String(text) if text.len() > 60 => "a long string".to_owned(),
        _ => found.to_string(),
    };
    JsonError::new(format!("expected {wanted}, found {found}"))
}

fn entity(text: &str) -> Option<Entity> {
    if text == "none" {
        return Some(Entity::NONE);
    }
    let (index, version) = text.strip_prefix('#')?.split_once('v')?;
    Some(Entity::new(index.parse().ok()?, version.parse().ok()?))
}

fn button(json: &Value) -> Option<Button> {
    let entries = json.as_object().filter(|entries| entries.len() == 2)?;
    Some(Button::new(entries.get("held")?.as_bool()?, entries.get("pressed")?.as_bool()?))
}

fn hex(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.as_bytes().as_chunks() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}
