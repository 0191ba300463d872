//! The entity list.
//!
//! A search reads every field, which for a large world is too much for one frame. So each answer
//! searches for a moment and says where to go on.

use std::time::{Duration, Instant};

use revenant::{Game, OwnerId, Resident};
use serde::Serialize;
use serde_json::Value;

use super::{
    names::Names,
    worlds::{Role, Worlds},
};
use crate::{hints::Hints, history::Portrait, id::Id};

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

    /// Whether each word is in the entity's row, or in the names or values of its fields.
    fn matches(&self, resident: Resident<'_>, portrait: &Portrait, names: &Names) -> bool {
        match self {
            Self::Words(words) if !words.is_empty() => {
                let fields = Value::from(resident.to_json());
                let kind = if resident.is_construct() { "Construct:" } else { "" };
                let mut text = format!("{} {kind} {} {fields}", resident.id(), portrait.text());
                add_shown_text(&mut text, &fields, names);
                let text = text.to_lowercase();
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
        names: &Names,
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
            let portrait = Portrait::of(worlds.truth(), resident, hints);
            if search.matches(resident, &portrait, names) {
                rows.push(Row {
                    id: Id(id),
                    index,
                    role: worlds.role_of(resident),
                    construct: resident.is_construct(),
                    label: portrait.label,
                    components: portrait.components,
                });
            }
        }
        Self { rows, next: None }
    }
}

/// Adds the strings in a value as the page shows them, which is without JSON's escapes and with
/// Owners by name.
fn add_shown_text(text: &mut String, value: &Value, names: &Names) {
    let number = |key: &str| u16::try_from(value.get(key)?.as_u64()?).ok();
    if let Some((seat, generation)) = number("seat").zip(number("generation")) {
        let owner = OwnerId::new(seat, generation);
        *text += &format!(" {owner} {}", names.of(owner));
    }
    match value {
        Value::String(string) => text.extend([" ", string]),
        Value::Array(items) => items.iter().for_each(|item| add_shown_text(text, item, names)),
        Value::Object(fields) => {
            fields.values().for_each(|field| add_shown_text(text, field, names))
        }
        _ => {}
    }
}
