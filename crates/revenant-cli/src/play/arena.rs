//! Flying in the arena.

use std::time::Duration;

use anyhow::Context;
use arena::{Arena, Beam, Bot, Controls, Rename};
use revenant::{Authority, Button, Owner, OwnerSettings, Settings};
use revenant_inspect::Inspector;

use super::{arena_spike::Spike, panel::Cockpit};

const LEFT: &str = "Left";
const THRUST: &str = "Thrust";
const RIGHT: &str = "Right";
const FIRE: &str = "Fire";
const BEAM: &str = "Beam";
const BOOST: &str = "Boost";

pub(super) struct ArenaCockpit {
    autopilot: Bot,
    spike: Spike,
}

impl Cockpit for ArenaCockpit {
    type Game = Arena;

    const KEYS: &[(&str, &[&str])] = &[
        (LEFT, &["ArrowLeft", "KeyA"]),
        (THRUST, &["ArrowUp", "KeyW"]),
        (RIGHT, &["ArrowRight", "KeyD"]),
        (FIRE, &["Space"]),
        (BEAM, &["KeyE"]),
        (BOOST, &["KeyQ"]),
    ];

    /// The whole arena is in view.
    fn settings() -> Settings {
        Settings::default()
    }

    fn join(name: String) -> anyhow::Result<(Self, Owner<Arena>)> {
        let mut person = Owner::new(Arena::default(), OwnerSettings::default())?;
        // A bot introduces itself when it first plays, and the later name is the one that holds.
        let mut autopilot = Bot::new(0);
        autopilot.play(&mut person);
        person.command(&Rename(name)).context("--name is too long")?;
        Ok((Self { autopilot, spike: Spike::default() }, person))
    }

    fn start_spike(&mut self, delay: Duration, page: &mut Inspector) {
        if self.spike.start(delay) {
            page.announce("Lag spike: lighting your afterburner, and then silencing your link…");
        }
    }

    fn is_silent(
        &mut self,
        authority: &Authority<Arena>,
        person: &Owner<Arena>,
        page: &mut Inspector,
    ) -> bool {
        if let Some(outcome) = self.spike.advance(authority, person) {
            // A spike can end before the page has shown its start, with the same outcome as the last.
            page.announce(format!("{outcome} That was in frame {}.", authority.present()));
        }
        self.spike.is_silent()
    }

    fn controls(&mut self, down: Option<&[&str]>, person: &mut Owner<Arena>) -> Controls {
        let controls = match down {
            Some(down) => Controls {
                turn: i8::from(down.contains(&LEFT)) - i8::from(down.contains(&RIGHT)),
                thrust: down.contains(&THRUST),
                fire: Button::hold(down.contains(&FIRE)),
                beam: Button::hold(down.contains(&BEAM)),
                boost: Button::new(false, down.contains(&BOOST)),
            },
            None => self.autopilot.play(person),
        };
        self.spike.overlay(controls)
    }

    fn show_events(person: &Owner<Arena>, page: &mut Inspector) {
        for report in person.events::<Beam>().filter(|report| report.first) {
            page.streak(report.event.from.into(), report.event.to.into());
        }
    }
}
