//! Measures what a save and a standby cost a server with many entities, and how long a load takes.
//!
//! `cargo run --release -p revenant-quic --example outliving -- [ENTITIES]`
//!
//! A tenth of the entities move in each frame, and two spectators watch over QUIC on loopback.

use std::{
    error::Error,
    fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use revenant::{
    Authority, Component, Game, Owner, OwnerSettings, Replicated, Save, Settings, Standby,
    StandbyKey, StandbySettings, Step, World, WorldError, glam::Vec3, transport::Offline,
};
use revenant_quic::{Client, Server};

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

const SPECTATORS: usize = 2;
const ROUNDS: usize = 5;
const ROUND_FRAMES: u32 = 180;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

#[derive(Component, Clone)]
#[net(frequent)]
struct Position(#[net(precision = 0.01, lerp)] Vec3);

#[derive(Component, Clone)]
struct Velocity(Vec3);

#[derive(Component, Clone)]
struct Health(u16);

#[derive(Component, Clone)]
struct Name(String);

struct Herd;

impl Game for Herd {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Name>();
        world.component::<Velocity>();
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut position, velocity)) in world.query::<(&mut Position, &Velocity)>() {
            position.0 += velocity.0 * step.seconds();
        }
    }
}

fn key() -> Outcome<StandbyKey> {
    Ok(StandbyKey::new(b"the key of this measurement")?)
}

/// The processor time of the server's two threads, as Linux counts it.
fn server_time() -> Outcome<Duration> {
    let mut total = Duration::ZERO;
    for task in fs::read_dir("/proc/self/task")? {
        let path = task?.path();
        let is_main = path.ends_with(std::process::id().to_string());
        let name = fs::read_to_string(path.join("comm")).unwrap_or_default();
        if is_main || name.starts_with("revenant-server") {
            let figures = fs::read_to_string(path.join("schedstat"))?;
            total += Duration::from_nanos(figures.split(' ').next().unwrap_or_default().parse()?);
        }
    }
    Ok(total)
}

fn watch(url: &str, is_over: &AtomicBool) -> Outcome<()> {
    let mut spectators: Vec<(Owner<Herd>, Client)> = Vec::new();
    for _ in 0..SPECTATORS {
        spectators.push((
            Owner::new(Herd, OwnerSettings::default().spectator(true))?,
            Client::connect(url)?,
        ));
    }
    let start = Instant::now();
    while !is_over.load(Relaxed) {
        for (owner, client) in &mut spectators {
            owner.update(start.elapsed(), client, ())?;
        }
        thread::sleep(FRAME);
    }
    Ok(())
}

fn stand_by(url: &str, is_over: &AtomicBool) -> Outcome<()> {
    let mut standby =
        Standby::new(Herd, Settings::default(), StandbySettings::new(key()?, "nowhere"))?;
    let (mut link, start) = (Client::connect(url)?, Instant::now());
    while !is_over.load(Relaxed) {
        standby.update(start.elapsed(), &mut link, &mut Offline)?;
        thread::sleep(FRAME / 4);
    }
    Ok(())
}

struct Serving {
    authority: Authority<Herd>,
    server: Server,
    start: Instant,
}

impl Serving {
    /// Returns how long the update took.
    fn frame(&mut self) -> Outcome<Duration> {
        thread::sleep(self.authority.next_frame_at().saturating_sub(self.start.elapsed()));
        let now = self.start.elapsed();
        self.authority.update(now, &mut self.server)?;
        Ok(self.start.elapsed() - now)
    }

    /// The server's processor time for each frame of a round, in microseconds.
    fn round(&mut self) -> Outcome<f64> {
        let (before, first) = (server_time()?, self.authority.present());
        for _ in 0..ROUND_FRAMES {
            self.frame()?;
        }
        Ok((server_time()? - before).as_secs_f64() * 1e6
            / self.authority.present().since(first) as f64)
    }

    fn round_with_standby(&mut self) -> Outcome<f64> {
        let (url, is_over) = (self.server.url(), AtomicBool::new(false));
        thread::scope(|scope| {
            let standby = scope.spawn(|| stand_by(&url, &is_over));
            let mut measure = || {
                while !self.is_followed() && !standby.is_finished() {
                    self.frame()?;
                }
                let time = self.round()?;
                if self.is_followed() { Ok(time) } else { Err("the standby was lost".into()) }
            };
            let time: Outcome<f64> = measure();
            is_over.store(true, Relaxed);
            standby.join().map_err(|_| "the standby has panicked")?.and(time)
        })
    }

    fn is_followed(&self) -> bool {
        self.authority.standby_stats().is_some_and(|standby| standby.is_ready)
    }

    fn save_and_load(&mut self) -> Outcome<()> {
        let began = Instant::now();
        self.authority.start_save()?;
        let mut updates: Vec<Duration> = vec![began.elapsed()];
        let save = loop {
            updates.push(self.frame()?);
            if let Some(save) = self.authority.take_save()? {
                break save;
            }
        };
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("herd.save");
        save.write_file(&path)?;
        let began = Instant::now();
        let mut loaded = Authority::resume(Herd, Settings::default(), &Save::read_file(&path)?)?;
        loaded.update(Duration::ZERO, &mut Offline)?;
        println!(
            "save: {} updates, the longest {:.1?}; {} kB; load and first update: {:.0?}",
            updates.len() - 1,
            updates.iter().max().copied().unwrap_or_default(),
            fs::metadata(&path)?.len() / 1000,
            began.elapsed(),
        );
        Ok(())
    }

    fn measure(&mut self) -> Outcome<()> {
        // The spectators are sent the world meanwhile.
        for _ in 0..2 {
            self.round()?;
        }
        let mut ratios: Vec<f64> = Vec::new();
        for _ in 0..ROUNDS {
            let alone = self.round()?;
            let followed = self.round_with_standby()?;
            println!("a frame: {alone:.0} µs alone, {followed:.0} µs with a standby");
            ratios.push(followed / alone);
            while self.authority.standby_stats().is_some() {
                self.frame()?;
            }
            self.save_and_load()?;
            self.round()?;
        }
        ratios.sort_by(f64::total_cmp);
        println!("with a standby, in the median round: {:.3} times the time", ratios[ROUNDS / 2]);
        Ok(())
    }
}

fn main() -> Outcome<()> {
    let entities: u32 = std::env::args().nth(1).map_or(Ok(100_000), |text| text.parse())?;
    let mut authority = Authority::new(Herd, Settings::default())?;
    for number in 0..entities {
        let world = authority.world_mut();
        let at = Vec3::new((number % 300) as f32, 0.0, (number / 300) as f32);
        let animal = world.spawn((Position(at), Health(100), Name(format!("Animal {number}"))))?;
        if number.is_multiple_of(10) {
            world.insert(animal, Velocity(Vec3::new(1.0, 0.0, (number % 7) as f32)))?;
        }
    }
    authority.accept_standby(key()?)?;
    let mut serving =
        Serving { authority, server: Server::bind("127.0.0.1:0")?, start: Instant::now() };
    let (url, is_over) = (serving.server.url(), AtomicBool::new(false));
    thread::scope(|scope| {
        let spectators = scope.spawn(|| watch(&url, &is_over));
        let measured = serving.measure();
        is_over.store(true, Relaxed);
        spectators.join().map_err(|_| "a spectator has panicked")?.and(measured)
    })
}
