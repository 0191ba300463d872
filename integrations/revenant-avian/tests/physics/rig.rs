//! A server app, client apps and perhaps a standby, with physics, in virtual time.

use std::{convert::Infallible, time::Duration};

use bevy::{prelude::*, time::TimeUpdateStrategy};
use revenant::{
    Authority, Frame, Net, Owner, OwnerSettings, Rejoin, Settings, StandbyKey, StandbySettings,
};
use revenant_bevy::{step::*, *};
use revenant_sim::{Conditions, Network};

const TICK: Duration = Duration::from_nanos(16_666_667);
const STANDBY_ADDRESS: &str = "the standby";

pub(crate) fn link(round_trip_ms: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(round_trip_ms))
}

pub(crate) fn app(side: impl Plugin, rules: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, side, rules));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    app.add_systems(Last, |mut errors: MessageReader<BridgeError>| {
        assert_eq!(errors.read().next(), None)
    });
    app.finish();
    app.cleanup();
    app
}

pub(crate) struct Rig<I> {
    pub(crate) network: Network,
    pub(crate) server: App,
    pub(crate) clients: Vec<App>,
    standby: Option<App>,
    /// What the standby listens on.
    standby_network: Network,
    is_server_dead: bool,
    game: Scheduled<I>,
    rules: fn(&mut App),
}

impl<I: Net + Default + Clone> Rig<I> {
    pub(crate) fn new(rules: fn(&mut App), settings: Settings, seed: u64) -> Self {
        let network = Network::new(seed);
        let mut server = app(PublishPlugin::<Scheduled<I>>::default(), rules);
        let game = Scheduled::new(server.world());
        server.insert_resource(
            Server::new(server.world(), game.clone(), settings, network.listener()).unwrap(),
        );
        Self {
            network,
            server,
            clients: Vec::new(),
            standby: None,
            standby_network: Network::new(!seed),
            is_server_dead: false,
            game,
            rules,
        }
    }

    /// A client whose `margin` is below zero is always late, so that the server replays for each input that changes.
    pub(crate) fn join(&mut self, conditions: Conditions, margin: f32) {
        let mut app = app(MirrorPlugin::<Scheduled<I>>::default(), self.rules);
        let settings = OwnerSettings::default().input_margin(margin);
        let [first, second] = [self.network.clone(), self.standby_network.clone()];
        let dial = move |address: &str| {
            let network = if address == STANDBY_ADDRESS { &second } else { &first };
            Ok::<_, Infallible>(network.connect(conditions))
        };
        let transport = Rejoin::new("the server", dial).unwrap();
        app.insert_resource(
            Client::rejoining(app.world(), self.game.clone(), settings, transport).unwrap(),
        );
        self.clients.push(app);
    }

    pub(crate) fn add_standby(&mut self, conditions: Conditions) {
        let key = StandbyKey::new(&[7; 16]).unwrap();
        let mut server = self.server.world_mut().resource_mut::<Server<Scheduled<I>>>();
        server.accept_standby(key.clone()).unwrap();
        let mut app = app(PublishPlugin::<Scheduled<I>>::default(), self.rules);
        app.add_systems(Last, |mut endings: MessageReader<StandbyEnded>| {
            assert_eq!(endings.read().next().map(|ending| ending.error.to_string()), None);
        });
        let standby = StandbyServer::new(
            app.world(),
            self.game.clone(),
            Settings::default(),
            StandbySettings::new(key, STANDBY_ADDRESS),
            self.network.connect(conditions),
            self.standby_network.listener(),
        );
        app.insert_resource(standby.unwrap());
        self.standby = Some(app);
    }

    pub(crate) fn standby(&self) -> &StandbyServer<Scheduled<I>> {
        self.standby.as_ref().unwrap().world().resource()
    }

    /// Stops the server without a word, and plays on until the standby has become the server.
    pub(crate) fn kill_server(&mut self, mut hands: impl FnMut(usize, u64) -> I) {
        self.is_server_dead = true;
        for _ in 0..60 {
            self.tick(&mut hands);
            let has_taken_over =
                |app: &mut App| app.world().contains_resource::<Server<Scheduled<I>>>();
            if let Some(heir) = self.standby.take_if(has_taken_over) {
                self.server = heir;
                self.is_server_dead = false;
                return;
            }
        }
        panic!("no standby took over in a second");
    }

    pub(crate) fn authority(&self) -> &Authority<Scheduled<I>> {
        self.server.world().resource::<Server<Scheduled<I>>>().authority()
    }

    pub(crate) fn owner(&self, client: usize) -> &Owner<Scheduled<I>> {
        self.clients[client].world().resource::<Client<Scheduled<I>>>().owner()
    }

    pub(crate) fn owners(&self) -> impl Iterator<Item = &Owner<Scheduled<I>>> {
        (0..self.clients.len()).map(|client| self.owner(client))
    }

    /// One update of every app. `hands` gives the input of a client for a frame.
    pub(crate) fn tick(&mut self, mut hands: impl FnMut(usize, u64) -> I) {
        self.network.advance_to(self.network.now() + TICK);
        self.standby_network.advance_to(self.network.now());
        if !self.is_server_dead {
            self.server.update();
        }
        if let Some(standby) = &mut self.standby {
            standby.update();
        }
        for (index, app) in self.clients.iter_mut().enumerate() {
            let mut client = app.world_mut().resource_mut::<Client<Scheduled<I>>>();
            let frame = client.owner().next_input_frame().number();
            client.set_input(hands(index, frame));
            app.update();
        }
    }

    /// Runs until the server is about to simulate `frame`.
    pub(crate) fn play_to(&mut self, frame: u64, mut hands: impl FnMut(usize, u64) -> I) {
        while self.authority().present() < Frame::new(frame) {
            self.tick(&mut hands);
        }
    }

    pub(crate) fn rest_to(&mut self, frame: u64) {
        self.play_to(frame, |_, _| I::default());
    }

    /// Every bit of the server's world.
    pub(crate) fn state(&self) -> Vec<String> {
        let living = self.authority().world().residents().filter(|resident| resident.is_alive());
        living.map(|resident| format!("{} {:?}", resident.id(), resident.to_json())).collect()
    }
}
