//! A copy of the view that is kept up through `Redraw`.

use std::collections::BTreeMap;

use revenant::*;
use revenant_sim::Rng;

use crate::{game::*, rig::*};

struct Copy<T> {
    redraw: Redraw<T>,
    values: BTreeMap<Entity, T>,
}

impl<T: Component + PartialEq + std::fmt::Debug> Copy<T> {
    fn new() -> Self {
        Self { redraw: Redraw::default(), values: BTreeMap::new() }
    }

    /// Asserts that the copy is the view, and returns how many entities it took to make it so.
    #[track_caller]
    fn update(&mut self, view: View<'_>) -> usize {
        let due = Vec::from_iter(self.redraw.due(view));
        for &entity in &due {
            match view.get(entity) {
                Some(value) => self.values.insert(entity, value),
                None => self.values.remove(&entity),
            };
        }
        assert_eq!(self.values, BTreeMap::from_iter(view.iter::<T>()));
        due.len()
    }
}

fn disturb(rig: &mut Rig, entities: &mut [Entity], rng: &mut Rng) {
    let pilot = ControlledBy(rig.game.id(rig.player));
    let which = rng.index(entities.len());
    let (entity, other) = (entities[which], entities[rng.index(entities.len())]);
    let number = rng.below(4) as f32;
    let world = rig.world();
    match rng.below(14) {
        0 => world.insert(entity, Speed(0.25)).unwrap(),
        1 | 2 => _ = world.remove::<Speed>(entity),
        3 => world.insert(entity, (Position(number), Gauge(number))).unwrap(),
        4 => _ = (world.remove::<Position>(entity), world.remove::<Gauge>(entity)),
        5 => world.insert(entity, LazyPosition(number)).unwrap(),
        6 => world.insert(entity, MovesEvery(9)).unwrap(),
        7 => world.insert(entity, pilot).unwrap(),
        8 | 9 => _ = world.remove::<ControlledBy>(entity),
        10 => world.insert(entity, AttachedTo(other)).unwrap(),
        11 => _ = world.remove::<AttachedTo>(entity),
        12 => world.jump(entity).unwrap(),
        _ => {
            world.despawn(entity);
            entities[which] = world.spawn(Position(number)).unwrap();
        }
    }
}

#[test]
fn a_copy_is_the_view_in_every_picture_and_costs_nothing_at_rest() {
    for seed in 0..24 {
        let mut rng = Rng::new(seed);
        let settings = Settings::default().send_rate(SEND_RATES[seed as usize % 3]);
        let settings = if seed % 4 == 3 { settings.budget(2500) } else { settings };
        let link = at_100_ms().loss(if seed % 2 == 1 { 0.1 } else { 0.0 });
        let mut rig = Rig::with(settings, link, 60);
        let mut entities = [(); 12].map(|()| rig.spawn(Position(0.0)));
        let noise = [(); 30].map(|()| rig.spawn(Noise(0)));
        let mut copies =
            (Copy::<Position>::new(), Copy::<LazyPosition>::new(), Copy::<Gauge>::new());
        let mut tick = |rig: &mut Rig| {
            rig.game.tick();
            let view = rig.owner().view();
            copies.0.update(view) + copies.1.update(view) + copies.2.update(view)
        };

        for _ in 0..1500 {
            if rng.chance(0.2) {
                disturb(&mut rig, &mut entities, &mut rng);
            }
            tick(&mut rig);
        }
        for entity in entities.into_iter().chain(noise) {
            let world = rig.world();
            _ = (world.remove::<Speed>(entity), world.remove::<ControlledBy>(entity));
            _ = (world.remove::<AttachedTo>(entity), world.remove::<Noise>(entity));
        }
        let last = (0..600).map(|_| tick(&mut rig)).last();

        assert_eq!(last, Some(0), "seed {seed}");
    }
}
