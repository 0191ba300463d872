//! Where the bytes go. These are totals, from which the page works out rates.

use revenant::{Authority, Game};
use serde::Serialize;

use crate::hints::Hints;

const OWNERS_MAX: usize = 256;

#[derive(Serialize)]
struct Link {
    id: String,
    name: String,
    round_trip_ms: f32,
    loss: f32,
    inputs_late: u64,
    bytes_sent: u64,
}

#[derive(Serialize)]
pub(super) struct Traffic {
    components: Vec<(String, u64)>,
    owners: Vec<Link>,
}

impl Traffic {
    pub(super) fn of<G: Game>(authority: &Authority<G>, hints: &Hints) -> Self {
        let links = authority.owners().filter_map(|owner| {
            let stats = authority.owner_stats(owner)?;
            Some(Link {
                id: owner.to_string(),
                name: hints.name_of(authority.world(), owner),
                round_trip_ms: stats.round_trip.as_secs_f32() * 1000.0,
                loss: stats.loss,
                inputs_late: stats.inputs_late,
                bytes_sent: stats.bytes_sent,
            })
        });
        let components = authority.component_bytes().map(|(name, bytes)| (name.to_owned(), bytes));
        Self { components: components.collect(), owners: links.take(OWNERS_MAX).collect() }
    }
}
