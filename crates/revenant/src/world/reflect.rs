//! Reading a world without knowing its types: as JSON for people, and as a checksum.

use serde_json::{Map, Value};

use super::{
    World,
    types::{ColumnId, ComponentInfo, Encoded},
};
use crate::{
    bits::{
        hash::{OFFSET_BASIS, hash, mix},
        indexes,
    },
    id::{Entity, Epoch},
    schema::Precision,
};

impl World {
    /// An entity's components as JSON, by type name. `Local` ones are left out.
    pub fn to_json(&self, entity: Entity) -> Option<Map<String, Value>> {
        self.lives.is_alive(entity).then(|| self.json_at(entity.index(), None))
    }

    pub(crate) fn json_at(&self, index: u32, at: Option<Epoch>) -> Map<String, Value> {
        let mut scratch = Encoded::default();
        let mut components = Map::new();
        for (column, info) in self.rolled_back_columns() {
            let Some(bytes) = self.exact_bytes(column, index, at, &mut scratch) else { continue };
            match info.shape.json(bytes) {
                Ok(json) => {
                    components.insert(info.name.clone(), json);
                }
                Err(error) => {
                    tracing::warn!(%error, name = info.name, "a value does not fit its shape");
                }
            }
        }
        components
    }

    /// A hash of every entity and Construct, and of each component that rolls back. It is the
    /// same on every platform. Local entities and resources are left out.
    ///
    /// An Owner's checksum differs from the Authority's even when they agree, so compare those two with
    /// `revenant::disagreement`.
    pub fn checksum(&self) -> u64 {
        self.checksum_at(None)
    }

    /// The checksum now, or as `at` began. No death since then may have been released.
    pub(crate) fn checksum_at(&self, at: Option<Epoch>) -> u64 {
        self.checksum_of_pages(at, |_| true)
    }

    /// The same over some of the pages.
    pub(crate) fn checksum_of_pages(
        &self,
        at: Option<Epoch>,
        includes: impl Fn(u32) -> bool,
    ) -> u64 {
        let mut sum: u64 = 0;
        let pages = self.lives.held_pages().filter(|&(page, _)| includes(page));
        let mut scratch = Encoded::default();
        let held = pages.flat_map(|(page, mask)| indexes(page, mask));
        for index in held.filter(|&index| self.is_shared(index)) {
            let alive = match at {
                None => self.lives.entity_at(index),
                Some(epoch) => self.lives.entity_then(index, epoch),
            };
            let Some(entity) = alive else { continue };
            let id = hash(OFFSET_BASIS, &entity.to_bits().to_le_bytes());
            sum = sum.wrapping_add(mix(id));
            for (column, info) in self.rolled_back_columns() {
                if let Some(bytes) = self.exact_bytes(column, entity.index(), at, &mut scratch) {
                    // Adding makes the order of registration irrelevant.
                    sum = sum.wrapping_add(mix(hash(hash(id, info.name.as_bytes()), bytes)));
                }
            }
        }
        sum
    }

    pub(crate) fn rolled_back_columns(&self) -> impl Iterator<Item = (ColumnId, &ComponentInfo)> {
        self.registry.rolled_back_columns()
    }

    /// One value, bit for bit, if there is one and it is within its limits.
    pub(crate) fn exact_bytes<'a>(
        &self,
        column: ColumnId,
        index: u32,
        at: Option<Epoch>,
        scratch: &'a mut Encoded,
    ) -> Option<&'a [u8]> {
        scratch.clear();
        match self.any_column(column).encode(index, at, Precision::Exact, scratch) {
            Ok(true) => Some(&scratch.bytes),
            Ok(false) => None,
            // Game code can grow a value past its limits through `get_mut`.
            Err(error) => {
                tracing::debug!(%error, index, "a value cannot be encoded, so it counts as absent");
                None
            }
        }
    }
}
