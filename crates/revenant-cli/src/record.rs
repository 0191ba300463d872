//! `--record`, which every command that runs a match offers.

use std::{fmt::Display, fs::File, io::Write, path::PathBuf};

use anyhow::{Context, bail};
use revenant::{Authority, Game, Notice};

use crate::console::say;

#[derive(clap::Args)]
#[group(id = "recording")]
pub(crate) struct Args {
    /// Record the match in this file, for `revenant replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Replace the recording's file if it exists
    #[arg(long, requires = "record")]
    overwrite: bool,
}

/// Fails if the recording would replace a file, and may not.
pub(crate) fn check(args: &Args) -> anyhow::Result<()> {
    match &args.record {
        Some(path) if !args.overwrite && path.exists() => {
            bail!("{} exists; choose another file, or pass --overwrite", path.display())
        }
        _ => Ok(()),
    }
}

/// Call it when nothing else can fail, so that a match that never starts leaves no file.
pub(crate) fn start<G: Game>(args: &Args, authority: &mut Authority<G>) -> anyhow::Result<()> {
    start_through(args, authority, |file| file)
}

/// [`start`], but into the writer that `wrap` makes of the file, or of there being none.
pub(crate) fn start_through<G: Game, W: Write + Send + Sync + 'static>(
    args: &Args,
    authority: &mut Authority<G>,
    wrap: impl FnOnce(Option<File>) -> Option<W>,
) -> anyhow::Result<()> {
    let record = |file| wrap(file).map_or(Ok(()), |writer| authority.record(writer));
    let Some(path) = &args.record else { return Ok(record(None)?) };
    let name = path.display();
    check(args)?;
    let file = if args.overwrite { File::create(path) } else { File::create_new(path) };
    let file = file.with_context(|| format!("cannot create {name}"))?;
    record(Some(file)).with_context(|| name.to_string())
}

/// Call it after each update.
pub(crate) fn watch<G: Game>(authority: &Authority<G>) {
    for notice in authority.notices() {
        if let Notice::RecordingStopped { reason } = notice {
            warn_stopped(reason);
        }
    }
}

pub(crate) fn warn_stopped(reason: impl Display) {
    say(format_args!("warning: {reason}; the match goes on without it"));
}

pub(crate) fn finish<G: Game>(authority: &mut Authority<G>) {
    if let Err(error) = authority.finish_recording() {
        say(format_args!("warning: {error}"));
    }
}
