//! `revenant demo`: a round of a sample game over real QUIC, after which every world must agree.
//!
//! Each Owner must then hold exactly what it may see: Echoes at their precision, and Predicted entities bit for
//! bit. Each bot takes two sockets. Most of the deaths that a rollback undoes are those of afterburner flames.

mod links;
mod meter;
mod tape;

use std::{cell::RefCell, rc::Rc, time::Duration};

use arena::Arena;
use links::Links;
use meter::{End, Metered, Readings};
use outpost::Outpost;
use revenant::{Authority, Frame, PredictionStats, RecordingError, disagreement};
use revenant_quic::{Client, Server};
use revenant_sim::{GivenInputs, InputLog, Tally};
use tape::Tape;

use crate::{
    console::say,
    games::{self, Sample},
    interrupt,
    pilot::Pilot,
    progress::Progress,
    record,
    report::{Report, rounded},
    timing::{Clock, frames_in},
    values,
    witness::{self, Witness},
};

/// How long the worlds have to agree once the round is over.
const SETTLE_TIME_MAX: Duration = Duration::from_secs(20);

#[derive(clap::Parser)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Which sample game
    #[arg(long, value_enum, default_value_t)]
    game: games::Name,
    /// How many bots; the first one's link has lag spikes
    #[arg(long, value_name = "N", default_value = "8", value_parser = values::bots)]
    bots: usize,
    /// How long the round lasts
    #[arg(long, value_name = "S", default_value = "10", value_parser = values::seconds)]
    seconds: Duration,
    /// The round trip
    #[arg(long, value_name = "MS", default_value = "100", value_parser = values::delay)]
    rtt: Duration,
    /// The most that a packet is delayed further
    #[arg(long, value_name = "MS", default_value = "10", value_parser = values::delay)]
    jitter: Duration,
    /// The share of packets lost, each way
    #[arg(long, value_name = "PERCENT", default_value = "2", value_parser = values::percent)]
    loss: f64,
    /// The seed of the match and of its losses
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    witness: witness::Args,
}

struct Demo<G: Sample> {
    authority: Authority<G>,
    own_code: G::Server,
    pilots: Vec<Pilot<G, Metered<Client>>>,
    /// For each pilot, its inputs during the round.
    given: Vec<GivenInputs<G::Input>>,
    tape: Tape,
    server: Metered<Server>,
    links: Links,
    readings: Rc<RefCell<Readings>>,
    witness: Witness,
    clock: Clock,
    /// The first frame in which nothing moves.
    ends: Frame,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    match args.game {
        games::Name::Arena => demonstrate::<Arena>(args),
        games::Name::Outpost => demonstrate::<Outpost>(args),
    }
}

fn demonstrate<G: Sample>(args: Args) -> anyhow::Result<Report> {
    let mut demo = Demo::<G>::start(&args)?;
    say(format_args!(
        "{} bots play for {} s over QUIC: {} ms round trip, {} ms jitter, {}% loss",
        args.bots,
        args.seconds.as_secs_f32(),
        args.rtt.as_millis(),
        args.jitter.as_millis(),
        rounded(args.loss * 100.0, 3),
    ));
    demo.witness.announce();
    demo.play()?;
    let owner_seconds = args.bots as f64 * demo.clock.now().as_secs_f64();
    let bytes_per_owner_second = demo.readings.borrow().bytes_sent as f64 / owner_seconds;
    let failure = demo.settle()?;
    record::finish(&mut demo.authority);
    let inputs = demo.count_inputs()?;
    Ok(demo.report(bytes_per_owner_second, inputs, failure))
}

impl<G: Sample> Demo<G> {
    fn start(args: &Args) -> anyhow::Result<Self> {
        let ends = Frame::new(frames_in(args.seconds));
        let mut authority = Authority::new(G::default(), G::settings().seed(args.seed))?;
        let server = Server::bind("127.0.0.1:0")?;
        let (links, readings) = (Links::start(&server.url(), args)?, Rc::default());

        let mut pilots = Vec::new();
        for number in 0..args.bots {
            let (relay, end) = match number {
                0 => (&links.spiky, End::Untimed),
                _ => (&links.steady, End::Owner),
            };
            let client = Metered::new(Client::connect(&relay.url())?, end, &readings);
            pilots.push(Pilot::new(number, client)?);
        }
        let server = Metered::new(server, End::Authority, &readings);
        let tape = Tape::default();
        let writer = |file| Some(tape.writer(file));
        let witness = Witness::start_through(&args.witness, "Demo", &mut authority, writer)?;
        Ok(Self {
            authority,
            own_code: G::Server::default(),
            given: pilots.iter().map(|_| GivenInputs::new()).collect(),
            tape,
            pilots,
            server,
            links,
            readings,
            witness,
            clock: Clock::start(),
            ends,
        })
    }

    fn tick(&mut self) -> Result<(), revenant::Error> {
        self.clock.sleep_until(self.authority.next_frame_at());
        self.links.update(self.clock.now());
        self.authority.update(self.clock.now(), &mut self.server)?;
        let is_in_round = self.authority.present() < self.ends;
        for (pilot, given) in self.pilots.iter_mut().zip(&mut self.given) {
            let now = self.clock.now();
            pilot.update(now);
            if is_in_round {
                given.note(&pilot.owner, now, &pilot.controls);
            }
        }
        self.witness.watch(&self.authority, self.pilots.first().map(|pilot| &pilot.owner));
        G::serve(&mut self.own_code, &mut self.authority, self.clock.now())
    }

    /// Plays until the round is over. Ctrl-C, or losing a bot, brings its end forward.
    fn play(&mut self) -> Result<(), revenant::Error> {
        let progress = Progress::new("Playing", Some(self.ends.number()));
        // The first frame makes the round. Its end is set in the world, where a recording has it.
        self.tick()?;
        G::end_at(self.authority.world_mut(), self.ends);
        while self.authority.present() < self.ends {
            self.tick()?;
            let present = self.authority.present();
            progress.set(present.number());
            if (interrupt::requested() || self.lost_bot().is_some())
                && G::end_at(self.authority.world_mut(), present)
            {
                self.ends = present;
            }
        }
        Ok(())
    }

    /// Runs on, over the same bad links, until the worlds agree. Returns why they never did.
    fn settle(&mut self) -> Result<Option<String>, revenant::Error> {
        let deadline = self.clock.now() + SETTLE_TIME_MAX;
        loop {
            self.tick()?;
            let objection = self.lost_bot().or_else(|| self.objection());
            if objection.is_none() || self.lost_bot().is_some() || self.clock.now() > deadline {
                return Ok(objection);
            }
        }
    }

    fn lost_bot(&self) -> Option<String> {
        self.pilots.iter().enumerate().find_map(|(number, pilot)| {
            Some(format!("bot {number} has no connection: {}", pilot.failure.as_ref()?))
        })
    }

    /// What keeps the worlds from counting as agreed.
    fn objection(&self) -> Option<String> {
        self.pilots.iter().enumerate().find_map(|(number, pilot)| {
            if !pilot.has_played || pilot.owner.horizon() <= self.ends {
                return Some(format!("bot {number} has not heard that the round is over"));
            }
            let difference = disagreement(&self.authority, &pilot.owner)?;
            Some(format!("bot {number} disagrees with the Authority: {difference}"))
        })
    }

    /// Compares what the bots gave with what the finished recording says was applied.
    fn count_inputs(&self) -> Result<Tally, RecordingError> {
        let log = InputLog::of_recording(G::default(), self.tape.take())?;
        Ok(self.given.iter().map(|given| given.inputs(&log, self.authority.horizon())).sum())
    }

    fn report(
        &self,
        bytes_per_owner_second: f64,
        inputs: Tally,
        failure: Option<String>,
    ) -> Report {
        let stats = self.authority.stats();
        let owners = || self.pilots.iter().filter(|pilot| pilot.has_played).map(|p| &p.owner);
        let total = |count: fn(PredictionStats) -> u64| -> u64 {
            owners().map(|owner| count(owner.stats())).sum()
        };
        let compared = owners().filter_map(|owner| self.authority.owner_stats(owner.id()?));
        let age = self.readings.borrow().ages.ms_p99().map(|ms| rounded(ms, 1));
        let counted = (inputs.given > 0).then(|| rounded(inputs.share() * 100.0, 2));
        Report::default()
            .row("agree", "Every world agrees", failure.is_none())
            .row("owners", "Owners", owners().count())
            .row("compared", "Entities compared", compared.map(|s| s.entities).sum::<u64>())
            .row("frames", "Frames", stats.frames)
            .row("inputs_counted_percent", "Inputs that counted (%)", counted)
            .row("spawns", "Spawns", stats.spawns)
            .row("despawns", "Despawns", stats.despawns)
            .row("authority_rollbacks", "Rollbacks on the Authority", stats.rollbacks)
            .row("revived", "Deaths that a rollback undid", stats.revived)
            .row("slots_reused", "Slots reused", stats.slots_reused)
            .row("predicted_spawns", "Predicted spawns", total(|s| s.predicted_spawns))
            .row("predicted_spawns_kept", "  kept", total(|s| s.predicted_spawns_kept))
            .row("corrections", "Corrections on Owners", total(|s| s.corrections))
            .row(
                "bytes_per_owner_second",
                "Bytes a second to each Owner",
                bytes_per_owner_second.round() as u64,
            )
            .row("snapshot_age_ms_p99", "Snapshot age, p99 (ms)", age)
            .failure(failure)
    }
}
