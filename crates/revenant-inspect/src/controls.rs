//! What a person can operate on the page, for the game to read.

use std::{
    ops::RangeInclusive,
    time::{Duration, Instant},
};

use serde::Serialize;

use crate::question::Question;

/// A page repeats the keys that it holds. One that goes quiet for this long has let go of them.
const HOLD_MAX: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Kind {
    Slider { min: u64, max: u64, unit: &'static str },
    Switch,
    Button,
    Key { codes: &'static [&'static str] },
}

/// Something on the page that a person operates. The game asks after it by its label.
#[derive(Clone, Debug, Serialize)]
pub struct Control {
    label: &'static str,
    #[serde(flatten)]
    kind: Kind,
    value: u64,
    #[serde(skip)]
    presses: u32,
    #[serde(skip)]
    held_since: Option<Instant>,
}

impl Control {
    fn new(label: &'static str, kind: Kind) -> Self {
        Self { label, kind, value: 0, presses: 0, held_since: None }
    }

    /// A whole number within `range`, which starts at `value`.
    pub fn slider(
        label: &'static str,
        range: RangeInclusive<u64>,
        unit: &'static str,
        value: u64,
    ) -> Self {
        let (min, max) = range.into_inner();
        let mut slider = Self::new(label, Kind::Slider { min, max, unit });
        slider.set(value);
        slider
    }

    /// On or off, which is a value of one or zero. It starts off.
    pub fn switch(label: &'static str) -> Self {
        Self::new(label, Kind::Switch)
    }

    /// A button to click.
    pub fn button(label: &'static str) -> Self {
        Self::new(label, Kind::Button)
    }

    /// A key to hold, by its `KeyboardEvent.code`s, such as `"ArrowUp"` and `"KeyW"`. The page also
    /// shows it as a button, for touch screens.
    pub fn key(label: &'static str, codes: &'static [&'static str]) -> Self {
        Self::new(label, Kind::Key { codes })
    }

    fn set(&mut self, value: u64) {
        self.value = match self.kind {
            Kind::Slider { min, max, .. } => value.min(max).max(min),
            _ => value.min(1),
        };
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Controls(Vec<Control>);

impl Controls {
    pub(crate) fn add(&mut self, control: Control) {
        self.0.push(control);
    }

    fn find(&self, label: &str) -> Option<&Control> {
        self.0.iter().find(|control| control.label == label)
    }

    fn find_mut(&mut self, label: &str) -> Option<&mut Control> {
        self.0.iter_mut().find(|control| control.label == label)
    }

    pub(crate) fn value(&self, label: &str) -> u64 {
        self.find(label).map_or(0, |control| control.value)
    }

    pub(crate) fn set(&mut self, label: &str, value: u64) {
        if let Some(control) = self.find_mut(label) {
            control.set(value);
        }
    }

    pub(crate) fn is_held(&self, label: &str) -> bool {
        let since = self.find(label).and_then(|control| control.held_since);
        since.is_some_and(|since| since.elapsed() < HOLD_MAX)
    }

    pub(crate) fn take_presses(&mut self, label: &str) -> u32 {
        self.find_mut(label).map_or(0, |control| std::mem::take(&mut control.presses))
    }

    pub(crate) fn operate(&mut self, question: &Question) {
        for control in &mut self.0 {
            let count =
                |labels: &[String]| labels.iter().filter(|label| *label == control.label).count();
            control.presses = control.presses.saturating_add(count(&question.pressed) as u32);
            if let Some(held) = &question.held {
                control.held_since = (count(held) > 0).then(Instant::now);
            }
            if let Some(&value) = question.set.get(control.label) {
                control.set(value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn operate(controls: &mut Controls, question: serde_json::Value) {
        controls.operate(&serde_json::from_value(question).unwrap());
    }

    #[test]
    fn a_value_from_the_page_is_kept_within_its_control() {
        let loss = Control::slider("Loss", 5..=50, "%", 0);
        let mut controls = Controls(vec![loss, Control::switch("Pause")]);
        assert_eq!(controls.value("Loss"), 5);

        operate(&mut controls, json!({ "set": { "Loss": 99, "Pause": 9, "Other": 1 } }));

        assert_eq!(["Loss", "Pause", "Other"].map(|label| controls.value(label)), [50, 1, 0]);
    }

    #[test]
    fn presses_add_up_over_questions_and_are_taken_once() {
        let mut controls = Controls(vec![Control::button("Step")]);

        operate(&mut controls, json!({ "pressed": ["Step"] }));
        operate(&mut controls, json!({}));
        operate(&mut controls, json!({ "pressed": ["Step", "Step"] }));

        assert_eq!(controls.take_presses("Step"), 3);
        assert_eq!(controls.take_presses("Step"), 0);
    }
}
