//! Changing a packed value in place, leaf by leaf, beside other values of its type.
//!
//! Every value here has been checked, so its counts and sizes can be relied on.

use super::{
    layout::{COUNT_BYTES, Layout, Node},
    leaf::{Leaf, Plain, Summing, with_leaf},
};
use crate::{
    id::Entity,
    schema::{Button, Hints, Net},
};

/// One leaf of the value that is changed, and the same leaf of `N` others.
struct Leaves<'a, const N: usize> {
    leaf: Leaf,
    hints: Hints,
    is_summed: bool,
    own: &'a mut [u8],
    others: [&'a [u8]; N],
}

impl<const N: usize> Leaves<'_, N> {
    fn sum(&mut self, summing: Summing<'_>) {
        if let Some(sum) = self.leaf.summer().filter(|_| self.is_summed) {
            sum(self.own, summing);
        }
    }
}

/// What a walk does with lists whose lengths differ.
#[derive(Clone, Copy, PartialEq, Eq)]
enum UnequalLists {
    Skip,
    WalkShortest,
}

fn count(packed: &[u8]) -> usize {
    u32::read(packed) as usize
}

impl Layout {
    /// The size of the value that `packed` starts with.
    fn size_of(&self, packed: &[u8]) -> usize {
        let after = |start: usize, part: &Self| start + part.size_of(&packed[start..]);
        match &self.node {
            Node::String { .. } => COUNT_BYTES + count(packed),
            Node::List { element, .. } if element.is_fixed => {
                COUNT_BYTES + count(packed) * element.size_min
            }
            Node::List { element, .. } => {
                (0..count(packed)).fold(COUNT_BYTES, |start, _| after(start, element))
            }
            Node::Array { element, length } if !self.is_fixed => {
                (0..*length).fold(0, |start, _| after(start, element))
            }
            Node::Record(fields) if !self.is_fixed => {
                fields.iter().fold(0, |start, (_, field)| after(start, field))
            }
            _ => self.size_min,
        }
    }

    fn walk<const N: usize>(
        &self,
        own: &mut [u8],
        others: [&[u8]; N],
        lists: UnequalLists,
        visit: &mut impl FnMut(Leaves<'_, N>),
    ) {
        match &self.node {
            &Node::Leaf { leaf, hints, is_summed } => {
                visit(Leaves { leaf, hints, is_summed, own, others });
            }
            Node::Enum { .. } | Node::String { .. } => {}
            Node::Array { element, length } => {
                walk_parts(std::iter::repeat_n(&**element, *length), own, others, lists, visit);
            }
            Node::List { element, .. } => {
                let lengths = others.map(count);
                if lists == UnequalLists::Skip && lengths != [count(own); N] {
                    return;
                }
                let shortest = lengths.into_iter().fold(count(own), usize::min);
                let elements = std::iter::repeat_n(&**element, shortest);
                let others = others.map(|other| &other[COUNT_BYTES..]);
                walk_parts(elements, &mut own[COUNT_BYTES..], others, lists, visit);
            }
            Node::Record(fields) => {
                walk_parts(fields.iter().map(|(_, field)| field), own, others, lists, visit);
            }
        }
    }

    /// See [`Net::nudge`].
    pub(super) fn nudge(&self, own: &mut [u8], from: &[u8], to: &[u8], amount: f32) {
        self.walk(own, [from, to], UnequalLists::Skip, &mut |leaves| {
            let Leaves { leaf, hints, own, others: [from, to], .. } = leaves;
            if hints.lerp {
                with_leaf!(leaf, T => T::update(own, |value| {
                    value.nudge(hints, &T::read(from), &T::read(to), amount);
                }));
            }
        });
    }

    /// See [`Net::visit_references`].
    pub(super) fn visit_references(&self, own: &mut [u8], visit: &mut dyn FnMut(&mut Entity)) {
        self.walk(own, [], UnequalLists::Skip, &mut |leaves| {
            if leaves.leaf == Leaf::Entity {
                Entity::update(leaves.own, &mut *visit);
            }
        });
    }

    /// See [`Net::latch`].
    pub(super) fn latch(&self, own: &mut [u8], earlier: &[u8]) {
        self.walk(own, [earlier], UnequalLists::WalkShortest, &mut |mut leaves| {
            let [earlier] = leaves.others;
            if leaves.leaf == Leaf::Button {
                Button::update(leaves.own, |button| button.latch(&Button::read(earlier)));
            }
            leaves.sum(Summing::Add(earlier));
        });
    }

    /// See [`Net::release`].
    pub(super) fn release(&self, own: &mut [u8]) {
        self.walk(own, [], UnequalLists::Skip, &mut |mut leaves| {
            if leaves.leaf == Leaf::Button {
                Button::update(leaves.own, Button::release);
            }
            leaves.sum(Summing::Clear);
        });
    }

    /// See [`Net::subtract_sums`].
    pub(super) fn subtract_sums(&self, own: &mut [u8], other: &[u8]) {
        self.walk(own, [other], UnequalLists::WalkShortest, &mut |mut leaves| {
            let [other] = leaves.others;
            leaves.sum(Summing::Subtract(other));
        });
    }
}

/// Walks parts that lie one after another.
fn walk_parts<'a, const N: usize>(
    parts: impl Iterator<Item = &'a Layout>,
    mut own: &mut [u8],
    mut others: [&[u8]; N],
    lists: UnequalLists,
    visit: &mut impl FnMut(Leaves<'_, N>),
) {
    for part in parts {
        part.walk(own, others, lists, visit);
        let size = part.size_of(own);
        own = &mut own[size..];
        others = others.map(|other| &other[part.size_of(other)..]);
    }
}
