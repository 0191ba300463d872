//! Picking an older frequent component's lanes out of those of a newer one.

use smallvec::{SmallVec, smallvec};

use super::{
    description::{Description, Field, Node, NodeId},
    pairing::{Mismatch, Versions, pair_fields, pair_variants, reversed},
};
use crate::{
    bits::Quad,
    schema::{derived::LANES_MAX, shape::join},
};

/// The most parts that are looked at. One with no lanes can be repeated any number of times.
const VISITS_MAX: u32 = 1 << 12;

/// For each lane of the older version, the lane of the newer one that has its number.
#[derive(Clone, Debug)]
pub(crate) struct LaneMap(Vec<u8>);

impl LaneMap {
    /// The map of a type that has a [`Translation`](super::Translation) to its older version. `bits` has the widths
    /// of each version's lanes.
    pub(crate) fn plan(
        name: &str,
        versions: Versions<'_>,
        nodes: [NodeId; 2],
        [older_bits, newer_bits]: [&[u8]; 2],
    ) -> Result<Self, Mismatch> {
        let mut walk = Walk { versions, lanes: Vec::new(), visits: 0 };
        walk.node(nodes, 0, name)?;
        let widths = walk.lanes.iter().map(|&lane| newer_bits.get(lane));
        if newer_bits.len() > LANES_MAX || !widths.eq(older_bits.iter().map(Some)) {
            return Err(unlike(name));
        }
        Ok(Self(walk.lanes.into_iter().map(|lane| lane as u8).collect()))
    }

    /// The older version's quads, from those of one value of the newer.
    pub(crate) fn apply(&self, newer: &[Quad]) -> SmallVec<[Quad; 4]> {
        let newer = newer.as_flattened();
        let mut older: SmallVec<[Quad; 4]> = smallvec![[0; 4]; self.0.len().div_ceil(4).max(1)];
        for (lane, &from) in older.as_flattened_mut().iter_mut().zip(&self.0) {
            *lane = newer[usize::from(from)];
        }
        older
    }
}

fn unlike(path: &str) -> Mismatch {
    Mismatch::new(path, "is frequent, and its numbers are not laid out as they were")
}

struct Walk<'a> {
    versions: Versions<'a>,
    lanes: Vec<usize>,
    visits: u32,
}

impl Walk<'_> {
    fn visit(&mut self, path: &str) -> Result<(), Mismatch> {
        self.visits += 1;
        if self.visits > VISITS_MAX { Err(unlike(path)) } else { Ok(()) }
    }

    /// Appends the older node's lanes, given the first of the newer one's.
    fn node(
        &mut self,
        [older, newer]: [NodeId; 2],
        first: usize,
        path: &str,
    ) -> Result<(), Mismatch> {
        self.visit(path)?;
        match (self.versions.older.node(older), self.versions.newer.node(newer)) {
            (Node::Leaf(leaf), _) => self.lanes.extend(first..first + usize::from(leaf.lanes)),
            (&Node::Option(older), &Node::Option(newer)) => {
                self.lanes.push(first);
                self.node([older, newer], first + 1, path)?;
            }
            (&Node::Array { element: older, length }, &Node::Array { element: newer, .. }) => {
                let width = self.width(newer, path)?;
                for position in 0..length as usize {
                    self.node([older, newer], first + position * width, path)?;
                }
            }
            (Node::Record(old), Node::Record(new)) => {
                self.fields(old, new, first, path).map(drop)?
            }
            (Node::Enum(old), Node::Enum(new)) => {
                // The first lane has the variant's number, so the order must stay.
                if !pair_variants(old, new).into_iter().eq((0..old.len()).map(Some)) {
                    return Err(unlike(path));
                }
                self.lanes.push(first);
                let mut next = first + 1;
                for (old, new) in old.iter().zip(new) {
                    next = self.fields(&old.fields, &new.fields, next, &join(path, &new.name))?;
                }
            }
            _ => return Err(unlike(path)),
        }
        Ok(())
    }

    /// Returns the lane after the newer fields.
    fn fields(
        &mut self,
        old: &[Field],
        new: &[Field],
        first: usize,
        path: &str,
    ) -> Result<usize, Mismatch> {
        let mut starts: Vec<usize> = vec![first];
        for field in new {
            starts.push(starts[starts.len() - 1] + self.width(field.node, path)?);
        }
        for (field, at) in old.iter().zip(reversed(&pair_fields(old, new), old.len())) {
            let at = at.ok_or_else(|| unlike(path))?;
            self.node([field.node, new[at].node], starts[at], &join(path, &new[at].name))?;
        }
        Ok(starts[new.len()])
    }

    /// How many lanes a node of the newer version has.
    fn width(&mut self, node: NodeId, path: &str) -> Result<usize, Mismatch> {
        let newer: &Description = self.versions.newer;
        let mut lanes: u64 = 0;
        let mut open: Vec<(NodeId, u64)> = vec![(node, 1)];
        while let Some((node, times)) = open.pop() {
            self.visit(path)?;
            let mut add = |count: u64| lanes = lanes.saturating_add(times.saturating_mul(count));
            match newer.node(node) {
                Node::Leaf(leaf) => add(leaf.lanes.into()),
                Node::Option(inner) => {
                    add(1);
                    open.push((*inner, times));
                }
                Node::Array { element, length } => {
                    open.push((*element, times.saturating_mul(*length)))
                }
                Node::Record(fields) => open.extend(fields.iter().map(|field| (field.node, times))),
                Node::Enum(variants) => {
                    add(1);
                    let fields = variants.iter().flat_map(|variant| &variant.fields);
                    open.extend(fields.map(|field| (field.node, times)));
                }
                Node::Box(_) | Node::List { .. } => return Err(unlike(path)),
            }
            if lanes > LANES_MAX as u64 || open.len() > VISITS_MAX as usize {
                return Err(unlike(path));
            }
        }
        Ok(lanes as usize)
    }
}
