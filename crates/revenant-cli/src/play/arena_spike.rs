//! A lag spike that always has a death to undo.
//!
//! It keeps tapping the person's afterburner, and then silences their link. Without the taps the
//! flame dies on the Authority. When they arrive, the rollback revives it.

use arena::{Afterburner, Arena, Controls, Ship};
use revenant::{Authority, Button, Frame, Owner};

const SILENT_FRAMES: u64 = 24;
/// The flame burns on, so that there is something to see.
const AFTER_FRAMES: u64 = 90;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spike {
    Calm,
    Igniting,
    Silent { until: Frame },
    After { until: Frame },
}

impl Spike {
    pub(super) fn advance(
        &mut self,
        asked: bool,
        authority: &Authority<Arena>,
        person: &Owner<Arena>,
    ) {
        let (world, now) = (authority.world(), authority.present());
        let is_lit = || {
            let ship = person.id().and_then(|id| Ship::of(world, id));
            matches!(ship.and_then(|ship| world.get(ship)), Some(Afterburner::Lit { .. }))
        };
        *self = match *self {
            Self::Calm | Self::After { .. } if asked => Self::Igniting,
            Self::Igniting if is_lit() => Self::Silent { until: now + SILENT_FRAMES },
            Self::Silent { until } if now >= until => Self::After { until: now + AFTER_FRAMES },
            Self::After { until } if now >= until => Self::Calm,
            unchanged => unchanged,
        };
    }

    pub(super) fn is_silent(self) -> bool {
        matches!(self, Self::Silent { .. })
    }

    pub(super) fn overlay(self, controls: Controls) -> Controls {
        match self {
            Self::Calm => controls,
            _ => Controls { boost: Button::new(false, true), ..controls },
        }
    }
}
