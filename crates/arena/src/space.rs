//! Places and directions.
//!
//! The game uses only arithmetic and square roots, which give the same bits on every platform.
//! `sin` and `cos` do not, and a prediction that is one bit off is corrected.

use glam::Vec2;
use revenant::{Component, Random};

/// Where something is. The middle of the arena is zero.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[net(frequent)]
pub struct Position(#[net(precision = 1.0 / 64.0, lerp)] pub Vec2);

impl Position {
    pub(crate) fn random(random: &mut Random, reach: f32) -> Self {
        Self(Vec2::new(random.between(-reach..reach), random.between(-reach..reach)))
    }
}

/// One of [`Heading::STEPS`] directions, anticlockwise from the x axis.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[net(frequent)]
pub struct Heading(#[net(bits = 10, lerp)] pub u16);

impl Heading {
    /// How many steps make a full turn.
    pub const STEPS: u16 = 1 << 10;

    /// The unit vector.
    pub fn direction(self) -> Vec2 {
        Vec2::new(self.turned(Self::STEPS as i16 / 4).sine(), self.sine()).normalize()
    }

    pub(crate) fn turned(self, steps: i16) -> Self {
        Self(self.0.wrapping_add_signed(steps) % Self::STEPS)
    }

    /// Which way to turn to face along `offset`: 1, -1, or 0 when it is nearly straight ahead.
    pub(crate) fn turn_towards(self, offset: Vec2) -> i8 {
        let (ahead, wanted) = (self.direction(), offset.normalize_or_zero());
        match ahead.perp_dot(wanted) {
            _ if ahead.dot(wanted) > 0.998 => 0,
            0.0.. => 1,
            _ => -1,
        }
    }

    /// Bhaskara's approximation, which is within 0.002.
    fn sine(self) -> f32 {
        const HALF: u16 = Heading::STEPS / 2;
        let part = f32::from(self.0 % HALF) / f32::from(HALF);
        let arch = part * (1.0 - part);
        let size = 16.0 * arch / (5.0 - 4.0 * arch);
        if self.0 % Self::STEPS < HALF { size } else { -size }
    }
}
