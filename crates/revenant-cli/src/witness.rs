//! The onlookers of a match over real sockets: `--record` and `--inspect`.

use std::{fs::File, io::Write, net::SocketAddr};

use revenant::{Authority, Owner};
use revenant_inspect::Inspector;

use crate::{console::say, games::Sample, record};

#[derive(clap::Args)]
#[group(id = "witness")]
pub(crate) struct Args {
    #[command(flatten)]
    record: record::Args,
    /// Serve the inspector on this address, such as 127.0.0.1:0
    #[arg(long, value_name = "ADDR")]
    inspect: Option<SocketAddr>,
}

impl Args {
    /// Finds now what would keep a later [`Witness::start`] from recording.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        record::check(&self.record)
    }
}

#[derive(Default)]
pub(crate) struct Witness {
    inspector: Option<Inspector>,
}

impl Witness {
    /// Call it last, as [`record::start`] asks.
    pub(crate) fn start<G: Sample>(
        args: &Args,
        title: &str,
        authority: &mut Authority<G>,
    ) -> anyhow::Result<Self> {
        Self::start_through(args, title, authority, |file| file)
    }

    /// The same, with the recording's writer as for [`record::start_through`].
    pub(crate) fn start_through<G: Sample, W: Write + Send + Sync + 'static>(
        args: &Args,
        title: &str,
        authority: &mut Authority<G>,
        wrap: impl FnOnce(Option<File>) -> Option<W>,
    ) -> anyhow::Result<Self> {
        let attach = |address| G::inspector(address, title).attach(authority);
        let inspector = args.inspect.map(attach).transpose()?;
        record::start_through(&args.record, authority, wrap)?;
        Ok(Self { inspector })
    }

    pub(crate) fn announce(&self) {
        if let Some(inspector) = &self.inspector {
            say(format_args!("The inspector is at {}", inspector.url()));
        }
    }

    /// Call it after each update.
    pub(crate) fn watch<G: Sample>(&mut self, authority: &Authority<G>, owner: Option<&Owner<G>>) {
        record::watch(authority);
        if let Some(inspector) = &mut self.inspector {
            inspector.watch(authority, owner);
        }
    }
}
