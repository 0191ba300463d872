//! The `revenant` command. Each subcommand is a module with an `Args` and a `run`.
//!
//! `run` gives a [`Report`], which exits with 0, or with 1 if its check failed. An error is a bad
//! argument or file, and exits with 2.

mod bot;
mod demo;
mod play;
mod replay;
mod serve;
mod sim;
mod trace;

mod console;
mod games;
mod interrupt;
mod pilot;
mod progress;
mod record;
mod report;
mod timing;
mod values;
mod witness;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::say;
use report::Report;

/// Plays, serves and measures Revenant's sample games. With no command, it runs the demo.
#[derive(Parser)]
#[command(name = "revenant", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON object on standard output, and all else on standard error
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Play a game with bots over impaired QUIC on loopback, and check that every world agrees
    Demo(demo::Args),
    /// Play on the inspector's page, and watch rollbacks happen
    Play(play::Args),
    /// Simulate a recording again, and check its checksums
    Replay(replay::Args),
    /// Run a dedicated Authority
    Serve(Box<serve::Args>),
    /// Run seeded fault simulations against the checkers
    Sim(sim::Args),
    /// Join a server with bots
    Bot(bot::Args),
    /// Measure what replicating a motion trace costs
    Trace(trace::Args),
}

fn run(command: Option<Command>) -> anyhow::Result<Report> {
    interrupt::install()?;
    match command.unwrap_or_else(|| Command::Demo(demo::Args::parse_from(["demo"]))) {
        Command::Demo(args) => demo::run(args),
        Command::Play(args) => play::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Serve(args) => serve::run(*args),
        Command::Sim(args) => sim::run(args),
        Command::Bot(args) => bot::run(args),
        Command::Trace(args) => trace::run(args),
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = run(cli.command).and_then(|report| report.print(cli.json));
    let code = outcome.unwrap_or_else(|error| {
        say(format_args!("error: {error:#}"));
        ExitCode::from(2)
    });
    console::flush();
    code
}
