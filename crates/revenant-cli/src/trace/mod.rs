//! `revenant trace`: what a game's motion costs to replicate.
//!
//! `sheet`, `number` and `units` read CSV as people save it, `motion` checks what it says,
//! `playback` sends it to an Owner as `body` components, and `audit` compares what arrives with the
//! file.
//!
//! The same arguments give the same report, apart from the timing.

mod audit;
mod body;
mod motion;
mod number;
mod playback;
mod sheet;
mod units;

use std::{fs, path::PathBuf, time::Duration};

use anyhow::Context;
use motion::Motion;

use crate::{
    console::say,
    report::{Report, rounded},
    values,
};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// CSV with the columns frame,actor,x,y, and optionally event,z,qx,qy,qz,qw,vx,vy,vz
    file: PathBuf,
    /// The round trip
    #[arg(long, value_name = "MS", default_value = "100", value_parser = values::delay)]
    rtt: Duration,
    /// The share of packets lost, each way
    #[arg(long, value_name = "PERCENT", default_value = "2", value_parser = values::percent)]
    loss: f64,
    /// Frames a second
    #[arg(long, value_name = "N", default_value = "30")]
    #[arg(value_parser = |text: &str| values::within(text, 1..=1000u32, "a whole number"))]
    fps: u32,
    /// The step that positions are rounded to, as a decimal or a fraction
    ///
    /// Velocities are always rounded to 1/64 m/s, and rotations to three parts of 10 bits.
    #[arg(long, value_name = "METRES", default_value = "1/256", value_parser = precision)]
    precision: f64,
    /// Use the entropy coder
    #[arg(long)]
    compact: bool,
    /// The seed of the losses
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
}

fn precision(text: &str) -> Result<f64, String> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    let number = |text: &str| text.trim().parse().unwrap_or(f64::NAN);
    let metres = Some(number(above) / number(below)).filter(|step| (1e-6..=1e3).contains(step));
    metres.ok_or_else(|| "expected metres from 0.000001 to 1000, such as 0.01 or 1/256".into())
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    let name = args.file.display();
    let bytes = fs::read(&args.file).with_context(|| format!("cannot read {name}"))?;
    let motion = Motion::read(&bytes, args.precision).with_context(|| name.to_string())?;
    for assumption in &motion.assumptions {
        say(format_args!("note: {assumption}"));
    }
    let played = playback::play(&motion, &args)?;

    let per_frame = |bytes: u64| rounded(bytes as f64 / played.frames.max(1) as f64, 2);
    let fresh = (played.moves > 0).then(|| 100.0 * played.fresh as f64 / played.moves as f64);
    let encode_ns =
        (played.moves > 0).then(|| played.authority_time.as_nanos() as f64 / played.moves as f64);
    Ok(Report::default()
        .row("agree", "The Owner agrees with the file", played.failure.is_none())
        .row("frames", "Frames", played.frames)
        .row("spawns", "Spawns", played.spawns)
        .row("despawns", "Despawns", played.despawns)
        .row("moves", "Moves", played.moves)
        .row("bytes_per_frame", "Bytes a frame", per_frame(played.bytes))
        .row("motion_bytes_per_frame", "  of which motion", per_frame(played.motion_bytes))
        .row("stream_bytes_per_frame", "  of which on the stream", per_frame(played.stream_bytes))
        .row(
            "encode_ns_per_move",
            "The Authority's time for a move (ns)",
            encode_ns.map(|ns| rounded(ns, 1)),
        )
        .row("max_position_error", "Largest position error (m)", rounded(played.error_max, 12))
        .row("fresh_percent", "Moves on time (%)", fresh.map(|share| rounded(share, 2)))
        .failure(played.failure))
}
