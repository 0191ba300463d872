//! Reading a world without knowing its types: as JSON for people, and as a checksum.

use serde_json::{Map, Value};

use super::{Audience, ColumnId, ComponentInfo, Encoded, World};
use crate::{
    id::{COMPONENTS, Entity, Epoch},
    schema::Precision,
};

impl World {
    /// An entity's components as JSON, by type name. `Local` ones are left out.
    pub fn to_json(&self, entity: Entity) -> Option<Map<String, Value>> {
        self.lives.is_alive(entity).then(|| self.json_at(entity.index(), None))
    }

    pub(crate) fn json_at(&self, index: u32, at: Option<Epoch>) -> Map<String, Value> {
        let mut scratch = Encoded::default();
        let json = |(column, info): (ColumnId, &ComponentInfo)| {
            let bytes = self.exact_bytes(column, index, at, &mut scratch)?;
            Some((info.name.clone(), info.shape.json(bytes).ok()?))
        };
        self.rolled_back_columns().filter_map(json).collect()
    }

    /// A hash of every entity and Construct, and of each component that rolls back. It is the
    /// same on every platform. Local entities and resources are left out.
    pub fn checksum(&self) -> u64 {
        self.checksum_at(None)
    }

    /// The checksum now, or as `at` began. No death since then may have been released.
    pub(crate) fn checksum_at(&self, at: Option<Epoch>) -> u64 {
        let (mut sum, mut scratch): (u64, _) = (0, Encoded::default());
        let held = self.lives.alive.iter().chain(self.lives.buried.iter());
        let alive = held.filter(|(index, _)| self.is_shared(*index)).filter_map(|(index, _)| {
            at.map_or_else(|| self.lives.entity_at(index), |at| self.lives.entity_then(index, at))
        });
        for entity in alive {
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

    /// The living entities and Constructs that are neither local nor component types.
    pub(crate) fn shared_entities(&self) -> impl Iterator<Item = Entity> {
        let lives = self.lives.alive.iter().filter(|(index, _)| self.is_shared(*index));
        lives.map(|(index, life)| Entity::new(index, life.version))
    }

    fn is_shared(&self, index: u32) -> bool {
        !COMPONENTS.contains(&index) && self.layout().is_none_or(|l| l.replicates(index))
    }

    pub(crate) fn rolled_back_columns(&self) -> impl Iterator<Item = (ColumnId, &ComponentInfo)> {
        self.registry.columns().filter(|(_, info)| info.audience != Audience::Local)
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
        let found = self.any_column(column).encode(index, at, Precision::Exact, scratch);
        (found == Ok(true)).then_some(&scratch.bytes)
    }
}

const OFFSET_BASIS: u64 = 0xCBF2_9CE4_8422_2325;

/// FNV-1a. Recordings store checksums, so the function may never change.
fn hash(state: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(state, |state, &byte| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

/// SplitMix64's finaliser: every bit of the input affects every bit of the output.
pub(crate) fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}
