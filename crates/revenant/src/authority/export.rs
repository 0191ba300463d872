//! The statistics under their `metrics` names.

use metrics::{counter, gauge};

use super::{Authority, stats::OwnerStats};
use crate::{game::Game, id::Seat};

impl<G: Game> Authority<G> {
    /// Reports the statistics to the `metrics` recorder, under names that start with `revenant_`.
    ///
    /// Call it about as often as the recorder is read. After that prefix, the names are:
    ///
    /// - for the match: `frames_total`, `rollbacks_total`, `frames_replayed_total`, `revived_total`,
    ///   `spawns_total`, `despawns_total`, `slots_reused_total`, `slots_in_use`, `horizon_lag_frames` and `owners`;
    /// - with the label `component`: `component_bytes_total` and `predicted_component_bytes_total`;
    /// - with the label `seat`, after `owner_`: `connected`, `round_trip_seconds`, `loss_ratio`, `lead_frames`,
    ///   `inputs_late`, `inputs_refused`, `bytes_sent`, `bytes_received`, `entities`, `spawns_deferred` and
    ///   `backlog_bytes`. These are zero while the seat has no connection.
    pub fn export_metrics(&self) {
        let stats = self.stats();
        counter!("revenant_frames_total").absolute(stats.frames);
        counter!("revenant_rollbacks_total").absolute(stats.rollbacks);
        counter!("revenant_frames_replayed_total").absolute(stats.frames_replayed);
        counter!("revenant_revived_total").absolute(stats.revived);
        counter!("revenant_spawns_total").absolute(stats.spawns);
        counter!("revenant_despawns_total").absolute(stats.despawns);
        counter!("revenant_slots_reused_total").absolute(stats.slots_reused);
        gauge!("revenant_horizon_lag_frames").set(stats.horizon_lag_frames as f64);
        gauge!("revenant_slots_in_use").set(stats.slots_in_use as f64);
        gauge!("revenant_owners").set(self.parts.channels.iter().count() as f64);
        for (name, bytes) in self.component_bytes() {
            counter!("revenant_component_bytes_total", "component" => name.to_owned())
                .absolute(bytes);
        }
        for (name, bytes) in self.predicted_component_bytes() {
            counter!("revenant_predicted_component_bytes_total", "component" => name.to_owned())
                .absolute(bytes);
        }
        // A recorder keeps a gauge's last value, so a seat with no connection is set to zero.
        for seat in (0..=u16::MAX).map(Seat).take(self.parts.channels.seat_count()) {
            export_seat(seat, self.parts.owner_stats(seat));
        }
    }
}

/// All are gauges, because the counts start again with each connection in the seat.
fn export_seat(seat: Seat, stats: Option<OwnerStats>) {
    let seat = [("seat", seat.0.to_string())];
    gauge!("revenant_owner_connected", &seat).set(u8::from(stats.is_some()));
    let stats = stats.unwrap_or_default();
    gauge!("revenant_owner_round_trip_seconds", &seat).set(stats.round_trip.as_secs_f64());
    gauge!("revenant_owner_loss_ratio", &seat).set(stats.loss);
    gauge!("revenant_owner_lead_frames", &seat).set(stats.lead_frames);
    gauge!("revenant_owner_inputs_late", &seat).set(stats.inputs_late as f64);
    gauge!("revenant_owner_inputs_refused", &seat).set(stats.inputs_refused as f64);
    gauge!("revenant_owner_bytes_sent", &seat).set(stats.bytes_sent as f64);
    gauge!("revenant_owner_bytes_received", &seat).set(stats.bytes_received as f64);
    gauge!("revenant_owner_entities", &seat).set(stats.entities as f64);
    gauge!("revenant_owner_spawns_deferred", &seat).set(stats.spawns_deferred as f64);
    gauge!("revenant_owner_backlog_bytes", &seat).set(stats.backlog_bytes as f64);
}
