//! `revenant replay`: simulates a recording again, and checks its checksums.

use std::{fs, net::SocketAddr, path::PathBuf};

use anyhow::Context;
use arena::Arena;
use outpost::Outpost;
use revenant::{Frame, RecordingError, Replay};

use crate::{
    console::say,
    games::Sample,
    interrupt,
    progress::Progress,
    report::Report,
    timing::{Clock, FRAME},
};

/// How many frames are simulated between looks at Ctrl-C. A seek of 256 or more may leap over frames.
const STRIDE_FRAMES: u64 = 128;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file that `--record` wrote
    file: PathBuf,
    /// Then serve a page to scrub through it on this address, such as 127.0.0.1:0, until Ctrl-C
    #[arg(long, value_name = "ADDR")]
    inspect: Option<SocketAddr>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    let name = args.file.display().to_string();
    let bytes = fs::read(&args.file).with_context(|| format!("cannot read {name}"))?;
    // A recording lists the types of its game, which tell the two apart.
    match Replay::new(Arena::default(), &bytes[..]) {
        Err(not_the_arena @ RecordingError::Schema(_)) => {
            match Replay::new(Outpost::default(), bytes) {
                Err(RecordingError::Schema(_)) => Err(not_the_arena).context(name),
                replay => check(replay.context(name.clone())?, &name, args),
            }
        }
        replay => check(replay.context(name.clone())?, &name, args),
    }
}

fn check<G: Sample>(mut replay: Replay<G>, name: &str, args: Args) -> anyhow::Result<Report> {
    let report = verify(&mut replay).context(name.to_owned())?;

    if let Some(address) = args.inspect {
        let mut scrubber = G::inspector(address, name).scrub(replay)?;
        say(format_args!("The inspector is at {}", scrubber.url()));
        let clock = Clock::start();
        while !interrupt::requested() {
            scrubber.update(clock.now())?;
            clock.sleep_until(clock.now() + FRAME);
        }
    }
    Ok(report)
}

fn verify<G: Sample>(replay: &mut Replay<G>) -> anyhow::Result<Report> {
    let (first, end) = (replay.frames().start, replay.frames().end);
    let progress = Progress::new("Replaying", Some(end.since(first)));
    while replay.present() < end && !interrupt::requested() {
        replay.seek(replay.present() + STRIDE_FRAMES)?;
        progress.set(replay.present().since(first));
    }
    let failure = match replay.first_difference() {
        Some(frame) => Some(format!("frame {frame} is the first that differs from the recording")),
        None if replay.present() < end => Some("interrupted before the end".to_owned()),
        None => None,
    };
    Ok(Report::default()
        .row("verified", "Verified", failure.is_none())
        .row("frames", "Frames", replay.present().since(first))
        .row("truncated", "Truncated", replay.is_truncated())
        .row("first_difference", "First difference", replay.first_difference().map(Frame::number))
        .failure(failure))
}
