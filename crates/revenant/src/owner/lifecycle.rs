//! Tenancies starting and ending: spawns, and phase 3 of the despawn protocol.

use super::{
    Core,
    apply::Origin,
    mirror::{NO_ROW, Row},
};
use crate::{
    bits::{DecodeError, Reader},
    error::Error,
    id::Entity,
    schema::Precision,
    wire::{
        SnapshotNumber, Space,
        lifecycle::{DestroyHead, Ending, LargeHead, SpawnHead},
    },
    world::Life,
};

/// Room for predicted spawns, however low `entities_max` is.
const LINGERING_SPARE: usize = 1 << 13;

impl Core {
    pub(super) fn read_blocks(
        &mut self,
        body: Reader<'_>,
        at: SnapshotNumber,
    ) -> Result<(), DecodeError> {
        self.applier.blocks.read(body, at, self.catalog.public(), &self.timeline.world)
    }

    /// Fails if this many more rows would be over the limit.
    pub(super) fn check_room(&self, rows: usize) -> Result<(), DecodeError> {
        let most = self.settings.entities_max as usize;
        // These outlast their rows until a group comes, which an Authority need never send.
        let lingering = self.prediction.awaiting.len() + self.presence.told.len();
        let fits =
            self.mirror.rows_in_use() + rows <= most && lingering <= 2 * most + LINGERING_SPARE;
        fits.then_some(())
            .ok_or(DecodeError::Invalid("number of entities, which is over `entities_max`"))
    }

    pub(super) fn apply_blocks(&mut self, origin: Origin, at: SnapshotNumber) {
        self.applier.apply(origin, at, &mut self.mirror, &mut self.timeline.world);
        self.admit_completed();
    }

    fn admit_completed(&mut self) {
        while let Some(number) = self.applier.completed.pop() {
            self.admit(number);
        }
    }

    pub(super) fn read_spawns(
        &mut self,
        space: Space,
        mut body: Reader<'_>,
    ) -> Result<(), DecodeError> {
        let head = SpawnHead::read(&mut body, space, &mut self.slots, &mut self.arrivals)?;
        self.read_blocks(body, head.snapshot)?;
        self.check_room(self.slots.len())?;
        let layout = self.timeline.world.layout();
        let foreign =
            self.arrivals.iter().any(|a| !layout.is_some_and(|l| l.replicates(a.entity.index())));
        let taken = self.slots.iter().any(|slot| self.mirror.by_slot.get(slot.0).is_some());
        let blocks = &self.applier.blocks;
        let stray = !blocks.starts.is_empty()
            || blocks.slots.iter().any(|s| self.slots.binary_search(s).is_err());
        if foreign || taken || stray {
            return Err(DecodeError::Invalid("spawn"));
        }

        self.mirror.stream_reached(head.snapshot);
        for position in 0..self.slots.len() {
            let (slot, arrival) = (self.slots[position], self.arrivals[position]);
            self.supersede(arrival.entity.index());
            let number = self.mirror.start_tenancy(slot, head.snapshot);
            let row = &mut self.mirror.rows[number as usize];
            (row.entity, row.from, row.awaits_group) =
                (arrival.entity, arrival.from, head.predicted);
            self.mirror.by_index.insert(arrival.entity.index(), number);
            self.prediction.awaiting.extend(head.predicted.then_some(arrival.entity));
        }
        self.apply_blocks(Origin::Spawn, head.snapshot);
        for position in 0..self.slots.len() {
            self.admit(self.mirror.by_slot.get(self.slots[position].0).unwrap_or(NO_ROW));
        }
        Ok(())
    }

    /// Makes way for a new tenancy at an index. The Owner evicts a stale version itself.
    fn supersede(&mut self, index: u32) {
        let Some(number) = self.mirror.by_index.remove(index) else { return };
        let row = &mut self.mirror.rows[number as usize];
        self.presence.review(row.entity);
        row.in_world = false;
        // A row that has not ended still has its slot, and goes when that is despawned.
        if row.end.is_some() {
            self.mirror.free_row(number);
        }
    }

    /// Puts a row's entity in the world as an Echo, if nothing stands in the way.
    pub(super) fn admit(&mut self, number: u32) {
        let Row { entity, from, end, in_world, awaits_group, awaited, .. } =
            self.mirror.rows[number as usize];
        let (world, index) = (&mut self.timeline.world, entity.index());
        // One that is there already, as it was Predicted, keeps its large values until new ones come.
        let lacks_values = awaited > 0 && !world.lives.is_alive(entity);
        let waits = awaits_group || lacks_values || world.is_predicted_index(index);
        if in_world || waits || end.is_some() || self.mirror.by_index.get(index) != Some(number) {
            return;
        }
        if let Some(local) = world.lives.entity_at(index).filter(|&local| world.is_made_here(local))
        {
            if self.blocked.insert(entity) {
                self.collisions.insert(entity, local);
            }
            return;
        }
        let holder = world.lives.holder(index);
        self.presence.review(holder.unwrap_or(entity));
        world.set_life(index, Life { version: entity.version(), kind: 0, born: 0 });
        let stores =
            self.mirror.stores.iter().filter(|store| store.info.space == Space::of(entity));
        for store in stores.filter(|store| awaited == 0 || !store.is_awaited(number)) {
            store.write(number, world.any_column_mut(store.info.column), index);
        }
        if holder == Some(entity) {
            self.forget_private(entity);
        }
        self.mirror.rows[number as usize].in_world = true;
        self.presence.review_at(from, entity);
    }

    /// Takes the `ControllerOnly` components off an entity that this Owner no longer controls.
    pub(super) fn forget_private(&mut self, entity: Entity) {
        for table in self.catalog.tables.iter().filter(|table| table.private) {
            self.timeline.world.any_column_mut(table.column).erase(entity.index());
        }
    }

    /// Tries again the entities that local ones were in the way of.
    pub(super) fn retry_blocked(&mut self) {
        let (world, mirror) = (&self.timeline.world, &self.mirror);
        let freed = self.blocked.extract_if(.., |&entity| {
            !world.is_made_here(entity) || mirror.row_of(entity).is_none()
        });
        self.applier.completed.extend(freed.filter_map(|entity| Some(mirror.row_of(entity)?.0)));
        self.collisions.retain(|entity, _| self.blocked.contains(entity));
        self.admit_completed();
    }

    /// An update reports one error, so several collisions take an update each.
    pub(super) fn take_collision(&mut self) -> Option<Error> {
        let (replicated, local) = self.collisions.pop_first()?;
        Some(Error::IdCollision { replicated, local })
    }

    pub(super) fn read_large_value(&mut self, mut body: Reader<'_>) -> Result<(), DecodeError> {
        let LargeHead { table, handle, snapshot } = LargeHead::read(&mut body)?;
        let info = self.catalog.public().get(table.place()).filter(|info| info.lanes.is_none());
        let info = info.ok_or(DecodeError::Invalid("component number"))?;
        self.timeline.world.any_column(info.column).check(body.rest(), Precision::Declared)?;
        let row = self
            .mirror
            .confirmed_row(self.mirror.by_slot.get(info.space.slot(handle.into())?.0), snapshot);
        if row != NO_ROW {
            self.applier.apply_rare(
                table,
                (row, snapshot),
                Some(body.rest()),
                &mut self.mirror,
                &mut self.timeline.world,
            );
            self.admit_completed();
        }
        Ok(())
    }

    pub(super) fn read_last_values(&mut self, mut body: Reader<'_>) -> Result<(), DecodeError> {
        let at = SnapshotNumber(body.narrow()?);
        self.read_blocks(body, at)?;
        self.check_room(self.applier.blocks.starts.len())?;
        self.apply_blocks(Origin::Snapshot, at);
        Ok(())
    }

    /// Phase 3, apply. Each handle is resolved and its entity buried, as a local despawn buries
    /// one. The slot is free for the next spawn at once. The index and the row are recycled when
    /// the view has passed the death, in `presence`.
    pub(super) fn read_destroys(
        &mut self,
        space: Space,
        body: Reader<'_>,
    ) -> Result<(), DecodeError> {
        let head = DestroyHead::read(body, space, &mut self.slots)?;
        if !self.slots.is_sorted_by(|a, b| a < b)
            || self.slots.iter().any(|s| self.mirror.by_slot.get(s.0).is_none())
        {
            return Err(DecodeError::Invalid("despawn"));
        }
        self.mirror.stream_reached(head.snapshot);
        for slot in &self.slots {
            let Some(number) = self.mirror.by_slot.remove(slot.0) else { continue };
            let row = &mut self.mirror.rows[number as usize];
            let entity = row.entity;
            row.end = Some(head);
            if self.mirror.by_index.get(entity.index()) != Some(number) {
                self.mirror.free_row(number);
            } else if row.in_world {
                self.timeline.world.bury(entity);
                self.presence
                    .review_at(head.frame + u64::from(head.ending == Ending::Despawned), entity);
            } else {
                self.presence.review(entity);
            }
        }
        Ok(())
    }
}
