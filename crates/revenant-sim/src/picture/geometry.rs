//! Points, and the boxes around paths.

use std::ops::{Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Point(pub(super) [f64; 3]);

impl Point {
    pub(super) fn length(self) -> f64 {
        self.0.iter().map(|part| part * part).sum::<f64>().sqrt()
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] - other.0[axis]))
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|part| part * factor))
    }
}

/// The smallest box around some points. Any blend of them lies inside it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    low: Point,
    high: Point,
}

impl Bounds {
    pub(super) const EMPTY: Self =
        Self { low: Point([f64::INFINITY; 3]), high: Point([f64::NEG_INFINITY; 3]) };

    pub(super) fn with(self, point: Point) -> Self {
        Self {
            low: Point(std::array::from_fn(|axis| self.low.0[axis].min(point.0[axis]))),
            high: Point(std::array::from_fn(|axis| self.high.0[axis].max(point.0[axis]))),
        }
    }

    /// `None` if there are no points.
    pub(super) fn around(points: impl Iterator<Item = Point>) -> Option<Self> {
        let bounds = points.fold(Self::EMPTY, Self::with);
        (bounds.low.0[0] <= bounds.high.0[0]).then_some(bounds)
    }

    /// How far a point is outside. That is infinite for an empty box.
    pub(super) fn distance_to(self, point: Point) -> f64 {
        let outside = |axis: usize| {
            (self.low.0[axis] - point.0[axis]).max(point.0[axis] - self.high.0[axis]).max(0.0)
        };
        Point(std::array::from_fn(outside)).length()
    }

    pub(super) fn diagonal(self) -> f64 {
        (self.high - self.low).length()
    }
}
