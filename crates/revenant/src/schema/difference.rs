//! Finds the field in which two values differ, for reports of a desync or a wrong prediction.
//!
//! It compares exact bytes, so it tells `0.0` from `-0.0` and one NaN from another.

use super::json::read;
use super::shape::{Fields, Kind, join};
use super::{DecodeError, Decoder, Precision, Shape, derived};

/// One direct part of a value.
struct Part<'a> {
    path: String,
    shape: Shape,
    bytes: &'a [u8],
}

impl Shape {
    /// The path of the first field in which two exact encodings differ, and its value in each.
    pub(crate) fn first_difference(&self, a: &[u8], b: &[u8]) -> Option<(String, String, String)> {
        (a != b).then(|| narrow(self, "", a, b))
    }
}

fn narrow(shape: &Shape, path: &str, a: &[u8], b: &[u8]) -> (String, String, String) {
    if let (Ok(ours), Ok(theirs)) = (parts(shape, path, a), parts(shape, path, b))
        && ours.iter().map(|part| &part.path).eq(theirs.iter().map(|part| &part.path))
        && let Some((a, b)) = ours.iter().zip(&theirs).find(|(a, b)| a.bytes != b.bytes)
    {
        return narrow(&a.shape, &a.path, a.bytes, b.bytes);
    }
    let show = |bytes| match shape.json(bytes) {
        Ok(value) => value.to_string(),
        Err(error) => format!("({error})"),
    };
    (path.to_owned(), show(a), show(b))
}

fn parts<'a>(shape: &Shape, path: &str, bytes: &'a [u8]) -> Result<Vec<Part<'a>>, DecodeError> {
    // Reading the whole value first applies the nesting limit, which bounds `narrow`.
    shape.json(bytes)?;
    let mut input = Decoder::new(bytes, Precision::Exact)?;
    let layout = layout(shape, path, &mut input)?;
    let parts = layout.into_iter().map(|(path, shape)| {
        let before = input.reader.rest();
        read(&shape, &mut input)?;
        let bytes = &before[..before.len() - input.reader.rest().len()];
        Ok(Part { path, shape, bytes })
    });
    parts.collect()
}

/// Reads a value's tag or length, and lists the parts that follow it.
fn layout(
    shape: &Shape,
    path: &str,
    input: &mut Decoder<'_>,
) -> Result<Vec<(String, Shape)>, DecodeError> {
    let named = |path: &str, fields: Fields| {
        fields.into_iter().map(|(name, field)| (join(path, name), field)).collect()
    };
    let numbered = |element: &Shape, length: usize| {
        (0..length).map(|index| (format!("{path}[{index}]"), element.clone())).collect()
    };
    Ok(match &shape.kind {
        Kind::Option { inner, nullable } if input.is_some(*nullable)? => {
            vec![(path.to_owned(), Shape::clone(inner))]
        }
        Kind::Box(inner) => vec![(path.to_owned(), Shape::clone(inner))],
        Kind::Array { element, length, axes: [] } => numbered(element, *length),
        Kind::Array { element, axes, .. } => {
            axes.iter().map(|axis| (join(path, axis), Shape::clone(element))).collect()
        }
        Kind::Tuple(members) => {
            let members = members.iter().cloned().enumerate();
            members.map(|(index, member)| (join(path, &index.to_string()), member)).collect()
        }
        Kind::List { element, .. } | Kind::Map { entry: element, .. } => {
            numbered(element, input.length(shape.hints)?)
        }
        Kind::Struct { fields, .. } => named(path, fields.get()),
        Kind::Enum { variants, .. } => {
            let mut variants = variants.get();
            let index = derived::decode_variant(variants.len(), input)?;
            let (name, fields) = variants.swap_remove(index);
            named(&join(path, name), fields)
        }
        _ => Vec::new(),
    })
}
