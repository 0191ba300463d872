//! Comparing the prediction with the Authority's group, and finding the reason if they differ.
//!
//! A prediction is wrong only where it said something. An entity that starts or stops being
//! Predicted calls for a replay, and is no correction. Comparing changes nothing.

use std::collections::VecDeque;

use super::{
    confirmed::{Confirmed, Place, Record},
    suspects::unconfirmed_indexes,
};
use crate::{
    id::{Entity, Epoch, Frame, OwnerId, Resting},
    owner::replica::{Entities, Replica},
    schema::Precision,
    timeline::{Difference, Timeline},
    wire::TableInfo,
    world::{ColumnId, Encoded, World, mask_references, reference_at},
};

/// How a prediction stands against a group.
#[derive(Debug)]
pub(super) enum Outcome {
    Same,
    /// Nothing was predicted wrongly, but other entities are to be predicted or controlled, or
    /// other ids to be drawn.
    Outdated,
    /// Values were wrong, of which this is the first, but none that a replay would depend on.
    Harmless(Box<Difference>),
    /// The first thing that was predicted wrongly.
    Wrong(Box<Difference>),
}

/// Whether a part of the prediction is up to date, or else what it got wrong.
type UpToDate = Result<bool, Box<Difference>>;

/// Whether a group's record is to be used. One whose tenancy has ended and been forgotten must not
/// come back, and one that a local entity is in the way of cannot.
pub(super) fn is_usable(record: &Record, entities: &Entities, world: &World) -> bool {
    entities.row_of(record.entity()).is_some() && !world.is_made_here(record.entity())
}

/// Another entity that the prediction has at a record's index. The confirmed state lacks that one, even if
/// the record is not to be used.
pub(super) fn displaced_by(record: &Record, world: &World) -> Option<Entity> {
    let index = record.entity().index();
    let holder = world.lives.holder(index).filter(|_| world.is_predicted_index(index))?;
    (holder != record.entity() && !world.is_made_here(holder)).then_some(holder)
}

#[derive(Debug, Default)]
pub(super) struct Comparer {
    /// The indexes whose values matched only because a reference is to something absent.
    matched_by_absence: Vec<u32>,
    /// The first wrong value of this comparison that no replay would depend on.
    harmless: Option<Box<Difference>>,
    /// All such values.
    harmless_places: Vec<Place>,

    // Kept for their capacity.
    encoded: Encoded,
    resting: VecDeque<Resting>,
}

impl Comparer {
    /// Compares the confirmed state with the world as it was predicted for the start of its frame.
    /// The two are known to agree but for `suspects`.
    ///
    /// `Same` means that a replay from the group would give the present that there is, so the
    /// replay can be left out. That takes the same entities with the same values, and an allocator
    /// that hands out the same ids.
    pub(super) fn compare(
        &mut self,
        group: &Confirmed,
        suspects: &[Place],
        owner: OwnerId,
        timeline: &Timeline,
        replica: &Replica,
    ) -> Outcome {
        debug_assert!(
            (timeline.horizon()..=timeline.present()).contains(&group.frame()),
            "history has only the frames from the horizon to the present"
        );
        self.harmless_places.clear();
        let up_to_date = self.compare_all(group, suspects, owner, timeline, replica);
        match (up_to_date, self.harmless.take()) {
            (Ok(true), None) => Outcome::Same,
            (Ok(true), Some(difference)) => Outcome::Harmless(difference),
            (Ok(false), None) => Outcome::Outdated,
            (_, Some(difference)) | (Err(difference), None) => Outcome::Wrong(difference),
        }
    }

    /// Goes on past a part that is outdated, since a later one may be wrong.
    fn compare_all(
        &mut self,
        group: &Confirmed,
        suspects: &[Place],
        owner: OwnerId,
        timeline: &Timeline,
        replica: &Replica,
    ) -> UpToDate {
        let mut is_up_to_date = true;
        let tables = &replica.catalog().tables;
        for place in suspects {
            let Some(record) = group.record(place.index) else { continue };
            if !is_usable(record, replica.entities(), &timeline.world) {
                let at = Epoch::outside(group.frame());
                let was_alive = |entity| timeline.world.lives.life_at(entity, at).is_some();
                is_up_to_date &= !displaced_by(record, &timeline.world).is_some_and(was_alive);
                continue;
            }
            match place.table {
                None => is_up_to_date &= self.compare_record(group, record, timeline, replica)?,
                Some(table) => {
                    self.compare_value(group, record, &tables[table.place()], &timeline.world)?
                }
            }
        }
        is_up_to_date &= compare_absent(group, &timeline.world, replica.entities())?;
        is_up_to_date &= self.compare_ids(group, owner, timeline, replica.entities())?;
        Ok(is_up_to_date)
    }

    fn compare_record(
        &mut self,
        group: &Confirmed,
        record: &Record,
        timeline: &Timeline,
        replica: &Replica,
    ) -> UpToDate {
        let world = &timeline.world;
        let at = Epoch::outside(group.frame());
        let entity = record.entity();
        if !world.is_predicted_index(entity.index()) {
            return Ok(false);
        }
        match world.lives.life_at(entity, at) {
            None => return Err(wrong_life(group, entity, "not alive", "alive")),
            Some(life) if life != record.life() => {
                return Err(wrong_life(group, entity, "one birth", "another"));
            }
            Some(_) => {}
        }
        // Control brings or takes the `ControllerOnly` components, which is news and no mistake.
        // A predicted spawn that is born under control has had them all along.
        let is_newborn = world.lives.life_at(entity, Epoch::outside(timeline.horizon())).is_none();
        if record.is_controlled() != replica.entities().controls(entity) && !is_newborn {
            return Ok(false);
        }
        for table in &replica.catalog().tables {
            self.compare_value(group, record, table, world)?;
        }
        Ok(true)
    }

    fn compare_value(
        &mut self,
        group: &Confirmed,
        record: &Record,
        table: &TableInfo,
        world: &World,
    ) -> Result<(), Box<Difference>> {
        let entity = record.entity();
        let at = Some(Epoch::outside(group.frame()));
        let actual = record.own_value(table);
        let actual = actual.as_deref();
        if !record.speaks_for(table)
            || self.has_value(world, table.column, entity.index(), at, actual)
        {
            return Ok(());
        }
        // The present has no place for the value of an entity whose index has passed to another.
        let is_harmless = !world.replay_depends_on(table.column, group.frame())
            && world.lives.holder(entity.index()) == Some(entity);
        if is_harmless {
            self.harmless_places.push(Place { index: entity.index(), table: Some(table.id) });
            if self.harmless.is_some() {
                return Ok(());
            }
        }
        let predicted = world.exact_bytes(table.column, entity.index(), at, &mut self.encoded);
        let place = (group.frame() - 1, entity, table.column);
        let difference = Box::new(Difference::of_values(world, place, predicted, actual));
        if !is_harmless {
            return Err(difference);
        }
        self.harmless = Some(difference);
        Ok(())
    }

    /// One of the values that the last comparison found harmlessly wrong.
    pub(super) fn pop_harmless(&mut self) -> Option<Place> {
        self.harmless_places.pop()
    }

    /// Compares the seat's allocator, which alone tells of lives that were over by the group's
    /// frame. It is wrong only if it disagrees on the death of an entity that this Owner predicts.
    fn compare_ids(
        &mut self,
        group: &Confirmed,
        owner: OwnerId,
        timeline: &Timeline,
        entities: &Entities,
    ) -> UpToDate {
        let world = &timeline.world;
        let at = Epoch::outside(group.frame());
        let Some(seat) = timeline.seat(owner) else { return Ok(true) };
        let fresh = world.ids.lock().state_at(seat.range(), at, &mut self.resting);
        if fresh == group.fresh() && self.resting == *group.resting() {
            return Ok(true);
        }
        // Both are in the order of death.
        let lacking = |resting: &&Resting| {
            self.resting.binary_search(resting).is_err()
                || group.resting().binary_search(resting).is_err()
        };
        for &Resting { entity, .. } in self.resting.iter().chain(group.resting()).filter(lacking) {
            let index = entity.index();
            if !world.is_predicted_index(index) || world.lives.holder(index) != Some(entity) {
                continue;
            }
            let predicted = death_of(entity, &self.resting);
            let actual = death_of(entity, group.resting());
            if predicted != actual {
                let predicted = describe_life(predicted, world.lives.life_at(entity, at).is_some());
                let actual = describe_life(actual, entities.row_of(entity).is_some());
                return Err(wrong_life(group, entity, &predicted, &actual));
            }
        }
        Ok(false)
    }

    /// Whether the world has the Authority's value, as `at` began or else at present.
    ///
    /// A reference to a dead entity is sent as `NONE`. It is compared as `NONE` here too, or every
    /// such reference would cause a correction.
    pub(super) fn has_value(
        &mut self,
        world: &World,
        column: ColumnId,
        index: u32,
        at: Option<Epoch>,
        actual: Option<&[u8]>,
    ) -> bool {
        self.encoded.clear();
        let encoded =
            world.any_column(column).encode(index, at, Precision::Exact, &mut self.encoded);
        let actual = match (encoded, actual) {
            (Ok(true), Some(actual)) => actual,
            (Ok(false), None) => return true,
            // One that is over its limit is nothing that the Authority can have sent.
            (Ok(_) | Err(_), _) => return false,
        };
        if self.encoded.bytes == actual {
            return true;
        }
        let Encoded { bytes, references } = &mut self.encoded;
        let sent_as_none =
            references.iter().copied().filter(|&offset| reference_at(actual, offset).is_none());
        let is_alive = |target: Entity| match at {
            Some(at) => world.lives.life_at(target, at).is_some(),
            None => world.lives.is_alive(target),
        };
        mask_references(bytes, sent_as_none, is_alive);
        let matches = !references.is_empty() && bytes == actual;
        self.matched_by_absence.extend(matches.then_some(index));
        matches
    }

    /// The entities that must be compared again even if nothing writes to them, since what they refer
    /// to may come back into view.
    pub(super) fn drain_in_doubt(&mut self) -> impl Iterator<Item = Place> {
        self.matched_by_absence.drain(..).map(Place::entity)
    }
}

/// Looks at the entities that were predicted to be alive, and that the group does not have. Its
/// row tells whether each was dead by then, or has only stopped being Predicted.
fn compare_absent(group: &Confirmed, world: &World, entities: &Entities) -> UpToDate {
    let at = Epoch::outside(group.frame());
    let absent = unconfirmed_indexes(group, world);
    let mut is_up_to_date = true;
    for entity in absent.filter_map(|index| world.lives.entity_then(index, at)) {
        let was_alive = entities.row_of(entity).is_some_and(|row| {
            row.end().is_none_or(|end| end.is_out_of_view() || end.frame() >= group.frame())
        });
        if !was_alive {
            return Err(wrong_life(group, entity, "alive", "not alive"));
        }
        is_up_to_date = false;
    }
    Ok(is_up_to_date)
}

fn wrong_life(group: &Confirmed, entity: Entity, predicted: &str, actual: &str) -> Box<Difference> {
    Box::new(Difference::of_life(group.frame() - 1, entity, predicted, actual))
}

fn death_of(entity: Entity, resting: &VecDeque<Resting>) -> Option<Frame> {
    resting.iter().find(|resting| resting.entity == entity).map(|resting| resting.died)
}

fn describe_life(died: Option<Frame>, is_alive: bool) -> String {
    match died {
        Some(frame) => format!("dead since frame {frame}"),
        None if is_alive => "alive".to_owned(),
        None => "not born".to_owned(),
    }
}
