//! Copying values into flecs. One that flecs cannot take whole yet is tried again until it can.

use std::{collections::BTreeMap, mem};

use revenant::Entity as Id;

use crate::{
    bridge::Bridge,
    error::FirstError,
    ids::networked,
    kind::{Source, Unfinished},
};

#[derive(Default)]
pub(crate) struct Writer {
    /// By a kind's position and an entity: whether its refusal has been reported.
    unfinished: BTreeMap<(usize, Id), bool>,
}

impl Writer {
    /// Copies the values of the kind at `position`, for those of `ids` that the source serves.
    pub(crate) fn write(
        &mut self,
        bridge: &Bridge,
        source: Source<'_>,
        position: usize,
        ids: &[Id],
    ) {
        for &id in ids {
            if write(bridge, source, position, id).is_err() {
                self.unfinished.entry((position, id)).or_default();
            }
        }
    }

    /// Ends a pass. Two entities may have swapped names, or turned a pair round, which flecs takes
    /// only once both have been written. So a refusal counts only if it is still one here.
    pub(crate) fn finish(&mut self, bridge: &Bridge, source: Source<'_>, errors: &mut FirstError) {
        for ((position, id), mut is_reported) in mem::take(&mut self.unfinished) {
            let Err(unfinished) = write(bridge, source, position, id) else { continue };
            if let Unfinished::Refused(error) = unfinished
                && !mem::replace(&mut is_reported, true)
            {
                errors.note(Err(error));
            }
            self.unfinished.insert((position, id), is_reported);
        }
    }

    /// Whether flecs has only a part of a value.
    pub(crate) fn is_unfinished(&self, position: usize, id: Id) -> bool {
        self.unfinished.contains_key(&(position, id))
    }
}

fn write(bridge: &Bridge, source: Source<'_>, position: usize, id: Id) -> Result<(), Unfinished> {
    match networked(&bridge.world, id).filter(|_| source.serves(id)) {
        Some(entity) => bridge.kinds[position].copier.write(source, id, entity),
        None => Ok(()),
    }
}
