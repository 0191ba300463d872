//! What the page is told. `page/protocol.js` has the same types.
//!
//! Making an answer only reads the game and the history.

mod worlds;

mod scene;

mod listing;

mod traffic;

use listing::Listing;
use revenant::Game;
use scene::{Painter, Scene};
use serde::Serialize;
use serde_json::Value;
use traffic::Traffic;
pub(crate) use worlds::Worlds;

use crate::{
    controls::Controls,
    hints::Hints,
    history::{Death, Entry, History, Sample},
    question::Question,
};

/// The figures at the top of the page, each with its label.
pub(crate) type Figures = Vec<(&'static str, String)>;

/// The game's thread fills this in, and the server's thread turns it into JSON.
#[derive(Serialize)]
pub(crate) struct Answer {
    title: String,
    controls: Controls,
    present: u64,
    figures: Figures,
    bounds: Option<[[f32; 2]; 2]>,
    authority: Scene,
    owner: Option<Scene>,
    listing: Option<Listing>,
    selected: Option<Value>,
    seen: u64,
    samples: Vec<Sample>,
    log: Vec<Entry>,
    deaths: Vec<Death>,
    /// Absent for a recording.
    traffic: Option<Traffic>,
}

impl Answer {
    pub(crate) fn new<G: Game>(
        question: &Question,
        worlds: &Worlds<'_, G>,
        figures: Figures,
        hints: &Hints,
        history: &History,
        controls: &Controls,
    ) -> Self {
        let selected = question.selected();
        let painter = Painter::new(worlds, hints, selected);
        let search_from = |from| Listing::search(worlds, hints, &question.search, from);
        Self {
            title: hints.title().to_owned(),
            controls: controls.clone(),
            present: worlds.present().number(),
            figures,
            authority: painter.authority_scene(),
            owner: painter.owner_scene(history.streaks()),
            bounds: hints.bounds(worlds.truth()),
            listing: question.list_from.map(search_from),
            selected: selected.map(|id| listing::describe(worlds, id, history.death_of(id))),
            seen: history.updates(),
            samples: history.samples_after(question.seen),
            log: history.entries_after(question.seen),
            deaths: history.recent_deaths(),
            traffic: worlds.authority().map(|authority| Traffic::of(authority, hints)),
        }
    }
}
