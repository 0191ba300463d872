//! A server's and a client's flecs world, with the match between them.

use std::{collections::BTreeMap, time::Duration};

use flecs_ecs::prelude::*;
use revenant::{Button, Entity as Id, Net, RuntimeType, Settings, schema::Shape};
use revenant_flecs::{Error, FlecsGame, Mirror, Networked, Publisher, Replicate, from_flecs};
use revenant_sim::{Conditions, Match, Player};

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.25, lerp)] pub(crate) f32);

#[derive(Component, revenant::Component, Clone, Debug, PartialEq)]
pub(crate) struct Label(#[net(max = 16)] pub(crate) String);

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target(pub(crate) Id);

#[derive(Component, revenant::Component, Clone, Copy, Debug, Default)]
pub(crate) struct Shielded;

/// Never replicated.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spark(pub(crate) u64);

#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Controls {
    pub(crate) turn: i8,
    pub(crate) fire: Button,
}

pub(crate) fn label(text: impl ToString) -> Label {
    Label(text.to_string())
}

pub(crate) fn new_world() -> World {
    let world = World::new();
    world.component::<Position>().replicate();
    world.component::<Label>().replicate();
    world.component::<Target>().replicate();
    world.component::<Shielded>().replicate_tag();
    world.component::<Spark>();
    world
}

pub(crate) fn lossy() -> Conditions {
    let ms = Duration::from_millis;
    Conditions::default().rtt(ms(80)).jitter(ms(20)).loss(0.2).duplication(0.05)
}

/// All that is replicated of one entity.
#[derive(Debug, PartialEq)]
pub(crate) struct Row {
    position: Option<Position>,
    label: Option<Label>,
    target: Option<Target>,
    is_shielded: bool,
    parent: Option<Id>,
}

/// The enabled, networked entities, read from flecs alone.
pub(crate) fn rows(world: &World) -> BTreeMap<Id, Row> {
    let mut rows = BTreeMap::new();
    world.query::<()>().with(Networked::id()).build().each_entity(|entity, ()| {
        let row = Row {
            position: entity.try_cloned::<&Position>(),
            label: entity.try_cloned::<&Label>(),
            target: entity.try_cloned::<&Target>(),
            is_shielded: entity.has(Shielded::id()),
            parent: entity.parent().map(from_flecs),
        };
        rows.insert(from_flecs(entity), row);
    });
    rows
}

pub(crate) struct Pair {
    pub(crate) publisher: Publisher,
    pub(crate) mirror: Mirror,
    pub(crate) game: Match<FlecsGame<Controls>>,
    pub(crate) player: Player,
    pub(crate) server: World,
    pub(crate) client: World,
}

impl Pair {
    pub(crate) fn new(seed: u64) -> Self {
        Self::of(new_world(), new_world(), FlecsGame::settings(), seed)
    }

    /// Both worlds are also given what `register` adds.
    pub(crate) fn with(register: impl Fn(&World), seed: u64) -> Self {
        let [server, client] = [new_world(), new_world()];
        // So that no local entity has the same id in both.
        (0..7).for_each(|_| _ = client.entity());
        register(&server);
        register(&client);
        Self::of(server, client, FlecsGame::settings(), seed)
    }

    pub(crate) fn of(server: World, client: World, settings: Settings, seed: u64) -> Self {
        let mut game = Match::new(FlecsGame::new(&server).unwrap(), settings, seed);
        let publisher = Publisher::new(&server, game.authority_mut()).unwrap();
        let player = game.join(lossy());
        let mirror = Mirror::new(&client, game.owner_mut(player)).unwrap();
        Self { publisher, mirror, game, player, server, client }
    }

    pub(crate) fn spawn(&mut self) -> EntityView<'_> {
        self.publisher.spawn(self.game.authority_mut()).unwrap()
    }

    pub(crate) fn on_server(&self, entity: Entity) -> EntityView<'_> {
        self.server.entity_from_id(entity)
    }

    #[track_caller]
    pub(crate) fn on_client(&self, entity: Entity) -> EntityView<'_> {
        assert!(self.client.is_alive(entity), "{} is not on the client", from_flecs(entity));
        self.client.entity_from_id(entity)
    }

    /// Runs ticks, and returns the bridges' errors.
    pub(crate) fn run(&mut self, ticks: u32) -> Vec<Error> {
        let mut errors = Vec::new();
        for _ in 0..ticks {
            errors.extend(self.publisher.publish(self.game.authority_mut()).err());
            self.game.tick();
            errors.extend(self.mirror.apply(self.game.owner(self.player)).err());
        }
        errors
    }

    /// Runs until what was sent has arrived and what has died is released.
    pub(crate) fn settle(&mut self) -> Vec<Error> {
        self.run(240)
    }

    #[track_caller]
    pub(crate) fn assert_comes_to_agree(&mut self) {
        assert_eq!(self.settle(), []);
        assert_eq!(rows(&self.client), rows(&self.server));
    }
}

/// Sets a value in the Authority's world, as a server that does not run flecs might.
pub(crate) fn send_packed(pair: &mut Pair, shape: Shape, entity: Entity, packed: &[u8]) {
    let described = RuntimeType::new(shape).unwrap();
    let mut column = pair.game.authority_mut().world_mut().packed_mut(&described).unwrap();
    column.insert(from_flecs(entity), packed).unwrap();
}

pub(crate) fn packed_text(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}
