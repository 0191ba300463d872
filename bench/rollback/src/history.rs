//! A Revenant world with history on. It saves a value on its first write, so `save` does little.

use revenant::{Component, Entity, Frame, World};
use workload::rollback::{ENTITIES, Row, Value, WINDOW, row};

use crate::Store;

#[derive(Component, Clone, Copy)]
struct Column<const N: usize>(Value);

pub struct History {
    world: World,
    handles: Vec<Entity>,
}

fn spawn(world: &mut World, [a, b, c]: Row) -> Entity {
    world.spawn((Column::<0>(a), Column::<1>(b), Column::<2>(c))).unwrap()
}

impl Store for History {
    fn new() -> Self {
        let mut world = World::new();
        world.component::<Column<0>>();
        world.component::<Column<1>>();
        world.component::<Column<2>>();
        let handles = (0..ENTITIES).map(|slot| spawn(&mut world, row(slot, 0))).collect();
        Self { world, handles }
    }

    fn write(&mut self, slot: u32, [a, b, c]: Row) {
        let entity = self.handles[slot as usize];
        self.world.get_mut::<Column<0>>(entity).unwrap().0 = a;
        self.world.get_mut::<Column<1>>(entity).unwrap().0 = b;
        self.world.get_mut::<Column<2>>(entity).unwrap().0 = c;
    }

    fn replace(&mut self, slot: u32, row: Row) {
        assert!(self.world.despawn(self.handles[slot as usize]));
        self.handles[slot as usize] = spawn(&mut self.world, row);
    }

    fn save(&mut self, frame: u32) {
        let saved = self.world.checkpoint().unwrap();
        assert_eq!(saved.number(), u64::from(frame));
        // After a restore the window is short for a while, and this frame is committed already.
        self.world.commit(saved - (WINDOW as u64 - 1)).ok();
    }

    fn restore(&mut self, frame: u32) {
        self.world.rewind(Frame::new(frame.into())).unwrap();
    }

    fn rows(&mut self) -> Vec<Row> {
        let query = self.world.read::<(&Column<0>, &Column<1>, &Column<2>)>();
        let rows = query.map(|(entity, (a, b, c))| {
            self.handles[a.0[0] as usize] = entity;
            [a.0, b.0, c.0]
        });
        rows.collect()
    }
}
