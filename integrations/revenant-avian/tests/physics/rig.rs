//! A server app and client apps with physics, in virtual time.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use revenant::{Authority, Frame, Net, Owner, OwnerSettings, Settings};
use revenant_bevy::{step::*, *};
use revenant_sim::{Conditions, Network};

const TICK: Duration = Duration::from_nanos(16_666_667);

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
        Self { network, server, clients: Vec::new(), game, rules }
    }

    /// A client whose `margin` is below zero is always late, so that the server replays for each input that changes.
    pub(crate) fn join(&mut self, conditions: Conditions, margin: f32) {
        let mut app = app(MirrorPlugin::<Scheduled<I>>::default(), self.rules);
        let settings = OwnerSettings::default().input_margin(margin);
        let transport = self.network.connect(conditions);
        app.insert_resource(
            Client::new(app.world(), self.game.clone(), settings, transport).unwrap(),
        );
        self.clients.push(app);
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
        self.server.update();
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
