//! The entity list, and one entity in full.
//!
//! A search reads every field, which for a large world is too much for one frame. So each answer
//! searches for a moment and says where to go on.

use std::time::{Duration, Instant};

use revenant::{Entity, Game, Resident, World};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    deaths::Death,
    protocol::Id,
    scene::{Role, Worlds},
};

const ROWS_MAX: usize = 50;
const SEARCH_TIME_MAX: Duration = Duration::from_millis(1);

#[derive(Serialize)]
struct Row {
    id: Id,
    index: u32,
    role: Option<Role>,
    construct: bool,
    label: Option<String>,
    components: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Listing {
    rows: Vec<Row>,
    /// The first index that was not searched, unless the end was reached.
    next: Option<u32>,
}

/// Whether each word is in the entity's id, or in the names or values of its components.
fn matches(resident: Resident<'_>, words: &[String]) -> bool {
    words.is_empty() || {
        let text = format!("{} {}", resident.id(), Value::from(resident.to_json())).to_lowercase();
        words.iter().all(|word| text.contains(word))
    }
}

impl<G: Game> Worlds<'_, G> {
    pub(crate) fn list(&self, search: &str, from: u32) -> Listing {
        // `#7` alone names an index, which takes no searching.
        let only: Option<u32> = search.trim().strip_prefix('#').and_then(|n| n.parse().ok());
        let words = search.split_whitespace().filter(|_| only.is_none());
        let words: Vec<String> = words.map(str::to_lowercase).collect();
        let wanted = |index: u32| index >= from && only.is_none_or(|only| only == index);
        let (mut rows, mut started) = (Vec::new(), None::<Instant>);
        for resident in self.truth.residents().filter(|r| wanted(r.id().index()) && r.is_alive()) {
            let (id, index) = (resident.id(), resident.id().index());
            if rows.len() == ROWS_MAX || started.is_some_and(|at| at.elapsed() > SEARCH_TIME_MAX) {
                return Listing { rows, next: Some(index) };
            }
            started.get_or_insert_with(Instant::now);
            if matches(resident, &words) {
                rows.push(Row {
                    id: Id(id),
                    index,
                    role: self.role_of(resident),
                    construct: resident.is_construct(),
                    label: self.mark_of(id).and_then(|mark| mark.label),
                    components: resident.component_names().map(str::to_owned).collect(),
                });
            }
        }
        Listing { rows, next: None }
    }

    pub(crate) fn describe(&self, id: Entity, slot: Option<u32>, death: Option<&Death>) -> Value {
        let fields = |world: &World| world.resident(id).map(Resident::to_json);
        let spawner = self.truth.layout().map(|layout| format!("{:?}", layout.spawner(id)));
        json!({
            "id": Id(id),
            "index": id.index(),
            "version": id.version(),
            "slot": slot,
            "spawner": spawner,
            "role": self.truth.resident(id).and_then(|resident| self.role_of(resident)),
            "authority": fields(self.truth),
            "owner": self.owner.and_then(|owner| fields(owner.world())),
            "death": death,
        })
    }
}
