//! What the page is told. `page/protocol.js` has the same types.
//!
//! Making an answer only reads the game and the history.

mod worlds;

mod names;

mod scene;

mod listing;

mod selection;

mod traffic;

mod succession;

use listing::Listing;
use names::Names;
use revenant::{Frame, Game};
use scene::{Painter, Scene};
use selection::Selected;
use serde::Serialize;
use succession::Succession;
use traffic::Traffic;
pub(crate) use worlds::Worlds;

use crate::{
    controls::Controls,
    drawing::{Axis, Point},
    hints::Hints,
    history::{Death, Entry, History, Sample},
    question::Question,
};

/// The figures at the top of the page, each with its label.
pub(crate) type Figures = Vec<(&'static str, String)>;

/// What a match or a recording has to show.
pub(crate) struct Sight<'a, G: Game> {
    pub(crate) worlds: Worlds<'a, G>,
    pub(crate) figures: Figures,
    /// The frame that a recording is still on its way to. The page draws none of those between.
    pub(crate) seeking: Option<Frame>,
}

/// What the inspector itself has to show.
#[derive(Clone, Serialize)]
pub(crate) struct Panel {
    /// It differs for each inspector, so a page can tell when another has taken over the port.
    pub(crate) run: String,
    pub(crate) controls: Controls,
    pub(crate) announcement: String,
}

#[derive(Serialize)]
struct LogLine {
    #[serde(flatten)]
    entry: Entry,
    reason: String,
}

/// The game's thread fills this in, and the server's thread turns it into JSON.
#[derive(Serialize)]
pub(crate) struct Answer {
    title: String,
    #[serde(flatten)]
    panel: Panel,
    present: u64,
    seeking: Option<u64>,
    figures: Figures,
    bounds: Option<[Point; 2]>,
    up: Axis,
    authority: Scene,
    owner: Option<Scene>,
    listing: Option<Listing>,
    selected: Option<Selected>,
    seen: u64,
    samples: Vec<Sample>,
    log: Vec<LogLine>,
    deaths: Vec<Death>,
    /// These two are absent for a recording.
    traffic: Option<Traffic>,
    succession: Option<Succession>,
    names: Names,
}

impl Answer {
    pub(crate) fn new<G: Game>(
        question: &Question,
        sight: Sight<'_, G>,
        hints: &Hints,
        history: &History,
        panel: &Panel,
    ) -> Self {
        let worlds = &sight.worlds;
        let names = Names::new(worlds, hints, history);
        let selected = question.selected();
        let painter = Painter::new(worlds, hints, selected);
        let search_from = |from| Listing::search(worlds, hints, &names, &question.search, from);
        let describe = |id| Selected::new(worlds, hints, &names, id, history.death_of(id));
        let in_words = |entry: Entry| LogLine { reason: entry.reason(|id| names.of(id)), entry };
        let authority = worlds.authority();
        Self {
            title: hints.title().to_owned(),
            panel: panel.clone(),
            present: worlds.present().number(),
            seeking: sight.seeking.map(Frame::number),
            figures: sight.figures,
            authority: painter.authority_scene(),
            owner: painter.owner_scene(&names, history.streaks()),
            bounds: hints.bounds(worlds.truth()),
            up: hints.up(),
            listing: question.list_from.map(search_from),
            selected: selected.map(describe),
            seen: history.updates(),
            samples: history.samples_after(question.seen),
            log: history.entries_after(question.seen).into_iter().map(in_words).collect(),
            deaths: history.recent_deaths(),
            traffic: authority.map(|authority| Traffic::of(authority, worlds.owner(), &names)),
            succession: authority.map(|authority| Succession::of(authority, worlds.owner())),
            names,
        }
    }
}
