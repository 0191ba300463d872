//! `--record` and `--inspect`, which every command that runs a match offers.

use std::{fs::File, io, net::SocketAddr, path::PathBuf};

use anyhow::{Context, bail};
use arena::Arena;
use revenant::{Authority, Notice, Owner};
use revenant_inspect::Inspector;

use crate::{looks, report::say};

#[derive(clap::Args)]
#[group(id = "witness")]
pub(crate) struct Args {
    /// Record the match in this file, for `revenant replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Replace the recording's file if it exists
    #[arg(long, requires = "record")]
    overwrite: bool,
    /// Serve the inspector on this address, such as 127.0.0.1:0
    #[arg(long, value_name = "ADDR")]
    inspect: Option<SocketAddr>,
}

pub(crate) struct Witness {
    inspector: Option<Inspector>,
}

impl Witness {
    /// Call it when nothing else can fail, so that a match that never starts leaves no file.
    pub(crate) fn start(
        args: &Args,
        title: &str,
        authority: &mut Authority<Arena>,
    ) -> anyhow::Result<Self> {
        let attach = |address| looks::inspector(address, title).attach(authority);
        let inspector = args.inspect.map(attach).transpose()?;
        if let Some(path) = &args.record {
            let name = path.display();
            let file = match if args.overwrite { File::create(path) } else { File::create_new(path) } {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    bail!("{name} exists; choose another file, or pass --overwrite")
                }
                file => file.with_context(|| format!("cannot create {name}"))?,
            };
            authority.record(file).with_context(|| name.to_string())?;
        }
        Ok(Self { inspector })
    }

    pub(crate) fn announce(&self) {
        if let Some(inspector) = &self.inspector {
            say(format_args!("The inspector is at {}", inspector.url()));
        }
    }

    /// Call it after each update.
    pub(crate) fn watch(&mut self, authority: &Authority<Arena>, owner: Option<&Owner<Arena>>) {
        for notice in authority.notices() {
            if let Notice::RecordingStopped { reason } = notice {
                say(format_args!("warning: {reason}; the match goes on without it"));
            }
        }
        if let Some(inspector) = &mut self.inspector {
            inspector.watch(authority, owner);
        }
    }

    pub(crate) fn finish(&self, authority: &mut Authority<Arena>) {
        if let Err(error) = authority.finish_recording() {
            say(format_args!("warning: {error}"));
        }
    }
}
