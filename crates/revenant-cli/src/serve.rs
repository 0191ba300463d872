//! `revenant serve`: a dedicated Authority.

use std::time::Duration;

use arena::Arena;
use outpost::Outpost;
use revenant::{Authority, Notice};
use revenant_quic::Server;

use crate::{
    games::{self, Sample},
    interrupt,
    progress::Progress,
    record,
    report::{Report, say},
    timing::{Clock, Durations, FRAME, frames_in},
    values,
    witness::{self, Witness},
};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Which sample game
    #[arg(long, value_enum, default_value_t)]
    game: games::Name,
    /// The UDP address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4433")]
    listen: String,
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
    witness: witness::Args,
}

/// How hard the server has had to work.
#[derive(Default)]
struct Load {
    owners_peak: usize,
    work: Durations,
    late_frames: u64,
}

impl Load {
    /// An update that catches up runs several frames, and each is charged with all of its work.
    fn note(&mut self, frames: u64, work: Duration, owners: usize) {
        (0..frames).for_each(|_| self.work.add(work));
        self.late_frames += if work > FRAME { frames } else { 0 };
        self.owners_peak = self.owners_peak.max(owners);
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    match args.game {
        games::Name::Arena => serve::<Arena>(args),
        games::Name::Outpost => serve::<Outpost>(args),
    }
}

fn serve<G: Sample>(args: Args) -> anyhow::Result<Report> {
    let mut builder = Server::builder();
    if let Some(host) = &args.public_host {
        builder = builder.public_host(host);
    }
    let mut server = builder.bind(args.listen.as_str())?;
    let mut settings = G::settings().seed(args.seed);
    if let Some(send_rate) = args.send_rate {
        settings = settings.send_rate(send_rate);
    }
    let mut authority = Authority::new(G::default(), settings)?;
    let mut own_code = G::Server::default();
    let mut witness = Witness::start(&args.witness, "Server", &mut authority)?;
    say(server.url());
    witness.announce();

    let progress = Progress::new("Serving", args.seconds.map(frames_in));
    let (clock, mut load) = (Clock::start(), Load::default());
    while !interrupt::requested() && args.seconds.is_none_or(|time| clock.now() < time) {
        let (now, before) = (clock.now(), authority.present());
        authority.update(now, &mut server)?;
        witness.watch(&authority, None);
        G::serve(&mut own_code, &mut authority, now)?;
        let connected = authority.owners().filter(|&owner| authority.owner_stats(owner).is_some());
        load.note(authority.present().since(before), clock.now() - now, connected.count());

        authority
            .notices()
            .filter_map(|notice| describe(&notice))
            .for_each(|line| progress.say(line));
        progress.set(frames_in(now));
        clock.sleep_until(authority.next_frame_at());
    }

    record::finish(&mut authority);
    let stats = authority.stats();
    Ok(Report::default()
        .row("frames", "Frames", stats.frames)
        .row("owners_peak", "Most Owners at once", load.owners_peak)
        .row("frame_ms_p99", "Work in a frame, p99 (ms)", load.work.ms_p99())
        .row("late_frames", "Late frames", load.late_frames)
        .row("authority_rollbacks", "Rollbacks", stats.rollbacks))
}

fn describe(notice: &Notice) -> Option<String> {
    Some(match notice {
        Notice::Joined { owner, .. } => format!("{owner} joined"),
        Notice::Disconnected { owner, reason } => format!("{owner} disconnected: {reason}"),
        Notice::Reconnected(owner) => format!("{owner} reconnected"),
        Notice::Left(owner) => format!("{owner} left"),
        Notice::Trouble { owner, trouble, .. } => format!("{owner} has trouble: {trouble}"),
        Notice::Recovered { owner, .. } => format!("{owner} has recovered"),
        Notice::Refused { reason } => format!("a connection was refused: {reason}"),
        Notice::Warning(warning) => format!("warning: {warning}"),
        _ => return None,
    })
}
