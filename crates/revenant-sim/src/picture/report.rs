//! What a [`PictureChecker`](super::PictureChecker) has found.

use std::fmt;

use revenant::Entity;

/// The worst case of one kind of flaw, and how often there was any.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Worst {
    /// Its size. Zero means that there was none.
    pub amount: f64,
    /// The entity that had it.
    pub entity: Entity,
    /// The time that this entity was shown at, in frames.
    pub time: f64,
    /// How often an entity was drawn with this flaw.
    pub count: u64,
    /// How often one was looked at for it.
    pub checked: u64,
}

impl Worst {
    /// Notes one look at an entity. An amount of zero or less is no flaw.
    pub(super) fn note(&mut self, amount: f64, entity: Entity, time: f64) {
        self.checked += 1;
        self.count += u64::from(amount > 0.0);
        if amount > self.amount {
            *self = Self { amount, entity, time, ..*self };
        }
    }

    /// The share of looks that found the flaw, from 0 to 1.
    pub fn share(&self) -> f64 {
        self.count as f64 / self.checked.max(1) as f64
    }
}

impl fmt::Display for Worst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { amount, entity, time, count, checked } = self;
        match count {
            0 => write!(f, "none in {checked}"),
            _ => {
                write!(f, "{amount:.3} for {entity} at {time:.2}, and some in {count} of {checked}")
            }
        }
    }
}

/// How right one Owner's pictures have been. Distances are in the game's own units.
///
/// Entities that are predicted, riding or gliding are not checked for tearing or overshoot. A glide gives an
/// `uneven` of about 0.23.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PictureReport {
    /// How many pictures have been judged.
    pub pictures: u64,
    /// By how many frames a value of an Echo was from another time than the Echo was shown at,
    /// beyond what the spacing of its values explains. An event whose values were not yet shown
    /// counts too.
    pub tearing: Worst,
    /// How far an Echo was drawn from anywhere that it has been with that parent, and since its
    /// last jump.
    pub overshoot: Worst,
    /// By what share a step from one picture to the next was off, beyond the tenth by which clocks
    /// are steered, while the entity moved steadily. Standing still for a picture is 0.9.
    pub uneven: Worst,
    /// By how many frames' travel a step was longer than double speed explains, with no jump marked.
    pub jumps: Worst,
    /// How far a rider was drawn from its place on its vehicle.
    pub riders: Worst,
    /// How many frames behind the view time an Echo was shown. That is no flaw.
    pub delay: Worst,
}

impl fmt::Display for PictureReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pictures, tearing, overshoot, uneven, jumps, riders, delay } = self;
        write!(f, "{pictures} pictures; tearing: {tearing}; overshoot: {overshoot}; ")?;
        write!(f, "uneven: {uneven}; jumps: {jumps}; riders: {riders}; delay: {delay}")
    }
}
