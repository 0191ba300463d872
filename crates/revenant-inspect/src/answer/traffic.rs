//! How each link is doing, and where the bytes go. Bytes are totals, from which the page works out
//! rates.

use revenant::{Authority, Game, LinkHealth, Owner, OwnerId};
use serde::Serialize;

use super::{names::Names, worlds::OWNERS_MAX};

/// A link, as one of its ends judges it.
#[derive(Serialize)]
struct Health {
    is_unstable: bool,
    /// The gravest thing that is wrong, in words.
    trouble: Option<String>,
    /// The share of the last second's inputs that the Authority had in time.
    inputs_counted: f32,
    silence_ms: f32,
}

impl From<LinkHealth> for Health {
    fn from(health: LinkHealth) -> Self {
        Self {
            is_unstable: health.is_unstable(),
            trouble: health.trouble.map(|trouble| trouble.to_string()),
            inputs_counted: health.inputs_counted,
            silence_ms: health.silence.as_secs_f32() * 1000.0,
        }
    }
}

#[derive(Serialize)]
struct Link {
    id: String,
    name: String,
    round_trip_ms: f32,
    loss: f32,
    health: Health,
    /// As the Owner judges it, if this is the Owner that is shown.
    own_health: Option<Health>,
    inputs_missed: u64,
    inputs_late: u64,
    inputs_refused: u64,
    bytes_sent: u64,
}

#[derive(Serialize)]
pub(super) struct Traffic {
    components: Vec<(String, u64)>,
    predicted_components: Vec<(String, u64)>,
    owners: Vec<Link>,
    /// The names of the Owners who have a seat and no connection.
    away: Vec<String>,
}

impl Traffic {
    pub(super) fn of<G: Game>(
        authority: &Authority<G>,
        shown: Option<&Owner<G>>,
        names: &Names,
    ) -> Self {
        let link_of = |owner: OwnerId| {
            let stats = authority.owner_stats(owner)?;
            let own_end = shown.filter(|shown| shown.id() == Some(owner));
            Some(Link {
                id: owner.to_string(),
                name: names.of(owner),
                round_trip_ms: stats.round_trip.as_secs_f32() * 1000.0,
                loss: stats.loss,
                health: authority.health(owner)?.into(),
                own_health: own_end.and_then(Owner::health).map(Health::from),
                inputs_missed: stats.inputs_missed,
                inputs_late: stats.inputs_late,
                inputs_refused: stats.inputs_refused,
                bytes_sent: stats.bytes_sent,
            })
        };
        let away = authority.owners().filter(|&owner| authority.health(owner).is_none());
        let owned = |(name, bytes): (&str, u64)| (name.to_owned(), bytes);
        Self {
            components: authority.component_bytes().map(owned).collect(),
            predicted_components: authority.predicted_component_bytes().map(owned).collect(),
            owners: authority.owners().filter_map(link_of).take(OWNERS_MAX).collect(),
            away: away.take(OWNERS_MAX).map(|owner| names.of(owner)).collect(),
        }
    }
}
