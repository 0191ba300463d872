//! The inspector's half on the game's thread.

use std::{fmt, time::Instant};

use revenant::{Authority, Entity, Frame, Game, NetHandle, Owner, World};

use crate::{
    Builder,
    builder::Hints,
    controls::Controls,
    history::History,
    protocol::{Answer, Question},
    scene::Worlds,
    server::Server,
    traffic::Traffic,
};

/// After an answer, no other is given for this many times as long as it took. So pages, however
/// many or eager, get at most a tenth of the game's thread.
const REST_FACTOR: u32 = 9;
const STREAK_UPDATES: u64 = 12;
const STREAKS_MAX: usize = 256;

/// What a live match has, and a recording has not.
type Live<'a, G> = Option<(&'a Authority<G>, Option<&'a Owner<G>>)>;

/// A web page that shows a running match. Dropping it stops the server.
pub struct Inspector {
    server: Server,
    hints: Hints,
    controls: Controls,
    history: History,
    /// Each with the update that it began in.
    streaks: Vec<(u64, [[f32; 2]; 2])>,
    rested_at: Instant,
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("url", &self.url()).finish_non_exhaustive()
    }
}

impl Inspector {
    /// The default settings, which serve on a free port on loopback.
    pub fn builder() -> Builder {
        Builder::new()
    }

    pub(crate) fn new(server: Server, hints: Hints, controls: Controls) -> Self {
        let (history, streaks, rested_at) = (History::default(), Vec::new(), Instant::now());
        Self { server, hints, controls, history, streaks, rested_at }
    }

    /// The address of the page.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Notes what the last update did, and answers the page. Call it once after each update, with
    /// an Owner in this process if its view is to be shown too.
    pub fn watch<G: Game>(&mut self, authority: &Authority<G>, owner: Option<&Owner<G>>) {
        self.history.note(authority, owner, &self.hints);
        self.streaks.retain(|(began, _)| self.history.updates - began < STREAK_UPDATES);
        self.serve(authority, owner);
    }

    /// Only answers the page. Call it in place of [`Inspector::watch`] while the game is paused.
    pub fn serve<G: Game>(&mut self, authority: &Authority<G>, owner: Option<&Owner<G>>) {
        let (world, present) = (authority.world(), authority.present());
        self.answer(world, present, Some((authority, owner)), || figures(authority, owner));
    }

    /// Draws a line in the Owner's view for a moment, for an event such as a shot.
    pub fn streak(&mut self, from: [f32; 2], to: [f32; 2]) {
        if self.streaks.len() < STREAKS_MAX {
            self.streaks.push((self.history.updates, [from, to]));
        }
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

    /// Answers one question, if one waits.
    pub(crate) fn answer<G: Game>(
        &mut self,
        world: &World,
        present: Frame,
        live: Live<'_, G>,
        figures: impl FnOnce() -> Vec<(&'static str, String)>,
    ) {
        let started = Instant::now();
        if started < self.rested_at {
            return;
        }
        let Some((question, reply)) = self.server.next_question() else { return };
        self.controls.operate(&question);
        if !reply.is_closed() {
            let answer = self.look(&question, world, present, live, figures());
            // Measured first, since waking the server may give it this thread's core for a while.
            self.rested_at = started + started.elapsed() * (REST_FACTOR + 1);
            _ = reply.send(answer);
        }
    }

    fn look<G: Game>(
        &self,
        question: &Question,
        truth: &World,
        present: Frame,
        live: Live<'_, G>,
        figures: Vec<(&'static str, String)>,
    ) -> Answer {
        let (authority, owner) = (live.map(|live| live.0), live.and_then(|live| live.1));
        let deaths = authority.into_iter().flat_map(Authority::tentative_deaths);
        let mut tentative: Vec<Entity> = deaths.map(|(_, entity)| entity).collect();
        tentative.sort_unstable();
        let (hints, history, selected) = (&self.hints, &self.history, question.selected());
        let worlds = Worlds { truth, owner, hints, selected, tentative };

        let (authority_scene, mut owner_scene) = worlds.scenes(format!("frame {present}"));
        if let Some(scene) = &mut owner_scene {
            scene.streaks.extend(self.streaks.iter().map(|(_, line)| line));
        }
        let slot = |id| authority?.handle(id).map(NetHandle::number);
        Answer {
            title: hints.title.clone(),
            controls: self.controls.clone(),
            present: present.number(),
            figures,
            bounds: (hints.bounds)(truth),
            authority: authority_scene,
            owner: owner_scene,
            listing: question.list_from.map(|from| worlds.list(&question.search, from)),
            selected: selected.map(|id| worlds.describe(id, slot(id), history.deaths.of(id))),
            seen: history.updates,
            samples: history.samples.after(question.seen),
            log: history.log.after(question.seen),
            deaths: history.deaths.recent(),
            traffic: authority.map(|authority| Traffic::of(authority, hints)),
        }
    }
}

fn figures<G: Game>(
    authority: &Authority<G>,
    owner: Option<&Owner<G>>,
) -> Vec<(&'static str, String)> {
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
