//! Whether this Authority has the match, and who would take it over.

use revenant::{Authority, Game, Owner, StandbyStats, Standing};
use serde::Serialize;

#[derive(Serialize)]
struct Standby {
    address: String,
    is_ready: bool,
    is_upgrade: bool,
    frames_behind: Option<u64>,
    bytes_sent: u64,
}

impl From<StandbyStats> for Standby {
    fn from(stats: StandbyStats) -> Self {
        let StandbyStats { address, is_ready, is_upgrade, frames_behind, bytes_sent, .. } = stats;
        Self { address, is_ready, is_upgrade, frames_behind, bytes_sent }
    }
}

#[derive(Serialize)]
pub(super) struct Succession {
    standing: &'static str,
    term: u64,
    standby: Option<Standby>,
    /// Where the Owner that is shown would go if this Authority died.
    owner_standby_address: Option<String>,
}

impl Succession {
    pub(super) fn of<G: Game>(authority: &Authority<G>, shown: Option<&Owner<G>>) -> Self {
        let standing = match authority.standing() {
            Standing::Serving => "serving",
            Standing::Stopped => "stopped",
            Standing::AwaitingLease => "waiting for its lease",
            Standing::StoodDown => "stood down",
            _ => "not serving",
        };
        Self {
            standing,
            term: authority.term(),
            standby: authority.standby_stats().map(Standby::from),
            owner_standby_address: shown.and_then(Owner::standby_address).map(str::to_owned),
        }
    }
}
