//! The rules of interest, for one slot. In order of precedence:
//!
//! 1. An explicit show or hide decides.
//! 2. An entity's pilot sees it.
//! 3. A `Hidden` entity is seen by no one else.
//! 4. An entity in rooms is seen only from those rooms.
//! 5. A child is seen by those who see its parent, and any other entity with a position by those
//!    who are near it.
//! 6. An entity of which none of 3 to 5 speaks has the match's default.
//!
//! Values go out from the newest frame, and a rollback cannot take back what was sent. So rules 3
//! to 5 must let an entity through in every frame from the horizon to the present.

use super::{Interest, Mark, Scene, Watchers};
use crate::{
    id::{Entity, Epoch, Frame},
    schema::Component,
    wire::Slot,
    world::{ChildOf, Hidden, InRooms, World},
};

/// The answer depends on this parent, whose watchers are out of date.
pub(super) struct ParentFirst(pub(super) Slot);

/// The indexes whose `T` was written from the start of one epoch to the start of another.
pub(super) fn written<T: Component>(
    world: &World,
    (from, to): (Epoch, Epoch),
) -> impl Iterator<Item = u32> {
    world.column::<T>().into_iter().flat_map(move |column| column.written_between(from, to))
}

/// The same for all the components that rules 3 to 5 read.
pub(super) fn rewritten(world: &World, span: (Epoch, Epoch)) -> impl Iterator<Item = u32> {
    written::<Hidden>(world, span)
        .chain(written::<InRooms>(world, span))
        .chain(written::<ChildOf>(world, span))
}

/// Whether an entity was born under other rules than it has now, so that the values it was born
/// with may be a secret from those who see it.
pub(in crate::authority) fn was_born_apart(world: &World, entity: Entity, born: Frame) -> bool {
    fn differs<T: Component + PartialEq>(world: &World, index: u32, at: Epoch) -> bool {
        world.value_at::<T>(index, Some(at)) != world.value_at::<T>(index, None)
    }
    let (index, at) = (entity.index(), Epoch::outside(born + 1));
    differs::<Hidden>(world, index, at)
        || differs::<InRooms>(world, index, at)
        || differs::<ChildOf>(world, index, at)
}

impl Interest {
    /// Rules 3 to 6, over all the frames that have not committed.
    pub(super) fn watchers_by_rule(
        &self,
        slot: Slot,
        scene: Scene<'_>,
        [out, scratch]: &mut [Watchers; 2],
    ) -> Result<(), ParentFirst> {
        self.watchers_at(slot, Some(scene.committed()), scene, out)?;
        if self.unsettled.contains(slot) {
            let later = (scene.horizon.number() + 1..=scene.present.number()).map(Frame::new);
            for at in later.map(|frame| Some(Epoch::outside(frame))).chain([None]) {
                self.watchers_at(slot, at, scene, scratch)?;
                out.narrow(scratch);
            }
        }
        Ok(())
    }

    /// Rules 3 to 6 as an epoch began, or with `None` as things are now.
    fn watchers_at(
        &self,
        slot: Slot,
        at: Option<Epoch>,
        scene: Scene<'_>,
        out: &mut Watchers,
    ) -> Result<(), ParentFirst> {
        let Scene { world, slots, .. } = scene;
        let index = slots.occupant(slot).entity.index();
        out.set_all(false);
        if world.value_at::<Hidden>(index, at).is_some() {
            return Ok(());
        }
        let rooms = world.value_at::<InRooms>(index, at);
        let parent = world.value_at::<ChildOf>(index, at).map(|parent| parent.0);
        match parent.map(|parent| (parent, slots.of(parent))) {
            Some((_, Some(parent))) => self.follow_parent(parent, out)?,
            // A parent whose birth has not committed has no watchers yet, only components.
            Some((parent, None)) if at != Some(scene.committed()) && !parent.is_none() => {
                out.everyone = world.value_at::<Hidden>(parent.index(), at).is_none();
                if let Some(rooms) = world.value_at::<InRooms>(parent.index(), at) {
                    self.rooms.narrow(out, &rooms.0);
                }
            }
            _ => match self.proximity.as_ref().and_then(|proximity| proximity.near(slot)) {
                Some(near) => out.set_seats(near),
                None => out.everyone = rooms.is_some() || self.visible_by_default,
            },
        }
        if let Some(rooms) = rooms {
            self.rooms.narrow(out, &rooms.0);
        }
        Ok(())
    }

    fn follow_parent(&self, parent: Slot, out: &mut Watchers) -> Result<(), ParentFirst> {
        match (self.marks.get(parent).copied().unwrap_or_default(), self.watchers.get(parent)) {
            (Mark::Stale, _) => return Err(ParentFirst(parent)),
            (Mark::Fresh, Some(watchers)) => out.copy(watchers),
            // The parent waits for its own descendant: a cycle has no root to be seen through.
            (Mark::Waiting, _) | (Mark::Fresh, None) => {}
        }
        Ok(())
    }

    /// Rules 1 and 2. Returns whether everyone would see the slot but for an explicit hide.
    pub(super) fn overrule(&self, entity: Entity, slot: Slot, watchers: &mut Watchers) -> bool {
        let choices = self.choices.of(entity);
        let excepted = watchers.everyone && choices.iter().any(|(_, visible)| !visible);
        if excepted {
            watchers.set_seats(self.viewers.keys().copied());
        }
        if !watchers.everyone {
            let pilot = self.roles.of(slot).pilot.map(|seat| (seat, true));
            for &(seat, visible) in pilot.iter().chain(choices) {
                watchers.seats.set(seat, visible);
            }
        }
        excepted
    }
}
