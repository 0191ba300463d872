//! The statistics reach a `metrics` recorder under their documented names.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};
use revenant::Settings;

use crate::game::*;

/// The bits of each series, by its name and its labels' values.
#[derive(Default)]
struct Series(Mutex<BTreeMap<String, Arc<AtomicU64>>>);

impl Series {
    fn cell(&self, key: &Key) -> Arc<AtomicU64> {
        let name =
            key.labels().fold(key.name().to_owned(), |name, l| format!("{name} {}", l.value()));
        Arc::clone(self.0.lock().unwrap().entry(name).or_default())
    }

    fn counter(&self, name: &str) -> u64 {
        self.0.lock().unwrap()[name].load(Ordering::Relaxed)
    }

    fn gauge(&self, name: &str) -> f64 {
        f64::from_bits(self.counter(name))
    }

    fn export(&self, play: &Play) {
        metrics::with_local_recorder(self, || play.authority().export_metrics());
    }
}

impl Recorder for Series {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        Counter::from_arc(self.cell(key))
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::from_arc(self.cell(key))
    }

    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }
}

#[test]
fn exported_figures_are_the_statistics() {
    let (mut play, series) = (start(Settings::default()), Series::default());
    spawn_restless(&mut play, 30);
    play.join(link(40));
    let late = join_late(&mut play);
    for thrust in 0..20 {
        play.set_input(late, thrust);
        play.network().drop_next(play.link(late), revenant_sim::Direction::Down, 1);
        play.run(3);
        series.export(&play);
    }

    let authority = play.authority();
    let (stats, owner) = (authority.stats(), authority.owner_stats(play.id(late)).unwrap());
    let position = authority.component_bytes().find(|(name, _)| *name == "Position").unwrap().1;
    for (name, count) in [
        ("revenant_frames_total", stats.frames),
        ("revenant_rollbacks_total", stats.rollbacks),
        ("revenant_frames_replayed_total", stats.frames_replayed),
        ("revenant_spawns_total", 30),
        ("revenant_component_bytes_total Position", position),
    ] {
        assert!(count > 0 && series.counter(name) == count, "{name}");
    }
    for (name, level) in [
        ("revenant_owners", 2.0),
        ("revenant_slots_in_use", 30.0),
        ("revenant_horizon_lag_frames", stats.horizon_lag_frames as f64),
        ("revenant_owner_round_trip_seconds 1", owner.round_trip.as_secs_f64()),
        ("revenant_owner_loss_ratio 1", owner.loss.into()),
        ("revenant_owner_lead_frames 1", owner.lead_frames.into()),
        ("revenant_owner_inputs_late 1", owner.inputs_late as f64),
        ("revenant_owner_bytes_sent 1", owner.bytes_sent as f64),
        ("revenant_owner_bytes_received 1", owner.bytes_received as f64),
        ("revenant_owner_entities 1", 30.0),
    ] {
        assert!(level != 0.0 && series.gauge(name) == level, "{name}");
    }
}

#[test]
fn an_empty_seat_exports_zeros() {
    let (mut play, series) = (start(Settings::default()), Series::default());
    let player = play.join(link(40));
    series.export(&play);
    assert_eq!(series.gauge("revenant_owner_connected 0"), 1.0);

    play.leave(player);
    play.run(10);
    series.export(&play);

    assert_eq!(series.gauge("revenant_owner_connected 0"), 0.0);
    assert_eq!(series.gauge("revenant_owner_round_trip_seconds 0"), 0.0);
}
