//! Replicating a trace from an Authority to a spectator, in virtual time.
//!
//! The Owner is updated one link delay after each of the Authority's frames, which is the first
//! moment that it can have that frame.

use std::time::{Duration, Instant};

use revenant::{Authority, Entity, Error, Owner, OwnerSettings, Settings, Status, disagreement};
use revenant_sim::{Conditions, Direction, Endpoint, Network};

use super::{
    Args,
    audit::Audit,
    body::{Bodies, Body},
    motion::{Action, Event, Motion},
};
use crate::{interrupt, progress::Progress};

/// How long joining may take, and agreeing after the last frame.
const WAIT_SECONDS_MAX: u64 = 60;

#[derive(Default)]
pub(super) struct Played {
    pub(super) frames: u64,
    pub(super) spawns: u64,
    pub(super) despawns: u64,
    pub(super) moves: u64,
    pub(super) fresh: u64,
    pub(super) error_max: f64,
    /// All that the Authority sent, from the handshake until the worlds agreed.
    pub(super) bytes: u64,
    pub(super) motion_bytes: u64,
    pub(super) stream_bytes: u64,
    /// Spent in the Authority's updates.
    pub(super) authority_time: Duration,
    pub(super) failure: Option<String>,
}

struct Playback<'a> {
    motion: &'a Motion,
    args: &'a Args,
    network: Network,
    authority: Authority<Bodies>,
    listener: Endpoint,
    owner: Owner<Bodies>,
    client: Endpoint,
    /// How many times each side has been updated.
    authority_ticks: u32,
    owner_ticks: u32,
    /// The events of each of the Authority's ticks that the Owner has yet to have its tick for.
    on_the_way: std::collections::VecDeque<&'a [Event]>,
    /// By life.
    entities: Vec<Entity>,
    audit: Audit<'a>,
    played: Played,
}

pub(super) fn play(motion: &Motion, args: &Args) -> Result<Played, Error> {
    let mut playback = Playback::new(motion, args)?;
    let failure = match playback.run() {
        Err(Error::Disconnected(reason)) => Some(format!("the link did not hold: {reason}")),
        outcome => outcome?,
    };
    let traffic = playback.network.traffic(playback.client.link(), Direction::Down);
    Ok(Played {
        fresh: playback.audit.fresh,
        error_max: playback.audit.error_max,
        bytes: traffic.bytes(),
        motion_bytes: playback.authority.component_bytes().map(|(_, bytes)| bytes).sum(),
        stream_bytes: traffic.stream_bytes,
        failure: playback.audit.failure.or(failure),
        ..playback.played
    })
}

impl<'a> Playback<'a> {
    fn new(motion: &'a Motion, args: &'a Args) -> Result<Self, Error> {
        // No input comes, so nothing is rolled back. The limit must be two frames at any rate.
        let settings = Settings::default().frame_rate(args.fps).window(Duration::ZERO);
        let settings = settings.prediction_limit(Duration::from_secs(2)).compact(args.compact);
        let network = Network::new(args.seed);
        Ok(Self {
            motion,
            args,
            authority: Authority::new(Bodies, settings)?,
            listener: network.listener(),
            owner: Owner::new(Bodies, OwnerSettings::default().spectator(true))?,
            client: network.connect(Conditions::default().rtt(args.rtt).loss(args.loss)),
            network,
            authority_ticks: 0,
            owner_ticks: 0,
            on_the_way: Default::default(),
            entities: Vec::new(),
            audit: Audit::new(motion, args.precision),
            played: Played::default(),
        })
    }

    /// Returns why the Owner did not end up with the world, if it did not.
    fn run(&mut self) -> Result<Option<String>, Error> {
        let joining = |this: &Self| {
            (this.owner.status() != Status::Playing).then(|| "the Owner could not join".into())
        };
        if let Some(failure) = self.idle_while(joining)? {
            return Ok(Some(failure));
        }
        let progress = Progress::new("Replicating", Some(self.motion.frames()));
        for events in self.motion.by_frame().take_while(|_| !interrupt::requested()) {
            self.tick(events)?;
            self.played.frames += 1;
            progress.set(self.played.frames);
        }
        self.idle_while(Self::objection)
    }

    fn objection(&self) -> Option<String> {
        if self.on_the_way.iter().any(|events| !events.is_empty()) {
            return Some("the last frames are still on their way".into());
        }
        let difference = || Some(disagreement(&self.authority, &self.owner)?.to_string());
        self.audit.outstanding(self.owner.world(), &self.entities).or_else(difference)
    }

    /// Runs empty frames until there is no objection, or returns the last one.
    fn idle_while(&mut self, object: fn(&Self) -> Option<String>) -> Result<Option<String>, Error> {
        for _ in 0..WAIT_SECONDS_MAX * u64::from(self.args.fps) {
            if object(self).is_none() {
                break;
            }
            self.tick(&[])?;
        }
        Ok(object(self))
    }

    /// Runs one frame of the Authority, and the Owner's updates that come before the next.
    fn tick(&mut self, events: &'a [Event]) -> Result<(), Error> {
        let frame_time = Duration::from_secs(1) / self.args.fps;
        events.iter().try_for_each(|event| self.apply(event))?;
        self.network.advance_to(frame_time * self.authority_ticks);
        let started = Instant::now();
        self.authority.update(self.network.now(), &mut self.listener)?;
        self.played.authority_time += started.elapsed();
        self.authority_ticks += 1;
        self.on_the_way.push_back(events);

        loop {
            let now = frame_time * self.owner_ticks + self.args.rtt / 2;
            let is_due = now < frame_time * self.authority_ticks;
            let Some(events) = self.on_the_way.pop_front_if(|_| is_due) else { return Ok(()) };
            self.network.advance_to(now);
            self.owner.update(now, &mut self.client, ())?;
            self.owner_ticks += 1;
            self.audit.check(self.owner.world(), events, &self.entities);
        }
    }

    fn apply(&mut self, &Event { life, action, .. }: &Event) -> Result<(), Error> {
        let world = self.authority.world_mut();
        match action {
            Action::Spawn => {
                self.entities.push(world.spawn(())?);
                self.played.spawns += 1;
            }
            Action::Move(state) => {
                let body = Body::new(&self.motion.lives[life].states[state], self.args.precision);
                world.insert(self.entities[life], body)?;
                self.played.moves += 1;
            }
            Action::Despawn => {
                world.despawn(self.entities[life]);
                self.played.despawns += 1;
            }
        }
        Ok(())
    }
}
