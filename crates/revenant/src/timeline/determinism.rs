//! The determinism check: simulate a frame twice, and name the first field that differs.

use std::{collections::BTreeMap, fmt};

use super::{Runner, Timeline};
use crate::{
    id::{Entity, Frame},
    world::{ColumnId, Encoded, World},
};

/// One field on which two runs of a frame disagree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The frame after which they differ.
    pub frame: Frame,
    /// The entity or Construct.
    pub entity: Entity,
    /// The component's name. It is empty if the entity is alive in only one run.
    pub component: String,
    /// The path of the field. It is empty if the whole component is in only one run.
    pub field: String,
    /// The value in the first run. For a correction, that is the Owner's prediction.
    pub first: String,
    /// The value in the second run. For a correction, that is the Authority's.
    pub second: String,
}

impl Difference {
    /// A difference in whether the entity is alive.
    pub(crate) fn of_life(frame: Frame, entity: Entity, first: &str, second: &str) -> Self {
        let (component, field) = (String::new(), String::new());
        Self { frame, entity, component, field, first: first.into(), second: second.into() }
    }

    /// The difference between two exact encodings of a component, either of which may be absent.
    pub(crate) fn of_values(
        world: &World,
        (frame, entity, column): (Frame, Entity, ColumnId),
        first: Option<&[u8]>,
        second: Option<&[u8]>,
    ) -> Self {
        let info = world.registry.info(column);
        let whole = |bytes: Option<&[u8]>| {
            let json = bytes.and_then(|bytes| info.shape.json(bytes).ok());
            json.map_or_else(|| "absent".to_owned(), |json| json.to_string())
        };
        let inner = first.zip(second).and_then(|(a, b)| info.shape.first_difference(a, b));
        let (field, first, second) =
            inner.unwrap_or_else(|| (String::new(), whole(first), whole(second)));
        Self { frame, entity, component: info.name.clone(), field, first, second }
    }
}

impl Difference {
    /// Writes when and where the values differ.
    pub(crate) fn write_place(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame, entity, component, field, .. } = self;
        write!(f, "after frame {frame}, {entity}")?;
        match (component.is_empty(), field.is_empty()) {
            (true, _) => Ok(()),
            (false, true) => write!(f, " {component}"),
            (false, false) => write!(f, " {component}.{field}"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_place(f)?;
        write!(f, " was {} and then {}", self.first, self.second)
    }
}

/// Every value of a world. An entity's life is filed under no column.
type Dump = BTreeMap<(Entity, Option<u32>), Vec<u8>>;

fn dump(world: &World) -> Dump {
    let (mut dump, mut scratch) = (Dump::new(), Encoded::default());
    for entity in world.shared_entities() {
        dump.insert((entity, None), Vec::new());
        for (column, _) in world.rolled_back_columns() {
            if let Some(bytes) = world.exact_bytes(column, entity.index(), None, &mut scratch) {
                dump.insert((entity, Some(column.0)), bytes.to_vec());
            }
        }
    }
    dump
}

impl Timeline {
    /// Rolls back the frame that was just simulated, simulates it again, and compares.
    pub(crate) fn check_last_frame(&mut self, runner: &mut dyn Runner) -> Option<Difference> {
        let (frame, first) = (self.present - 1, dump(&self.world));
        self.replay_from(frame, runner);
        let second = dump(&self.world);
        let keys = first.keys().chain(second.keys());
        let key = keys.filter(|key| first.get(key) != second.get(key)).min()?;
        let [first, second] = [&first, &second].map(|dump| dump.get(key).map(Vec::as_slice));
        let life = |value: Option<&[u8]>| if value.is_some() { "alive" } else { "not alive" };
        Some(match *key {
            (entity, None) => Difference::of_life(frame, entity, life(first), life(second)),
            (entity, Some(column)) => {
                Difference::of_values(&self.world, (frame, entity, ColumnId(column)), first, second)
            }
        })
    }
}
