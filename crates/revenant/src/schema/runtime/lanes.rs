//! The lanes of a packed value, as a flat list of fields.
//!
//! Many values are quantised one field at a time, so that the choice of a field's type is made
//! once, and the loop over the values is compiled for that type.

use super::{
    layout::{Layout, Node},
    leaf::{Leaf, Plain, with_leaf},
};
use crate::schema::{Hints, Net, derived::LANES_MAX};

#[derive(Debug)]
struct Field {
    leaf: Leaf,
    hints: Hints,
    /// Present for an enum, which is otherwise a `u32`.
    variants: Option<u32>,
    offset: usize,
    lane: usize,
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
            Node::Leaf { leaf, hints, .. } => self.add_field(*leaf, *hints, None),
            Node::Enum { variants } => {
                let bits = variants.next_power_of_two().ilog2().max(1);
                self.add_field(Leaf::U32, Hints::NONE.bits(bits), Some(*variants))
            }
            Node::Array { element, length } => (0..*length).try_for_each(|_| self.add(element)),
            Node::Record(fields) => fields.iter().try_for_each(|(_, field)| self.add(field)),
            Node::String { .. } | Node::List { .. } => None,
        }
    }

    fn add_field(&mut self, leaf: Leaf, hints: Hints, variants: Option<u32>) -> Option<()> {
        if leaf.has_invalid_bytes() || variants.is_some() {
            self.checked.push(self.fields.len());
        }
        self.fields.push(Field { leaf, hints, variants, offset: self.size, lane: self.count });
        self.size += leaf.size();
        self.count += with_leaf!(leaf, T => T::LANES)?;
        (self.count <= LANES_MAX).then_some(())
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn bits(&self) -> Vec<u8> {
        let mut bits: Vec<u8> = vec![32; self.count];
        for field in &self.fields {
            with_leaf!(field.leaf, T => T::lane_bits(field.hints, &mut bits[field.lane..]));
        }
        bits
    }

    pub(super) fn take_any_bytes(&self) -> bool {
        self.checked.is_empty()
    }

    #[inline]
    pub(super) fn is_valid(&self, packed: &[u8]) -> bool {
        let is_valid = |&place: &usize| {
            let Field { leaf, variants, offset, .. } = self.fields[place];
            let bytes = &packed[offset..];
            variants.map_or_else(|| leaf.is_valid(bytes), |count| u32::read(bytes) < count)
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
            match (field.leaf, field.hints) {
                // This is most of what is frequent. Constant hints take their tests out of the loop.
                (Leaf::F32, Hints { precision: Some(step), angle: false, .. }) => {
                    quantise_field::<f32>(field, Hints::NONE.precision(step), pairs);
                }
                (leaf, hints) => with_leaf!(leaf, T => quantise_field::<T>(field, hints, pairs)),
            }
        }
    }

    /// Fills a packed value from lanes that hold anything at all. `None` if there are too few.
    #[inline]
    pub(super) fn dequantise(&self, lanes: &[i32], packed: &mut [u8]) -> Option<()> {
        let lanes = lanes.get(..self.count)?;
        for field in &self.fields {
            let lanes = &lanes[field.lane..];
            let bytes = &mut packed[field.offset..];
            match field.variants {
                Some(count) => (lanes[0].max(0) as u32).min(count - 1).write(bytes),
                None => {
                    with_leaf!(field.leaf, T => T::dequantise(field.hints, lanes)?.write(bytes))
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
