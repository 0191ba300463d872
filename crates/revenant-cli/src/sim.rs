//! `revenant sim`: seeded fault simulation, on every core.

use std::{
    num::NonZero,
    ops::Range,
    sync::{Mutex, PoisonError, mpsc},
    thread,
};

use revenant_sim::{Summary, simulate};
use serde_json::Value;

use crate::{console::say, interrupt, progress::Progress, report::Report, values};

/// Further failures are only counted.
const FAILURES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The seeds to run; B is excluded
    #[arg(long, value_name = "A..B", default_value = "0..1000", value_parser = seeds)]
    seeds: Range<u64>,
    /// How many seeds run at once, which changes no result [default: one a core]
    #[arg(long, value_name = "N", value_parser = threads)]
    threads: Option<usize>,
}

fn seeds(text: &str) -> Result<Range<u64>, String> {
    let ends = text.trim().split_once("..");
    let range = ends.and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    let range: Range<u64> = range.ok_or("expected two whole numbers, such as 0..1000")?;
    if range.is_empty() {
        return Err("the range is empty: its end is excluded, so seed 7 alone is 7..8".to_owned());
    }
    Ok(range)
}

fn threads(text: &str) -> Result<usize, String> {
    values::within(text, 1..=1024, "a whole number")
}

pub(crate) fn run(args: Args) -> anyhow::Result<Report> {
    let threads = args.threads.unwrap_or(thread::available_parallelism().map_or(1, NonZero::get));
    let progress = Progress::new("Simulating", Some(args.seeds.end - args.seeds.start));
    let (waiting, mut summary) = (Mutex::new(args.seeds), Summary::default());
    let next_seed = || {
        let seed = waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        seed.filter(|_| !interrupt::requested())
    };
    thread::scope(|scope| {
        let (results, finished) = mpsc::channel();
        for results in std::iter::repeat_n(results, threads) {
            let mut seeds = std::iter::from_fn(next_seed);
            scope.spawn(move || seeds.all(|seed| results.send(simulate([seed])).is_ok()));
        }
        for one in finished {
            if summary.failures.len() < FAILURES_SHOWN {
                one.failures.iter().for_each(say);
            }
            summary.merge(one);
            progress.set(summary.seeds);
        }
    });

    let failure = summary.failures.first().map(|first| {
        format!("{} of {} seeds; the lowest is {first}", summary.failures.len(), summary.seeds)
    });
    Ok(Report::default()
        .row("seeds", "Seeds", summary.seeds)
        .row("frames", "Frames", summary.frames)
        .row("violations", "Violations", summary.failures.len())
        .row("digest", "Digest", format!("{:016x}", summary.digest))
        .row("reached", "Reached", Value::from_iter(summary.reached.iter()))
        .failure(failure))
}
