//! The short way to an Echo's value, for the usual case: a frequent component of an entity that nothing
//! has happened to lately, which moves in every snapshot or not at all.
//!
//! It gives what `sampling.rs` would, or else nothing.

use super::{rows::Rows, snapshots::Snapshots, store::Store};
use crate::{
    id::Entity,
    wire::SnapshotNumber,
    world::{Sample, Value},
};

/// Where a view time lies between two neighbouring snapshots. It is the same for all such Echoes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steady {
    from: SnapshotNumber,
    from_frame: u64,
    amount: f32,
    frames: f32,
    /// Whether all of the first has arrived, so that a value which it lacks is at rest.
    is_whole: bool,
}

impl Steady {
    /// `None` unless both snapshots have begun to arrive.
    pub(super) fn at(time: f64, snapshots: &Snapshots) -> Option<Self> {
        let from = snapshots.at(time);
        let (start, end) = (snapshots.time_of(from), snapshots.time_of(from + 1));
        let is_between = from < snapshots.newest()?.0 && (start..end).contains(&time);
        is_between.then(|| Self {
            from,
            from_frame: start as u64,
            amount: ((time - start) / (end - start)) as f32,
            frames: (end - start) as f32,
            is_whole: snapshots.last_complete_between(from - 1, from + 1, 1).is_some(),
        })
    }

    /// The Echo at an index, and its value in a store of a frequent component without `every`.
    #[inline(always)]
    pub(super) fn sample<'a>(
        self,
        index: u32,
        store: &'a Store,
        cuts: [Option<&Store>; 2],
        rows: &'a Rows,
    ) -> Option<(Entity, Sample<'a>)> {
        let id = rows.at_index(index)?;
        let row = rows.get(id);
        let is_settled = row.takes_values()
            && row.start() <= self.from
            && row.first_frame().number() <= self.from_frame;
        let is_cut = |store: Option<&Store>| {
            store.is_some_and(|store| store.rare().newest(id.0).since > self.from)
        };
        if !is_settled
            || store.info().map.is_some()
            || store.frequent().present_since(id.0)? > self.from
            || is_cut(cuts[0])
            || is_cut(cuts[1])
        {
            return None;
        }
        let tracks = store.frequent().tracks();
        let sample = match tracks.stored_pair(id.place(), self.from) {
            Some([from, to]) => {
                let to = store.info().interpolates.then_some(Value::Lanes(to));
                let Self { amount, frames, .. } = self;
                Sample { from: Value::Lanes(from), to, amount, frames, map: None }
            }
            None if self.is_whole && store.frequent().last_told(id.0) < Some(self.from) => {
                Sample::still(Value::Lanes(tracks.value(id.place(), SnapshotNumber::NEWEST)))
            }
            None => return None,
        };
        Some((row.entity(), sample))
    }
}
