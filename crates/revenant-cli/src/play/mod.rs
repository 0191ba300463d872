//! `revenant play`: a person and some bots in the arena, on the inspector's page.
//!
//! The match runs on a simulated network in virtual time, so that it can be slowed and paused.

mod panel;
mod spike;

use std::{net::SocketAddr, time::Duration};

use anyhow::Context;
use arena::{Arena, Beam, Bot, Rename};
use revenant::{Authority, Owner, OwnerSettings, Settings};
use revenant_inspect::Inspector;
use revenant_sim::{Conditions, Direction, Endpoint, Network};
use spike::Spike;

use crate::{
    interrupt, looks,
    pilot::Pilot,
    record,
    report::{Report, say},
    timing::{Clock, FRAME},
    values,
};

/// Far longer than a game would choose, so that a tentative death lasts long enough to be seen.
const WINDOW: Duration = Duration::from_millis(600);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Where to serve the page; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// How many bots
    #[arg(long, value_name = "N", default_value = "7")]
    #[arg(value_parser = |text: &str| values::within(text, 0..=100usize, "a whole number"))]
    bots: usize,
    /// Your name in the arena
    #[arg(long, default_value = "You")]
    name: String,
    /// The seed of the match and of its losses
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    record: record::Args,
}

struct Play {
    authority: Authority<Arena>,
    network: Network,
    listener: Endpoint,
    bots: Vec<Pilot<Endpoint>>,
    person: Owner<Arena>,
    link: Endpoint,
    autopilot: Bot,
    spike: Spike,
    page: Inspector,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    let mut play = Play::start(args)?;
    say(play.page.url());
    say("Open that page to fly. Ctrl-C ends the match.");

    let (clock, mut next_turn, mut owed_percent) = (Clock::start(), Duration::ZERO, 0);
    while !interrupt::requested() {
        clock.sleep_until(next_turn);
        next_turn = clock.now().max(next_turn + FRAME);
        owed_percent += panel::percent_of_a_frame(&mut play.page);
        if owed_percent >= 100 {
            owed_percent -= 100;
            play.tick()?;
        } else {
            play.page.serve(&play.authority, Some(&play.person));
        }
    }

    record::finish(&mut play.authority);
    let stats = play.authority.stats();
    Ok(Report::default()
        .row("frames", "Frames", stats.frames)
        .row("authority_rollbacks", "Rollbacks on the Authority", stats.rollbacks)
        .row("revived", "Deaths that a rollback undid", stats.revived)
        .row("corrections", "Corrections of your ship", play.person.stats().corrections))
}

impl Play {
    fn start(args: Args) -> anyhow::Result<Self> {
        let settings = Settings::default().seed(args.seed).window(WINDOW);
        let mut authority = Authority::new(Arena::default(), settings)?;
        let mut person = Owner::new(Arena::default(), OwnerSettings::default())?;
        // A bot introduces itself when it first plays, and the later name is the one that holds.
        let mut autopilot = Bot::new(0);
        autopilot.play(&mut person);
        person.command(&Rename(args.name)).context("--name is too long")?;
        let page = panel::add_to(looks::inspector(args.listen, "Arena")).attach(&mut authority)?;

        let network = Network::new(args.seed);
        let (listener, link) = (network.listener(), network.connect(panel::conditions(&page)));
        let bot = |number: usize| {
            let rtt = Duration::from_millis(20 + 15 * (number as u64 % 8));
            let conditions = Conditions::default().rtt(rtt).jitter(rtt / 10).loss(0.01);
            Pilot::new(number, network.connect(conditions))
        };
        let (bots, spike) = ((1..=args.bots).map(bot).collect::<Result<_, _>>()?, Spike::Calm);
        record::start(&args.record, &mut authority)?;
        Ok(Self { authority, network, listener, bots, person, link, autopilot, spike, page })
    }

    fn tick(&mut self) -> anyhow::Result<()> {
        let Self { authority, network, person, page, spike, .. } = self;
        let (now, link) = (network.now() + FRAME, self.link.link());
        spike.advance(page.take_press(panel::SPIKE), authority, person);
        network.drop_datagrams(link, Direction::Up, spike.is_silent());
        for direction in [Direction::Up, Direction::Down] {
            network.set_conditions(link, direction, panel::conditions(page));
        }
        network.advance_to(now);
        authority.update(now, &mut self.listener)?;
        record::watch(authority);
        self.bots.iter_mut().for_each(|bot| bot.update(now));

        let controls = panel::controls(page).unwrap_or_else(|| self.autopilot.play(person));
        person.update(now, &mut self.link, spike.overlay(controls))?;
        for report in person.events::<Beam>().filter(|report| report.first) {
            page.streak(report.event.from.into(), report.event.to.into());
        }
        page.watch(authority, Some(person));
        Ok(())
    }
}
