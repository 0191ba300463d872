//! The inspector's half on the game's thread.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    time::Instant,
};

use revenant::{Authority, Game, Owner};
use tracing::debug;

use crate::{
    answer::{Answer, Figures, Panel, Sight, Worlds},
    controls::Controls,
    drawing::Point,
    hints::Hints,
    history::History,
    server::Server,
};

/// After an answer, no other is given for this many times as long as it took. So pages, however
/// many or eager, get at most a tenth of the game's thread.
const REST_FACTOR: u32 = 9;

/// A web page that shows a running match. Dropping it stops the server.
pub struct Inspector {
    server: Server,
    hints: Hints,
    panel: Panel,
    history: History,
    /// No answer is given before this.
    rested_at: Instant,
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("url", &self.url()).finish_non_exhaustive()
    }
}

impl Inspector {
    pub(crate) fn new(server: Server, hints: Hints, controls: Controls) -> Self {
        let run = format!("{:x}", RandomState::new().hash_one(Instant::now()));
        let panel = Panel { run, controls, announcement: String::new() };
        Self { server, hints, panel, history: History::default(), rested_at: Instant::now() }
    }

    /// The address of the page.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Notes what the last update did, and answers the page. Call it once after each update, with
    /// an Owner in this process if its view is to be shown too.
    pub fn watch<G: Game>(&mut self, authority: &Authority<G>, owner: Option<&Owner<G>>) {
        self.history.note(authority, owner, &self.hints);
        self.serve(authority, owner);
    }

    /// Only answers the page. Call it in place of [`Inspector::watch`] while the game is paused.
    pub fn serve<G: Game>(&mut self, authority: &Authority<G>, owner: Option<&Owner<G>>) {
        self.answer(|| Sight {
            worlds: Worlds::live(authority, owner),
            figures: figures(authority, owner),
            seeking: None,
        });
    }

    /// Draws a line in the Owner's view for a moment, for an event such as a shot.
    pub fn streak(&mut self, from: [f32; 2], to: [f32; 2]) {
        self.history.add_streak([from, to].map(Point::Flat));
    }

    /// The same for a three-dimensional game.
    pub fn streak_3d(&mut self, from: [f32; 3], to: [f32; 3]) {
        self.history.add_streak([from, to].map(Point::Solid));
    }

    /// Shows a sentence under the controls, such as what came of a button. It stays until the next.
    pub fn announce(&mut self, text: impl Into<String>) {
        self.panel.announcement = text.into();
    }

    /// The value of a slider or a switch, or zero if none has this label.
    pub fn value(&self, label: &str) -> u64 {
        self.panel.controls.value(label)
    }

    /// Moves a slider or a switch.
    pub fn set_value(&mut self, label: &str, value: u64) {
        self.panel.controls.set(label, value);
    }

    /// Whether a key is down.
    pub fn is_held(&self, label: &str) -> bool {
        self.panel.controls.is_held(label)
    }

    /// Whether a button or a key has been pressed since the last call.
    pub fn take_press(&mut self, label: &str) -> bool {
        self.take_presses(label) > 0
    }

    /// How many times a button or a key has been pressed since the last call of this or of
    /// [`Inspector::take_press`].
    pub fn take_presses(&mut self, label: &str) -> u32 {
        self.panel.controls.take_presses(label)
    }

    /// Answers one question, if one waits. Only then is `look` called.
    pub(crate) fn answer<'a, G: Game>(&mut self, look: impl FnOnce() -> Sight<'a, G>) {
        let started = Instant::now();
        if started < self.rested_at {
            return;
        }
        let Some((question, reply)) = self.server.next_question() else { return };
        self.panel.controls.operate(&question);
        if reply.is_closed() {
            debug!("the page gave up before the game's thread took its question");
            return;
        }
        let sight = look();
        self.history.portray(sight.worlds.truth(), &self.hints, question.selected());
        let answer = Answer::new(&question, sight, &self.hints, &self.history, &self.panel);
        // Measured first, since waking the server may give it this thread's core for a while.
        self.rested_at = started + started.elapsed() * (REST_FACTOR + 1);
        if reply.send(answer).is_err() {
            debug!("the page gave up before its answer was ready");
        }
    }
}

fn figures<G: Game>(authority: &Authority<G>, owner: Option<&Owner<G>>) -> Figures {
    let stats = authority.stats();
    let mut figures = vec![
        ("Present", authority.present().to_string()),
        ("Horizon", authority.horizon().to_string()),
        ("Rollbacks", stats.rollbacks.to_string()),
        ("Revived", stats.revived.to_string()),
    ];
    if let Some(stats) = owner.map(Owner::stats) {
        figures.push(("Corrections", stats.corrections.to_string()));
        figures.push(("Round trip", format!("{} ms", stats.round_trip.as_millis())));
    }
    figures
}
