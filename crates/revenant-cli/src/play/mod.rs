//! `revenant play`: a person and some bots in a sample game, on the inspector's page.
//!
//! The match runs on a simulated network in virtual time, so that it can be slowed and paused.

mod arena;
mod arena_spike;
mod outpost;
mod panel;

use std::{net::SocketAddr, time::Duration};

use revenant::{Authority, Owner};
use revenant_inspect::Inspector;
use revenant_sim::{Conditions, Direction, Endpoint, Network};

use self::{
    arena::ArenaCockpit,
    outpost::OutpostCockpit,
    panel::{Cockpit, Pace},
};
use crate::{
    console::say,
    games::{self, Sample},
    interrupt,
    pilot::Pilot,
    record,
    report::Report,
    timing::{Clock, FRAME},
    values,
};

/// Far longer than a game would choose, so that a tentative death lasts long enough to be seen.
const WINDOW: Duration = Duration::from_millis(600);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Which sample game
    #[arg(long, value_enum, default_value_t)]
    game: games::Name,
    /// Where to serve the page; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// How many bots
    #[arg(long, value_name = "N", default_value = "7")]
    #[arg(value_parser = |text: &str| values::within(text, 0..=100usize, "a whole number"))]
    bots: usize,
    /// Your name in the game
    #[arg(long, default_value = "You")]
    name: String,
    /// The seed of the match and of its losses
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    record: record::Args,
}

struct Play<C: Cockpit> {
    authority: Authority<C::Game>,
    own_code: <C::Game as Sample>::Server,
    network: Network,
    listener: Endpoint,
    bots: Vec<Pilot<C::Game, Endpoint>>,
    person: Owner<C::Game>,
    link: Endpoint,
    cockpit: C,
    page: Inspector,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    match args.game {
        games::Name::Arena => host::<ArenaCockpit>(args),
        games::Name::Outpost => host::<OutpostCockpit>(args),
    }
}

fn host<C: Cockpit>(args: Args) -> anyhow::Result<Report> {
    let mut play = Play::<C>::start(args)?;
    say(play.page.url());
    say("Open that page to play. Ctrl-C ends the match.");

    let clock = Clock::start();
    let mut next_turn = Duration::ZERO;
    let mut pace = Pace::default();
    while !interrupt::requested() {
        clock.sleep_until(next_turn);
        next_turn = clock.now().max(next_turn + FRAME);
        panel::take_spike(&mut play.cockpit, &mut play.page);
        if pace.is_frame_due(&mut play.page) {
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
        .row("corrections", "Your corrections", play.person.stats().corrections))
}

impl<C: Cockpit> Play<C> {
    fn start(args: Args) -> anyhow::Result<Self> {
        let settings = C::settings().seed(args.seed).window(WINDOW);
        let mut authority = Authority::new(C::Game::default(), settings)?;
        let (cockpit, person) = C::join(args.name)?;
        let page = panel::add_to::<C>(C::Game::inspector(args.listen, C::Game::TITLE))
            .attach(&mut authority)?;

        let network = Network::new(args.seed);
        let (listener, link) = (network.listener(), network.connect(panel::conditions(&page)));
        let bot = |number: usize| {
            let rtt = Duration::from_millis(20 + 15 * (number as u64 % 8));
            let conditions = Conditions::default().rtt(rtt).jitter(rtt / 10).loss(0.01);
            Pilot::new(number, network.connect(conditions))
        };
        let bots = (1..=args.bots).map(bot).collect::<Result<_, _>>()?;
        record::start(&args.record, &mut authority)?;
        Ok(Self {
            authority,
            own_code: Default::default(),
            network,
            listener,
            bots,
            person,
            link,
            cockpit,
            page,
        })
    }

    fn tick(&mut self) -> anyhow::Result<()> {
        let Self { authority, network, person, page, cockpit, .. } = self;
        let (now, link) = (network.now() + FRAME, self.link.link());
        let is_silent = cockpit.is_silent(authority, person, page);
        network.drop_datagrams(link, Direction::Up, is_silent);
        for direction in [Direction::Up, Direction::Down] {
            network.set_conditions(link, direction, panel::conditions(page));
        }
        network.advance_to(now);
        authority.update(now, &mut self.listener)?;
        record::watch(authority);
        self.bots.iter_mut().for_each(|bot| bot.update(now));

        let controls = cockpit.controls(panel::keys_down::<C>(page).as_deref(), person);
        person.update(now, &mut self.link, controls)?;
        C::show_events(person, page);
        page.watch(authority, Some(person));
        C::Game::serve(&mut self.own_code, authority, now)?;
        Ok(())
    }
}
