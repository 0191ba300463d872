//! A game whose rules are flecs systems, and a match of it in virtual time.

use std::{collections::BTreeMap, time::Duration};

use flecs_ecs::prelude::*;
use revenant::{
    Authority, Button, Entity as Id, Net, Owner, OwnerNotice, OwnerSettings, Settings, Status,
};
use revenant_flecs::{
    ControlledBy, FlecsGame, FlecsStep, Frequent, Lerp, Networked, Precision, Predictor, Replicate,
    Replicated, Rules, Simulated, Simulator, from_flecs,
};
use revenant_sim::{Conditions, Endpoint, Network};

use crate::harness::Spark;

#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stick {
    pub(crate) thrust: i8,
    pub(crate) fire: Button,
    pub(crate) defuse: Button,
    pub(crate) scuttle: Button,
}

pub(crate) const PRESS: Button = Button::new(false, true);

/// A command.
#[derive(Net, Clone, Copy)]
pub(crate) struct Warp(pub(crate) f32);

/// An event.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fired(pub(crate) Id);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[flecs(meta)]
pub(crate) struct Place {
    pub(crate) x: f32,
}

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Speed(pub(crate) f32);

/// The frames until it is despawned.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[flecs(meta)]
pub(crate) struct Fuse {
    pub(crate) frames: u32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[flecs(meta)]
pub(crate) struct LastShot {
    pub(crate) shot: Entity,
}

/// On a ship, for each of its shots that still flies.
#[derive(Component)]
pub(crate) struct Tracks;

/// A singleton that counts the server's frames.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[flecs(meta)]
pub(crate) struct Clock {
    pub(crate) frames: u64,
}

#[derive(Component)]
pub(crate) struct Shared;

#[derive(Component)]
pub(crate) struct ServerOnly;

/// How late an input may be.
const WINDOW: Duration = Duration::from_millis(300);

pub(crate) const SHOT_FRAMES: u32 = 40;

fn register(world: &World) {
    let place = world.component::<Place>().add(Replicated::id()).add(Frequent::id());
    EntityView::set(place, Precision(0.01)).add(Lerp::id());
    world.component::<Speed>().replicate();
    world.component::<Fuse>().add(Replicated::id());
    world.component::<LastShot>().add(Replicated::id());
    world.component::<Tracks>().add(flecs::Relationship::ID).add(Replicated::id());
    world.component::<Clock>().add(flecs::Singleton::ID).add(Replicated::id());
    world.entity_from_id(flecs::Name::ID).add(Replicated::id());
    world.component::<Spark>();
    world.component::<ControlledBy>();
}

fn add_systems(world: &World) {
    let mut steer = world.system::<(&mut Place, &mut Speed, &ControlledBy)>();
    steer.with(Simulated::id()).kind(Shared::id()).each_entity(|ship, (place, speed, pilot)| {
        let step = FlecsStep::<Stick>::of(ship);
        let stick = step.input(pilot);
        speed.0 = speed.0 * 0.9 + f32::from(stick.thrust);
        for (_, Warp(x)) in step.commands().into_iter().filter(|(owner, _)| *owner == pilot.0) {
            place.x = x;
        }
        if stick.fire.pressed() {
            let speed = Speed(step.random(ship).between(50.0..51.0));
            let shot =
                step.spawn_for(pilot).set(*place).set(speed).set(Fuse { frames: SHOT_FRAMES });
            shot.set(Spark(step.frame().number()));
            step.spawn_for(pilot).child_of(shot).set_name("Trail");
            ship.set(LastShot { shot: shot.id() }).add((Tracks::id(), shot));
            step.emit(ship, Fired(from_flecs(shot)));
        }
        if stick.defuse.pressed() {
            ship.remove(Fuse::id());
        }
        if stick.scuttle.pressed() {
            ship.destruct();
        }
    });
    // This one runs over Echoes too.
    world.system::<(&mut Place, &Speed)>().kind(Shared::id()).each_iter(
        |table, _, (place, speed)| {
            place.x += speed.0 * table.delta_time();
        },
    );
    world.system::<&mut Fuse>().kind(Shared::id()).each_entity(|entity, fuse| {
        fuse.frames = fuse.frames.saturating_sub(1);
        if fuse.frames == 0 {
            FlecsStep::<Stick>::of(entity).despawn(entity);
        }
    });
    world.system::<()>().kind(ServerOnly::id()).run(|table| {
        let step = FlecsStep::<Stick>::of(table.world());
        for owner in step.joined() {
            let ship = step.spawn().set(Place::default()).set(Speed(0.0)).set(ControlledBy(owner));
            ship.set_name(&format!("Ship{}", owner.seat()));
        }
    });
    world.system::<&mut Clock>().kind(ServerOnly::id()).each(|clock| clock.frames += 1);
}

fn new_world(more: fn(&World)) -> (World, FlecsGame<Stick>, Rules<Stick>) {
    let world = World::new();
    register(&world);
    add_systems(&world);
    more(&world);
    let pipeline =
        |tag: Entity| world.pipeline().with(flecs::system::System::ID).with(tag).build().id();
    let rules = Rules::new(pipeline(world.component_id::<Shared>()))
        .authority_pipeline(pipeline(world.component_id::<ServerOnly>()))
        .command::<Warp>();
    let game = FlecsGame::new(&world).unwrap().with(|net| {
        net.command::<Warp>()?;
        net.event::<Fired>()
    });
    (world, game, rules)
}

pub(crate) struct Client {
    pub(crate) predictor: Predictor<Stick>,
    pub(crate) owner: Owner<FlecsGame<Stick>>,
    pub(crate) stick: Stick,
    pub(crate) corrections: Vec<String>,
    pub(crate) shots_heard: Vec<Id>,
    pub(crate) link: Endpoint,
    pub(crate) world: World,
}

pub(crate) struct Duel {
    pub(crate) simulator: Simulator<Stick>,
    pub(crate) authority: Authority<FlecsGame<Stick>>,
    pub(crate) clients: Vec<Client>,
    pub(crate) network: Network,
    listener: Endpoint,
    more: fn(&World),
    pub(crate) server: World,
}

pub(crate) fn rtt(milliseconds: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(milliseconds))
}

impl Duel {
    pub(crate) fn new(seed: u64) -> Self {
        Self::with(|_| {}, seed)
    }

    /// Each world is also given what `more` adds.
    pub(crate) fn with(more: fn(&World), seed: u64) -> Self {
        let (server, game, rules) = new_world(more);
        server.set(Clock::default());
        let mut authority = Authority::new(game, Settings::default().window(WINDOW)).unwrap();
        let simulator = Simulator::new(&server, &mut authority, rules).unwrap();
        let network = Network::new(seed);
        let listener = network.listener();
        Self { simulator, authority, clients: Vec::new(), network, listener, more, server }
    }

    /// Adds a player, runs until its clocks have settled, and returns its ship.
    pub(crate) fn join(&mut self, conditions: Conditions) -> Entity {
        let (world, game, rules) = new_world(self.more);
        let mut owner = Owner::new(game, OwnerSettings::default()).unwrap();
        self.clients.push(Client {
            predictor: Predictor::new(&world, &mut owner, rules).unwrap(),
            owner,
            stick: Stick::default(),
            corrections: Vec::new(),
            shots_heard: Vec::new(),
            link: self.network.connect(conditions),
            world,
        });
        self.run(90);
        let client = self.clients.last().unwrap();
        assert_eq!(client.owner.status(), Status::Playing);
        client.world.lookup(&format!("Ship{}", client.owner.id().unwrap().seat())).id()
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            let now = self.network.now() + Duration::from_secs(1) / 60;
            self.network.advance_to(now);
            self.simulator.update(&mut self.authority, now, &mut self.listener).unwrap();
            for client in &mut self.clients {
                let Client { predictor, owner, link, stick, .. } = client;
                predictor.update(owner, now, link, *stick).unwrap();
                stick.release();
                for notice in owner.notices() {
                    if let OwnerNotice::Corrected(correction) = notice {
                        client.corrections.push(format!("{correction:?}"));
                    }
                }
                let heard = owner.events::<Fired>().filter(|report| report.first);
                client.shots_heard.extend(heard.map(|report| report.event.0));
            }
        }
    }

    #[track_caller]
    pub(crate) fn on_server(&self, entity: Entity) -> EntityView<'_> {
        assert!(self.server.is_alive(entity), "{} is not on the server", from_flecs(entity));
        self.server.entity_from_id(entity)
    }

    #[track_caller]
    pub(crate) fn on_client(&self, client: usize, entity: Entity) -> EntityView<'_> {
        let world = &self.clients[client].world;
        assert!(world.is_alive(entity), "{} is not on client {client}", from_flecs(entity));
        world.entity_from_id(entity)
    }

    /// Lets go of the sticks, and runs until all is at rest and the dead are released.
    #[track_caller]
    pub(crate) fn assert_comes_to_agree(&mut self) {
        self.clients.iter_mut().for_each(|client| client.stick = Stick::default());
        self.run(150);
        let expected = census(&self.server);
        for client in &self.clients {
            let found = census(&client.world);
            assert!(found.keys().eq(expected.keys()), "{found:?} is not {expected:?}");
            for ((x, rest), (expected_x, expected_rest)) in found.values().zip(expected.values()) {
                assert!((x - expected_x).abs() < 0.02, "{x} is not {expected_x}");
                assert_eq!(rest, expected_rest);
            }
        }
    }
}

/// Each networked entity, disabled or not, with its place and all else that is replicated of it.
pub(crate) fn census(world: &World) -> BTreeMap<Id, (f32, String)> {
    let mut census = BTreeMap::new();
    let mut query = world.query::<()>();
    query.with(Networked::id()).query_flags(QueryFlags::MatchDisabled).build().each_entity(
        |entity, ()| {
            let rest = (
                entity.get_name(),
                entity.has(flecs::Disabled::ID),
                entity.try_cloned::<&Fuse>(),
                entity.try_cloned::<&ControlledBy>(),
                entity.target(Tracks::id(), 0).map(from_flecs),
            );
            let x = entity.try_cloned::<&Place>().unwrap_or_default().x;
            census.insert(from_flecs(entity), (x, format!("{rest:?}")));
        },
    );
    census
}
