//! The benchmark on Revenant, over QUIC. Every setting is the default, unless `compact=true` is given.

mod game;

use std::{net::SocketAddr, time::Instant};

use game::{Match, Name, Position, Rotation, Tally};
use revenant::{Authority, Owner, OwnerSettings, Settings};
use rules::{
    Pilot,
    harness::{self, Counts, Fields, Kind, LOOPBACK, Load, Result, Sprite},
};

struct Server {
    authority: Authority<Match>,
    transport: revenant_quic::Server,
    start: Instant,
}

impl harness::Server for Server {
    const PEER: &str = "revenant";

    fn start(options: &Fields, public: SocketAddr) -> Result<(Self, SocketAddr, String)> {
        let settings = Settings::default().compact(options.get("compact")?);
        let mut authority = Authority::new(Match, settings)?;
        authority.world_mut().insert_resource(Tally::default());
        for index in 0..options.get::<u32>("players")? * rules::MONSTERS_PER_PLAYER {
            game::spawn_monster(authority.world_mut(), index)?;
        }
        let transport =
            revenant_quic::Server::builder().public_port(public.port()).bind(LOOPBACK)?;
        let (address, url) = (transport.local_addr(), transport.url());
        Ok((Self { authority, transport, start: Instant::now() }, address, url))
    }

    fn update(&mut self) -> Result<Instant> {
        self.authority.update(self.start.elapsed(), &mut self.transport)?;
        Ok(self.start + self.authority.next_frame_at())
    }

    fn counts(&self) -> Counts {
        let stats = self.authority.stats();
        let tally: Tally = self.authority.world().resource().copied().unwrap_or_default();
        Counts {
            frames: stats.frames,
            inputs: tally.inputs,
            shots: tally.shots,
            rollbacks: stats.rollbacks,
            frames_replayed: stats.frames_replayed,
        }
    }
}

struct Bot {
    owner: Owner<Match>,
    transport: revenant_quic::Client,
    pilot: Pilot,
    inputs: u64,
    start: Instant,
}

impl harness::Bot for Bot {
    fn connect(_: &Fields, index: u32, url: &str, _: Load) -> Result<Self> {
        Ok(Self {
            owner: Owner::new(Match, OwnerSettings::default())?,
            transport: revenant_quic::Client::connect(url)?,
            pilot: Pilot::new(index),
            inputs: 0,
            start: Instant::now(),
        })
    }

    fn update(&mut self) -> Result<()> {
        let before = self.owner.present();
        self.owner.update(self.start.elapsed(), &mut self.transport, self.pilot.steer().into())?;
        // An update gives one input to however many frames it predicts.
        self.inputs += u64::from(self.owner.present() > before);
        Ok(())
    }

    fn draw(&mut self, mut visit: impl FnMut(Sprite)) {
        let (view, world) = (self.owner.view(), self.owner.world());
        for (entity, position) in view.iter::<Position>() {
            let rotation = view.get::<Rotation>(entity).map(|rotation| rotation.0.to_array());
            let kind = Kind::of(world.has::<Name>(entity), rotation.is_some());
            visit(Sprite { id: entity.to_bits(), kind, position: position.0.into(), rotation });
        }
    }

    fn counts(&self) -> Counts {
        let stats = self.owner.stats();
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
