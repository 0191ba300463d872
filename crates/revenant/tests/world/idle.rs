//! Data that does not change takes no work, counted in the times that its own code is run.

use std::cell::Cell;

use revenant::{
    Component, Game, Grid, Net, Replicated, Settings, Step, Viewpoint, World, WorldError,
    schema::{DecodeError, Decoder, Encoder, Hints, Shape, ValueError},
};
use revenant_sim::Match;

use crate::sandbox::{Position, rtt};

thread_local! {
    static TOUCHES: Cell<u64> = const { Cell::new(0) };
}

fn touch<T>(value: T) -> T {
    TOUCHES.set(TOUCHES.get() + 1);
    value
}

/// Counts each copy, encoding and decoding.
struct Counted(u32);

impl Clone for Counted {
    fn clone(&self) -> Self {
        touch(Self(self.0))
    }
}

impl Net for Counted {
    fn shape(hints: Hints) -> Shape {
        u32::shape(hints)
    }

    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        touch(self.0).encode(hints, out)
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        touch(u32::decode(hints, input).map(Self))
    }
}

#[derive(Component, Clone)]
struct Ore(Counted);

#[derive(Clone)]
struct Mine;

impl Game for Mine {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Ore>().add::<Replicated>().map(drop)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

/// The touches, the grid's among them, in a second with no change and in one that moves one rock
/// and changes its ore.
fn touches(rocks: u32) -> [u64; 2] {
    let grid = Grid::new(10.0, |position: &Position| touch(position.0));
    let mut game = Match::new(Mine, Settings::default().grid(grid), 1);
    let world = game.authority_mut().world_mut();
    let mut spawn = |ore| world.spawn((Position::default(), Ore(Counted(ore)))).unwrap();
    let rocks: Vec<_> = (0..rocks).map(&mut spawn).collect();
    let player = game.join(rtt(40));
    let id = game.id(player);
    game.authority_mut().set_viewpoint(id, Viewpoint::Point([0.0; 2])).unwrap();
    game.run(120);
    assert_eq!(game.owner(player).world().entities().count(), rocks.len());

    TOUCHES.set(0);
    game.run(60);
    let idle = TOUCHES.take();
    let mined = (Position([1.0; 2]), Ore(Counted(0)));
    game.authority_mut().world_mut().insert(rocks[1], mined).unwrap();
    game.run(60);
    [idle, TOUCHES.take()]
}

#[test]
fn the_work_on_both_sides_follows_what_changed_and_not_what_there_is() {
    // History may save the whole page of a changed value, so both worlds fill that page.
    let [idle, busy] = touches(100);
    assert!(idle == 0 && busy > 0, "{idle} and {busy}");
    assert_eq!(touches(5000), [idle, busy]);
}
