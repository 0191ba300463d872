//! `revenant serve`: a dedicated Authority.

mod saving;
mod serving;
mod standby;

use std::time::Duration;

use arena::Arena;
use outpost::Outpost;
use revenant::{Authority, Frame, Settings};
use revenant_quic::{Server, WebSocketSettings};

use self::{
    saving::Resumed,
    serving::{Load, Serving},
};
use crate::{
    console::say,
    games::{self, Sample},
    interrupt,
    progress::Progress,
    report::Report,
    timing::{Clock, frames_in},
    values,
    witness::{self, Witness},
};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Which sample game [default: that of the save, or arena]
    #[arg(long, value_enum)]
    game: Option<games::Name>,
    /// The UDP address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4433")]
    listen: String,
    /// Also serve WebSocket on this TCP address, for players whom UDP does not reach
    ///
    /// Native clients use TLS on it, and browsers do not.
    #[arg(long, value_name = "ADDR")]
    websocket: Option<String>,
    /// The URL of a reverse proxy in front of that address, such as wss://play.example.com/match
    #[arg(long, value_name = "URL", requires = "websocket")]
    websocket_url: Option<String>,
    /// The name or IP address to put in the join URL [default: the one listened on]
    #[arg(long, value_name = "HOST")]
    public_host: Option<String>,
    /// How long to serve [default: until Ctrl-C]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    seconds: Option<Duration>,
    /// Snapshots a second [default: 60 in the arena, and 30 in Outpost]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = |text: &str| values::within(text, 1..=60u32, "a whole number"))]
    send_rate: Option<u32>,
    /// The seed of the match
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    saving: saving::Args,
    #[command(flatten)]
    standby: standby::Args,
    #[command(flatten)]
    witness: witness::Args,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    let resumed = args.saving.read()?;
    match args.game.or(resumed.as_ref().and_then(Resumed::game)).unwrap_or_default() {
        games::Name::Arena => serve::<Arena>(&args, resumed),
        games::Name::Outpost => serve::<Outpost>(&args, resumed),
    }
}

fn serve<G: Sample>(args: &Args, resumed: Option<Resumed>) -> anyhow::Result<Report> {
    let mut server = bind(args, resumed.as_ref())?;
    let mut settings: Settings = G::settings().seed(args.seed).accept_older_owners(true);
    if let Some(send_rate) = args.send_rate {
        settings = settings.send_rate(send_rate);
    }
    let autosave = args.saving.autosave()?;
    let is_time_up = |clock: &Clock| {
        interrupt::requested() || args.seconds.is_some_and(|time| clock.now() >= time)
    };

    let stands_by = args.standby.stands_by();
    let is_new = !stands_by && resumed.is_none();
    let since_start = Clock::start();
    let authority: Option<Authority<G>> = if stands_by {
        args.witness.check()?;
        args.standby.stand_by(&settings, &mut server, || is_time_up(&since_start))?
    } else {
        let mut authority = match resumed {
            Some(resumed) => resumed.resume(settings)?,
            None => Authority::new(G::default(), settings)?,
        };
        args.standby.prepare(&mut authority)?;
        Some(authority)
    };
    let resumed_at: Option<Frame> = authority.as_ref().filter(|_| !is_new).map(Authority::present);
    let report = Report::default()
        .row("took_over", "Took over", stands_by && authority.is_some())
        .row("resumed_at_frame", "Resumed at frame", resumed_at.map(Frame::number));
    let Some(mut authority) = authority else {
        return Ok(Load::default().add_to::<G>(report, None));
    };

    let witness = match Witness::start(&args.witness, "Server", &mut authority) {
        // No one else has the match any more.
        Err(error) if stands_by => {
            say(format_args!(
                "warning: {error:#}; the match goes on without a recording or an inspector"
            ));
            Witness::default()
        }
        started => started?,
    };
    if !stands_by {
        say(server.url());
    }
    witness.announce();
    if let Some(frame) = resumed_at {
        let how = if stands_by { "took over" } else { "resumed" };
        say(format_args!("{how} at frame {frame}"));
    }

    let progress = Progress::new("Serving", args.seconds.map(frames_in));
    let clock = if stands_by { since_start } else { Clock::start() };
    let mut serving = Serving::new(authority, server, witness, autosave, progress);
    while !is_time_up(&clock) && !serving.has_stood_down() {
        serving.update(&clock)?;
    }
    serving.wind_up(&clock)?;
    Ok(serving.finish(report))
}

fn bind(args: &Args, resumed: Option<&Resumed>) -> anyhow::Result<Server> {
    let mut builder = Server::builder();
    if let Some(host) = &args.public_host {
        builder = builder.public_host(host);
    }
    if let Some(address) = &args.websocket {
        builder = builder.websocket(match &args.websocket_url {
            Some(url) => WebSocketSettings::behind_proxy(address, url),
            // A browser cannot check the server's own certificate.
            None => WebSocketSettings::new(address).allow_plain(),
        });
    }
    if let Some(identity) = resumed.and_then(Resumed::identity) {
        builder = builder.identity(identity);
    }
    Ok(builder.bind(args.listen.as_str())?)
}
