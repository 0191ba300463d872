//! An Echo's value at a time, from the values that were received around it.
//!
//! The view draws with this and an Owner's `step.seen` answers with it, so the two always agree.

use std::ops::Range;

use super::{
    frequent::Told,
    rows::{Row, RowId},
    snapshots::Snapshots,
    store::Store,
};
use crate::{
    wire::SnapshotNumber,
    world::{Sample, Value},
};

/// The row of an entity that has gone out of view and come back.
#[derive(Clone, Copy)]
pub(super) struct NextStay<'a> {
    pub(super) id: RowId,
    pub(super) row: &'a Row,
    /// Up to this time the entity was shown without it.
    pub(super) shown_until: f64,
}

/// One row, over the recent snapshots.
#[derive(Clone, Copy)]
pub(super) struct Series<'a> {
    pub(super) id: RowId,
    pub(super) row: &'a Row,
    pub(super) snapshots: &'a Snapshots,
    pub(super) next: Option<NextStay<'a>>,
    /// The stores of the components whose change is a cut.
    pub(super) cuts: [Option<&'a Store>; 2],
    /// How far past the newest value one is guessed, in frames.
    pub(super) extrapolation_limit: f64,
}

impl<'a> Series<'a> {
    /// The last snapshot of the row's life at or before a time. The spawn's values count as those
    /// of the snapshot before the tenancy, and the last values as those of its end.
    #[inline]
    pub(super) fn snapshot_at(self, time: f64) -> SnapshotNumber {
        let snapshot = match self.row.end() {
            Some(end) if time >= end.frame().number() as f64 => end.snapshot(),
            Some(end) => self.snapshots.at(time).min(end.snapshot() - 1),
            None => self.snapshots.at(time),
        };
        snapshot.max(self.row.start() - 1)
    }

    /// The time that a snapshot's values of this row are from.
    #[inline]
    fn time_of(self, snapshot: SnapshotNumber) -> f64 {
        let first = self.row.first_frame().number() as f64;
        let time =
            if snapshot < self.row.start() { first } else { self.snapshots.time_of(snapshot) };
        match self.row.end() {
            Some(end) if snapshot >= end.snapshot() => end.frame().number() as f64,
            Some(end) => time.max(first).min(end.frame().number() as f64),
            None => time.max(first),
        }
    }

    /// Whether there is a cut after snapshot `from`, and no later than `to`.
    #[inline]
    pub(super) fn is_cut(self, from: SnapshotNumber, to: SnapshotNumber) -> bool {
        self.cuts.into_iter().flatten().any(|store| {
            let rare = store.rare();
            rare.newest(self.id.0).since > from && {
                let changes = rare.versions(self.id.0).map(|version| version.since);
                changes.take_while(|&since| since > from).any(|since| since <= to)
            }
        })
    }

    /// Whether the entity has jumped or changed parents between this row and the next.
    pub(super) fn is_cut_while_away(self) -> bool {
        let Some(NextStay { id: next, .. }) = self.next else { return false };
        self.cuts.into_iter().flatten().map(Store::rare).any(|values| {
            values.versions(next.0).last().and_then(|first| first.bytes)
                != values.newest(self.id.0).bytes
        })
    }

    /// The time of one component's value in a snapshot.
    #[inline]
    fn time_of_value(self, store: &Store, snapshot: SnapshotNumber) -> f64 {
        let age =
            if snapshot < self.row.start() { store.frequent().first_age(self.id.0) } else { 0 };
        self.time_of(snapshot) - f64::from(age) * self.snapshots.cadence().interval()
    }

    /// From the last value before the entity went out of view to the first after it came back.
    #[cold]
    fn bridge(self, store: &'a Store, last: Told<'a>, time: f64) -> Option<Sample<'a>> {
        let NextStay { id, row, shown_until } = self.next.filter(|_| !self.is_cut_while_away())?;
        let next = Series { id, row, next: None, ..self };
        let first = row.start() - 1;
        store.frequent().span_at(id.0, first)?;
        let from = self.rested_until(store, last, SnapshotNumber::NEWEST);
        if self.is_cut(from, SnapshotNumber::NEWEST) {
            return None;
        }
        let to = Value::Lanes(store.frequent().told_until(id.0, first).value);
        let end = next.time_of_value(store, first);
        // With `every`, that value can be from before the return.
        if time >= end {
            return next.sample(store, time);
        }
        let start = self.time_of_value(store, from).max(shown_until);
        Some(Sample::between((start, Value::Lanes(last.value)), (end, to), time))
    }

    pub(super) fn has(self, store: &Store, time: f64) -> bool {
        let row = self.id.0;
        if store.is_frequent() {
            // Most entities have never had it, which takes no time to find.
            return store.frequent().may_have_had(row)
                && store.frequent().span_at(row, self.snapshot_at(time)).is_some();
        }
        self.rare(store, self.snapshot_at(time), time, false).is_some()
    }

    /// A component at `time`, if the row has it then.
    #[inline]
    pub(super) fn sample(self, store: &'a Store, time: f64) -> Option<Sample<'a>> {
        let at = self.snapshot_at(time);
        // The world has an Echo's newest values decoded, and whatever the user has put there.
        let is_in_world = self.row.takes_values() || store.rare().is_awaited(self.id.0);
        if !store.is_frequent() {
            return self.rare(store, at, time, is_in_world);
        }
        match store.frequent().span_at(self.id.0, at) {
            Some(span) => Some(self.frequent(store, span, at, time)),
            None if is_in_world && store.frequent().present_since(self.id.0).is_none() => {
                Some(Sample::PRESENT)
            }
            None => None,
        }
    }

    /// A rare value holds until the snapshot before the next, and glides to that in between.
    #[inline]
    fn rare(
        self,
        store: &'a Store,
        at: SnapshotNumber,
        time: f64,
        is_in_world: bool,
    ) -> Option<Sample<'a>> {
        let mut versions = store.rare().versions(self.id.0);
        let mut shown = versions.next()?;
        if shown.since <= at && is_in_world {
            return Some(Sample::PRESENT);
        }
        let mut next = None;
        while shown.since > at
            && let Some(older) = versions.next()
        {
            next = Some(std::mem::replace(&mut shown, older));
        }
        let from = Value::Bytes(shown.bytes?);
        let glides = store.info().interpolates && !self.is_cut(at, at + 1);
        match next.filter(|next| glides && next.since == at + 1).and_then(|next| next.bytes) {
            Some(to) => Some(self.between(store, (at, from), (at + 1, Value::Bytes(to)), time)),
            None => Some(Sample::still(from)),
        }
    }

    /// Between two known values a frequent one is interpolated, but not across a cut. Before the
    /// first it is the first. Only an Echo that still has the component carries on past its newest.
    #[inline]
    fn frequent(
        self,
        store: &'a Store,
        span: Range<SnapshotNumber>,
        at: SnapshotNumber,
        time: f64,
    ) -> Sample<'a> {
        let before = self.told_until(store, at, span.start);
        let still = |told: Told<'a>| Sample::still(Value::Lanes(told.value));
        if !store.info().interpolates {
            return still(before);
        }
        let Some(after) = self.told_after(store, at).filter(|after| after.snapshot < span.end)
        else {
            if self.next.is_some() && span.end == SnapshotNumber::NEWEST {
                return self.bridge(store, before, time).unwrap_or(still(before));
            }
            let goes_on = span.end == SnapshotNumber::NEWEST && self.row.end().is_none();
            let carried_on = goes_on.then(|| self.extrapolate(store, before, span.start, time));
            return carried_on.flatten().unwrap_or(still(before));
        };
        let from = self.rested_until(store, before, after.snapshot);
        if from > at {
            return still(before);
        }
        if self.is_cut(from, after.snapshot) {
            return still(if self.is_cut(from, at) { after } else { before });
        }
        self.between(
            store,
            (from, Value::Lanes(before.value)),
            (after.snapshot, Value::Lanes(after.value)),
            time,
        )
    }

    /// Between its turns, a component with `every` is sent again until that is acknowledged. Such a
    /// value says nothing of the snapshot that it comes in.
    #[inline]
    fn is_repeat(self, store: &Store, told: Told<'_>) -> bool {
        let Told { snapshot, value } = told;
        !self.snapshots.was_due(snapshot, store.info().every)
            && store.frequent().told_until(self.id.0, snapshot - 1).value == value
    }

    /// The last value that is known up to `at`, in a span that began with `first`.
    #[inline]
    fn told_until(self, store: &'a Store, at: SnapshotNumber, first: SnapshotNumber) -> Told<'a> {
        let mut told = store.frequent().told_until(self.id.0, at);
        while told.snapshot > first && self.is_repeat(store, told) {
            told = store.frequent().told_until(self.id.0, told.snapshot - 1);
        }
        Told { snapshot: told.snapshot.max(first), ..told }
    }

    #[inline]
    fn told_after(self, store: &'a Store, at: SnapshotNumber) -> Option<Told<'a>> {
        let mut told = store.frequent().told_after(self.id.0, at)?;
        while self.is_repeat(store, told) {
            told = store.frequent().told_after(self.id.0, told.snapshot)?;
        }
        Some(told)
    }

    /// The last snapshot before `next` in which a value is known to have held.
    #[inline]
    fn rested_until(self, store: &Store, told: Told<'_>, next: SnapshotNumber) -> SnapshotNumber {
        // Snapshots after an entity's death say nothing of it.
        let next = match self.row.end() {
            Some(end) => next.min(self.snapshots.at(end.frame().number() as f64 - 1.0) + 1),
            None => next,
        };
        let every = store.info().every;
        self.snapshots.last_complete_between(told.snapshot, next, every).unwrap_or(told.snapshot)
    }

    /// Carries on from the two newest values, while the next is only a little overdue.
    #[inline]
    fn extrapolate(
        self,
        store: &'a Store,
        newest: Told<'a>,
        first: SnapshotNumber,
        time: f64,
    ) -> Option<Sample<'a>> {
        let period = f64::from(store.info().every) * self.snapshots.cadence().interval();
        // A value that is lost comes again in its next turn.
        let patience =
            period - self.snapshots.cadence().interval() + 2.0 * self.extrapolation_limit;
        let newest_time = self.time_of(newest.snapshot);
        if newest.snapshot <= first
            || self.extrapolation_limit == 0.0
            || time - newest_time > patience
            || self.rested_until(store, newest, SnapshotNumber::NEWEST) > newest.snapshot
        {
            return None;
        }
        let older = self.told_until(store, newest.snapshot - 1, first);
        let from = self.rested_until(store, older, newest.snapshot);
        // One whose news is rarer than that would have to step back each time.
        let gap = newest_time - self.time_of(from);
        if gap > 2.0 * self.extrapolation_limit + period
            || self.is_cut(from, SnapshotNumber::NEWEST)
        {
            return None;
        }
        let time = time.min(newest_time + self.extrapolation_limit);
        Some(self.between(
            store,
            (from, Value::Lanes(older.value)),
            (newest.snapshot, Value::Lanes(newest.value)),
            time,
        ))
    }

    #[inline]
    fn between(
        self,
        store: &Store,
        (from_snapshot, from): (SnapshotNumber, Value<'a>),
        (to_snapshot, to): (SnapshotNumber, Value<'a>),
        time: f64,
    ) -> Sample<'a> {
        Sample::between(
            (self.time_of_value(store, from_snapshot), from),
            (self.time_of(to_snapshot), to),
            time,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        owner::replica::snapshots::tests::{head, snapshots},
        schema::{Component, Hints, Net},
        wire::{Catalog, snapshot::Close},
        world::{Replicated, World},
    };

    #[derive(Component, Clone)]
    #[net(frequent)]
    struct Height(#[net(lerp)] i32);

    fn store() -> Store {
        let mut world = World::new();
        world.component::<Height>().add::<Replicated>().unwrap();
        let catalog = Catalog::new(&world.registry, &<() as Net>::shape(Hints::NONE)).unwrap();
        let mut store =
            Store::new(catalog.tables.into_iter().find(|table| table.lanes.is_some()).unwrap());
        store.frequent_mut().reach(1);
        store
    }

    /// Samples a value that was 100 at frame 10 and 200 at frame 20, after a third snapshot at
    /// frame 30 that does not carry it.
    fn sample(time: f64, third: Close) -> Option<f32> {
        let mut store = store();
        let mut snapshots = snapshots();
        for number in 1..=2 {
            snapshots.note(&head(number, number.into(), true), Close::Complete);
            store.frequent_mut().put(
                &[1],
                SnapshotNumber(number),
                &[[number as i32 * 100, 0, 0, 0]],
                true,
            );
        }
        snapshots.note(&head(3, 3, true), third);
        let row = &Row::default();
        let series = Series {
            id: RowId(1),
            row,
            next: None,
            snapshots: &snapshots,
            cuts: [None; 2],
            extrapolation_limit: 5.0,
        };
        let Sample { from, to, amount, .. } = series.sample(&store, time)?;
        let [from, to] = [from, to.unwrap_or(from)].map(|value| match value {
            Value::Lanes(lanes) => lanes[0][0] as f32,
            other => panic!("{other:?} is not from the store"),
        });
        Some(from + (to - from) * amount)
    }

    #[test]
    fn a_value_comes_with_its_first_snapshot_and_glides_to_the_next() {
        assert_eq!(sample(3.0, Close::Complete), None);
        assert_eq!(sample(12.5, Close::Complete), Some(125.0));
    }

    #[test]
    fn a_whole_snapshot_without_the_value_shows_that_it_stopped() {
        assert_eq!(sample(25.0, Close::Complete), Some(200.0));
    }

    #[test]
    fn an_overdue_value_carries_on_to_the_limit_and_then_rests() {
        let shown = [22.5, 29.0, 31.0].map(|time| sample(time, Close::Open).unwrap());

        assert_eq!(shown, [225.0, 250.0, 200.0]);
    }
}
