//! How a game says what its entities look like.

use revenant::{Component, Entity, Resident, View, World};
use serde::Serialize;

/// The outline of a [`Mark`]. Its colour is the inspector's to choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shape {
    /// A filled circle.
    Dot,
    /// An empty circle.
    Ring,
    /// A square.
    Square,
    /// An arrowhead.
    Arrow,
    /// A line from the position.
    Line,
    /// A teardrop that trails behind.
    Plume,
}

/// One of a three-dimensional game's axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Axis {
    /// The first coordinate.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

/// A place or a direction. The page offers to turn a game whose points have three coordinates.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Point {
    Flat([f32; 2]),
    Solid([f32; 3]),
}

/// One entity on the page, in the game's own units. In a flat game the y axis points up.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Mark {
    at: Point,
    shape: Shape,
    radius: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    facing: Option<Point>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gauge: Option<f32>,
}

impl Mark {
    /// A small dot.
    pub fn at(at: [f32; 2]) -> Self {
        Self::dot(Point::Flat(at))
    }

    /// A small dot in a three-dimensional game, which the page can look at along any axis.
    pub fn at_3d(at: [f32; 3]) -> Self {
        Self::dot(Point::Solid(at))
    }

    fn dot(at: Point) -> Self {
        Self { at, shape: Shape::Dot, radius: 0.0, facing: None, label: None, gauge: None }
    }

    /// Its outline and size.
    pub fn shape(self, shape: Shape, radius: f32) -> Self {
        Self { shape, radius, ..self }
    }

    /// The direction that it points in.
    pub fn facing(self, direction: [f32; 2]) -> Self {
        Self { facing: Some(Point::Flat(direction)), ..self }
    }

    /// The direction that it points in, in a three-dimensional game.
    pub fn facing_3d(self, direction: [f32; 3]) -> Self {
        Self { facing: Some(Point::Solid(direction)), ..self }
    }

    /// Text beside it.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// A bar under it, from zero to one.
    pub fn gauge(self, fraction: f32) -> Self {
        Self { gauge: Some(fraction), ..self }
    }

    /// Whether its position is one that JSON can hold.
    pub(crate) fn is_finite(&self) -> bool {
        let coordinates: &[f32] = match &self.at {
            Point::Flat(at) => at,
            Point::Solid(at) => at,
        };
        coordinates.iter().all(|coordinate| coordinate.is_finite())
    }

    pub(crate) fn into_label(self) -> Option<String> {
        self.label
    }
}

/// Where the values of one of the page's two pictures come from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    World(&'a World),
    View(View<'a>),
}

impl<'a> Source<'a> {
    pub(crate) fn subject(self, id: Entity) -> Subject<'a> {
        Subject { source: self, id }
    }
}

/// An entity to be drawn: as the Authority has it, alive or tentatively dead, or as an Owner's
/// view shows it.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    source: Source<'a>,
    id: Entity,
}

impl Subject<'_> {
    /// Its id.
    pub fn id(self) -> Entity {
        self.id
    }

    /// One of its components.
    pub fn get<T: Component>(self) -> Option<T> {
        match self.source {
            Source::World(world) => {
                world.resident(self.id).and_then(Resident::get::<T>)?.duplicate()
            }
            Source::View(view) => view.get(self.id),
        }
    }

    /// Another entity in the same picture, such as its parent.
    #[must_use]
    pub fn other(self, id: Entity) -> Self {
        Self { id, ..self }
    }
}
