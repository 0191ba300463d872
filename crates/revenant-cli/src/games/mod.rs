//! The sample games, and what the commands need of each.

mod arena;
mod outpost;

use std::{net::SocketAddr, time::Duration};

use revenant::{Authority, Error, Frame, Game, Owner, OwnerSettings, Settings, World};
use revenant_inspect::{Builder, Inspector};

/// The value of `--game`.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(crate) enum Name {
    /// Ships, turrets and pickups in a plane
    #[default]
    Arena,
    /// A 3-D team shooter with loot, gates, cars, monsters and a login
    Outpost,
}

pub(crate) trait Sample: Game<Input: Copy> + Clone + Default {
    const TITLE: &str;

    type Bot;
    /// What its server loop keeps between updates.
    type Server: Default;

    /// What its server runs with.
    fn settings() -> Settings;

    /// What a player of this name joins with.
    fn owner_settings(name: &str) -> OwnerSettings;

    fn bot(number: usize) -> Self::Bot;

    /// A bot's input for its Owner's next update.
    fn play(bot: &mut Self::Bot, owner: &mut Owner<Self>) -> Self::Input;

    /// Runs after each update of the Authority.
    fn serve(
        server: &mut Self::Server,
        authority: &mut Authority<Self>,
        now: Duration,
    ) -> Result<(), Error>;

    /// Has everything stand still from a frame on, unless it does sooner. Returns whether that is a change.
    fn end_at(world: &mut World, frame: Frame) -> bool;

    /// Says how it is drawn on the inspector's page.
    fn describe(page: Builder) -> Builder;

    fn inspector(address: SocketAddr, title: &str) -> Builder {
        Self::describe(Inspector::builder().listen(address).title(title))
    }
}
