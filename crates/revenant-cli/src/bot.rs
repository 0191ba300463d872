//! `revenant bot`: bots in a process of their own.

use std::time::Duration;

use anyhow::bail;
use revenant_quic::Client;

use crate::{
    interrupt,
    pilot::Pilot,
    progress::Progress,
    report::Report,
    timing::{Clock, FRAME, frames_in},
    values,
};

/// A server that keeps talking and never lets a bot play is given up after this long.
const JOIN_TIME_MAX: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// The join URL that `revenant serve` prints
    url: String,
    /// How many bots
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::bots)]
    count: usize,
    /// How long to play once they have joined [default: until Ctrl-C]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    seconds: Option<Duration>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    let join = |number| anyhow::Ok(Pilot::new(number, Client::connect(&args.url)?)?);
    let mut pilots = (0..args.count).map(join).collect::<Result<Vec<_>, _>>()?;
    play(&mut pilots, args.seconds);
    pilots.iter_mut().for_each(Pilot::leave);

    let connected = pilots.iter().filter(|pilot| pilot.has_played).count();
    let mut failures = pilots.iter().filter_map(|pilot| pilot.failure.as_deref());
    let (failed, first_reason) = (failures.clone().count(), failures.next());
    if let (0, Some(reason)) = (connected, first_reason) {
        bail!("{reason}");
    }
    let dropped = pilots.iter().filter(|pilot| pilot.has_played && pilot.failure.is_some()).count();
    let stats = || pilots.iter().map(|pilot| pilot.owner.stats());
    Ok(Report::default()
        .row("connected", "Bots connected", connected)
        .row("dropped", "Bots dropped", dropped)
        .row("frames", "Frames played", stats().map(|stats| stats.frames).max())
        .row("corrections", "Corrections", stats().map(|stats| stats.corrections).sum::<u64>())
        .failure(first_reason.map(|reason| {
            format!("{failed} of {} bots were dropped or could not join: {reason}", args.count)
        })))
}

fn play(pilots: &mut [Pilot<Client>], time: Option<Duration>) {
    let (clock, progress) = (Clock::start(), Progress::new("Playing", time.map(frames_in)));
    let (mut next_update, mut joined_at) = (Duration::ZERO, Duration::ZERO);
    while !interrupt::requested() && pilots.iter().any(|pilot| pilot.failure.is_none()) {
        clock.sleep_until(next_update);
        for pilot in pilots.iter_mut() {
            pilot.update(clock.now());
            if pilot.is_joining() {
                joined_at = clock.now();
                pilot.failure = (joined_at > JOIN_TIME_MAX).then(|| {
                    format!("the world did not arrive within {} seconds", JOIN_TIME_MAX.as_secs())
                });
            }
        }
        next_update = clock.now().max(next_update + FRAME);

        let played = clock.now() - joined_at;
        progress.set(frames_in(played));
        if time.is_some_and(|time| played >= time) && !pilots.iter().any(Pilot::is_joining) {
            break;
        }
    }
}
