//! The benchmark as Bevy systems on `revenant-bevy`, over QUIC. The settings are those of `with-revenant`.

mod game;

use std::{net::SocketAddr, time::Instant};

use bevy::prelude::*;
use game::{Match, Name, Position, Rotation, Tally};
use revenant::{OwnerSettings, Settings};
use revenant_bevy::{Client, MirrorPlugin, PublishPlugin};
use rules::{
    Pilot,
    harness::{self, Counts, Fields, Kind, LOOPBACK, Load, Result, Sprite},
};

struct Server(App);

impl Server {
    fn authority(&self) -> &revenant::Authority<Match> {
        self.0.world().resource::<revenant_bevy::Server<Match>>().authority()
    }
}

impl harness::Server for Server {
    const PEER: &str = "revenant-bevy";

    fn start(options: &Fields, public: SocketAddr) -> Result<(Self, SocketAddr, String)> {
        let mut app = game::app(PublishPlugin::<Match>::default());
        let world = app.world_mut();
        for index in 0..options.get::<u32>("players")? * rules::MONSTERS_PER_PLAYER {
            game::spawn_monster(world, index);
        }
        let transport =
            revenant_quic::Server::builder().public_port(public.port()).bind(LOOPBACK)?;
        let (address, url) = (transport.local_addr(), transport.url());
        let settings = Settings::default().compact(options.get("compact")?);
        world.insert_resource(revenant_bevy::Server::new(
            world,
            Match::new(world),
            settings,
            transport,
        )?);
        Ok((Self(app), address, url))
    }

    fn update(&mut self) -> Result<Instant> {
        self.0.update();
        let start =
            self.0.world().resource::<Time<Real>>().first_update().ok_or("Bevy keeps no time")?;
        Ok(start + self.authority().next_frame_at())
    }

    fn counts(&self) -> Counts {
        let stats = self.authority().stats();
        let tally = self.0.world().resource::<Tally>();
        Counts {
            frames: stats.frames,
            inputs: tally.inputs,
            shots: tally.shots,
            rollbacks: stats.rollbacks,
            frames_replayed: stats.frames_replayed,
        }
    }
}

type Drawn = (Entity, &'static Position, Option<&'static Rotation>, Has<Name>);

struct Bot {
    app: App,
    drawn: QueryState<Drawn>,
    pilot: Pilot,
    inputs: u64,
}

impl Bot {
    fn owner(&self) -> &revenant::Owner<Match> {
        self.app.world().resource::<Client<Match>>().owner()
    }
}

impl harness::Bot for Bot {
    fn connect(_: &Fields, index: u32, url: &str, _: Load) -> Result<Self> {
        let mut app = game::app(MirrorPlugin::<Match>::default());
        let world = app.world_mut();
        let transport = revenant_quic::Client::connect(url)?;
        world.insert_resource(Client::new(
            world,
            Match::new(world),
            OwnerSettings::default(),
            transport,
        )?);
        Ok(Self { drawn: world.query(), app, pilot: Pilot::new(index), inputs: 0 })
    }

    fn update(&mut self) -> Result<()> {
        let before = self.owner().present();
        self.app.world_mut().resource_mut::<Client<Match>>().set_input(self.pilot.steer().into());
        self.app.update();
        // An update gives one input to however many frames it predicts.
        self.inputs += u64::from(self.owner().present() > before);
        Ok(())
    }

    fn draw(&mut self, mut visit: impl FnMut(Sprite)) {
        for (entity, position, rotation, has_name) in self.drawn.iter(self.app.world()) {
            let rotation = rotation.map(|rotation| rotation.0.to_array());
            let kind = Kind::of(has_name, rotation.is_some());
            visit(Sprite { id: entity.to_bits(), kind, position: position.0.into(), rotation });
        }
    }

    fn counts(&self) -> Counts {
        let stats = self.owner().stats();
        Counts {
            frames: stats.frames,
            inputs: self.inputs,
            shots: stats.predicted_spawns_kept,
            rollbacks: stats.corrections,
            frames_replayed: stats.frames_replayed,
        }
    }
}

fn main() -> Result<()> {
    harness::run::<Server, Bot>()
}
