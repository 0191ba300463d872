//! The sliders and buttons of `revenant play`, and what each game adds to them.

use std::time::Duration;

use revenant::{Authority, Game, Owner, Settings};
use revenant_inspect::{Builder, Control, Inspector};
use revenant_sim::Conditions;

use crate::games::Sample;

const DELAY: &str = "Delay, round trip";
const JITTER: &str = "Jitter";
const LOSS: &str = "Loss";
const SPEED: &str = "Speed";
const SPIKE: &str = "Lag spike";
const AUTOPILOT: &str = "Autopilot";
const PAUSE: &str = "Pause";
const STEP: &str = "Step";

/// How a person plays one game on the page.
pub(super) trait Cockpit: Sized {
    type Game: Sample;

    /// Each key's label, and its codes.
    const KEYS: &[(&str, &[&str])];

    fn settings() -> Settings;

    /// The person's Owner, under a name, and its cockpit.
    fn join(name: String) -> anyhow::Result<(Self, Owner<Self::Game>)>;

    /// Starts a lag spike, unless one is running. `delay` is the longest that an input travels.
    fn start_spike(&mut self, delay: Duration, page: &mut Inspector);

    /// Begins a frame. Returns whether the person's datagrams are lost in it, for a lag spike. The
    /// page is told how each spike ends.
    fn is_silent(
        &mut self,
        authority: &Authority<Self::Game>,
        person: &Owner<Self::Game>,
        page: &mut Inspector,
    ) -> bool;

    /// The person's input. Without the keys that are down, the autopilot plays.
    fn controls(
        &mut self,
        down: Option<&[&str]>,
        person: &mut Owner<Self::Game>,
    ) -> <Self::Game as Game>::Input;

    /// Draws the events of the person's last update.
    fn show_events(person: &Owner<Self::Game>, page: &mut Inspector);
}

pub(super) fn add_to<C: Cockpit>(builder: Builder) -> Builder {
    let keys = C::KEYS.iter().map(|&(label, codes)| Control::key(label, codes));
    let controls = [
        Control::slider(DELAY, 0..=400, "ms", 100),
        Control::slider(JITTER, 0..=100, "ms", 10),
        Control::slider(LOSS, 0..=50, "%", 2),
        Control::slider(SPEED, 5..=100, "%", 100),
        Control::button(SPIKE),
        Control::switch(AUTOPILOT),
        Control::switch(PAUSE),
        Control::button(STEP),
    ];
    keys.chain(controls).fold(builder, Builder::control)
}

/// Decides in which frames of real time the match runs a frame.
#[derive(Default)]
pub(super) struct Pace {
    /// The part of a frame that has passed at the chosen speed.
    percent: u64,
    /// Presses of Step whose frames have yet to run.
    steps: u32,
}

impl Pace {
    /// A step pauses the match, and runs exactly one frame.
    pub(super) fn is_frame_due(&mut self, page: &mut Inspector) -> bool {
        self.steps = self.steps.saturating_add(page.take_presses(STEP));
        if self.steps > 0 {
            self.steps -= 1;
            page.set_value(PAUSE, 1);
            return true;
        }
        if page.value(PAUSE) == 0 {
            self.percent += page.value(SPEED);
        }
        let is_due = self.percent >= 100;
        self.percent %= 100;
        is_due
    }
}

/// Acts on a press of Lag spike at once, so that none is left over for later.
pub(super) fn take_spike(cockpit: &mut impl Cockpit, page: &mut Inspector) {
    if !page.take_press(SPIKE) {
        return;
    }
    if page.value(PAUSE) == 1 {
        page.announce("No lag spike: the match is paused.");
    } else {
        cockpit
            .start_spike(Duration::from_millis(page.value(DELAY) / 2 + page.value(JITTER)), page);
    }
}

pub(super) fn conditions(page: &Inspector) -> Conditions {
    let [rtt, jitter] = [DELAY, JITTER].map(|label| Duration::from_millis(page.value(label)));
    Conditions::default().rtt(rtt).jitter(jitter).loss(page.value(LOSS) as f64 / 100.0)
}

/// The labels of the keys that are down, unless the autopilot plays. Any key turns that off.
pub(super) fn keys_down<C: Cockpit>(page: &mut Inspector) -> Option<Vec<&'static str>> {
    let labels = C::KEYS.iter().map(|&(label, _)| label);
    let down = Vec::from_iter(labels.filter(|label| page.take_press(label) || page.is_held(label)));
    if !down.is_empty() {
        page.set_value(AUTOPILOT, 0);
    }
    (page.value(AUTOPILOT) == 0).then_some(down)
}
