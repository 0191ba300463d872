//! A client's transport, which may be one that finds the match again by itself.

use std::time::Duration;

use revenant::{Game, Owner, Rejoin, transport::Transport};

use crate::{AppTransport, link::Link};

pub(super) enum Connection<G: Game> {
    Plain(Link),
    Rejoining(Link<dyn Follow<G>>),
}

/// A [`Rejoin`] over any transport.
pub(super) trait Follow<G: Game>: AppTransport {
    fn follow(&mut self, now: Duration, owner: &Owner<G>);
}

impl<G: Game, T: AppTransport> Follow<G> for Rejoin<T> {
    fn follow(&mut self, now: Duration, owner: &Owner<G>) {
        Rejoin::follow(self, now, owner);
    }
}

impl<G: Game> Connection<G> {
    pub(super) fn transport(&mut self) -> &mut dyn Transport {
        match self {
            Self::Plain(link) => link.transport(),
            Self::Rejoining(link) => link.transport(),
        }
    }

    /// Looks for the match, if it can and the Owner has lost it.
    pub(super) fn follow(&mut self, now: Duration, owner: &Owner<G>) {
        if let Self::Rejoining(link) = self {
            link.transport().follow(now, owner);
        }
    }

    /// Whether a link that has ended may yet be followed by another.
    pub(super) fn may_return(&self, owner: &Owner<G>) -> bool {
        matches!(self, Self::Rejoining(_)) && owner.has_lost_its_server()
    }
}
