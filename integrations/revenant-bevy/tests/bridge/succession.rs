//! A rig whose clients find the match again, and a published game that outlives its server.

use std::convert::Infallible;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use revenant::{Game, Rejoin, Save, Settings, StandbyKey, StandbySettings, StandbyStatus};
use revenant_bevy::*;
use revenant_sim::{Conditions, Network};

use crate::rig::*;

const FIRST: &str = "the first server";
const SECOND: &str = "the second server";

pub(crate) fn key() -> StandbyKey {
    StandbyKey::new(&[7; 16]).unwrap()
}

pub(crate) struct Succession<G: Game> {
    pub(crate) rig: Rig<G>,
    standby: Option<App>,
    /// What the standby listens on.
    second_network: Network,
    list: fn(&mut App),
    game: fn(&World) -> G,
}

impl<G: Game<Input: Clone>> Succession<G> {
    pub(crate) fn new(list: fn(&mut App), game: fn(&World) -> G) -> Self {
        let rig = Rig::new(list, game, Settings::default(), 1);
        Self { rig, standby: None, second_network: Network::new(2), list, game }
    }

    pub(crate) fn join(&mut self, conditions: Conditions) {
        let client = self.rig.add_app(self.list);
        let [first, second] = [self.rig.network.clone(), self.second_network.clone()];
        let dial = move |address: &str| {
            let network = if address == FIRST { &first } else { &second };
            Ok::<_, Infallible>(network.connect(conditions))
        };
        let settings = self.rig.owner_settings.clone();
        let world = self.rig.world(client);
        let transport = Rejoin::new(FIRST, dial).unwrap();
        let resource = Client::rejoining(world, (self.game)(world), settings, transport);
        world.insert_resource(resource.unwrap());
        self.rig.run_until(|rig| rig.state(client) == ConnectionState::Playing);
    }

    /// Adds a standby, and runs until it is ready.
    pub(crate) fn add_standby(&mut self) {
        self.rig.host().accept_standby(key()).unwrap();
        let mut app = app(PublishPlugin::<G>::default(), self.list);
        keep::<PlayerInput<G::Input>>(&mut app);
        let standby = StandbyServer::new(
            app.world(),
            (self.game)(app.world()),
            Settings::default(),
            StandbySettings::new(key(), SECOND),
            self.rig.network.connect(Conditions::default()),
            self.second_network.listener(),
        );
        app.insert_resource(standby.unwrap());
        self.standby = Some(app);
        self.run(30);
        let status = self.standby().resource::<StandbyServer<G>>().standby().status();
        assert_eq!(status, StandbyStatus::Ready);
    }

    pub(crate) fn standby(&mut self) -> &mut World {
        self.standby.as_mut().unwrap().world_mut()
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.rig.run(1);
            self.second_network.advance_to(self.rig.network.now());
            self.standby.iter_mut().for_each(App::update);
        }
    }

    /// Stops the server without a word. Returns the rig with the standby as its server.
    pub(crate) fn kill_server(mut self) -> Rig<G> {
        self.rig.server = App::new();
        self.run(40);
        assert!(self.standby().contains_resource::<Server<G>>());
        assert!(!self.standby().contains_resource::<StandbyServer<G>>());
        self.rig.server = self.standby.unwrap();
        self.rig.network = self.second_network;
        self.rig
    }

    /// Stops the server without a word. Once the clients' links have timed out, a new app resumes a save at its address.
    pub(crate) fn restart_from(self, save: &Save) -> Rig<G> {
        let mut rig = self.rig;
        rig.server = App::new();
        rig.run(700);
        assert_eq!(rig.state(0), ConnectionState::Connecting);
        assert_eq!(take::<Disconnected>(rig.world(0)), []);

        rig.server = app(PublishPlugin::<G>::default(), self.list);
        let listener = rig.network.listener();
        let world = rig.truth();
        let server = Server::resume(world, (self.game)(world), Settings::default(), save, listener);
        world.insert_resource(server.unwrap());
        rig.run_until(|rig| rig.state(0) == ConnectionState::Playing);
        rig
    }
}

/// A client that sees a hunter, whose parent is its prey. Returns their ids.
fn hunt() -> (Succession<Yard>, [NetId; 2]) {
    let mut servers = Succession::new(list, Yard::new);
    servers.join(slow());
    let rig = &mut servers.rig;
    let prey = rig.spawn((Health(5), Position(0.1)));
    let hunter = rig.spawn((Label("hunter".to_owned()), Target(prey.into()), ChildOf(prey)));
    rig.settle();
    let ids = [prey, hunter].map(|entity| rig.host().entities().id(entity).unwrap());
    (servers, ids)
}

/// Checks that the new server has both under their ids, and that its changes reach the client's old entities.
fn goes_on(mut rig: Rig, ids: [NetId; 2], twins: Vec<Entity>) {
    rig.settle();
    let [prey, hunter] = ids.map(|id| rig.host().entities().entity(id).unwrap());
    assert_eq!(rig.host().entities().iter().len(), 2);
    assert_eq!(rig.truth().get(prey), Some(&Position(0.1)));
    assert_eq!(rig.truth().get(hunter), Some(&Target(prey.into())));
    assert_eq!(rig.truth().get(hunter), Some(&ChildOf(prey)));

    rig.truth().entity_mut(prey).insert(Health(4));
    rig.settle();
    assert_eq!(rig.seen(0, prey), Some(&Health(4)));
    assert_eq!(rig.remote(0), twins);

    rig.truth().despawn(hunter);
    rig.settle();
    assert_eq!(rig.remote(0).len(), 1);
}

#[test]
fn a_published_world_comes_back_from_a_save() {
    let (mut servers, ids) = hunt();
    let save = servers.rig.host().save().unwrap();
    let twins = servers.rig.remote(0);

    goes_on(servers.restart_from(&save), ids, twins);
}

#[test]
fn a_published_world_comes_to_its_standby_at_the_takeover_and_input_goes_there() {
    let (mut servers, ids) = hunt();
    servers.add_standby();
    servers.standby().spawn((Replicate, Health(99)));
    let twins = servers.rig.remote(0);

    let mut rig = servers.kill_server();

    rig.settle();
    assert!(!take::<PlayerInput<Controls>>(rig.truth()).is_empty());
    goes_on(rig, ids, twins);
}

#[test]
fn a_rejoining_client_that_is_sent_away_is_disconnected() {
    let (Succession { mut rig, .. }, _) = hunt();
    let player = rig.id(0);

    rig.host().authority_mut().kick(player, "go away").unwrap();
    rig.settle();

    assert_eq!(rig.state(0), ConnectionState::Disconnected);
    assert_eq!(take::<Disconnected>(rig.world(0)).len(), 1);
}
