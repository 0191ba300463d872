//! The channels of all connected Owners, and handing each the news that concerns it.

use super::{
    group::GroupEntities,
    state::{Channel, Peer},
};
use crate::{
    authority::{
        interest::{Interest, InterestListener, SlotPredictors, WatcherTable},
        lives::{Death, Lifecycle, SlotSet},
        seats::BySeat,
        values::PredictedValues,
    },
    bits::bit_of,
    id::{Layout, OwnerId, Seat},
    wire::Slot,
};

/// A channel for each connected Owner.
#[derive(Debug, Default)]
pub(crate) struct Channels {
    by_seat: BySeat<Box<Channel>>,
    /// Working memory: the deaths of one frame that every Owner may see.
    public_deaths: SlotSet,
}

impl Channels {
    pub(crate) fn get(&self, seat: Seat) -> Option<&Channel> {
        self.by_seat.get(seat).map(|channel| &**channel)
    }

    pub(crate) fn get_mut(&mut self, seat: Seat) -> Option<&mut Channel> {
        self.by_seat.get_mut(seat).map(|channel| &mut **channel)
    }

    /// The channel of this very Owner, and not of another who has its seat since.
    pub(crate) fn of_owner(&mut self, owner: OwnerId) -> Option<&mut Channel> {
        self.get_mut(Seat::of(owner)).filter(|channel| channel.peer().owner == owner)
    }

    pub(crate) fn insert(&mut self, channel: Channel) {
        debug_assert!(self.get(channel.peer().seat()).is_none(), "a seat has one connection");
        self.by_seat.insert(channel.peer().seat(), Box::new(channel));
    }

    pub(crate) fn remove(&mut self, seat: Seat) -> Option<Peer> {
        self.by_seat.remove(seat).map(|channel| channel.peer())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Channel> {
        self.by_seat.values().map(|channel| &**channel)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Channel> {
        self.by_seat.values_mut().map(|channel| &mut **channel)
    }

    /// How many seats there are up to the highest that has had a channel.
    pub(crate) fn seat_count(&self) -> usize {
        self.by_seat.places().len()
    }

    /// A place for each of those seats, to be shared out among threads.
    pub(crate) fn places_mut(&mut self) -> &mut [Option<Box<Channel>>] {
        self.by_seat.places_mut()
    }

    /// Phase 1 of a despawn: each channel that had one of the dead ends its tenancy.
    ///
    /// Those that everyone sees are gathered first, so that a channel takes them a page at a time.
    pub(crate) fn note_deaths(&mut self, deaths: &[Death], watchers: &WatcherTable) {
        for deaths in deaths.chunk_by(|a, b| a.frame == b.frame) {
            let frame = deaths[0].frame;
            for slot in deaths.iter().filter_map(|death| death.slot) {
                let Some(watchers) = watchers.of(slot) else { continue };
                if watchers.is_everyone() {
                    self.public_deaths.insert(slot);
                }
                for seat in watchers.listed() {
                    if let Some(channel) = self.by_seat.get_mut(seat) {
                        channel.parts().tenancies.note_deaths(frame, slot.page(), bit_of(slot.0));
                    }
                }
            }
            if self.public_deaths.is_empty() {
                continue;
            }
            for channel in self.by_seat.values_mut() {
                for &(page, mask) in self.public_deaths.pages() {
                    channel.parts().tenancies.note_deaths(frame, page, mask);
                }
            }
            self.public_deaths.clear();
        }
    }

    /// Tells each group which entities may have to join or leave it, and which have changed.
    pub(crate) fn note_predicted(
        &mut self,
        interest: &Interest,
        lifecycle: &Lifecycle,
        values: &PredictedValues,
        layout: &Layout,
    ) {
        let predictors = interest.predictors();
        let slots = lifecycle.slots();
        for change in predictors.changes() {
            for by in [&change.old, predictors.of(change.slot)] {
                self.for_each_group(by, |entities| entities.ask(change.entity, change.slot));
            }
        }
        for &slot in lifecycle.newborn() {
            let occupant = slots.occupant(slot);
            if let Some(spawner) = layout.seat_of(occupant.entity.index())
                && !occupant.is_dead
                && !predictors.of(slot).includes(spawner)
                && let Some(entities) = self.get_mut(spawner).and_then(Channel::group_entities_mut)
            {
                entities.let_go_at_birth(occupant.entity, slot);
            }
        }
        if predictors.is_empty() {
            return;
        }
        let dead = lifecycle.newly_dead().iter().map(|death| death.entity);
        for entity in dead.chain(interest.seen_differently().iter().copied()) {
            if let Some(slot) = slots.of(entity) {
                self.for_each_group(predictors.of(slot), |entities| entities.ask(entity, slot));
            }
        }
        let seen_differently = interest.restrictions().changes().iter().map(|(_, slot)| slot);
        for &slot in values.changed().iter().chain(seen_differently) {
            let index = slots.occupant(slot).entity.index();
            self.for_each_group(predictors.of(slot), |entities| entities.note_change(index));
        }
    }

    fn for_each_group(&mut self, by: &SlotPredictors, mut tell: impl FnMut(&mut GroupEntities)) {
        if by.everyone {
            return self.iter_mut().filter_map(Channel::group_entities_mut).for_each(tell);
        }
        for seat in by.seats.iter() {
            if let Some(entities) = self.get_mut(seat).and_then(Channel::group_entities_mut) {
                tell(entities);
            }
        }
    }
}

impl InterestListener for Channels {
    fn come_into_view(&mut self, seat: Seat, slot: Slot) {
        if let Some(channel) = self.get_mut(seat) {
            channel.parts().tenancies.come_into_view(slot.page(), bit_of(slot.0));
        }
    }

    fn come_into_view_of_all(&mut self, slots: &SlotSet) {
        if slots.is_empty() {
            return;
        }
        for channel in self.iter_mut() {
            for &(page, mask) in slots.pages() {
                channel.parts().tenancies.come_into_view(page, mask);
            }
        }
    }

    fn go_out_of_view(&mut self, seat: Seat, slot: Slot, is_dead: bool) {
        match self.get_mut(seat) {
            Some(channel) if is_dead => channel.parts().tenancies.conceal_death(slot),
            Some(channel) => channel.parts().tenancies.go_out_of_view(slot),
            None => {}
        }
    }

    fn set_priority(&mut self, seat: Seat, slot: Slot, weight: f32) {
        if let Some(channel) = self.get_mut(seat) {
            channel.parts().favourites.set(slot, weight);
        }
    }
}
