//! The entity list, and one entity in full.
//!
//! A search reads every field, which for a large world is too much for one frame. So each answer
//! searches for a moment and says where to go on.

use std::time::{Duration, Instant};

use revenant::{Entity, Game, Resident, World};
use serde::Serialize;
use serde_json::{Value, json};

use super::worlds::{Role, Worlds};
use crate::{
    drawing::{Mark, Source},
    hints::Hints,
    history::Death,
    id::Id,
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
pub(super) struct Listing {
    rows: Vec<Row>,
    /// The first index that was not searched, unless the end was reached.
    next: Option<u32>,
}

/// What a person has typed into the search box.
enum Search {
    /// `#7` alone names an index, which takes no reading of fields.
    Index(u32),
    /// In lower case.
    Words(Vec<String>),
}

impl Search {
    fn parse(text: &str) -> Self {
        match text.trim().strip_prefix('#').and_then(|number| number.parse().ok()) {
            Some(index) => Self::Index(index),
            None => Self::Words(text.split_whitespace().map(str::to_lowercase).collect()),
        }
    }

    fn allows(&self, index: u32) -> bool {
        match self {
            Self::Index(only) => *only == index,
            Self::Words(_) => true,
        }
    }

    /// Whether each word is in the entity's id, or in the names or values of its components.
    fn matches(&self, resident: Resident<'_>) -> bool {
        match self {
            Self::Words(words) if !words.is_empty() => {
                let fields = Value::from(resident.to_json());
                let text = format!("{} {fields}", resident.id()).to_lowercase();
                words.iter().all(|word| text.contains(word))
            }
            _ => true,
        }
    }
}

impl Listing {
    /// Searches the living from the index `from`. It always gets past one, however slow that is.
    pub(super) fn search<G: Game>(
        worlds: &Worlds<'_, G>,
        hints: &Hints,
        text: &str,
        from: u32,
    ) -> Self {
        let search = Search::parse(text);
        let mut rows = Vec::new();
        let mut started: Option<Instant> = None;
        for resident in worlds.truth().residents() {
            let id = resident.id();
            let index = id.index();
            if index < from || !search.allows(index) || !resident.is_alive() {
                continue;
            }
            if rows.len() == ROWS_MAX || started.is_some_and(|at| at.elapsed() > SEARCH_TIME_MAX) {
                return Self { rows, next: Some(index) };
            }
            started.get_or_insert_with(Instant::now);
            if search.matches(resident) {
                let mark = hints.draw(Source::World(worlds.truth()).subject(id));
                rows.push(Row {
                    id: Id(id),
                    index,
                    role: worlds.role_of(resident),
                    construct: resident.is_construct(),
                    label: mark.and_then(Mark::into_label),
                    components: resident.component_names().map(str::to_owned).collect(),
                });
            }
        }
        Self { rows, next: None }
    }
}

/// One entity in full, as each side has it.
pub(super) fn describe<G: Game>(
    worlds: &Worlds<'_, G>,
    id: Entity,
    death: Option<&Death>,
) -> Value {
    let truth = worlds.truth();
    let fields = |world: &World| world.resident(id).map(Resident::to_json);
    let spawner = truth.layout().map(|layout| format!("{:?}", layout.spawner(id)));
    json!({
        "id": Id(id),
        "index": id.index(),
        "version": id.version(),
        "slot": worlds.slot_of(id),
        "spawner": spawner,
        "role": truth.resident(id).and_then(|resident| worlds.role_of(resident)),
        "authority": fields(truth),
        "owner": worlds.owner().and_then(|owner| fields(owner.world())),
        "death": death,
    })
}
