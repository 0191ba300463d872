//! What the user has been told of each entity, and the changes that bring that up to date.
//!
//! Anything that might alter an entity's standing only asks for a review. The standing is worked
//! out once, at the end of the update, so the user hears the net effect.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashMap;

use super::{Change, Core, Why};
use crate::{
    id::{Entity, Frame},
    wire::lifecycle::{DestroyHead, Ending},
    world::Life,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Told {
    pub(super) shown: bool,
    birth: Birth,
}

/// Which birth an id was shown for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Birth {
    /// An Echo's.
    Heard,
    /// A Predicted entity's that a group has confirmed.
    Confirmed(Life),
    /// A predicted spawn's, whose frame has not committed.
    Guessed(Life),
    /// A guessed one whose id the Authority has given to an Echo.
    Withdrawn,
}

impl Birth {
    fn life(self) -> Option<Life> {
        match self {
            Self::Confirmed(life) | Self::Guessed(life) => Some(life),
            Self::Heard | Self::Withdrawn => None,
        }
    }

    /// Whether the id now stands for something other than it was shown for.
    fn is_replaced_by(self, new: Self) -> bool {
        match (self, new) {
            (Self::Withdrawn, _) | (Self::Heard, Self::Guessed(_)) => true,
            _ => self.life().zip(new.life()).is_some_and(|(old, new)| old != new),
        }
    }
}

enum Standing {
    Shown(Birth),
    Hidden(Why),
    Gone(Why),
}

#[derive(Debug, Default)]
pub(super) struct Presence {
    pub(super) told: FxHashMap<Entity, Told>,
    due: Vec<Entity>,
    /// Reviews that wait for the view to reach a frame.
    timers: BinaryHeap<Reverse<(Frame, Entity)>>,
    /// The entities that have been Predicted, in id order. They are reviewed every update.
    predicted: Vec<Entity>,
    pub(super) changes: Vec<Change>,
    /// The remains that go at the start of the next update.
    released: Vec<Entity>,
}

impl Presence {
    pub(super) fn review(&mut self, entity: Entity) {
        self.due.push(entity);
    }

    pub(super) fn review_at(&mut self, frame: Frame, entity: Entity) {
        self.timers.push(Reverse((frame, entity)));
    }

    pub(super) fn review_all(&mut self) {
        self.due.extend(self.told.keys());
        self.due.extend(self.timers.iter().map(|Reverse((_, entity))| entity));
    }

    /// Whether a birth at `index` that has been shown is in `frame` or later.
    pub(super) fn has_shown_birth_since(&self, index: u32, frame: Frame) -> bool {
        // Entities sort by index first.
        let from = self.predicted.partition_point(|entity| entity.index() < index);
        let here = self.predicted[from..].iter().take_while(|entity| entity.index() == index);
        let mut births = here.filter_map(|entity| self.told.get(entity)?.birth.life());
        births.any(|life| life.is_born_since(frame))
    }

    pub(super) fn is_guessed(&self, entity: Entity) -> bool {
        self.told.get(&entity).is_some_and(|told| matches!(told.birth, Birth::Guessed(_)))
    }

    /// Takes back a guessed birth if the Echo that has its id was born in another frame.
    fn withdraw_guess(&mut self, entity: Entity, echo_from: Frame) {
        let Some(told) = self.told.get_mut(&entity) else { return };
        if matches!(told.birth, Birth::Guessed(life) if !life.is_born_in(echo_from)) {
            self.changes.extend(told.shown.then_some(Change::Vanished(entity, Why::Mispredicted)));
            *told = Told { shown: false, birth: Birth::Withdrawn };
        }
    }

    fn tell(&mut self, entity: Entity, standing: Standing) {
        let told = self.told.get(&entity).copied();
        let shown = told.is_some_and(|told| told.shown);
        match standing {
            Standing::Shown(birth) => {
                let reborn = told.is_some_and(|told| told.birth.is_replaced_by(birth));
                self.changes.extend(
                    (shown && reborn).then_some(Change::Vanished(entity, Why::Mispredicted)),
                );
                if told.is_none() || reborn {
                    self.changes.push(Change::Appeared(entity));
                } else if !shown {
                    self.changes.push(Change::Revived(entity));
                }
                self.told.insert(entity, Told { shown: true, birth });
            }
            Standing::Hidden(why) => {
                self.changes.extend(shown.then_some(Change::Vanished(entity, why)));
                self.told.entry(entity).and_modify(|told| told.shown = false);
            }
            Standing::Gone(why) => {
                self.changes.extend(shown.then_some(Change::Vanished(entity, why)));
                self.changes.extend(self.told.remove(&entity).map(|_| Change::Released(entity)));
                self.released.push(entity);
            }
        }
    }
}

/// The view time from which an Echo is not shown. One that dies is shown through its last frame.
fn gone_from(end: DestroyHead) -> f64 {
    (end.frame + u64::from(end.ending == Ending::Despawned)).number() as f64
}

impl Core {
    /// Drops the remains of what the last update released.
    pub(super) fn finish_releases(&mut self) {
        self.presence.changes.clear();
        for entity in self.presence.released.drain(..) {
            self.timeline.world.release(entity);
        }
    }

    pub(super) fn review_presence(&mut self) {
        let (view, presence, world) = (self.view_time(), &mut self.presence, &self.timeline.world);
        // A view that never came would otherwise leave the timers to grow.
        let crowded =
            |timers: &BinaryHeap<_>| timers.len() > 4 * self.settings.entities_max as usize;
        while let Some(&Reverse((frame, entity))) = presence.timers.peek() {
            if frame.number() as f64 > view && !crowded(&presence.timers) {
                break;
            }
            presence.timers.pop();
            presence.due.push(entity);
        }
        presence
            .predicted
            .extend(world.predicted_indexes().filter_map(|index| world.lives.holder(index)));
        presence.predicted.sort_unstable();
        presence.predicted.dedup();
        presence.due.extend(&presence.predicted);
        presence.predicted.retain(|entity| world.is_predicted_index(entity.index()));

        let mut due = std::mem::take(&mut presence.due);
        due.sort_unstable();
        due.dedup();
        for entity in due.drain(..) {
            let is_echo = !self.timeline.world.is_predicted_index(entity.index());
            if let Some((_, row)) =
                self.mirror.row_of(entity).filter(|(_, r)| is_echo && r.in_world)
            {
                self.presence.withdraw_guess(entity, row.from);
            }
            let standing = self.standing(entity, view);
            if let Standing::Gone(_) = standing {
                self.discard(entity);
            }
            self.presence.tell(entity, standing);
        }
        self.presence.due = due;
    }

    fn standing(&self, entity: Entity, view: f64) -> Standing {
        let (world, row) = (&self.timeline.world, self.mirror.row_of(entity).map(|(_, row)| row));
        let life = world.lives.life(entity).filter(|_| !world.is_made_here(entity));
        // Whatever becomes of the index now is its next holder's story.
        let holder = world.lives.holder(entity.index());
        let is_succeeded = holder.is_some_and(|holder| holder.version() > entity.version());
        let why = match row.and_then(|row| row.end) {
            Some(end) if end.ending == Ending::OutOfView => Why::OutOfView,
            None if holder != Some(entity) && !is_succeeded => Why::Mispredicted,
            _ => Why::Despawned,
        };
        if world.is_predicted_index(entity.index()) && !is_succeeded {
            return match life {
                Some(life) if life.is_born_since(self.timeline.horizon()) => {
                    Standing::Shown(Birth::Guessed(life))
                }
                Some(life) => Standing::Shown(Birth::Confirmed(life)),
                None => Standing::Hidden(why),
            };
        }
        let shown = self.presence.told.get(&entity).is_some_and(|told| told.shown);
        let Some(row) = row else {
            // After a reconnection, what was shown stays until the new world is known to lack it.
            let stays = self.is_resyncing && life.is_some();
            return match (stays, shown) {
                (true, true) => Standing::Shown(Birth::Heard),
                (true, false) => Standing::Hidden(why),
                (false, _) => Standing::Gone(why),
            };
        };
        let begun = shown || view >= row.from.number() as f64;
        match row.end {
            None if begun && life.is_some() => Standing::Shown(Birth::Heard),
            // It has returned to view before the view had lost it, and its new tenancy waits.
            None if why == Why::Despawned => Standing::Hidden(Why::OutOfView),
            None => Standing::Hidden(why),
            Some(end) if !row.in_world || view >= gone_from(end) => Standing::Gone(why),
            Some(_) if begun => Standing::Shown(Birth::Heard),
            Some(_) => Standing::Hidden(why),
        }
    }

    /// Recycles the row of an entity that is gone, and ends the local entities that hung on it.
    fn discard(&mut self, entity: Entity) {
        if let Some((number, _)) = self.mirror.row_of(entity) {
            self.mirror.free_row(number);
        }
        let world = &mut self.timeline.world;
        if !world.is_made_here(entity) {
            world.bury(entity);
            world.despawn_children(entity);
        }
    }
}
