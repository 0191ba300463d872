//! The seats of a match. A member keeps its seat through a lost connection, and a seat is given
//! again only when its leave has committed and its entities are gone.

use std::time::Duration;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{channel::Channels, slots::Slots};
use crate::{
    id::{Entity, Epoch, OwnerId, RangeId},
    timeline::Timeline,
    wire::{Slot, handshake::SeatKey},
    world::World,
};

#[derive(Debug)]
pub(super) struct Member {
    pub(super) key: SeatKey,
    pub(super) spectator: bool,
    /// Since when it has had no connection.
    pub(super) away_since: Option<Duration>,
    pub(super) budget: Option<u32>,
}

#[derive(Debug, Default)]
struct Place {
    member: Option<Member>,
    /// The last Owner to have it, and its range if one was made.
    last: Option<OwnerId>,
    range: Option<RangeId>,
    sessions: u8,
}

#[derive(Debug, Default)]
pub(super) struct Members {
    places: Vec<Place>,
    /// Each entity's weight for the seats that have given it one.
    priorities: FxHashMap<Entity, SmallVec<[(u16, f32); 2]>>,
    /// The entities among them whose births have not committed.
    unborn: Vec<Entity>,
}

impl Members {
    pub(super) fn get(&self, owner: OwnerId) -> Option<&Member> {
        self.places
            .get(crate::id::Seat::of(owner).place())?
            .member
            .as_ref()
            .filter(|m| m.key.owner == owner)
    }

    pub(super) fn get_mut(&mut self, owner: OwnerId) -> Option<&mut Member> {
        self.places
            .get_mut(usize::from(owner.seat()))?
            .member
            .as_mut()
            .filter(|m| m.key.owner == owner)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Member> {
        self.places.iter().filter_map(|place| place.member.as_ref())
    }

    /// The id that the next new member would get.
    pub(super) fn vacancy(&self, seats: u16, timeline: &Timeline) -> Option<OwnerId> {
        let reusable = |place: &Place| {
            let last = place
                .last
                .filter(|&last| place.member.is_none() && timeline.seat(last).is_none())?;
            let horizon = Epoch::outside(timeline.horizon());
            let empty = place
                .range
                .is_none_or(|range| timeline.world.ids.lock().is_empty_since(range, horizon));
            Some(OwnerId::new(last.seat(), last.generation().checked_add(1).filter(|_| empty)?))
        };
        let fresh = u16::try_from(self.places.len()).ok().filter(|&seat| seat < seats);
        self.places.iter().find_map(reusable).or(fresh.map(|seat| OwnerId::new(seat, 0)))
    }

    pub(super) fn add(&mut self, member: Member, range: Option<RangeId>) {
        let seat = usize::from(member.key.owner.seat());
        self.places.resize_with(self.places.len().max(seat + 1), Place::default);
        let place = &mut self.places[seat];
        (place.last, place.range) = (Some(member.key.owner), range.or(place.range));
        place.member = Some(member);
    }

    /// A number that tells the seat's next connection from the ones before.
    pub(super) fn next_session(&mut self, seat: u16) -> u8 {
        let sessions = &mut self.places[usize::from(seat)].sessions;
        *sessions = sessions.wrapping_add(1);
        *sessions
    }

    pub(super) fn remove(&mut self, owner: OwnerId) {
        self.places[usize::from(owner.seat())].member = None;
        self.priorities.retain(|_, weights| {
            weights.retain(|(seat, _)| *seat != owner.seat());
            !weights.is_empty()
        });
    }

    pub(super) fn set_priority(&mut self, seat: u16, entity: Entity, weight: f32, born: bool) {
        let weights = self.priorities.entry(entity).or_default();
        self.unborn.extend((!born && weights.is_empty()).then_some(entity));
        weights.retain(|(other, _)| *other != seat);
        weights.push((seat, weight));
    }

    /// Forgets the weights of entities that are gone without ever having had a slot.
    pub(super) fn forget_unborn(&mut self, world: &World, slots: &Slots) {
        self.unborn.retain(|&entity| {
            let exists = world.lives.holder(entity.index()) == Some(entity);
            if !exists {
                self.priorities.remove(&entity);
            }
            exists && slots.of(entity).is_none()
        });
    }

    /// Hands an entity's weights to the channels, now that it has a slot.
    pub(super) fn apply_priorities(&self, entity: Entity, slot: Slot, channels: &mut Channels) {
        for &(seat, weight) in self.priorities.get(&entity).into_iter().flatten() {
            channels
                .get_mut(seat)
                .into_iter()
                .for_each(|channel| channel.priorities.set(slot, weight));
        }
    }

    pub(super) fn apply_all_priorities(&self, slots: &Slots, channels: &mut Channels) {
        for (entity, slot) in
            self.priorities.keys().filter_map(|&entity| Some((entity, slots.of(entity)?)))
        {
            self.apply_priorities(entity, slot, channels);
        }
    }

    pub(super) fn forget_priorities(
        &mut self,
        entity: Entity,
        slot: Slot,
        channels: &mut Channels,
    ) {
        for (seat, _) in self.priorities.remove(&entity).into_iter().flatten() {
            channels
                .get_mut(seat)
                .into_iter()
                .for_each(|channel| channel.priorities.set(slot, 0.0));
        }
    }
}
