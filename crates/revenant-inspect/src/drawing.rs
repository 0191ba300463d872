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

/// One entity on the page, in the game's own units. The y axis points up.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Mark {
    at: [f32; 2],
    shape: Shape,
    radius: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    facing: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gauge: Option<f32>,
}

impl Mark {
    /// A small dot.
    pub fn at(at: [f32; 2]) -> Self {
        Self { at, shape: Shape::Dot, radius: 0.0, facing: None, label: None, gauge: None }
    }

    /// Its outline and size.
    pub fn shape(self, shape: Shape, radius: f32) -> Self {
        Self { shape, radius, ..self }
    }

    /// The direction that it points in.
    pub fn facing(self, direction: [f32; 2]) -> Self {
        Self { facing: Some(direction), ..self }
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
        self.at.iter().all(|coordinate| coordinate.is_finite())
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
