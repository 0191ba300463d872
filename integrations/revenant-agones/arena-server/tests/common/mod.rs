//! The server's process beside a stand-in sidecar, and bots to play on it.

use std::{
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use arena::{Arena, Bot};
use revenant::{Owner, OwnerSettings, Status};
use revenant_agones::StandIn;
use revenant_quic::Client;

pub(crate) const PORT_VARIABLE: &str = "AGONES_SDK_GRPC_PORT";

/// The server on a free port, with no sidecar named.
pub(crate) fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena-server"));
    command.args(["--listen", "127.0.0.1:0"]).env_remove(PORT_VARIABLE).stdout(Stdio::null());
    command
}

/// Calls `done` 60 times a second until it holds.
#[track_caller]
pub(crate) fn until(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    for frame in 1..=60 * 60 {
        if done() {
            return;
        }
        sleep((Duration::from_secs(frame) / 60).saturating_sub(start.elapsed()));
    }
    panic!("gave up waiting");
}

pub(crate) struct Pod {
    pub(crate) process: Child,
    pub(crate) sidecar: StandIn,
}

impl Pod {
    /// Starts the server, and waits until it is Ready and its loop runs.
    pub(crate) fn start(sidecar: StandIn, arguments: &[&str]) -> Self {
        sidecar.add_counter("players", 1024);
        let process =
            command().args(arguments).env(PORT_VARIABLE, sidecar.port().to_string()).spawn();
        let pod = Self { process: process.unwrap(), sidecar };
        until(|| pod.sidecar.state() == "Ready" && pod.sidecar.health_pings() > 0);
        pod
    }

    /// Allocates the server, and joins it by the URL that it has published.
    pub(crate) fn fill(&self, bots: usize) -> Bots {
        self.sidecar.set_state("Allocated");
        self.join(bots)
    }

    pub(crate) fn join(&self, bots: usize) -> Bots {
        let url = self.sidecar.annotation("url").unwrap();
        let player = |number| {
            let owner = Owner::new(Arena::default(), OwnerSettings::default()).unwrap();
            (owner, Client::connect(&url).unwrap(), Bot::new(number))
        };
        let players = (0..bots).map(player).collect();
        let mut joined = Bots { players, errors: Vec::new(), start: Instant::now() };
        until(|| {
            joined.play();
            assert_eq!(joined.errors, [""; 0]);
            joined.players.iter().all(|(owner, ..)| owner.status() == Status::Playing)
                && self.sidecar.counter("players") == Some(bots as i64)
        });
        joined
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub(crate) struct Bots {
    pub(crate) players: Vec<(Owner<Arena>, Client, Bot)>,
    pub(crate) errors: Vec<String>,
    start: Instant,
}

impl Bots {
    pub(crate) fn play(&mut self) {
        for (owner, client, bot) in &mut self.players {
            let controls = bot.play(owner);
            let result = owner.update(self.start.elapsed(), client, controls);
            self.errors.extend(result.err().map(|error| error.to_string()));
        }
    }
}
