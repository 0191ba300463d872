//! Revenant on the replication workloads, through its public API and with its default settings.

mod link;
mod poses;
mod types;

use std::time::Duration;

use link::{Link, Packet};
use meter::replication::Peer;
pub use poses::{Narrow, Pose, Wide};
use revenant::{
    Authority, Entity, Game, Owner, OwnerId, OwnerSettings, PredictedByAll, Settings, Step,
    Viewpoint, World, WorldError,
};
pub use types::{Derived, Described, Types};
use workload::{FPS, Replica, Sim, Spec, View};

/// The workload moves the world from outside, as it does for every peer.
#[derive(Default)]
struct Workload<T>(T);

impl<T: Types> Game for Workload<T> {
    type Input = u8;

    fn register(_: &mut World) -> Result<(), WorldError> {
        Ok(())
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        self.0.register(world)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

/// With `GRID`, the library's own grid decides who sees what, inside the timing. Without it, the
/// workload's answer is passed on, as it is to the peers.
pub struct Revenant<const GRID: bool, T: Types = Derived<Narrow>> {
    types: T,
    authority: Authority<Workload<T>>,
    owners: Vec<Owner<Workload<T>>>,
    ids: Vec<OwnerId>,
    entities: Vec<Entity>,
    now: Duration,
    replies: Vec<(usize, Packet)>,
    spare: Vec<Vec<u8>>,
}

impl<const GRID: bool, T: Types> Peer for Revenant<GRID, T> {
    type Message = Packet;

    fn new(spec: &Spec) -> Self {
        let types = T::default();
        let settings = match spec.sight {
            Some(radius) if GRID => Settings::default().grid(types.grid(radius).hysteresis(0.0)),
            sight => Settings::default().visible_by_default(sight.is_none()),
        };
        let seats = revenant::Layout::default().seats(spec.clients.max(1024) as u16);
        let owner = |_| Owner::new(Workload::default(), OwnerSettings::default()).unwrap();
        let mut this = Self {
            types,
            authority: Authority::new(Workload::default(), settings.layout(seats)).unwrap(),
            owners: (0..spec.clients).map(owner).collect(),
            ids: Vec::new(),
            entities: Vec::new(),
            now: Duration::ZERO,
            replies: Vec::new(),
            spare: Vec::new(),
        };
        let mut down: Vec<(usize, Packet)> = Vec::new();
        for batch in (0..spec.clients).collect::<Vec<usize>>().chunks(500) {
            let mut up: Vec<(usize, Packet)> = Vec::new();
            for &client in batch {
                let hello = this.client_frame(client, vec![Packet::Opened]);
                up.extend([Packet::Opened].into_iter().chain(hello).map(|packet| (client, packet)));
            }
            this.server_frame(up, &mut down);
        }
        // Only the stream is delivered, so that the clocks first learn of the workload's link.
        for (client, packet) in
            down.into_iter().filter(|(_, packet)| matches!(packet, Packet::Stream(_)))
        {
            this.client_frame(client, vec![packet]);
        }
        this.ids = this.owners.iter().map(|owner| owner.id().unwrap()).collect();
        this
    }

    fn real_clients(&self) -> usize {
        self.owners.len()
    }

    fn write(&mut self, sim: &Sim) {
        let world = self.authority.world_mut();
        for id in sim.despawned.clone() {
            world.despawn(self.entities[id as usize]);
        }
        let moved = sim.moved().iter().map(|&id| (self.entities[id as usize], sim.state(id)));
        self.types.set_poses(world, moved);
        for &id in &sim.health_changed {
            self.types.set_health(world, self.entities[id as usize], sim.state(id).health);
        }
        for state in sim.spawned.clone().map(|id| sim.state(id)) {
            self.entities.push(self.types.spawn(world, state));
        }
        for id in sim.spawned.clone().take_while(|&id| id < sim.spec.predicted) {
            world.insert(self.entities[id as usize], PredictedByAll).unwrap();
        }
    }

    fn set_visibility(&mut self, sim: &Sim, view: &View) {
        let entity = |id: u32| self.entities[id as usize];
        if GRID {
            for (&owner, &avatar) in
                self.ids.iter().zip(&sim.avatars).filter(|(_, id)| sim.spawned.contains(id))
            {
                self.authority.set_viewpoint(owner, Viewpoint::Entity(entity(avatar))).unwrap();
            }
            return;
        }
        for &(client, id) in &view.left {
            self.authority.reset_visibility(self.ids[client], entity(id)).unwrap();
        }
        for &(client, id) in &view.entered {
            self.authority.show(self.ids[client], entity(id)).unwrap();
        }
    }

    fn server_frame(&mut self, inbox: Vec<(usize, Packet)>, outbox: &mut Vec<(usize, Packet)>) {
        self.now += Duration::from_secs(1) / FPS;
        self.authority
            .update(self.now, &mut Link::new(inbox.into_iter(), outbox, &mut self.spare))
            .unwrap();
    }

    fn client_frame(&mut self, client: usize, inbox: Vec<Packet>) -> Vec<Packet> {
        let mut link = Link::new(
            inbox.into_iter().map(|packet| (0, packet)),
            &mut self.replies,
            &mut self.spare,
        );
        self.owners[client].update(self.now, &mut link, 0).unwrap();
        self.replies.drain(..).map(|(_, packet)| packet).collect()
    }

    fn replicas(&mut self, client: usize) -> Vec<Replica> {
        self.types.replicas(self.owners[client].world())
    }
}
