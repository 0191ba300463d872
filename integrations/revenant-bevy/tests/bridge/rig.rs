//! A server app and client apps that tick together, and a published game for them.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_state::prelude::*;
use bevy_time::TimeUpdateStrategy;
use revenant::{Button, Game, Net, OwnerId, OwnerSettings, Settings, transport::LinkId};
use revenant_bevy::*;
use revenant_sim::{Conditions, Network};

pub(crate) const TICK: Duration = Duration::from_nanos(16_666_667);

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.25, lerp)] pub(crate) f32);

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Health(pub(crate) u16);

#[derive(Component, revenant::Component, Clone, Debug, PartialEq)]
#[component(immutable)]
pub(crate) struct Label(#[net(max = 16)] pub(crate) String);

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target(pub(crate) Reference);

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ammo(pub(crate) u8);

/// What a client adds for itself.
#[derive(Component, Debug, PartialEq)]
pub(crate) struct Sprite(pub(crate) u32);

#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Controls {
    pub(crate) fire: Button,
    pub(crate) aim: Option<Reference>,
}

#[derive(Net, Clone, Debug, PartialEq)]
pub(crate) struct Chat(#[net(max = 16)] pub(crate) String, pub(crate) Reference);

pub(crate) type Yard = Published<Controls>;

pub(crate) fn list(app: &mut App) {
    app.replicate::<Position>().replicate::<Health>().replicate::<Label>().replicate::<Target>();
    app.replicate_to_controller::<Ammo>().add_net_message::<Yard, Chat>();
    keep::<FromServer<Chat>>(app);
    keep::<FromClient<Chat>>(app);
}

pub(crate) fn slow() -> Conditions {
    Conditions::default().rtt(Duration::from_millis(100))
}

pub(crate) fn lossy() -> Conditions {
    slow().jitter(Duration::from_millis(30)).loss(0.15).duplication(0.05)
}

#[derive(Resource)]
struct Kept<M: Message>(Vec<M>);

/// Has the app keep every `M` for [`take`].
pub(crate) fn keep<M: Message + Clone>(app: &mut App) {
    let read = |mut new: MessageReader<M>, mut kept: ResMut<Kept<M>>| {
        kept.0.extend(new.read().cloned());
    };
    app.add_message::<M>().insert_resource(Kept::<M>(Vec::new())).add_systems(Last, read);
}

pub(crate) fn take<M: Message>(world: &mut World) -> Vec<M> {
    std::mem::take(&mut world.resource_mut::<Kept<M>>().0)
}

pub(crate) fn app(plugin: impl Plugin, list: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((plugin, list)).insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    keep::<BridgeError>(&mut app);
    app
}

pub(crate) struct Rig<G: Game = Yard> {
    pub(crate) network: Network,
    pub(crate) server: App,
    pub(crate) clients: Vec<App>,
    pub(crate) links: Vec<LinkId>,
    /// Those of the next client.
    pub(crate) owner_settings: OwnerSettings,
    list: fn(&mut App),
    game: fn(&World) -> G,
}

impl Rig {
    /// The published game with one client that is playing.
    pub(crate) fn yard() -> Self {
        let mut rig = Self::new(list, Yard::new, Settings::default(), 1);
        rig.join(slow());
        rig
    }
}

impl<G: Game<Input: Clone>> Rig<G> {
    pub(crate) fn new(
        list: fn(&mut App),
        game: fn(&World) -> G,
        settings: Settings,
        seed: u64,
    ) -> Self {
        Self::with(PublishPlugin::default(), list, game, settings, seed)
    }

    pub(crate) fn with(
        plugin: PublishPlugin<G>,
        list: fn(&mut App),
        game: fn(&World) -> G,
        settings: Settings,
        seed: u64,
    ) -> Self {
        let (network, mut server) = (Network::new(seed), app(plugin, list));
        keep::<ServerNotice>(&mut server);
        keep::<PlayerInput<G::Input>>(&mut server);
        let world = server.world_mut();
        let resource = Server::new(world, game(world), settings, network.listener()).unwrap();
        world.insert_resource(resource);
        Self {
            network,
            server,
            clients: Vec::new(),
            links: Vec::new(),
            owner_settings: OwnerSettings::default(),
            list,
            game,
        }
    }

    /// Adds a client app that has yet to connect.
    pub(crate) fn add(&mut self, list: fn(&mut App), conditions: Conditions) -> usize {
        let client = self.add_app(list);
        self.start_afresh(client, conditions);
        client
    }

    /// Adds a client app that has no `Client`.
    pub(crate) fn add_app(&mut self, list: fn(&mut App)) -> usize {
        let mut app = app(MirrorPlugin::<G>::default(), list);
        keep::<EntityChange>(&mut app);
        keep::<Disconnected>(&mut app);
        keep::<ClientNotice>(&mut app);
        self.clients.push(app);
        self.links.push(LinkId::new(0));
        self.clients.len() - 1
    }

    /// Gives a client app a new `Client`.
    pub(crate) fn start_afresh(&mut self, client: usize, conditions: Conditions) {
        let (world, endpoint) =
            (self.clients[client].world_mut(), self.network.connect(conditions));
        self.links[client] = endpoint.link();
        let resource =
            Client::new(world, (self.game)(world), self.owner_settings.clone(), endpoint);
        world.insert_resource(resource.unwrap());
    }

    pub(crate) fn join(&mut self, conditions: Conditions) -> usize {
        let client = self.add(self.list, conditions);
        self.run_until(|rig| rig.state(client) == ConnectionState::Playing);
        client
    }

    pub(crate) fn reconnect(&mut self, client: usize, conditions: Conditions) {
        let endpoint = self.network.connect(conditions);
        self.links[client] = endpoint.link();
        self.client(client).reconnect(endpoint);
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.network.advance_to(self.network.now() + TICK);
            self.server.update();
            self.clients.iter_mut().for_each(App::update);
        }
    }

    #[track_caller]
    pub(crate) fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..600 {
            if done(self) {
                return;
            }
            self.run(1);
        }
        panic!("it did not happen in ten seconds");
    }

    /// Runs until all that was sent is shown, and checks that nothing has gone wrong.
    #[track_caller]
    pub(crate) fn settle(&mut self) {
        self.run(60);
        for app in self.clients.iter_mut().chain([&mut self.server]) {
            assert_eq!(take::<BridgeError>(app.world_mut()), []);
        }
    }

    pub(crate) fn truth(&mut self) -> &mut World {
        self.server.world_mut()
    }

    pub(crate) fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.truth().spawn((Replicate, bundle)).id()
    }

    pub(crate) fn host(&mut self) -> Mut<'_, Server<G>> {
        self.truth().resource_mut()
    }

    pub(crate) fn world(&mut self, client: usize) -> &mut World {
        self.clients[client].world_mut()
    }

    pub(crate) fn client(&mut self, client: usize) -> Mut<'_, Client<G>> {
        self.world(client).resource_mut()
    }

    pub(crate) fn id(&mut self, client: usize) -> OwnerId {
        self.client(client).id().unwrap()
    }

    pub(crate) fn state(&self, client: usize) -> ConnectionState {
        *self.clients[client].world().resource::<State<ConnectionState>>().get()
    }

    /// The client's entity for one of the server's.
    pub(crate) fn twin(&self, client: usize, entity: Entity) -> Option<Entity> {
        let id = self.server.world().resource::<Server<G>>().entities().id(entity)?;
        self.clients[client].world().resource::<Client<G>>().entities().entity(id)
    }

    /// What the client has of a component of one of the server's entities.
    pub(crate) fn seen<T: Component>(&self, client: usize, entity: Entity) -> Option<&T> {
        self.clients[client].world().get(self.twin(client, entity)?)
    }

    pub(crate) fn remote(&mut self, client: usize) -> Vec<Entity> {
        let world = self.world(client);
        world.query_filtered::<Entity, With<Remote>>().iter(world).collect()
    }
}
