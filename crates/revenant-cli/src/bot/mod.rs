//! `revenant bot`: bots in a process of their own.
//!
//! A server or a bot that is killed is noticed by the other end after 5 s.

mod journey;

use std::time::Duration;

use anyhow::bail;
use arena::Arena;
use outpost::Outpost;
use revenant::Rejoin;
use revenant_quic::Client;

use self::journey::Journey;
use crate::{
    console::say,
    games::{self, Sample},
    interrupt,
    pilot::Pilot,
    progress::Progress,
    report::Report,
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
    /// Come back after a restart of the server, and follow the match to its standby
    ///
    /// Only a bot that is still searching at the end then counts as dropped.
    #[arg(long)]
    rejoin: bool,
    /// Join as if UDP were blocked, over the server's WebSocket
    #[arg(long)]
    no_udp: bool,
}

struct Bot<G: Sample> {
    pilot: Pilot<G, Rejoin<Client>>,
    /// Only a bot that rejoins has one.
    journey: Option<Journey>,
}

impl<G: Sample> Bot<G> {
    fn update(&mut self, now: Duration) {
        let Some(journey) = &mut self.journey else { return self.pilot.update(now) };
        self.pilot.update_rejoining(now);
        if self.pilot.failure.is_none() {
            journey.note(&self.pilot.owner, now);
        }
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    match args.game {
        games::Name::Arena => join_and_play::<Arena>(args),
        games::Name::Outpost => join_and_play::<Outpost>(args),
    }
}

fn join_and_play<G: Sample>(args: Args) -> anyhow::Result<Report> {
    let builder = if args.no_udp { Client::builder().without_udp() } else { Client::builder() };
    let dial = move |url: &str| builder.clone().connect(url);
    let join = |number: usize| {
        let pilot = Pilot::<G, _>::new(number, Rejoin::new(&args.url, dial.clone())?)?;
        anyhow::Ok(Bot { pilot, journey: args.rejoin.then(Journey::default) })
    };
    let mut bots = (0..args.count).map(join).collect::<Result<Vec<_>, _>>()?;
    play(&mut bots, args.seconds);
    let (mut pilots, journeys): (Vec<_>, Vec<_>) =
        bots.into_iter().map(|bot| (bot.pilot, bot.journey)).unzip();
    pilots.iter_mut().for_each(Pilot::leave);

    let connected = pilots.iter().filter(|pilot| pilot.has_played).count();
    let mut failures = pilots.iter().filter_map(|pilot| pilot.failure.as_deref());
    let (failed, first_reason) = (failures.clone().count(), failures.next());
    if let (0, Some(reason)) = (connected, first_reason) {
        bail!("{reason}");
    }
    let dropped = pilots.iter().filter(|pilot| pilot.has_played && pilot.failure.is_some()).count();
    let over_websocket =
        pilots.iter().filter(|pilot| pilot.has_played && pilot.link().is_over_websocket());
    let stats = || pilots.iter().map(|pilot| pilot.owner.stats());
    let mut report = Report::default()
        .row("connected", "Bots connected", connected)
        .row("over_websocket", "Bots over WebSocket", over_websocket.count())
        .row("dropped", "Bots dropped", dropped)
        .row("frames", "Frames played", stats().map(|stats| stats.frames).max())
        .row("corrections", "Corrections", stats().map(|stats| stats.corrections).sum::<u64>());
    if args.rejoin {
        report = journey::add_to(report, &Vec::from_iter(journeys.into_iter().flatten()));
    }
    Ok(report.failure(first_reason.map(|reason| {
        format!("{failed} of {} bots were dropped or could not join: {reason}", args.count)
    })))
}

/// Waits for every bot to join or fail, and then plays for `time`.
fn play<G: Sample>(bots: &mut [Bot<G>], time: Option<Duration>) {
    let (clock, mut next_update) = (Clock::start(), Duration::ZERO);
    let mut tick = |bots: &mut [Bot<G>]| {
        clock.sleep_until(next_update);
        bots.iter_mut().for_each(|bot| bot.update(clock.now()));
        next_update = clock.now().max(next_update + FRAME);
        !interrupt::requested() && bots.iter().any(|bot| bot.pilot.failure.is_none())
    };
    while bots.iter().any(|bot| bot.pilot.is_joining()) {
        if !tick(bots) {
            return;
        }
    }
    let playing = bots.iter().filter(|bot| bot.pilot.failure.is_none()).count();
    say(format_args!("{playing} of {} bots are playing", bots.len()));

    let (start, progress) = (clock.now(), Progress::new("Playing", time.map(frames_in)));
    while time.is_none_or(|time| clock.now() - start < time) && tick(bots) {
        progress.set(frames_in(clock.now() - start));
    }
}
