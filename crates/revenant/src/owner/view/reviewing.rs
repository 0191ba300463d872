//! Deciding which entities are shown.
//!
//! Anything that might change that only asks for a review. Each entity is reviewed once, at the end
//! of the update, so the user hears the net effect and nothing of a replay.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    changes::{Appearance, Birth, Changes, Continuity},
    timing::{Delays, EchoTimes},
};
use crate::{
    id::{Entity, Frame},
    owner::{
        notice::Why,
        replica::{Entities, EntityState, Replica, Reviews},
    },
    timeline::Timeline,
    world::World,
};

#[derive(Debug)]
pub(super) struct Reviewer {
    due: Vec<Entity>,
    /// Reviews that wait for the view to reach a frame.
    timers: BinaryHeap<Reverse<(Frame, Entity)>>,
    /// A view that never came would otherwise leave the timers to grow.
    timers_max: usize,
    /// The entities at a predicted index that are not both confirmed and alive, in id order. A replay
    /// can change what they are, so they are reviewed every update.
    unsettled: Vec<Entity>,
    /// The entities that the last review found shown on the other timeline than before.
    switched: Vec<Entity>,
    /// Whether the world still has entities from an earlier session.
    is_resyncing: bool,
    /// For the review in which those go: whether they may be alive where this Owner cannot see them.
    may_be_hidden: bool,
}

/// When to look again at an entity whose own `time` has not reached one of these frames, though the
/// view time has. Its delay may shrink meanwhile, so that is half way there.
#[inline]
fn next_timer(frames: [Option<Frame>; 2], time: f64, view_time: f64) -> Option<Frame> {
    let mut frames = frames.into_iter().flatten().map(|frame| frame.number() as f64);
    let frame = frames.find(|&frame| time < frame && frame <= view_time)?;
    Some(Frame::new((view_time + (frame - time) / 2.0) as u64))
}

impl Reviewer {
    pub(super) fn new(entities_max: u32) -> Self {
        Self {
            due: Vec::new(),
            timers: BinaryHeap::new(),
            timers_max: 4 * entities_max as usize,
            unsettled: Vec::new(),
            switched: Vec::new(),
            is_resyncing: false,
            may_be_hidden: false,
        }
    }

    /// Reviews all that the last session has left, shown or waiting to be.
    pub(super) fn start_session(
        &mut self,
        is_rejoin: bool,
        reviews: &mut Reviews,
        changes: &Changes,
    ) {
        self.is_resyncing = is_rejoin;
        self.take_requests(reviews);
        self.due.extend(changes.known());
        self.due.extend(self.timers.iter().map(|Reverse((_, entity))| entity));
    }

    /// The new session's world has arrived, so what it lacks of an earlier one's can go.
    pub(super) fn finish_loading(&mut self, world: &World, changes: &Changes, is_any_hidden: bool) {
        if self.is_resyncing {
            self.is_resyncing = false;
            self.may_be_hidden = is_any_hidden;
            self.due.extend(world.shared_entities().filter(|&entity| !world.is_made_here(entity)));
            // A predicted spawn may have taken the index of one that is still shown.
            self.due.extend(changes.known());
        }
    }

    /// The entities at an index whose Predicted lives were not settled at the last review.
    pub(super) fn unsettled_at(&self, index: u32) -> impl Iterator<Item = Entity> {
        // Entities sort by index first.
        let first = self.unsettled.partition_point(|entity| entity.index() < index);
        self.unsettled[first..].iter().copied().take_while(move |entity| entity.index() == index)
    }

    fn take_requests(&mut self, reviews: &mut Reviews) {
        self.due.extend(reviews.take_immediate());
        for timer in reviews.take_timed() {
            self.timers.push(Reverse(timer));
        }
    }

    /// Reviews each entity that is due, in id order, and discards those that are gone.
    pub(super) fn review(
        &mut self,
        view_time: f64,
        changes: &mut Changes,
        delays: &mut Delays,
        replica: &mut Replica,
        timeline: &mut Timeline,
    ) {
        self.switched.clear();
        self.take_requests(replica.entities_mut().reviews_mut());
        self.add_due_timers(view_time);
        self.add_unsettled(&timeline.world);
        self.due.sort_unstable();
        self.due.dedup();
        for &entity in &self.due {
            let world = &timeline.world;
            delays.note(entity, replica, world);
            let time = EchoTimes { view_time, delays, replica, world }.time_of(entity);
            let entities = replica.entities_mut();
            entities.note_time_shown(entity, time);
            if let Some(row) = entities.row_of(entity) {
                if row.state().is_echo_in_world() {
                    changes.withdraw_unless_born_in(entity, row.first_frame());
                }
                let frames = [Some(row.first_frame()), row.end().map(|end| end.hidden_from())];
                if let Some(frame) = next_timer(frames, time, view_time) {
                    self.timers.push(Reverse((frame, entity)));
                }
            }
            let is_shown = changes.is_shown(entity);
            let appearance = self.appearance(entity, is_shown, time, entities, timeline);
            match appearance {
                Appearance::Gone(_) => entities.discard(entity, &mut timeline.world),
                Appearance::Shown(Birth::Confirmed(_)) => {}
                _ if timeline.world.is_predicted_index(entity.index()) => {
                    self.unsettled.push(entity)
                }
                _ => {}
            }
            if changes.set(entity, appearance) == Continuity::Switched {
                self.switched.push(entity);
            }
        }
        self.due.clear();
        self.may_be_hidden = false;
    }

    /// The entities that went on being shown in the last review, but on the other timeline.
    pub(super) fn switched(&self) -> &[Entity] {
        &self.switched
    }

    fn add_due_timers(&mut self, view_time: f64) {
        while let Some(&Reverse((frame, entity))) = self.timers.peek() {
            if frame.number() as f64 > view_time && self.timers.len() <= self.timers_max {
                break;
            }
            self.timers.pop();
            self.due.push(entity);
        }
    }

    /// `step` asks for no reviews, so each birth and death that it has predicted gets one. An entity
    /// stays unsettled as long as its index is predicted, even when a replay has undone its birth.
    fn add_unsettled(&mut self, world: &World) {
        self.due.append(&mut self.unsettled);
        let lives = world.lives.tentative_births().chain(world.lives.tentative_deaths());
        self.due.extend(lives.map(|(_, entity)| entity));
    }

    /// What the view is to make of an entity now.
    ///
    /// A Predicted entity follows the present, and an Echo its own `time`. An entity is `Gone` only
    /// when nothing can bring it back, which is never while the prediction has it or its tenancy
    /// lasts. One that is shown already does not vanish to wait for the view to reach its spawn.
    fn appearance(
        &self,
        entity: Entity,
        is_shown: bool,
        time: f64,
        entities: &Entities,
        timeline: &Timeline,
    ) -> Appearance {
        let world = &timeline.world;
        let row = entities.row_of(entity);
        let life = world.lives.life(entity).filter(|_| !world.is_made_here(entity));
        let holder = world.lives.holder(entity.index());
        // Once a later version has the index, whether that is predicted says nothing of this one.
        let has_successor = holder.is_some_and(|holder| holder.version() > entity.version());
        let why = match row.and_then(|row| row.end()) {
            Some(end) if end.is_out_of_view() => Why::OutOfView,
            // It has left no remains, so it was never born.
            None if holder != Some(entity) && !has_successor => Why::Mispredicted,
            _ => Why::Despawned,
        };

        if world.is_predicted_index(entity.index()) && !has_successor {
            return match life {
                Some(life) if life.is_born_since(timeline.horizon()) => {
                    Appearance::Shown(Birth::Unconfirmed(life))
                }
                Some(life) => Appearance::Shown(Birth::Confirmed(life)),
                None => Appearance::Hidden(why),
            };
        }

        let Some(row) = row else {
            // A death must never be taken back, so what may only be out of view is not said to have died.
            let may_live =
                if life.is_some() { self.may_be_hidden } else { entities.had_left_view(entity) };
            let why = if may_live { Why::OutOfView } else { why };
            // After a reconnection, what was shown stays until the new world is known to lack it.
            return if !self.is_resyncing || life.is_none() {
                Appearance::Gone(why)
            } else if is_shown {
                Appearance::Shown(Birth::Echo)
            } else {
                Appearance::Hidden(why)
            };
        };

        let has_begun = is_shown || time >= row.first_frame().number() as f64;
        match row.state() {
            EntityState::Leaving(end) if time >= end.hidden_from().number() as f64 => {
                Appearance::Gone(why)
            }
            EntityState::Leaving(_) if has_begun => Appearance::Shown(Birth::Echo),
            EntityState::Leaving(_) => Appearance::Hidden(why),
            EntityState::Ended(_) | EntityState::Predicted { end: Some(_), .. } => {
                Appearance::Gone(why)
            }
            _ if has_begun && life.is_some() => Appearance::Shown(Birth::Echo),
            // It has returned to view before the view had lost it, and its new tenancy waits.
            _ if why == Why::Despawned => Appearance::Hidden(Why::OutOfView),
            _ => Appearance::Hidden(why),
        }
    }
}
