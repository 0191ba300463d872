//! Random calls leave a world, through any rewind and commit, equal to a plain model.

mod checks;
mod plain;

use std::collections::BTreeSet;

use plain::{Plain, Thing};
use revenant::{
    Component, Construct, Entity, Frame, MadeAlive, RangeError, RangeId, With, World, WorldError,
};
use revenant_sim::Rng;

use crate::sandbox::{self, Burning, Health, Label, Score};

/// The default range, one across a boundary between groups of pages, a tiny one, and an unbounded one.
const RANGES: [(u32, u32); 4] =
    [(1024, 8099), (8100, 8249), (70_000, 70_003), (1 << 31, 1 << 31 | 1 << 30)];

/// Names the entity that it was attached to.
#[derive(Component)]
#[net(local)]
struct Badge(Entity);

/// The indexes whose `Health` was written, and those whose `Health` may count as written because
/// the index changed hands.
#[derive(Default)]
struct Writes {
    certain: BTreeSet<u32>,
    possible: BTreeSet<u32>,
}

struct Trial {
    rng: Rng,
    world: World,
    plain: Plain,
    ranges: [RangeId; 4],
    active: usize,
    /// Each checkpoint that can be rewound to, with the writes from it to the next.
    history: Vec<(Frame, Plain, Writes)>,
    unflushed: Writes,
    /// Ids that have been alive at some time.
    known: Vec<Entity>,
    scores: Vec<Construct<Score>>,
    rewinds: u32,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut world = sandbox::world();
        world.component::<Badge>();
        let [_, wide, tiny, unbounded] = RANGES;
        let ranges = [
            RangeId::DEFAULT,
            world.new_range(wide.0..=wide.1).unwrap(),
            world.new_range(tiny.0..=tiny.1).unwrap(),
            world.new_range(unbounded.0..).unwrap(),
        ];
        Self {
            rng: Rng::new(seed),
            world,
            plain: Plain::default(),
            ranges,
            active: 0,
            history: Vec::new(),
            unflushed: Writes::default(),
            known: vec![Entity::NONE],
            scores: Vec::new(),
            rewinds: 0,
        }
    }

    fn note(&mut self, entity: Entity, certain: bool) {
        let newest = self.history.last_mut().map(|(.., writes)| writes);
        for writes in newest.into_iter().chain([&mut self.unflushed]) {
            writes.possible.insert(entity.index());
            writes.certain.extend(certain.then_some(entity.index()));
        }
    }

    /// Mostly a living entity, and sometimes one that may be long dead.
    fn pick(&mut self) -> Entity {
        let living = self.plain.things.keys().nth(self.rng.index(self.plain.things.len()));
        let living = living.copied().filter(|_| self.rng.chance(0.85));
        living.unwrap_or_else(|| self.known[self.rng.index(self.known.len())])
    }

    fn act(&mut self) {
        match self.rng.below(40) {
            0 if self.plain.things.len() < 120 => (0..40).for_each(|_| self.spawn()),
            1 => (0..self.rng.below(50)).for_each(|_| self.despawn()),
            0..=5 => self.spawn(),
            6..=9 => self.despawn(),
            10..=14 => self.write_one(),
            15..=18 => self.write_many(),
            19 => self.write_batch(),
            20..=21 => self.make_alive(),
            22 => self.set_version(),
            23..=24 => self.set_parent(),
            25 => self.switch_range(),
            26 => self.write_resource(),
            27 => self.write_construct(),
            28..=32 => self.checkpoint(),
            33..=34 => self.rewind(),
            35..=37 => self.commit(),
            _ => self.check_flush(),
        }
    }

    fn spawn(&mut self) {
        let health = self.rng.chance(0.8).then(|| self.rng.next_u64() as u16);
        let spawned = match health {
            Some(health) => self.world.spawn(Health(health)),
            None => self.world.spawn(()),
        };
        let (first, last) = RANGES[self.active];
        let expected = self.plain.next_id((first, last));
        assert_eq!(spawned, expected.ok_or(RangeError::Full(first..=last).into()));
        if let Some(entity) = expected {
            self.plain.add(entity, Thing { health, ..Thing::default() });
            self.known.push(entity);
            self.note(entity, health.is_some());
        }
    }

    fn despawn(&mut self) {
        let entity = self.pick();
        assert_eq!(self.world.despawn(entity), self.plain.despawn(entity));
    }

    fn make_alive(&mut self) {
        let entity = match self.rng.chance(0.5) {
            true => self.known[self.known.len() - 1 - self.rng.index(self.known.len().min(50))],
            false => {
                let (first, last) = RANGES[self.rng.index(4)];
                let version = [0, 1, u16::MAX - 1, u16::MAX][self.rng.index(4)];
                Entity::new(last.min(first + self.rng.below(100) as u32), version)
            }
        };
        let made = self.world.make_alive(entity);
        match self.plain.at(entity.index()) {
            _ if entity.is_none() => assert!(matches!(made, Err(WorldError::Reserved { .. }))),
            Some(alive) if alive == entity => assert_eq!(made, Ok(MadeAlive::AlreadyAlive)),
            Some(alive) => {
                assert_eq!(made, Err(WorldError::VersionClash { wanted: entity, alive }))
            }
            None => {
                assert_eq!(made, Ok(MadeAlive::Created));
                self.plain.add(entity, Thing::default());
                self.known.push(entity);
                self.note(entity, false);
            }
        }
    }

    fn set_version(&mut self) {
        let old = self.pick();
        if let Some(thing) = self.plain.things.remove(&old) {
            let new = Entity::new(old.index(), self.rng.below(4) as u16);
            self.world.remove::<Badge>(old);
            self.world.set_version(new).unwrap();
            self.plain.add(new, thing);
            self.known.push(new);
        }
    }

    fn set_parent(&mut self) {
        let (child, parent) = (self.pick(), self.pick());
        let alive = |entity| self.plain.things.contains_key(&entity);
        let expected = if !alive(parent) {
            Err(WorldError::NoSuchEntity(parent))
        } else if self.plain.descends_from(parent, child) {
            Err(WorldError::Cycle(child, parent))
        } else if !alive(child) {
            Err(WorldError::NoSuchEntity(child))
        } else {
            self.plain.things.get_mut(&child).unwrap().parent = Some(parent);
            Ok(())
        };
        assert_eq!(self.world.set_parent(child, parent), expected);
    }

    fn switch_range(&mut self) {
        let next = self.rng.index(4);
        assert_eq!(self.world.set_range(self.ranges[next]), Ok(self.ranges[self.active]));
        self.active = next;
    }

    fn write_one(&mut self) {
        let (entity, number) = (self.pick(), self.rng.next_u64() as u16);
        let world = &mut self.world;
        let Some(thing) = self.plain.things.get_mut(&entity) else {
            assert_eq!(world.insert(entity, Health(0)), Err(WorldError::NoSuchEntity(entity)));
            assert_eq!(world.remove::<Health>(entity), None);
            return assert!(world.query_one::<&mut Health>(entity).is_none());
        };
        let (had, choice) = (thing.health.is_some(), self.rng.below(8));
        match choice {
            0 => {
                world.insert(entity, Health(number)).unwrap();
                thing.health = Some(number);
            }
            1 => assert_eq!(world.remove(entity), thing.health.take().map(Health)),
            2 => {
                world.get_mut::<Health>(entity).into_iter().for_each(|health| health.0 = number);
                thing.health = thing.health.and(Some(number));
            }
            3 => {
                let health = world.query_one::<&mut Health>(entity);
                health.into_iter().for_each(|mut health| health.0 = number);
                thing.health = thing.health.and(Some(number));
            }
            4 => {
                world.insert(entity, Label(number.to_string())).unwrap();
                thing.label = Some(number.to_string());
            }
            5 => assert_eq!(world.remove(entity), thing.label.take().map(Label)),
            6 => {
                thing.burning = number % 3 > 0;
                world.toggle::<Burning>(entity, thing.burning).unwrap();
            }
            _ => world.insert(entity, Badge(entity)).unwrap(),
        }
        if choice == 0 || (had && choice <= 3) {
            self.note(entity, true);
        }
    }

    /// Writes most of each page, which makes history save pages whole.
    fn write_many(&mut self) {
        let skipped = [2, 5, u32::MAX][self.rng.index(3)];
        let chosen = |entity: Entity| !entity.index().is_multiple_of(skipped);
        let query = self.world.query::<(&mut Health, Option<(&mut Label, With<Burning>)>)>();
        for (_, (mut health, label)) in query.filter(|(entity, _)| chosen(*entity)) {
            health.0 = health.0.wrapping_add(1);
            label.into_iter().for_each(|(mut label, ())| label.0 = health.0.to_string());
        }
        let mut written = Vec::new();
        for (&entity, thing) in self.plain.things.iter_mut().filter(|(e, _)| chosen(**e)) {
            if let Some(health) = &mut thing.health {
                *health = health.wrapping_add(1);
                thing
                    .label
                    .iter_mut()
                    .filter(|_| thing.burning)
                    .for_each(|l| *l = health.to_string());
                written.push(entity);
            }
        }
        written.into_iter().for_each(|entity| self.note(entity, true));
    }

    /// A batch stops at the first entity that is dead.
    fn write_batch(&mut self) {
        let mut batch: Vec<Entity> = self.plain.things.keys().copied().collect();
        batch.retain(|_| self.rng.chance(0.7));
        let (stray, number) = (self.pick(), self.rng.next_u64() as u16);
        batch.insert(self.rng.index(batch.len()), stray);
        let result = self.world.insert_batch(batch.iter().map(|&entity| (entity, Health(number))));
        let expected = batch.into_iter().try_for_each(|entity| {
            let thing = self.plain.things.get_mut(&entity);
            thing.ok_or(WorldError::NoSuchEntity(entity))?.health = Some(number);
            self.note(entity, true);
            Ok(())
        });
        assert_eq!(result, expected);
    }

    fn write_resource(&mut self) {
        let (world, plain, number) =
            (&mut self.world, &mut self.plain.resource, self.rng.next_u64());
        match self.rng.below(4) {
            0 => assert_eq!(world.insert_resource(number), plain.replace(number)),
            1 => assert_eq!(world.remove_resource(), plain.take()),
            2 => assert_eq!(
                world.resource_mut().map(|held| std::mem::replace(held, number)),
                plain.as_mut().map(|held| std::mem::replace(held, number))
            ),
            _ => assert_eq!(
                world.with_resource(|_, held| std::mem::replace(held, number)),
                plain.as_mut().map(|held| std::mem::replace(held, number))
            ),
        }
    }

    fn write_construct(&mut self) {
        let (number, plain) = (self.rng.next_u64() as u32, &mut self.plain.scores);
        match (self.rng.below(3), self.scores.get(self.rng.index(self.scores.len())).copied()) {
            (0, Some(score)) => {
                assert_eq!(self.world.destroy(score), plain.remove(&score.id()).is_some());
            }
            (1, Some(score)) => {
                self.world.resolve_mut(score).into_iter().for_each(|score| score.0 = number);
                plain.entry(score.id()).and_modify(|score| *score = number);
            }
            _ => {
                let score = self.world.create(Score(number)).unwrap();
                assert_eq!(plain.insert(score.id(), number), None);
                self.scores.push(score);
            }
        }
    }

    fn checkpoint(&mut self) {
        let frame = self.world.checkpoint().unwrap();
        self.plain.frame += 1;
        assert_eq!(frame.number(), self.plain.frame);
        self.history.push((frame, self.plain.clone(), Writes::default()));
    }

    fn rewind(&mut self) {
        let position = self.rng.index(self.history.len());
        let Some((frame, plain, _)) = self.history.get(position) else { return };
        let (frame, plain) = (*frame, plain.clone());
        self.world.rewind(frame).unwrap();
        for (.., mut undone) in self.history.drain(position..) {
            self.unflushed.certain.append(&mut undone.certain);
            self.unflushed.possible.append(&mut undone.possible);
        }
        self.history.push((frame, plain.clone(), Writes::default()));
        assert_eq!(self.world.rewind(frame + 1), Err(WorldError::NotInHistory(frame + 1)));
        (self.plain, self.rewinds) = (plain, self.rewinds + 1);
    }

    fn commit(&mut self) {
        let position = self.rng.index(self.history.len());
        let Some(&(frame, ..)) = self.history.get(position) else { return };
        self.world.commit(frame).unwrap();
        self.history.drain(..position);
        assert_eq!(self.world.rewind(frame - 1), Err(WorldError::NotInHistory(frame - 1)));
    }
}

#[test]
fn a_world_equals_a_plain_model_through_rewinds_and_commits() {
    let seeds = std::env::var("REVENANT_SEEDS").map_or(60, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut trial = Trial::new(seed);
        for _ in 0..800 {
            trial.act();
            trial.check_contents();
        }
        assert!(trial.rewinds > 10);
    }
}
