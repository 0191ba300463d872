//! Where things are, and what stands in their way.

use glam::{Vec2, Vec3};
use revenant::{Component, Random, Without, World};

use crate::Gate;

/// The field reaches this far from its middle, along x and z.
pub const EDGE: f32 = 120.0;

/// Where something that moves has its feet.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub struct Position(#[net(precision = 0.01, lerp)] pub Vec3);

/// The way that something faces, along x and z.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub struct Facing(#[net(precision = 0.01, lerp)] pub Vec2);

/// Where something stands that never moves.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Site(pub Vec3);

/// A box on the ground that stops bodies and bullets, unless it is a [`Gate`] that is open.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Wall {
    /// Half its width and depth, and its whole height.
    pub size: Vec3,
}

/// The space that a wall takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    low: Vec3,
    high: Vec3,
}

impl Block {
    pub(crate) fn of(Site(at): Site, Wall { size }: Wall) -> Self {
        Self { low: at - size.with_y(0.0), high: at + size }
    }

    /// The walls that are no gates.
    pub(crate) fn fixed(world: &World) -> impl Iterator<Item = Self> {
        world
            .read::<(&Site, &Wall, Without<Gate>)>()
            .map(|(_, (site, wall, ()))| Self::of(*site, *wall))
    }

    /// Those, and the gates that are shut at present.
    pub(crate) fn all(world: &World) -> Vec<Self> {
        let shut = world.read::<(&Site, &Wall, &Gate)>().filter(|(_, (.., gate))| !gate.is_open);
        Self::fixed(world).chain(shut.map(|(_, (site, wall, _))| Self::of(*site, *wall))).collect()
    }

    fn touches(self, feet: Vec3, radius: f32) -> bool {
        let margin = Vec3::new(radius, 0.0, radius);
        feet.cmpge(self.low - margin).all() && feet.cmplt(self.high + margin).all()
    }

    /// How far a ray goes before it meets this, if it does.
    pub(crate) fn distance_along(self, from: Vec3, direction: Vec3) -> Option<f32> {
        let [to_low, to_high] = [self.low, self.high].map(|corner| (corner - from) / direction);
        let enters = to_low.min(to_high).max_element().max(0.0);
        (enters <= to_low.max(to_high).min_element()).then_some(enters)
    }
}

/// Where a body ends up that tries to make a move. It slides along walls, and can leave one that it is in.
pub(crate) fn slide(mut feet: Vec3, movement: Vec3, radius: f32, blocks: &[Block]) -> Vec3 {
    for axis in Vec3::AXES {
        let next = within_the_field(feet + movement * axis);
        if !blocks.iter().any(|block| block.touches(next, radius) && !block.touches(feet, radius)) {
            feet = next;
        }
    }
    feet
}

pub(crate) fn within_the_field(at: Vec3) -> Vec3 {
    at.clamp(Vec3::new(-EDGE, 0.0, -EDGE), Vec3::splat(EDGE))
}

/// A direction along x and z, in space.
pub(crate) fn flat(along: Vec2) -> Vec3 {
    Vec3::new(along.x, 0.0, along.y)
}

/// A point on the ground, at most `reach` from the middle along each axis.
pub(crate) fn somewhere(random: &mut Random, reach: f32) -> Vec3 {
    Vec3::new(random.between(-reach..reach), 0.0, random.between(-reach..reach))
}
