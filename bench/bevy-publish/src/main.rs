//! Revenant behind its Bevy plugins on the replication workloads, set up as bevy_replicon is.
//!
//! `write_us` writes into Bevy. `server_us` is a whole `App::update`, with the copy into the
//! Authority, and `client_us` is one too, with interpolation and the copy into Bevy.

mod port;

use std::time::Duration;

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use meter::replication::{self, Peer};
use port::{Packet, Plug, port};
use revenant::{OwnerId, OwnerSettings, Settings};
use revenant_bevy::*;
use workload::{FPS, Replica, STEPS_PER_METRE, Sim, Spec, View, quantise3};

fn main() {
    replication::run::<Bridged>("revenant-bevy", "publish");
}

#[derive(Component, revenant::Component, Clone, Copy, PartialEq)]
#[net(frequent)]
struct Pose {
    #[net(precision = 1.0 / STEPS_PER_METRE, lerp)]
    position: [f32; 3],
    #[net(bits = 10)]
    heading: u16,
}

impl From<&workload::State> for Pose {
    fn from(state: &workload::State) -> Self {
        Self { position: state.position, heading: state.heading }
    }
}

#[derive(Component, revenant::Component, Clone, Copy, PartialEq)]
struct Health(u16);

#[derive(Component, revenant::Component, Clone, PartialEq)]
struct Label(String);

type Workload = Published<u8>;

/// An app, and the harness's end of its transport.
struct Machine(App, Plug);

impl Machine {
    fn new<R: Resource>(
        plugin: impl Plugin,
        start: impl FnOnce(&World, Workload, port::Port) -> Result<R, BridgeError>,
    ) -> Self {
        let (mut app, (port, plug)) = (App::new(), port());
        app.add_plugins((MinimalPlugins, StatesPlugin, plugin));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / FPS));
        app.replicate::<Pose>().replicate::<Health>().replicate::<Label>().finish();
        app.insert_resource(start(app.world(), Workload::new(app.world()), port).unwrap());
        Self(app, plug)
    }

    fn update(
        &mut self,
        inbox: impl IntoIterator<Item = (usize, Packet)>,
    ) -> impl Iterator<Item = (usize, Packet)> {
        let Self(app, plug) = self;
        inbox.into_iter().for_each(|packet| plug.inbox.send(packet).unwrap());
        app.update();
        assert!(app.world().resource::<Messages<BridgeError>>().is_empty());
        plug.outbox.try_iter()
    }

    fn client(&self) -> &Client<Workload> {
        self.0.world().resource()
    }
}

struct Bridged {
    server: Machine,
    clients: Vec<Machine>,
    ids: Vec<OwnerId>,
    entities: Vec<Entity>,
}

impl Peer for Bridged {
    type Message = Packet;

    fn new(spec: &Spec) -> Self {
        let settings = Settings::default().visible_by_default(spec.sight.is_none());
        let server = Machine::new(PublishPlugin::<Workload>::default(), |world, game, port| {
            Server::new(world, game, settings, port)
        });
        let client = |_| {
            Machine::new(MirrorPlugin::<Workload>::default(), |world, game, port| {
                Client::new(world, game, OwnerSettings::default(), port)
            })
        };
        let clients = (0..spec.clients).map(client).collect();
        let mut this = Self { server, clients, ids: Vec::new(), entities: Vec::new() };

        let (mut hellos, mut welcomes) = (Vec::new(), Vec::new());
        for client in 0..spec.clients {
            hellos.push((client, Packet::Opened));
            let hello = this.client_frame(client, vec![Packet::Opened]);
            hellos.extend(hello.into_iter().map(|packet| (client, packet)));
        }
        this.server_frame(hellos, &mut welcomes);
        // As in `revenant/`, the clocks must first learn of the workload's link.
        welcomes.retain(|(_, packet)| matches!(packet, Packet::Stream(_)));
        for (client, packet) in welcomes {
            this.client_frame(client, vec![packet]);
        }
        this.ids = this.clients.iter().map(|machine| machine.client().id().unwrap()).collect();
        this
    }

    fn real_clients(&self) -> usize {
        self.clients.len()
    }

    fn write(&mut self, sim: &Sim) {
        let (world, entities) = (self.server.0.world_mut(), &mut self.entities);
        sim.despawned.clone().for_each(|id| _ = world.despawn(entities[id as usize]));
        for &id in sim.moved() {
            *world.get_mut::<Pose>(entities[id as usize]).unwrap() = sim.state(id).into();
        }
        for &id in &sim.health_changed {
            *world.get_mut(entities[id as usize]).unwrap() = Health(sim.state(id).health);
        }
        entities.extend(sim.spawned.clone().map(|id| sim.state(id)).map(|state| {
            let rare = (Health(state.health), Label(state.label.clone()));
            world.spawn((Replicate, Pose::from(state), rare)).id()
        }));
    }

    fn set_visibility(&mut self, _: &Sim, view: &View) {
        let mut server = self.server.0.world_mut().resource_mut::<Server<Workload>>();
        let pair = |&(client, id): &(usize, u32)| (self.ids[client], self.entities[id as usize]);
        view.left.iter().map(pair).for_each(|(owner, gone)| server.reset_visibility(owner, gone));
        view.entered.iter().map(pair).for_each(|(owner, near)| server.show(owner, near));
    }

    fn server_frame(&mut self, inbox: Vec<(usize, Packet)>, outbox: &mut Vec<(usize, Packet)>) {
        outbox.extend(self.server.update(inbox));
    }

    fn client_frame(&mut self, client: usize, inbox: Vec<Packet>) -> Vec<Packet> {
        let replies = self.clients[client].update(inbox.into_iter().map(|packet| (0, packet)));
        replies.map(|(_, packet)| packet).collect()
    }

    /// The newest values received. Bevy's components show the view, which trails them.
    fn replicas(&mut self, client: usize) -> Vec<Replica> {
        let world = self.clients[client].client().owner().world();
        let mut replicas = Vec::new();
        for (_, (pose, &Health(health), Label(label))) in world.read::<(&Pose, &Health, &Label)>() {
            let (position, heading) = (quantise3(pose.position), pose.heading);
            replicas.push(Replica { label: label.clone(), position, heading, health });
        }
        replicas
    }
}
