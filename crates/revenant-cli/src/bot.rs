//! `revenant bot`: bots in a process of their own.

use std::time::Duration;

use anyhow::bail;
use arena::Arena;
use outpost::Outpost;
use revenant_quic::Client;

use crate::{
    games::{self, Sample},
    interrupt,
    pilot::Pilot,
    progress::Progress,
    report::{Report, say},
    timing::{Clock, FRAME, frames_in},
    values,
};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// The join URL that `revenant serve` prints
    url: String,
    /// Which sample game
    #[arg(long, value_enum, default_value_t)]
    game: games::Name,
    /// How many bots
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::bots)]
    count: usize,
    /// How long to play once they have joined [default: until Ctrl-C]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    seconds: Option<Duration>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    match args.game {
        games::Name::Arena => join_and_play::<Arena>(args),
        games::Name::Outpost => join_and_play::<Outpost>(args),
    }
}

fn join_and_play<G: Sample>(args: Args) -> anyhow::Result<Report> {
    let join = |number| anyhow::Ok(Pilot::<G, _>::new(number, Client::connect(&args.url)?)?);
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

/// Waits for every bot to join or fail, and then plays for `time`.
fn play<G: Sample>(pilots: &mut [Pilot<G, Client>], time: Option<Duration>) {
    let (clock, mut next_update) = (Clock::start(), Duration::ZERO);
    let mut tick = |pilots: &mut [Pilot<G, Client>]| {
        clock.sleep_until(next_update);
        pilots.iter_mut().for_each(|pilot| pilot.update(clock.now()));
        next_update = clock.now().max(next_update + FRAME);
        !interrupt::requested() && pilots.iter().any(|pilot| pilot.failure.is_none())
    };
    while pilots.iter().any(Pilot::is_joining) {
        if !tick(pilots) {
            return;
        }
    }
    let playing = pilots.iter().filter(|pilot| pilot.failure.is_none()).count();
    say(format_args!("{playing} of {} bots are playing", pilots.len()));

    let (start, progress) = (clock.now(), Progress::new("Playing", time.map(frames_in)));
    while time.is_none_or(|time| clock.now() - start < time) && tick(pilots) {
        progress.set(frames_in(clock.now() - start));
    }
}
