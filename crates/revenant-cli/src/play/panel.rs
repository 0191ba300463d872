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
pub(super) const SPIKE: &str = "Lag spike";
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

    /// Begins a frame. Returns whether the person's datagrams are lost in it, for a lag spike.
    fn is_silent(
        &mut self,
        is_spike_pressed: bool,
        authority: &Authority<Self::Game>,
        person: &Owner<Self::Game>,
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

/// How much of a frame passes in one frame of real time. A step pauses, and runs exactly one.
pub(super) fn percent_of_a_frame(page: &mut Inspector) -> u64 {
    if page.take_press(STEP) {
        page.set_value(PAUSE, 1);
        return 100;
    }
    if page.value(PAUSE) == 1 { 0 } else { page.value(SPEED) }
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
