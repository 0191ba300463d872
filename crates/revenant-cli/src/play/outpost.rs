//! Playing Outpost from above. The page has no mouse to aim with, so the soldier aims as a bot would.

use std::time::Duration;

use anyhow::ensure;
use glam::Vec2;
use outpost::{Bot, Controls, Name, Outpost, Seat, Shot, Soldier};
use revenant::{Authority, Button, Owner, Settings};
use revenant_inspect::Inspector;

use super::panel::Cockpit;
use crate::games::Sample;

const LEFT: &str = "Left";
const UP: &str = "Up";
const DOWN: &str = "Down";
const RIGHT: &str = "Right";
const FIRE: &str = "Fire";
const THROW: &str = "Throw";
const USE: &str = "Use";
const BOARD: &str = "Board";

/// How long a lag spike lasts. It is shorter than the window, so on a short link every input counts.
const SPIKE_FRAMES: u32 = 24;

#[derive(Default)]
pub(super) struct OutpostCockpit {
    autopilot: Bot,
    /// The buttons of the last frame, to tell a press from a hold.
    last: Controls,
    silent_frames_left: u32,
}

impl Cockpit for OutpostCockpit {
    type Game = Outpost;

    const KEYS: &[(&str, &[&str])] = &[
        (LEFT, &["ArrowLeft", "KeyA"]),
        (UP, &["ArrowUp", "KeyW"]),
        (DOWN, &["ArrowDown", "KeyS"]),
        (RIGHT, &["ArrowRight", "KeyD"]),
        (FIRE, &["Space"]),
        (THROW, &["KeyQ"]),
        (USE, &["KeyE"]),
        (BOARD, &["KeyF"]),
    ];

    fn settings() -> Settings {
        Outpost::settings()
    }

    fn join(name: String) -> anyhow::Result<(Self, Owner<Outpost>)> {
        ensure!(Name::new(&name).is_some(), "--name must take from 1 to {} bytes", Name::BYTES_MAX);
        Ok((Self::default(), Owner::new(Outpost::default(), Outpost::owner_settings(&name))?))
    }

    fn start_spike(&mut self, _: Duration, page: &mut Inspector) {
        if self.silent_frames_left == 0 {
            self.silent_frames_left = SPIKE_FRAMES;
            page.announce("Lag spike: silencing your link…");
        }
    }

    fn is_silent(
        &mut self,
        _: &Authority<Outpost>,
        _: &Owner<Outpost>,
        page: &mut Inspector,
    ) -> bool {
        if self.silent_frames_left == 1 {
            page.announce(
                "The lag spike is over. Outpost stages no death to undo, \
                 but any input that changed meanwhile causes a rollback.",
            );
        }
        let is_silent = self.silent_frames_left > 0;
        self.silent_frames_left = self.silent_frames_left.saturating_sub(1);
        is_silent
    }

    fn controls(&mut self, down: Option<&[&str]>, person: &mut Owner<Outpost>) -> Controls {
        let of_autopilot = self.autopilot.play(person);
        let Some(down) = down else { return of_autopilot };
        let axis = |less: &str, more: &str| {
            f32::from(down.contains(&more)) - f32::from(down.contains(&less))
        };
        let button = |label: &str, last: Button| {
            Button::new(down.contains(&label), down.contains(&label) && !last.held())
        };
        let soldier = person.id().and_then(|id| Soldier::of(person.world(), id));
        let is_riding = soldier.is_some_and(|soldier| person.world().has::<Seat>(soldier));
        // A car steers to the left for a stick above zero.
        let sideways = if is_riding { axis(RIGHT, LEFT) } else { axis(LEFT, RIGHT) };
        self.last = Controls {
            stick: Vec2::new(sideways, axis(DOWN, UP)),
            aim: of_autopilot.aim,
            fire: button(FIRE, self.last.fire),
            throw: button(THROW, self.last.throw),
            interact: button(USE, self.last.interact),
            board: button(BOARD, self.last.board),
            ..Controls::default()
        };
        self.last
    }

    fn show_events(person: &Owner<Outpost>, page: &mut Inspector) {
        for report in person.events::<Shot>().filter(|report| report.first) {
            page.streak_3d(report.event.from.into(), report.event.to.into());
        }
    }
}
