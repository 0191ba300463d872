//! The lanes of a packed value, as a flat list of fields.
//!
//! Many values are quantised one field at a time, so that the choice of a field's type is made
//! once, and the loop over the values is compiled for that type.

use super::{
    layout::{Layout, Node},
    leaf::{Leaf, Plain, with_leaf},
};
use crate::schema::{Hints, Net, derived::LANES_MAX};

/// The most rounded floats that are taken in one go, which is what a vector register holds.
const ROUNDED_MAX: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Content {
    /// Floats side by side, with one `precision`. They are most of what is frequent.
    Rounded {
        step: f64,
        count: usize,
    },
    Enum {
        variants: u32,
    },
    Other {
        leaf: Leaf,
        hints: Hints,
    },
}

#[derive(Debug)]
struct Field {
    content: Content,
    offset: usize,
    lane: usize,
}

/// Evaluates `$body` with `$type` as a field's Rust type, and `$hints` as its hints.
macro_rules! with_content {
    ($content:expr, $type:ident, $hints:ident => $body:expr) => {
        with_content!(@arms $content, $type, $hints => $body; 1 => 1, 2 => 2, 3 => 3, _ => ROUNDED_MAX)
    };
    (@arms $content:expr, $type:ident, $hints:ident => $body:expr; $($count:pat => $length:expr),*) => {
        match $content {
            // Hints that are constant but for the step take their tests out of any loop.
            $(Content::Rounded { step, count: $count } => {
                type $type = [f32; $length];
                let $hints = Hints::NONE.precision(step);
                $body
            })*
            Content::Enum { variants } => {
                type $type = u32;
                let $hints = Hints::NONE.bits(variants.next_power_of_two().ilog2().max(1));
                $body
            }
            Content::Other { leaf, hints: $hints } => with_leaf!(leaf, $type => $body),
        }
    };
}

#[derive(Debug, Default)]
pub(super) struct Lanes {
    fields: Vec<Field>,
    /// The places in `fields` of those whose bytes can be wrong.
    checked: Vec<usize>,
    size: usize,
    count: usize,
}

impl Lanes {
    /// `None` for a type with references, strings or lists, or with too many lanes.
    pub(super) fn of(layout: &Layout) -> Option<Self> {
        let mut lanes = Self::default();
        lanes.add(layout)?;
        Some(lanes)
    }

    fn add(&mut self, layout: &Layout) -> Option<()> {
        match &layout.node {
            Node::Leaf {
                leaf, hints: Hints { precision: Some(step), angle: false, .. }, ..
            } if leaf.is_floats() => {
                (0..leaf.size() / f32::SIZE).try_for_each(|_| self.add_rounded(*step))
            }
            &Node::Leaf { leaf, hints, .. } => {
                if leaf.has_invalid_bytes() {
                    self.checked.push(self.fields.len());
                }
                self.add_field(Content::Other { leaf, hints })
            }
            &Node::Enum { variants, .. } => {
                self.checked.push(self.fields.len());
                self.add_field(Content::Enum { variants })
            }
            Node::Array { element, length } => (0..*length).try_for_each(|_| self.add(element)),
            Node::Record(fields) => fields.iter().try_for_each(|(_, field)| self.add(field)),
            Node::String { .. } | Node::List { .. } => None,
        }
    }

    fn add_rounded(&mut self, step: f64) -> Option<()> {
        match self.fields.last_mut().map(|field| &mut field.content) {
            Some(Content::Rounded { step: last, count })
                if *last == step && *count < ROUNDED_MAX =>
            {
                *count += 1;
                self.grow(f32::SIZE, 1)
            }
            _ => self.add_field(Content::Rounded { step, count: 1 }),
        }
    }

    fn add_field(&mut self, content: Content) -> Option<()> {
        self.fields.push(Field { content, offset: self.size, lane: self.count });
        with_content!(content, T, _hints => self.grow(T::SIZE, T::LANES?))
    }

    fn grow(&mut self, size: usize, lanes: usize) -> Option<()> {
        self.size += size;
        self.count += lanes;
        (self.count <= LANES_MAX).then_some(())
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn bits(&self) -> Vec<u8> {
        let mut bits: Vec<u8> = vec![32; self.count];
        for field in &self.fields {
            with_content!(field.content, T, hints => T::lane_bits(hints, &mut bits[field.lane..]));
        }
        bits
    }

    pub(super) fn take_any_bytes(&self) -> bool {
        self.checked.is_empty()
    }

    #[inline]
    pub(super) fn is_valid(&self, packed: &[u8]) -> bool {
        let is_valid = |&place: &usize| {
            let Field { content, offset, .. } = self.fields[place];
            match content {
                Content::Rounded { .. } => true,
                Content::Enum { variants } => u32::read(&packed[offset..]) < variants,
                Content::Other { leaf, .. } => leaf.is_valid(&packed[offset..]),
            }
        };
        packed.len() == self.size && self.checked.iter().all(is_valid)
    }

    /// Writes the lanes of each value at every `stride`th place of `lanes`.
    #[inline(always)]
    pub(super) fn quantise<'a>(
        &self,
        values: impl Iterator<Item = &'a [u8]> + Clone,
        lanes: &mut [i32],
        stride: usize,
    ) {
        for field in &self.fields {
            let pairs = values.clone().zip(lanes.chunks_exact_mut(stride));
            with_content!(field.content, T, hints => quantise_field::<T>(field, hints, pairs));
        }
    }

    /// Fills a packed value from lanes that hold anything at all. `None` if there are too few.
    #[inline(always)]
    pub(super) fn dequantise(&self, lanes: &[i32], packed: &mut [u8]) -> Option<()> {
        let lanes = lanes.get(..self.count)?;
        for field in &self.fields {
            let lanes = &lanes[field.lane..];
            let bytes = &mut packed[field.offset..];
            match field.content {
                Content::Enum { variants } => {
                    (lanes[0].max(0) as u32).min(variants - 1).write(bytes)
                }
                content => {
                    with_content!(content, T, hints => T::dequantise(hints, lanes)?.write(bytes))
                }
            }
        }
        Some(())
    }
}

#[inline(always)]
fn quantise_field<'a, 'b, T: Plain>(
    field: &Field,
    hints: Hints,
    pairs: impl Iterator<Item = (&'a [u8], &'b mut [i32])>,
) {
    let Field { offset, lane, .. } = *field;
    for (packed, lanes) in pairs {
        T::read(&packed[offset..]).quantise(hints, &mut lanes[lane..]);
    }
}
