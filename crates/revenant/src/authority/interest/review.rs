//! Bringing the watchers up to date, once a send. Each slot that may have changed is worked out
//! once, after its parent, and the channels are told of the difference.

use super::{Interest, Mark, Scene, Watchers, rules};
use crate::{
    authority::{
        channel::{Channel, Channels},
        grid::Viewpoint,
        roles::Role,
        slot_set::SlotSet,
    },
    bits::bit_of,
    id::{Epoch, Frame},
    wire::Slot,
    world::{InRooms, PredictedByAll, World},
};

impl Interest {
    pub(in crate::authority) fn update(&mut self, scene: Scene<'_>, channels: &mut Channels) {
        self.choices.forget_unborn(scene.world, scene.slots);
        // Roles first, since they say where an Owner looks from.
        for position in 0..self.recast.len() {
            self.cast(self.recast[position], scene);
        }
        self.dirty.append(&mut self.recast);
        self.look(scene.world);
        self.find_unsettled(scene);
        self.mark_stale(scene);
        for position in 0..self.dirty.len() {
            self.refresh(self.dirty[position], scene, channels);
        }
        self.dirty.clear();
        for channel in channels.iter_mut() {
            for &(page, mask) in self.newly_public.pages() {
                channel.tenancies.come_into_view(page, mask);
            }
        }
        self.newly_public.clear();
    }

    /// Files a slot under its committed role and rooms.
    fn cast(&mut self, slot: Slot, scene: Scene<'_>) {
        let (world, at) = (scene.world, Some(scene.committed()));
        let entity = scene.slots.occupant(slot).entity;
        if entity.is_none() {
            return;
        }
        let pilot = world.pilot_of(entity.index(), at).filter(|pilot| {
            self.viewers.get(&pilot.seat().0).is_some_and(|viewer| pilot.is(viewer.owner))
        });
        let role = Role {
            pilot: pilot.map(|pilot| pilot.seat().0),
            controlled: matches!(pilot, Some(crate::game::Pilot::Controller(_))),
            predicted_by_all: world.value_at::<PredictedByAll>(entity.index(), at).is_some(),
        };
        self.roles.set(entity, slot, role);
        let rooms = world.value_at::<InRooms>(entity.index(), at);
        self.rooms.set_slot(slot, rooms.map_or(&[], |rooms| &rooms.0));
    }

    /// Moves each eye to its viewpoint, and finds what has come near one or gone from it.
    fn look(&mut self, world: &World) {
        let Some(proximity) = &mut self.proximity else { return };
        for (&seat, viewer) in &self.viewers {
            let point = match viewer.viewpoint {
                Viewpoint::Point(point) => Some(point),
                Viewpoint::Entity(entity) => proximity.locate(world, entity),
                Viewpoint::Controlled => self
                    .roles
                    .controlled_by(seat)
                    .find_map(|entity| proximity.locate(world, entity)),
            };
            if let Some(point) = point {
                proximity.look_from(seat, point);
            }
        }
        proximity.scan(&mut self.dirty);
    }

    /// Those that were unsettled are looked at once more, since a rollback may have settled them.
    fn find_unsettled(&mut self, scene: Scene<'_>) {
        self.dirty.extend(self.unsettled.iter());
        self.unsettled.clear();
        let uncommitted = (scene.committed(), Epoch::step(scene.present));
        let indexes = rules::rewritten(scene.world, uncommitted);
        for slot in indexes.filter_map(|index| scene.slots.at_index(index)) {
            self.unsettled.insert(slot);
        }
        self.dirty.extend(self.unsettled.iter());
    }

    /// Marks the dirty slots and all their descendants, which join the list.
    fn mark_stale(&mut self, Scene { world, slots, .. }: Scene<'_>) {
        let children = |parent| world.possible_children(parent).filter_map(|at| slots.at_index(at));
        // So far these are the entities that have lost their slots, and may have left orphans.
        self.dirty.extend(self.retargeted.iter().copied().flat_map(children));
        let mut next: usize = 0;
        while let Some(&slot) = self.dirty.get(next) {
            next += 1;
            let (entity, mark) = (slots.occupant(slot).entity, self.marks.entry(slot));
            if *mark == Mark::Fresh && !entity.is_none() {
                *mark = Mark::Stale;
                self.dirty.extend(children(entity));
            }
        }
    }

    /// Works out a stale slot's watchers, and before that its stale ancestors'.
    fn refresh(&mut self, slot: Slot, scene: Scene<'_>, channels: &mut Channels) {
        if *self.marks.entry(slot) != Mark::Stale {
            return;
        }
        let (mut next, mut scratch) = (Some(slot), std::mem::take(&mut self.scratch));
        while let Some(slot) = next {
            *self.marks.entry(slot) = Mark::Waiting;
            if let Err(rules::ParentFirst(parent)) =
                self.watchers_by_rule(slot, scene, &mut scratch)
            {
                self.waiting.push(slot);
                next = Some(parent);
                continue;
            }
            self.settle(slot, &mut scratch[0], scene, channels);
            *self.marks.entry(slot) = Mark::Fresh;
            next = self.waiting.pop();
        }
        self.scratch = scratch;
    }

    /// Gives a slot the watchers that the rules have found, as far as they are not overruled.
    fn settle(
        &mut self,
        slot: Slot,
        new: &mut Watchers,
        scene: Scene<'_>,
        channels: &mut Channels,
    ) {
        let occupant = scene.slots.occupant(slot);
        if self.overrule(occupant.entity, slot, new) {
            self.excepted.insert(slot);
        } else {
            self.excepted.remove(slot);
        }
        let old = self.watchers.entry(slot);
        if old == new {
            return;
        }
        if new.everyone {
            self.public.insert(slot);
        } else if old.everyone {
            self.public.remove(slot);
        }
        announce_losses(slot, (old, new), occupant.dead, channels);
        if !occupant.dead {
            announce_gains(slot, (old, new), &mut self.newly_public, channels);
        }
        old.copy(new);
        self.retargeted.push(occupant.entity);
    }
}

fn announce_losses(
    slot: Slot,
    (old, new): (&Watchers, &Watchers),
    dead: bool,
    channels: &mut Channels,
) {
    if old.everyone {
        let others = channels.iter_mut().filter(|channel| !new.contains(channel.owner.seat()));
        others.for_each(|channel| channel.lose_sight(slot, dead));
    }
    for seat in old.seats.iter().filter(|&seat| !new.contains(seat)) {
        if let Some(channel) = channels.get_mut(seat) {
            channel.lose_sight(slot, dead);
        }
    }
}

fn announce_gains(
    slot: Slot,
    (old, new): (&Watchers, &Watchers),
    newly_public: &mut SlotSet,
    channels: &mut Channels,
) {
    if new.everyone {
        newly_public.insert(slot);
    }
    for seat in new.seats.iter().filter(|&seat| !old.contains(seat)) {
        if let Some(channel) = channels.get_mut(seat) {
            channel.tenancies.come_into_view(slot.page(), bit_of(slot.0));
        }
    }
}

impl Channel {
    /// One that went out of view as it died only leaves: a despawn would tell of its death, and
    /// carry its last values.
    fn lose_sight(&mut self, slot: Slot, dead: bool) {
        if !dead {
            return self.tenancies.go_out_of_view(slot);
        }
        let bit = bit_of(slot.0);
        let has_slot =
            |&(_, page, mask): &(Frame, u32, u64)| page == slot.page() && mask & bit != 0;
        if let Some(position) = self.pending_despawns.iter().position(has_slot) {
            let (_, _, mask) = &mut self.pending_despawns[position];
            *mask &= !bit;
            if *mask == 0 {
                self.pending_despawns.swap_remove(position);
            }
            self.tenancies.leaving.insert(slot);
        }
    }
}
