//! Runs one match as several processes of the calling program: the server, the bots, and the driver,
//! which relays their datagrams and prints the result. All of them measure the same window.

mod bots;
mod driver;
mod fields;
mod relay;
mod server;

use std::{
    error::Error,
    fs,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    ops::Range,
    time::{Duration, Instant, SystemTime},
};

pub use fields::Fields;

use crate::{Quaternion, Vector};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Any free port on loopback.
pub const LOOPBACK: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

const DEFAULTS: &str =
    "players=32 light_bots=0 seconds=15 warm_up=8 delay_ms=50 bot_threads=2 compact=false";
/// How long everything plays on after the window, so that no one leaves while another measures.
const TAIL: Duration = Duration::from_millis(500);

/// A library's server.
pub trait Server: Sized {
    const PEER: &str;
    /// False if it only moves datagrams, so that there is no game to check.
    const PLAYS: bool = true;

    /// Also gives the address that it listens on, and the ticket that bots join with. They reach it
    /// through the address `public`.
    fn start(options: &Fields, public: SocketAddr) -> Result<(Self, SocketAddr, String)>;
    /// Runs the frames that are due, and says when the next one is.
    fn update(&mut self) -> Result<Instant>;
    fn counts(&self) -> Counts;
}

/// A library's client, steered by a [`Pilot`](crate::Pilot).
pub trait Bot: Sized {
    fn connect(options: &Fields, index: u32, ticket: &str, load: Load) -> Result<Self>;
    /// Called once for each picture.
    fn update(&mut self) -> Result<()>;
    /// Visits everything that the picture would show.
    fn draw(&mut self, visit: impl FnMut(Sprite));
    fn counts(&self) -> Counts;
}

/// How much work a bot does. The server cannot tell the difference.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    Full,
    /// It plays and acknowledges, but is never drawn, and may throw away what it does not predict.
    Light,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Avatar,
    Monster,
    Bullet,
}

impl Kind {
    pub fn of(has_name: bool, has_rotation: bool) -> Self {
        match (has_name, has_rotation) {
            (true, _) => Self::Avatar,
            (false, true) => Self::Monster,
            (false, false) => Self::Bullet,
        }
    }
}

pub struct Sprite {
    pub id: u64,
    pub kind: Kind,
    pub position: Vector,
    pub rotation: Option<Quaternion>,
}

/// Totals since the start.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// Frames simulated, without replays.
    pub frames: u64,
    /// Fresh inputs: those that a bot gave to a frame, or that turned an avatar on the server.
    pub inputs: u64,
    /// Bullets that the server spawned, or that a bot predicted and the server confirmed.
    pub shots: u64,
    pub rollbacks: u64,
    pub frames_replayed: u64,
}

impl Counts {
    fn since(self, start: Self) -> [(&'static str, u64); 5] {
        [
            ("frames", self.frames - start.frames),
            ("inputs", self.inputs - start.inputs),
            ("shots", self.shots - start.shots),
            ("rollbacks", self.rollbacks - start.rollbacks),
            ("frames_replayed", self.frames_replayed - start.frames_replayed),
        ]
    }
}

/// The whole of a benchmark program's `main`.
pub fn run<S: Server, B: Bot>() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let options: Fields = format!("{DEFAULTS} role=driver {}", arguments.join(" ")).parse()?;
    match options.get::<String>("role")?.as_str() {
        "server" => server::run::<S>(&options),
        "bots" => bots::run::<B>(&options, Load::Full),
        "light_bots" => bots::run::<B>(&options, Load::Light),
        _ => driver::run::<S>(options),
    }
}

fn unix_time() -> Result<Duration> {
    Ok(SystemTime::UNIX_EPOCH.elapsed()?)
}

/// The time to measure, on this process's clock.
fn window(options: &Fields) -> Result<Range<Instant>> {
    let opens = Duration::from_micros(options.get("opens_us")?);
    let start = Instant::now() + opens.checked_sub(unix_time()?).ok_or("`warm_up` is too short")?;
    Ok(start..start + Duration::from_secs(options.get("seconds")?))
}

fn sleep_until(time: Instant) {
    std::thread::sleep(time.saturating_duration_since(Instant::now()));
}

/// User and system time of all this process's living threads.
fn cpu_time_ns() -> Result<u64> {
    let of_thread = |task: fs::DirEntry| -> Result<u64> {
        let stat = fs::read_to_string(task.path().join("schedstat"))?;
        Ok(stat.split(' ').next().unwrap_or_default().parse()?)
    };
    fs::read_dir("/proc/self/task")?.map(|task| of_thread(task?)).sum()
}

fn peak_rss_kb() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
    Ok(words.nth(1).ok_or("no VmHWM in /proc/self/status")?.parse()?)
}
