//! Revenant's sample game as an Agones game server. A process plays one round and shuts down.

mod listening;
mod schedule;

use std::{
    process::ExitCode,
    thread::sleep,
    time::{Duration, Instant, SystemTime},
};

use arena::Arena;
use clap::{Parser, value_parser};
use revenant::{Authority, Layout, Notice, Settings};
use revenant_agones::Agones;

use listening::PortPolicy;
use schedule::Schedule;

/// How often a server that waits for a match renews its join URL, which lasts for six days.
const URL_PERIOD: Duration = Duration::from_secs(3600);

#[derive(Parser)]
#[command(about, version)]
struct Args {
    /// The UDP address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7654")]
    listen: String,
    /// The portPolicy of the GameServer's manifest
    #[arg(long, value_name = "POLICY", default_value = "dynamic", ignore_case = true)]
    port_policy: PortPolicy,
    /// The most players; the `players` Counter's capacity must be no less
    #[arg(long, value_name = "N", default_value = "8", value_parser = value_parser!(u16).range(1..=1024))]
    seats: u16,
    /// How long the round lasts, from the first join
    #[arg(long, value_name = "S", default_value = "300", value_parser = value_parser!(u32).range(1..))]
    round_seconds: u32,
    /// How long an allocated server waits for its first player
    #[arg(long, value_name = "S", default_value = "60", value_parser = value_parser!(u32).range(1..))]
    wait_seconds: u32,
}

fn main() -> ExitCode {
    match serve(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve(args: &Args) -> anyhow::Result<()> {
    let agones = Agones::connect_with(revenant_agones::Settings::default().allocate_on_join(true))?;
    let mut server = listening::listen(&agones, &args.listen, args.port_policy)?;
    let seed = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos() as u64;
    let settings = Settings::default().seed(seed).layout(Layout::default().seats(args.seats));
    let mut authority = Authority::new(Arena::default(), settings.grid(Arena::grid()))?;

    agones.annotate("url", &server.url())?;
    agones.ready()?;
    println!("ready at {}", server.url());

    let mut schedule = Schedule::new(args.round_seconds, args.wait_seconds);
    let (start, mut url_due) = (Instant::now(), URL_PERIOD);
    let reason = loop {
        authority.update(start.elapsed(), &mut server)?;
        agones.update(&authority);
        agones.take_errors().for_each(|error| eprintln!("warning: {error}"));
        authority.notices().for_each(log);
        if agones.is_terminating() {
            break "the server is shutting down";
        }
        if let Some(reason) = schedule.advance(&mut authority, agones.is_allocated()) {
            break reason;
        }
        if schedule.is_idle() && start.elapsed() > url_due {
            url_due += URL_PERIOD;
            agones.annotate_in_background("url", &server.url());
        }
        sleep(authority.next_frame_at().saturating_sub(start.elapsed()));
    };
    println!("{reason}");
    Ok(agones.end_match(&mut authority, start.elapsed(), &mut server, reason)?)
}

fn log(notice: Notice) {
    match notice {
        Notice::Joined { owner, .. } => println!("{owner} joined"),
        Notice::Disconnected { owner, reason } => println!("{owner} disconnected: {reason}"),
        Notice::Reconnected(owner) => println!("{owner} reconnected"),
        Notice::Left(owner) => println!("{owner} left"),
        Notice::Refused { reason } => println!("a connection was refused: {reason}"),
        _ => {}
    }
}
