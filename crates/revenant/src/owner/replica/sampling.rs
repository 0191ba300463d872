//! An Echo's value at a view time, from the values that were received around it.
//!
//! The view draws with this and an Owner's `step.seen` answers with it, so the two always agree.

use super::{
    rows::{Row, RowId},
    snapshots::{Snapshot, Snapshots},
    store::Store,
};
use crate::{game::Sample, id::Frame, wire::SnapshotNumber};

/// The spacing of snapshots, and how far past the newest a value is guessed. Both are in frames.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SampleTiming {
    pub(crate) snapshot_interval: f64,
    pub(crate) extrapolation_limit: f64,
}

/// A time at which a value is known.
#[derive(Clone, Copy)]
struct Point {
    time: f64,
    /// Where in the tracks the value is.
    snapshot: SnapshotNumber,
}

impl Point {
    #[inline]
    fn new(frame: Frame, snapshot: SnapshotNumber) -> Self {
        Self { time: frame.number() as f64, snapshot }
    }
}

/// One frequent component of one row, over the recent snapshots.
pub(super) struct Series<'a> {
    pub(super) id: RowId,
    pub(super) row: &'a Row,
    pub(super) store: &'a Store,
    pub(super) snapshots: &'a Snapshots,
    pub(super) timing: SampleTiming,
}

impl<'a> Series<'a> {
    /// The value at `time`, if the row has the component.
    ///
    /// Between two points it is interpolated. Before the first it is the first, and after a
    /// despawn it is the last. Only an Echo that is still alive carries on past its newest point.
    #[inline]
    pub(super) fn sample(&self, time: f64) -> Option<Sample<'a>> {
        let mut points = self.points()?;
        let mut after = None;
        let before = loop {
            match points.next() {
                Some(point) if point.time > time => after = Some(point),
                point => break point,
            }
        };
        Some(match (before, after) {
            (Some(before), Some(after)) => self.between(before, after, time),
            (Some(newest), None) if self.row.end().is_none() => {
                let older = points.find(|older| older.time < newest.time);
                self.extrapolate(older, newest, time)
            }
            (Some(only), None) | (None, Some(only)) => self.resting_at(only.snapshot),
            (None, None) => self.resting_at(SnapshotNumber::NEWEST),
        })
    }

    /// The points at which the value is known, newest first: its last value if it has ended, the
    /// snapshots of its life, and its spawn's value.
    ///
    /// A snapshot counts only if it says what the value was. One that was partly lost, or left
    /// this row out to save bytes, would make a moving Echo stand still and then leap.
    #[inline]
    fn points(&self) -> Option<impl Iterator<Item = Point>> {
        let Self { id, row, store, snapshots, .. } = *self;
        let since = store.present_since(id.0)?;
        let tracks = store.tracks();
        let end = row.end();

        let last = end.filter(|end| tracks.has(id.place(), end.snapshot()));
        let is_in_life = move |snapshot: &&Snapshot| {
            snapshot.number() >= since.max(row.start())
                && end.is_none_or(|end| snapshot.number() < end.snapshot())
                && last.is_none_or(|last| snapshot.frame() < last.frame())
        };
        let tells_value = move |snapshot: &&Snapshot| {
            let number = snapshot.number();
            tracks.has(id.place(), number)
                || (snapshot.is_whole() && number.0.is_multiple_of(store.info().every))
        };
        let between = snapshots.newest_first().filter(is_in_life).filter(tells_value);
        let between = between.map(|snapshot| Point::new(snapshot.frame(), snapshot.number()));

        let has_spawn_value = since < row.start() && snapshots.holds(row.start());
        let first = has_spawn_value.then(|| Point::new(row.first_frame(), SnapshotNumber::NONE));
        let last = last.map(|end| Point::new(end.frame(), end.snapshot()));
        Some(last.into_iter().chain(between).chain(first))
    }

    /// Carries on from the two newest points while the next is only a little overdue. Otherwise
    /// the Echo rests at its newest value.
    #[inline]
    fn extrapolate(&self, older: Option<Point>, newest: Point, time: f64) -> Sample<'a> {
        let SampleTiming { snapshot_interval, extrapolation_limit } = self.timing;
        // A component that skips snapshots is not overdue until its next one.
        let skipped = f64::from(self.store.info().every - 1) * snapshot_interval;
        let patience = skipped + 2.0 * extrapolation_limit;
        // One whose news is rarer than that, as under a budget, would have to step back each time.
        if let Some(older) = older
            && newest.time - older.time <= patience + snapshot_interval
            && time - newest.time <= patience
        {
            self.between(older, newest, time.min(newest.time + skipped + extrapolation_limit))
        } else {
            self.resting_at(newest.snapshot)
        }
    }

    #[inline]
    fn between(&self, from: Point, to: Point, time: f64) -> Sample<'a> {
        debug_assert!(from.time < to.time);
        let tracks = self.store.tracks();
        Sample {
            from: tracks.value(self.id.place(), from.snapshot),
            to: tracks.value(self.id.place(), to.snapshot),
            amount: ((time - from.time) / (to.time - from.time)) as f32,
        }
    }

    #[inline]
    fn resting_at(&self, snapshot: SnapshotNumber) -> Sample<'a> {
        let value = self.store.tracks().value(self.id.place(), snapshot);
        Sample { from: value, to: value, amount: 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::owner::replica::{snapshots::tests::head, store::tests::frequent_table};

    /// Samples a value that was 100 at frame 10 and 200 at frame 20, after a third snapshot at
    /// frame 30 that does not carry it. Returns the two values and the amount.
    fn sample(time: f64, is_third_whole: bool) -> (i32, i32, f32) {
        let mut store = Store::new(frequent_table());
        let mut snapshots = Snapshots::default();
        store.reach(1);
        for number in 1..=2 {
            snapshots.note(&head(number, number.into(), true), true);
            store.put_lanes(&[1], SnapshotNumber(number), &[[number as i32 * 100, 0, 0, 0]], true);
        }
        snapshots.note(&head(3, 3, true), is_third_whole);
        let timing = SampleTiming { snapshot_interval: 10.0, extrapolation_limit: 5.0 };
        let row = &Row::default();
        let series = Series { id: RowId(1), row, store: &store, snapshots: &snapshots, timing };
        let sample = series.sample(time).unwrap();
        (sample.from[0][0], sample.to[0][0], sample.amount)
    }

    #[test]
    fn a_value_glides_between_snapshots_and_waits_before_the_first() {
        assert_eq!(sample(12.5, true), (100, 200, 0.25));
        assert_eq!(sample(3.0, true), (100, 100, 0.0));
    }

    #[test]
    fn a_whole_snapshot_without_the_value_shows_that_it_stopped() {
        assert_eq!(sample(25.0, true), (200, 200, 0.5));
    }

    #[test]
    fn an_overdue_value_carries_on_to_the_limit_and_then_rests() {
        assert_eq!(sample(22.5, false), (100, 200, 1.25));
        assert_eq!(sample(29.0, false), (100, 200, 1.5));
        assert_eq!(sample(31.0, false), (200, 200, 0.0));
    }
}
