//! What the page asks, and what it is told. `page/protocol.js` has the same types.

use std::collections::BTreeMap;

use revenant::Entity;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::{
    controls::Controls,
    deaths::Death,
    history::{Entry, Sample},
    listing::Listing,
    scene::Scene,
    traffic::Traffic,
};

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

/// The game's thread fills this in, and the server's thread turns it into JSON.
#[derive(Serialize)]
pub(crate) struct Answer {
    pub(crate) title: String,
    pub(crate) controls: Controls,
    pub(crate) present: u64,
    pub(crate) figures: Vec<(&'static str, String)>,
    pub(crate) bounds: Option<[[f32; 2]; 2]>,
    pub(crate) authority: Scene,
    pub(crate) owner: Option<Scene>,
    pub(crate) listing: Option<Listing>,
    pub(crate) selected: Option<Value>,
    pub(crate) seen: u64,
    pub(crate) samples: Vec<Sample>,
    pub(crate) log: Vec<Entry>,
    pub(crate) deaths: Vec<Death>,
    /// Absent for a recording.
    pub(crate) traffic: Option<Traffic>,
}

/// An entity as people write it: `#7v0`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Id(pub(crate) Entity);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
