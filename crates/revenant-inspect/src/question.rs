//! What the page asks. `page/protocol.js` has the same type.

use std::collections::BTreeMap;

use revenant::Entity;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Question {
    /// The newest sample and log entry that the page has.
    pub(crate) seen: u64,
    pub(crate) search: String,
    /// The index at which to go on with the list. Without it, no list is wanted.
    pub(crate) list_from: Option<u32>,
    selected: Option<String>,
    pub(crate) set: BTreeMap<String, u64>,
    pub(crate) pressed: Vec<String>,
    /// Absent from a page that holds no key and held none before.
    pub(crate) held: Option<Vec<String>>,
}

impl Question {
    pub(crate) fn selected(&self) -> Option<Entity> {
        let (index, version) = self.selected.as_ref()?.strip_prefix('#')?.split_once('v')?;
        Some(Entity::new(index.parse().ok()?, version.parse().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(text: &str) -> Option<Entity> {
        Question { selected: Some(text.to_owned()), ..Question::default() }.selected()
    }

    #[test]
    fn a_selection_is_read_as_an_entity_is_written_and_in_no_other_form() {
        let entity = Entity::new(7, 2);
        assert_eq!(selected(&entity.to_string()), Some(entity));
        for text in ["", "7v2", "#7", "#v2", "#-7v2", "#99999999999v0"] {
            assert_eq!(selected(text), None, "{text}");
        }
    }
}
