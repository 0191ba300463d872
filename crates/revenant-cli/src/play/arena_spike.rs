//! A lag spike that has a death to undo. Every spike ends within a few seconds, with an outcome.
//!
//! It keeps tapping the person's afterburner, and then silences their link. Without the taps the
//! flame dies on the Authority. When they arrive, the rollback revives it.

use std::{fmt, time::Duration};

use arena::{Afterburner, Arena, Controls, Ship};
use revenant::{Authority, Button, ChildOf, Entity, Notice, Owner};

use crate::timing::frames_in;

/// Enough for a ship to respawn, its afterburner to cool, and a tap to cross the worst link.
const IGNITING_FRAMES_MAX: u64 = 240;
const SILENT_FRAMES_MAX: u64 = 90;
/// How long the flame is to stay dead, so that it can be seen. The taps travel during this time.
const DEAD_FRAMES: u64 = 16;
/// Longer than the window, after which a death is final.
const RESUMING_FRAMES_MAX: u64 = 45;
/// The flame burns on, so that there is something to see.
const AFTER_FRAMES: u64 = 90;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Calm,
    /// Tapping, until the flame burns on the Authority.
    Igniting,
    /// Silent, until the flame dies there.
    Silent,
    /// Still silent, with the flame dead.
    Dead,
    /// The taps are on their way.
    Resuming,
    After,
}

pub(super) enum Outcome {
    Undone(Entity),
    NeverLit,
    NeverDied,
    ShipDestroyed,
    TooLate,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self {
            Self::Undone(flame) => {
                return write!(f, "Your late inputs undid the death of your flame, {flame}.");
            }
            Self::NeverLit => "no tap reached the Authority in time to light your afterburner",
            Self::NeverDied => "your flame outlasted the silence",
            Self::ShipDestroyed => "your ship was destroyed first",
            Self::TooLate => "your inputs arrived after the window had closed, so it was final",
        };
        write!(f, "No death was undone: {cause}.")
    }
}

#[derive(Default)]
pub(super) struct Spike {
    stage: Stage,
    /// How many frames the stage has lasted.
    age: u64,
    /// The longest that a tap travels.
    delay_frames: u64,
    /// The ship whose flame is to die.
    ship: Option<Entity>,
}

impl Spike {
    /// Returns false if a spike is running already.
    pub(super) fn start(&mut self, delay: Duration) -> bool {
        let is_free = matches!(self.stage, Stage::Calm | Stage::After);
        if is_free {
            *self =
                Self { stage: Stage::Igniting, delay_frames: frames_in(delay), ..Self::default() };
        }
        is_free
    }

    /// Call it once for each frame. Returns the outcome in the frame that decides it.
    pub(super) fn advance(
        &mut self,
        authority: &Authority<Arena>,
        person: &Owner<Arena>,
    ) -> Option<Outcome> {
        let world = authority.world();
        let ship = person.id().and_then(|id| Ship::of(world, id));
        let is_lit = matches!(ship.and_then(|ship| world.get(ship)), Some(Afterburner::Lit { .. }));
        if matches!(self.stage, Stage::Dead | Stage::Resuming)
            && let Some(flame) = self.revived_flame(authority)
        {
            return self.end(Outcome::Undone(flame));
        }
        self.age += 1;
        match self.stage {
            Stage::Igniting if is_lit => {
                self.ship = ship;
                self.enter(Stage::Silent);
            }
            Stage::Igniting if self.age > IGNITING_FRAMES_MAX => {
                return self.end(Outcome::NeverLit);
            }
            Stage::Silent if !is_lit => self.enter(Stage::Dead),
            Stage::Silent if self.age > SILENT_FRAMES_MAX => return self.end(Outcome::NeverDied),
            Stage::Dead if self.age + self.delay_frames >= DEAD_FRAMES => {
                self.enter(Stage::Resuming)
            }
            Stage::Resuming if self.age > RESUMING_FRAMES_MAX => {
                let has_ship = ship == self.ship;
                return self.end(if has_ship { Outcome::TooLate } else { Outcome::ShipDestroyed });
            }
            Stage::After if self.age > AFTER_FRAMES => self.enter(Stage::Calm),
            _ => {}
        }
        None
    }

    fn revived_flame(&self, authority: &Authority<Arena>) -> Option<Entity> {
        let parent = |entity| authority.world().get::<ChildOf>(entity).map(|parent| parent.0);
        authority.notices().find_map(|notice| match notice {
            Notice::Revived { entity, .. } if parent(entity) == self.ship => Some(entity),
            _ => None,
        })
    }

    fn enter(&mut self, stage: Stage) {
        self.stage = stage;
        self.age = 0;
    }

    fn end(&mut self, outcome: Outcome) -> Option<Outcome> {
        self.enter(if matches!(outcome, Outcome::Undone(_)) { Stage::After } else { Stage::Calm });
        Some(outcome)
    }

    pub(super) fn is_silent(&self) -> bool {
        matches!(self.stage, Stage::Silent | Stage::Dead)
    }

    pub(super) fn overlay(&self, controls: Controls) -> Controls {
        match self.stage {
            Stage::Calm => controls,
            _ => Controls { boost: Button::new(false, true), ..controls },
        }
    }
}
