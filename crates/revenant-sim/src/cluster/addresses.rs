//! Which network each server's address leads to, and who can reach it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use revenant::transport::LinkId;

use crate::{Conditions, Endpoint, Network};

#[derive(Debug)]
struct Site {
    network: Network,
    players_links: Vec<LinkId>,
    is_cut_off: bool,
}

/// By server. A clone is the same.
#[derive(Clone, Debug, Default)]
pub(super) struct Addresses(Arc<Mutex<Vec<Site>>>);

pub(super) fn address_of(server: usize) -> String {
    format!("server {server}")
}

impl Addresses {
    fn sites(&self) -> MutexGuard<'_, Vec<Site>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has an address lead to this network, in place of any that it led to.
    pub(super) fn bind(&self, server: usize, network: &Network) {
        let site = Site { network: network.clone(), players_links: Vec::new(), is_cut_off: false };
        let mut sites = self.sites();
        match sites.get_mut(server) {
            Some(old) => *old = site,
            None => sites.push(site),
        }
    }

    /// Connects a player.
    pub(super) fn dial(&self, address: &str, conditions: Conditions) -> Result<Endpoint, String> {
        let mut sites = self.sites();
        let found = sites.iter_mut().enumerate().find(|(server, _)| address_of(*server) == address);
        let (_, site) = found.ok_or_else(|| format!("there is no {address}"))?;
        let endpoint = site.network.connect(conditions);
        site.network.partition(endpoint.link(), site.is_cut_off);
        site.players_links.push(endpoint.link());
        Ok(endpoint)
    }

    pub(super) fn cut_off_players(&self, server: usize, on: bool) {
        let site = &mut self.sites()[server];
        site.is_cut_off = on;
        for &link in &site.players_links {
            site.network.partition(link, on);
        }
    }
}
