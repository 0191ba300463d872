//! What the game has told the inspector about itself, with a default for all that it has not.

use revenant::{OwnerId, World};

use crate::drawing::{Axis, Mark, Point, Subject};

type Draw = Box<dyn Fn(Subject<'_>) -> Option<Mark> + Send>;
type Bounds = Box<dyn Fn(&World) -> Option<[Point; 2]> + Send>;
type OwnerName = Box<dyn Fn(&World, OwnerId) -> Option<String> + Send>;

pub(crate) struct Hints {
    title: String,
    draw: Draw,
    bounds: Bounds,
    up: Axis,
    owner_name: OwnerName,
}

impl Default for Hints {
    fn default() -> Self {
        Self {
            title: "Inspector".to_owned(),
            draw: Box::new(|_| None),
            bounds: Box::new(|_| None),
            up: Axis::Y,
            owner_name: Box::new(|_, _| None),
        }
    }
}

impl Hints {
    pub(crate) fn set_title(&mut self, title: String) {
        self.title = title;
    }

    pub(crate) fn set_draw(&mut self, draw: Draw) {
        self.draw = draw;
    }

    pub(crate) fn set_bounds(&mut self, bounds: Bounds) {
        self.bounds = bounds;
    }

    pub(crate) fn set_up(&mut self, up: Axis) {
        self.up = up;
    }

    pub(crate) fn set_owner_name(&mut self, owner_name: OwnerName) {
        self.owner_name = owner_name;
    }

    pub(crate) fn title(&self) -> &str {
        &self.title
    }

    pub(crate) fn draw(&self, subject: Subject<'_>) -> Option<Mark> {
        (self.draw)(subject)
    }

    pub(crate) fn bounds(&self, world: &World) -> Option<[Point; 2]> {
        (self.bounds)(world)
    }

    pub(crate) fn up(&self) -> Axis {
        self.up
    }

    pub(crate) fn name_of(&self, world: &World, owner: OwnerId) -> Option<String> {
        (self.owner_name)(world, owner)
    }
}
