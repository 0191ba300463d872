//! Gliding onto a vehicle and off it.
//!
//! A rider is drawn at its vehicle's time, and otherwise at its own. Where those differ, getting on
//! or off would move it by as far as it travels in between.

use std::collections::BTreeMap;

use super::{
    handovers::glide_time,
    interpolation::{Scene, View},
    smoothing::{Fading, Smoothing},
};
use crate::{
    id::Entity,
    owner::notice::Change,
    world::{AttachedTo, ColumnId, Jumps, Stage},
};

/// A rider as the last update left it.
#[derive(Debug)]
struct Ride {
    vehicle: Entity,
    /// How many frames apart the two would be shown.
    gap: f64,
    jumps: Option<Jumps>,
    /// For each placed column, what was drawn in the last update and in the one before.
    drawn: Vec<[Option<Vec<u8>>; 2]>,
}

#[derive(Debug, Default)]
pub(super) struct Riders {
    /// The columns that are placed on vehicles, and are eased.
    columns: Vec<ColumnId>,
    rides: BTreeMap<Entity, Ride>,
}

impl Riders {
    pub(super) fn new(columns: Vec<ColumnId>) -> Self {
        Self { columns, rides: BTreeMap::new() }
    }

    /// Starts a glide for each entity whose vehicle is another than in the last picture.
    pub(super) fn finish_update(&mut self, scene: Scene<'_>, smoothing: &mut Smoothing) {
        if self.columns.is_empty() {
            return;
        }
        let mut earlier = std::mem::take(&mut self.rides);
        let riding = Vec::from_iter(scene.eased_by(smoothing).iter::<AttachedTo>());
        for (rider, AttachedTo(vehicle)) in riding {
            let view = scene.eased_by(smoothing);
            let Some((own, of_vehicle)) = view.time_of(rider).zip(view.time_of(vehicle)) else {
                continue;
            };
            let gap = of_vehicle - own;
            let jumps = view.get(rider);
            let last = match earlier.remove(&rider) {
                Some(ride) if ride.vehicle == vehicle => ride.drawn,
                ride => {
                    self.glide(rider, ride, Some((vehicle, gap)), scene, smoothing);
                    Vec::new()
                }
            };
            let mut last = last.into_iter().map(|[last, _]| last);
            let view = scene.eased_by(smoothing);
            let drawn = |&column: &ColumnId| {
                [paint(view, rider, column, Stage::Placed), last.next().flatten()]
            };
            let drawn = self.columns.iter().map(drawn).collect();
            self.rides.insert(rider, Ride { vehicle, gap, jumps, drawn });
        }
        for (rider, ride) in earlier {
            self.glide(rider, Some(ride), None, scene, smoothing);
        }
    }

    /// Eases a rider from its earlier ride, or from its own place, to where it is drawn now. `to`
    /// is its new vehicle and the gap to that.
    fn glide(
        &self,
        rider: Entity,
        from: Option<Ride>,
        to: Option<(Entity, f64)>,
        scene: Scene<'_>,
        smoothing: &mut Smoothing,
    ) {
        // The changes are in id order.
        let changes = scene.changes.list();
        let of_rider = changes[changes.partition_point(|change| change.entity() < rider)..].first();
        let has_jumped =
            from.as_ref().is_some_and(|ride| ride.jumps != scene.eased_by(smoothing).get(rider));
        if has_jumped || of_rider.is_some_and(|change: &Change| change.entity() == rider) {
            return;
        }
        let ends = [from.as_ref().map(|ride| (ride.vehicle, ride.gap)), to];
        let [old_gap, new_gap] = ends.map(|end| end.map_or(0.0, |(_, gap)| gap));
        // One that is gliding already is as far from its time as that glide is long.
        let involved = ends.into_iter().flatten().map(|(vehicle, _)| vehicle).chain([rider]);
        let durations = involved.map(|entity| smoothing.slowest(entity));
        let duration = durations.fold(glide_time(new_gap - old_gap, scene, smoothing), Ord::max);
        let mut drawn = from.map(|ride| ride.drawn.into_iter());
        for &column in &self.columns {
            // Without a vehicle, it is drawn in its own place with what is left of the last ride.
            let [shown, before] = match &mut drawn {
                Some(drawn) => drawn.next().unwrap_or_default(),
                None => [paint(scene.eased_by(smoothing), rider, column, Stage::Unplaced), None],
            };
            smoothing.remove(rider, column, Stage::Placed);
            let actual = paint(scene.eased_by(smoothing), rider, column, Stage::Placed);
            let Some((actual, shown)) = actual.zip(shown) else { continue };
            // It has moved on by a picture since it was last drawn.
            if let Some(before) = before {
                smoothing.add(
                    rider,
                    column,
                    Fading::of_jump(before, shown.clone(), Stage::Placed, duration),
                );
            }
            smoothing.add(rider, column, Fading::of_jump(actual, shown, Stage::Placed, duration));
        }
    }
}

fn paint(view: View<'_>, entity: Entity, column: ColumnId, stage: Stage) -> Option<Vec<u8>> {
    view.paint(entity, column, view.moment(entity)?, stage)
}
