//! A shape, checked and reduced to what reading its packed values takes.

use std::collections::BTreeSet;

use super::{
    Packed,
    leaf::{Leaf, Plain, with_leaf},
};
use crate::schema::{
    Hints, Net, Precision, Shape, ShapeError, VALUE_BYTES_MAX,
    codec::{DEPTH_MAX, encode_with},
    hints::Accepts,
    shape::{Fields, Kind, join},
};

/// The size of the count before a string or a list, and of an enum.
pub(super) const COUNT_BYTES: usize = u32::SIZE;
/// The most fields that a type may have, counting those of a struct each time that it is used.
const PARTS_MAX: usize = 1 << 14;

#[derive(Debug)]
pub(super) enum Node {
    Leaf { leaf: Leaf, hints: Hints, is_summed: bool },
    Enum { variants: u32, default: u32 },
    String { hints: Hints },
    Array { element: Box<Layout>, length: usize },
    List { element: Box<Layout>, hints: Hints },
    Record(Vec<(&'static str, Layout)>),
}

#[derive(Debug)]
pub(in crate::schema) struct Layout {
    pub(super) node: Node,
    /// The size of the value whose strings and lists are empty.
    pub(super) size_min: usize,
    /// Whether it has no strings or lists.
    pub(super) is_fixed: bool,
}

/// Where in a type the builder is.
#[derive(Clone)]
struct Place {
    path: String,
    depth: u32,
    is_summed: bool,
}

impl Place {
    fn refuse(&self, problem: impl ToString) -> ShapeError {
        ShapeError::new(&self.path, problem)
    }

    fn check_hints(&self, hints: Hints, accepts: Accepts) -> Result<(), ShapeError> {
        hints.misuse(accepts).map_or(Ok(()), |problem| Err(self.refuse(problem)))
    }

    fn check_names<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<(), ShapeError> {
        let mut seen: BTreeSet<&str> = BTreeSet::new();
        for name in names {
            if name.is_empty() {
                return Err(self.refuse("one of its parts has no name"));
            }
            if !seen.insert(name) {
                return Err(self.refuse(format!("two of its parts are named `{name}`")));
            }
        }
        Ok(())
    }

    fn inside(&self, path: String) -> Self {
        Self { path, depth: self.depth + 1, is_summed: self.is_summed }
    }
}

struct Builder {
    parts_left: usize,
}

impl Builder {
    fn layout(&mut self, shape: &Shape, mut place: Place) -> Result<Layout, ShapeError> {
        if place.depth > DEPTH_MAX {
            return Err(place.refuse(format!("it is nested more than {DEPTH_MAX} deep")));
        }
        let too_many = || place.refuse(format!("the type has more than {PARTS_MAX} fields"));
        self.parts_left = self.parts_left.checked_sub(1).ok_or_else(too_many)?;
        place.is_summed |= shape.built_notes.is_summed;

        let layout = Layout::new(self.node(shape, &place)?);
        if layout.size_min > VALUE_BYTES_MAX {
            return Err(place.refuse(format!("it takes more than {VALUE_BYTES_MAX} bytes")));
        }
        if let Some(default) = &shape.built_notes.default {
            encode_with(Precision::Exact, |out| layout.encode_whole(default, out)).map_err(
                |error| place.refuse(format!("its default is wrong: {}", error.cause())),
            )?;
        }
        Ok(layout)
    }

    fn node(&mut self, shape: &Shape, place: &Place) -> Result<Node, ShapeError> {
        let hints = shape.hints;
        let leaf = Leaf::of(shape);
        let can_sum =
            leaf.map_or(matches!(shape.kind, Kind::Array { .. }), |leaf| leaf.summer().is_some());
        if place.is_summed && !can_sum {
            return Err(place.refuse("`sum` is for numbers, and arrays and vectors of them"));
        }
        if let Some(leaf) = leaf {
            place.check_hints(hints, with_leaf!(leaf, T => T::ACCEPTS))?;
            return Ok(Node::Leaf { leaf, hints, is_summed: place.is_summed });
        }
        let mut element_of = |element: &Shape| {
            self.layout(element, place.inside(format!("{}[]", place.path))).map(Box::new)
        };
        Ok(match &shape.kind {
            Kind::String => {
                place.check_hints(hints, String::ACCEPTS)?;
                Node::String { hints }
            }
            Kind::Array { element, length, .. } => {
                let element = element_of(element)?;
                if element.size_min == 0 {
                    return Err(place.refuse("its elements are empty"));
                }
                Node::Array { element, length: *length }
            }
            Kind::List { element, family: "Vec" | "VecDeque" } => {
                place.check_hints(hints.of_collection(), String::ACCEPTS)?;
                Node::List { element: element_of(element)?, hints }
            }
            Kind::Tuple(members) => {
                let name = |position: usize| crate::schema::building::intern(&position.to_string());
                self.record(&(0..).map(name).zip(members.iter().cloned()).collect(), place)?
            }
            Kind::Struct { fields, .. } => self.record(&fields.get(), place)?,
            Kind::Enum { variants, .. } => {
                let variants = variants.get();
                place.check_names(variants.iter().map(|(name, _)| *name))?;
                if variants.is_empty() || variants.iter().any(|(_, fields)| !fields.is_empty()) {
                    return Err(place.refuse("an enum needs variants, none of which has fields"));
                }
                let default = shape.built_notes.default_variant;
                if default as usize >= variants.len() {
                    return Err(
                        place.refuse(format!("it has no variant {default} to be its default"))
                    );
                }
                Node::Enum { variants: variants.len() as u32, default }
            }
            _ => return Err(place.refuse(format!("`{}` has no packed form", shape.name()))),
        })
    }

    fn record(&mut self, fields: &Fields, place: &Place) -> Result<Node, ShapeError> {
        place.check_names(fields.iter().map(|(name, _)| *name))?;
        let field = |(name, shape): &(&'static str, Shape)| {
            Ok((*name, self.layout(shape, place.inside(join(&place.path, name)))?))
        };
        fields.iter().map(field).collect::<Result<_, _>>().map(Node::Record)
    }
}

impl Layout {
    pub(in crate::schema) fn of(shape: &Shape) -> Result<Self, ShapeError> {
        let place = Place { path: shape.name(), depth: 0, is_summed: false };
        Builder { parts_left: PARTS_MAX }.layout(shape, place)
    }

    /// Appends the value of zeroes, `false`s, default variants and empty lists.
    pub(super) fn append_idle(&self, packed: &mut Packed) {
        match &self.node {
            Node::Enum { default, .. } => packed.extend(default.to_le_bytes()),
            Node::Array { element, length } => {
                (0..*length).for_each(|_| element.append_idle(packed))
            }
            Node::Record(fields) => fields.iter().for_each(|(_, field)| field.append_idle(packed)),
            _ => packed.resize(packed.len() + self.size_min, 0),
        }
    }

    /// How many bytes at the start of each value are those of `f32`s.
    pub(super) fn leading_float_bytes(&self) -> usize {
        match &self.node {
            Node::Leaf { leaf, .. } if leaf.is_floats() => self.size_min,
            Node::Array { element, length: 1.. } => match element.leading_float_bytes() {
                bytes if bytes == element.size_min => self.size_min,
                bytes => bytes,
            },
            Node::Record(fields) => {
                let mut sum: usize = 0;
                for (_, field) in fields {
                    let bytes = field.leading_float_bytes();
                    sum += bytes;
                    if bytes < field.size_min {
                        break;
                    }
                }
                sum
            }
            _ => 0,
        }
    }

    fn new(node: Node) -> Self {
        let (size_min, is_fixed) = match &node {
            Node::Leaf { leaf, .. } => (leaf.size(), true),
            Node::Enum { .. } => (COUNT_BYTES, true),
            Node::String { .. } | Node::List { .. } => (COUNT_BYTES, false),
            Node::Array { element, length } => {
                (element.size_min.saturating_mul(*length), element.is_fixed)
            }
            Node::Record(fields) => (
                fields.iter().fold(0_usize, |sum, (_, field)| sum.saturating_add(field.size_min)),
                fields.iter().all(|(_, field)| field.is_fixed),
            ),
        };
        Self { node, size_min, is_fixed }
    }
}
