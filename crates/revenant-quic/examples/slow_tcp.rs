//! Plays a match over WebSocket that has far more to send than its link carries, and fails if the
//! Owner's snapshots are too old.
//!
//! In each of the Owner's updates it takes the time since the Authority simulated the newest frame that
//! has arrived. So a gap between snapshots counts as well as a queue. It is meant for a loopback that has
//! been slowed to 256 kbit/s, as `.ci/no-udp` does.

use std::collections::BTreeMap;
use std::error::Error;
use std::thread::sleep;
use std::time::{Duration, Instant};

use revenant::glam::Vec2;
use revenant::{
    Authority, Component, Frame, Game, Owner, OwnerSettings, Replicated, Settings, Status, Step,
    World, WorldError,
};
use revenant_quic::{Client, Server, WebSocketSettings};

const MOTES: u32 = 1000;
const JOINING_TIME_MAX: Duration = Duration::from_secs(20);
const PLAYING_TIME: Duration = Duration::from_secs(20);
const AGE_MAX: Duration = Duration::from_millis(500);
/// With less than this the link was not full, and the ages would prove nothing.
const KILOBITS_MIN: f64 = 160.0;

#[derive(Component, Clone)]
#[net(frequent)]
struct Position(#[net(precision = 0.01, lerp)] Vec2);

/// Motes that each take a random step in every frame, which no coding can foresee.
struct Dust;

impl Game for Dust {
    type Input = bool;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (mote, mut position) in world.query::<&mut Position>() {
            position.0 += Vec2::from_angle(step.random(mote).between(0.0..std::f32::consts::TAU));
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut server =
        Server::builder().websocket(WebSocketSettings::new("127.0.0.1:0")).bind("127.0.0.1:0")?;
    let mut authority = Authority::new(Dust, Settings::default())?;
    for _ in 0..MOTES {
        authority.world_mut().spawn(Position(Vec2::ZERO))?;
    }
    let mut client = Client::builder().without_udp().connect(&server.url())?;
    let mut owner = Owner::new(Dust, OwnerSettings::default())?;

    // When the Authority began each update, by the first frame that it had yet to simulate.
    let mut updated_at: BTreeMap<Frame, Duration> = BTreeMap::new();
    let mut ages: Vec<Duration> = Vec::new();
    let mut playing_since: Option<Duration> = None;
    let start = Instant::now();
    while playing_since.is_none_or(|since| start.elapsed() < since + PLAYING_TIME) {
        sleep(authority.next_frame_at().saturating_sub(start.elapsed()));
        updated_at.insert(authority.present(), start.elapsed());
        authority.update(start.elapsed(), &mut server)?;
        owner.update(start.elapsed(), &mut client, false)?;

        if let (Status::Playing, Some(newest)) = (owner.status(), owner.newest_frame()) {
            playing_since.get_or_insert(start.elapsed());
            let (_, at) = updated_at.range(..=newest).next_back().ok_or("an unknown frame")?;
            ages.push(start.elapsed() - *at);
        } else if start.elapsed() > JOINING_TIME_MAX {
            return Err("the Owner did not get to play".into());
        }
    }

    let stats = owner.id().and_then(|id| authority.owner_stats(id)).ok_or("the Owner has left")?;
    let kilobits = (stats.bytes_sent * 8) as f64 / 1000.0 / start.elapsed().as_secs_f64();
    ages.sort_unstable();
    let percentile = |share: usize| ages[ages.len() * share / 100];
    println!(
        "{MOTES} moving entities: {kilobits:.0} kbit/s, and the newest snapshot is {:.0?} old at \
         p50 and {:.0?} at p99",
        percentile(50),
        percentile(99)
    );
    if kilobits < KILOBITS_MIN {
        return Err("the match did not fill the link".into());
    }
    if percentile(99) < AGE_MAX { Ok(()) } else { Err("the snapshots are too old".into()) }
}
