//! The inspector's half on the game's thread.

use std::{fmt, time::Instant};

use revenant::{Authority, Game, Owner};
use tracing::debug;

use crate::{
    answer::{Answer, Figures, Worlds},
    controls::Controls,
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
    controls: Controls,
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
        Self { server, hints, controls, history: History::default(), rested_at: Instant::now() }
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
        self.answer(|| (Worlds::live(authority, owner), figures(authority, owner)));
    }

    /// Draws a line in the Owner's view for a moment, for an event such as a shot.
    pub fn streak(&mut self, from: [f32; 2], to: [f32; 2]) {
        self.history.add_streak([from, to]);
    }

    /// The value of a slider or a switch, or zero if none has this label.
    pub fn value(&self, label: &str) -> u64 {
        self.controls.value(label)
    }

    /// Moves a slider or a switch.
    pub fn set_value(&mut self, label: &str, value: u64) {
        self.controls.set(label, value);
    }

    /// Whether a key is down.
    pub fn is_held(&self, label: &str) -> bool {
        self.controls.is_held(label)
    }

    /// Whether a button or a key has been pressed since the last call.
    pub fn take_press(&mut self, label: &str) -> bool {
        self.controls.take_press(label)
    }

    /// Answers one question, if one waits. Only then is `look` called.
    pub(crate) fn answer<'a, G: Game>(&mut self, look: impl FnOnce() -> (Worlds<'a, G>, Figures)) {
        let started = Instant::now();
        if started < self.rested_at {
            return;
        }
        let Some((question, reply)) = self.server.next_question() else { return };
        self.controls.operate(&question);
        if reply.is_closed() {
            debug!("the page gave up before the game's thread took its question");
            return;
        }
        let (worlds, figures) = look();
        let answer =
            Answer::new(&question, &worlds, figures, &self.hints, &self.history, &self.controls);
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
