//! The keys, sliders and buttons of `revenant play`.

use std::time::Duration;

use arena::Controls;
use revenant::Button;
use revenant_inspect::{Builder, Control, Inspector};
use revenant_sim::Conditions;

const LEFT: &str = "Left";
const THRUST: &str = "Thrust";
const RIGHT: &str = "Right";
const FIRE: &str = "Fire";
const BEAM: &str = "Beam";
const BOOST: &str = "Boost";
const DELAY: &str = "Delay, round trip";
const JITTER: &str = "Jitter";
const LOSS: &str = "Loss";
const SPEED: &str = "Speed";
pub(super) const SPIKE: &str = "Lag spike";
const AUTOPILOT: &str = "Autopilot";
const PAUSE: &str = "Pause";
const STEP: &str = "Step";

pub(super) fn add_to(builder: Builder) -> Builder {
    let controls = [
        Control::key(LEFT, &["ArrowLeft", "KeyA"]),
        Control::key(THRUST, &["ArrowUp", "KeyW"]),
        Control::key(RIGHT, &["ArrowRight", "KeyD"]),
        Control::key(FIRE, &["Space"]),
        Control::key(BEAM, &["KeyE"]),
        Control::key(BOOST, &["KeyQ"]),
        Control::slider(DELAY, 0..=400, "ms", 100),
        Control::slider(JITTER, 0..=100, "ms", 10),
        Control::slider(LOSS, 0..=50, "%", 2),
        Control::slider(SPEED, 5..=100, "%", 100),
        Control::button(SPIKE),
        Control::switch(AUTOPILOT),
        Control::switch(PAUSE),
        Control::button(STEP),
    ];
    controls.into_iter().fold(builder, Builder::control)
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

/// What the person does, unless the autopilot flies. Any key turns that off.
pub(super) fn controls(page: &mut Inspector) -> Option<Controls> {
    let keys = [LEFT, RIGHT, THRUST, FIRE, BEAM, BOOST];
    let down = keys.map(|key| page.take_press(key) || page.is_held(key));
    if down.contains(&true) {
        page.set_value(AUTOPILOT, 0);
    }
    let [left, right, thrust, fire, beam, boost] = down;
    (page.value(AUTOPILOT) == 0).then(|| Controls {
        turn: i8::from(left) - i8::from(right),
        thrust,
        fire: Button::hold(fire),
        beam: Button::hold(beam),
        boost: Button::new(false, boost),
    })
}
